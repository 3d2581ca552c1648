//! JSON and CSV exports of Label Studio, doccano, spaCy, Prodigy, issue trackers and chatbots.

use serde_json::{Value, json};
use termwise::model::Task;

use crate::support::*;
use crate::writers::encode_json_lines;

fn map_tickets(build_record: impl Fn(usize, &str, &str) -> Value) -> Vec<Value> {
    (1..)
        .zip(TICKETS)
        .map(|(id, (text, label))| build_record(id, text, label))
        .collect()
}

fn build_annotation(choices: &[&str]) -> Value {
    let result = json!({"value": {"choices": choices}, "id": "x1", "from_name": "route", "to_name": "text", "type": "choices"});
    json!({"id": 1, "completed_by": 1, "result": [result], "was_cancelled": false, "ground_truth": false, "lead_time": 2.5})
}

fn build_label_studio_task(id: usize, text: &str, annotations: &[Value]) -> Value {
    json!({
        "id": id, "annotations": annotations, "file_upload": "a1-tickets.csv", "drafts": [],
        "predictions": [build_annotation(&["wrong"])], "data": {"text": text}, "meta": {},
        "created_at": "2026-03-01T09:00:00.000000Z", "inner_id": id, "total_annotations": annotations.len(),
        "cancelled_annotations": id % 2, "total_predictions": id % 2, "comment_count": 0, "project": 3, "updated_by": 1,
    })
}

#[test]
fn label_studio_json_is_parsed() {
    let mut cancelled_annotation = build_annotation(&["wrong"]);
    cancelled_annotation["was_cancelled"] = true.into();
    let mut tasks = map_tickets(|id, text, label| {
        let correct_annotation = build_annotation(&[label]);
        match id {
            1 => build_label_studio_task(
                id,
                text,
                &[correct_annotation, cancelled_annotation.clone()],
            ),
            2 => build_label_studio_task(
                id,
                text,
                &[
                    correct_annotation.clone(),
                    correct_annotation,
                    build_annotation(&["wrong"]),
                ],
            ),
            _ => build_label_studio_task(id, text, &[correct_annotation]),
        }
    });
    tasks.push(build_label_studio_task(13, "Nobody has seen this one", &[]));
    let summary = assert_parses_as_tickets(Value::from(tasks).to_string());
    assert_eq!(
        (summary.task, collect_skipped_rows(&summary)),
        (Task::Classification, vec![(13, "no label")])
    );
    assert_eq!(summary.warnings.len(), 1, "warnings={:?}", summary.warnings);
}

#[test]
fn label_studio_json_min_and_csv_are_parsed() {
    let build_task = |id: usize, text: &str, choice: Value| json!({"text": text, "id": id, "route": choice, "annotator": id % 2 + 1, "annotation_id": id, "lead_time": id as f64 * 1.7});
    assert_parses_as_tickets(
        Value::from(map_tickets(|id, text, label| {
            build_task(id, text, label.into())
        }))
        .to_string(),
    );
    let build_choice = |id, label: &str| {
        if id == 2 {
            json!({"choices": [label, "urgent"]})
        } else {
            label.into()
        }
    };
    let (corpus, _) = read_corpus(
        Value::from(map_tickets(|id, text, label| {
            build_task(id, text, build_choice(id, label))
        }))
        .to_string(),
        "",
    );
    assert_eq!(
        format_targets(&corpus)[..2],
        ["billing", "technical+urgent"]
    );
    assert_parses_as_tickets(build_ticket_file(
        "annotation_id,annotator,created_at,id,lead_time,route,text\n",
        |id, text, label| {
            format!(
                "{id},{},2026-03-01T09:00:{id:02}Z,{id},{id}.25,{label},{text}",
                id % 2
            )
        },
    ));
}

#[test]
fn doccano_export_is_parsed() {
    assert_parses_as_tickets(encode_json_lines(map_tickets(
        |id, text, label| json!({"id": id, "text": text, "label": [label], "Comments": []}),
    )));
    assert_parses_as_tickets(encode_json_lines(map_tickets(
        |id, text, label| json!({"id": id, "data": text, "label": [label]}),
    )));
    let legacy_records = map_tickets(
        |id, text, _| json!({"id": id, "text": text, "annotations": [{"label": id % 3, "user": id % 2 + 1}]}),
    );
    assert_eq!(
        format_targets(&read_corpus(encode_json_lines(legacy_records), "").0)[..3],
        ["1", "2", "0"]
    );
    let (corpus, _) = read_corpus(build_csv_with_labels("label", ["a", "b", "a#b"]), "");
    assert_eq!(format_targets(&corpus), ["a", "b", "a+b"]);
}

#[test]
fn entity_spans_are_not_labels() {
    let spans =
        map_tickets(|id, text, label| json!({"id": id, "text": text, "label": [[0, 3, label]]}));
    assert_rejected(encode_json_lines(spans), "", &["label"]);
}

#[test]
fn spacy_cats_are_parsed() {
    let build_categories = |label: &str| {
        ["billing", "technical", "shipping"]
            .iter()
            .map(|&name| (name, f64::from(name == label)))
            .collect::<Value>()
    };
    assert_parses_as_tickets(encode_json_lines(map_tickets(
        |_, text, label| json!({"text": text, "cats": build_categories(label)}),
    )));
    assert_parses_as_tickets(
        Value::from(map_tickets(
            |_, text, label| json!([text, {"cats": build_categories(label)}]),
        ))
        .to_string(),
    );
    assert_parses_as_tickets(encode_json_lines(map_tickets(
        |_, text, label| json!({"text": text, "cats": {label: true}}),
    )));
    let multilabel_records = map_tickets(
        |id, text, _| json!({"text": text, "cats": {"sci.space": id % 2, "id": id % 3 == 0}}),
    );
    assert_eq!(
        format_targets(&read_corpus(encode_json_lines(multilabel_records), "").0)[..3],
        ["sci.space", "", "id+sci.space"]
    );
}

#[test]
fn prodigy_answer_field_is_the_target_when_label_is_constant() {
    let answers = ["ignore", "accept", "reject", "accept"];
    let records = map_tickets(
        |id, text, _| json!({"text": text, "label": "URGENT", "_input_hash": id * 7, "answer": answers[id % 4]}),
    );
    let (_, summary) = read_corpus(encode_json_lines(records), "");
    assert_eq!(
        summary.labels,
        [("accept".into(), 6), ("reject".into(), 3)].into()
    );
}

#[test]
fn prodigy_rejected_rows_are_skipped() {
    let options = json!([{"id": "billing", "text": "Billing and refunds team"}]);
    let choices = map_tickets(
        |_, text, label| json!({"text": text, "options": options, "accept": [label], "answer": "accept"}),
    );
    assert_parses_as_tickets(encode_json_lines(choices));
    let mut records =
        map_tickets(|_, text, label| json!({"text": text, "label": label, "answer": "accept"}));
    records
        .push(json!({"text": "Nothing to do with money", "label": "billing", "answer": "reject"}));
    assert_eq!(
        collect_skipped_rows(&assert_parses_as_tickets(encode_json_lines(records))),
        [(13, "not accepted by the annotator")]
    );
}

#[test]
fn issue_tracker_label_objects_are_parsed() {
    let issues = map_tickets(|id, text, label| {
        let state = ["open", "closed"][id % 2];
        let labels = [
            json!({"id": id % 3, "name": label, "color": format!("ff000{}", id % 3), "default": false, "description": "About that"}),
        ];
        json!({"number": id, "body": text, "state": state, "user": {"login": "someone", "type": "User"}, "labels": labels})
    });
    assert_parses_as_tickets(Value::from(issues).to_string());
}

#[test]
fn chatbot_intent_yields_one_row_per_example() {
    let intents = json!({"intents": [
        {"tag": "greeting", "patterns": ["Hi there", "Good morning"], "responses": ["Hello, how can I help?"]},
        {"tag": "fallback", "patterns": [], "responses": ["Sorry, say that again"]},
        {"tag": "goodbye", "patterns": ["See you later"], "responses": ["Goodbye for now"]},
    ]});
    let (corpus, summary) = read_corpus(intents.to_string(), "");
    assert_eq!(format_targets(&corpus), ["greeting", "greeting", "goodbye"]);
    assert_eq!(
        (corpus.texts.get(1), collect_skipped_rows(&summary)),
        ("Good morning", vec![(2, "no text")])
    );
}

#[test]
fn chat_roles_are_not_labels() {
    let chats = map_tickets(
        |_, text, _| json!({"messages": [{"role": "system", "content": "Be brief"}, {"role": "user", "content": text}]}),
    );
    assert_rejected(
        encode_json_lines(chats),
        "",
        &["no label column was detected"],
    );
}

//! Exports of annotation tools and help desks, in the layouts that those tools write.

use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde_json::{Value, json};
use termwise::model::Task;

use crate::support::*;
use crate::writers::{build_parquet_with_properties, encode_json_lines};

fn build_ticket_jsonl(build_record: impl Fn(usize, &str, &str) -> Value) -> String {
    encode_json_lines(
        TICKETS
            .iter()
            .enumerate()
            .map(|(row, (text, label))| build_record(row, text, label)),
    )
}

#[test]
fn argilla_labels_use_submitted_responses_not_suggestions() {
    let get_suggestion = |row: usize| TICKETS[(row + 1) % 12].1;
    assert_parses_as_tickets(build_ticket_jsonl(|row, text, label| {
        json!({"id": row, "status": "completed", "text": text, "label.responses": [get_suggestion(row), get_suggestion(row), label, label, "x"],
            "label.responses.users": ["a", "b", "c", "d", "e"], "label.suggestion": get_suggestion(row),
            "label.responses.status": ["discarded", "draft", "submitted", "submitted", "submitted"]})
    }));
    assert_parses_as_tickets(build_ticket_jsonl(
        |row, text, label| json!({"fields": {"text": text}, "suggestions": {"topic": {"value": get_suggestion(row)}}, "responses": {"topic": [{"value": label, "user_id": "a"}]}}),
    ));
    assert_parses_as_tickets(build_ticket_file(
        "text,team.responses,team.suggestion\n",
        |row, text, label| format!("{text},['{label}'],{}", get_suggestion(row)),
    ));
    let multilabel_file = build_ticket_jsonl(
        |row, text, label| json!({"text": text, "tags.responses": if row == 0 { json!([["a"], ["b"]]) } else { json!([[label, "x"]]) }}),
    );
    let (corpus, summary) = read_corpus(multilabel_file, "");
    assert_eq!(
        (format_targets(&corpus)[0].as_str(), summary.rows_unlabelled),
        ("technical+x", 1)
    );
    let pending_file = build_ticket_jsonl(
        |row, text, _| json!({"status": (["pending", "completed"][row % 2]), "text": text, "label.suggestion": get_suggestion(row)}),
    );
    assert_rejected(pending_file, "", &["no label column was detected"]);
}

#[test]
fn suggestion_and_annotator_columns_are_never_labels() {
    for name in [
        "annotator",
        "labelled_by",
        "suggested_category",
        "model_label",
        "reviewer",
    ] {
        assert_rejected(
            build_ticket_file(&format!("text,{name}\n"), |_, text, label| {
                format!("{text},{label}")
            }),
            "",
            &["no label column was detected"],
        );
    }
    assert_parses_as_tickets(build_ticket_file(
        "Description,Caller,Assignment group\n",
        |row, text, label| format!("{text},user{},{label}", row % 4),
    ));
}

#[test]
fn hugging_face_class_ids_map_to_names() {
    let names = ["billing", "shipping", "technical"];
    let mut encoded_rows: Vec<_> = TICKETS
        .map(|(text, label)| {
            (
                text.to_owned(),
                names
                    .iter()
                    .position(|name| *name == label)
                    .unwrap()
                    .to_string(),
            )
        })
        .into();
    encoded_rows.push(("nobody has seen this one".into(), "-1".into()));
    let metadata =
        json!({"info": {"features": {"label": {"names": names, "_type": "ClassLabel"}}}});
    let properties = WriterProperties::builder()
        .set_key_value_metadata(Some(vec![KeyValue::new(
            "huggingface".into(),
            metadata.to_string(),
        )]))
        .set_compression(Compression::BROTLI(Default::default()));
    assert_eq!(
        assert_parses_as_tickets(build_parquet_with_properties(
            &encoded_rows,
            5,
            properties.build()
        ))
        .rows_unlabelled,
        1
    );
}

#[test]
fn label_studio_targets_match_across_export_formats() {
    type AnnotationFactory = fn(usize) -> (Value, String);
    let annotation_factories: [(&str, AnnotationFactory); 3] = [
        ("rating", |row| {
            (json!({"rating": row % 3 + 1}), (row % 3 + 1).to_string())
        }),
        ("number", |row| {
            (json!({"number": row as f64 + 0.5}), format!("{row}.5"))
        }),
        ("kind", |row| {
            (
                json!({"taxonomy": [["Help", TICKETS[row].1]]}),
                format!("Help / {}", TICKETS[row].1),
            )
        }),
    ];
    for (name, build_annotation) in annotation_factories {
        let csv = build_ticket_file(
            &format!("annotation_id,annotator,lead_time,text,{name}\n"),
            |row, text, _| {
                format!(
                    "{row},{},{row}.25,{text},\"{}\"",
                    row % 2,
                    json!([build_annotation(row - 1).0])
                        .to_string()
                        .replace('"', "\"\"")
                )
            },
        );
        let json_min_file = build_ticket_jsonl(
            |row, text, _| json!({"text": text, name: [build_annotation(row).0], "annotator": row % 2, "annotation_id": row, "lead_time": row as f64 / 3.0}),
        );
        for file in [csv, json_min_file] {
            assert_eq!(
                format_targets(&read_corpus(file, "").0),
                (0..12)
                    .map(|row| build_annotation(row).1)
                    .collect::<Vec<_>>()
            );
        }
    }
    assert_rejected(
        build_csv_with_labels(
            "label",
            (0..12).map(|row| format!(r#"[{{"start": {}}}]"#, row % 2)),
        ),
        "",
        &["nested data"],
    );
}

#[test]
fn empty_list_is_a_negative_example_except_in_doccano() {
    let build_labels = |row: usize, label: &str| {
        if row < 4 {
            json!([label, "urgent"])
        } else {
            json!([])
        }
    };
    let (_, summary) = read_corpus(
        build_ticket_jsonl(
            |row, text, label| json!({"id": row, "text": text, "label": build_labels(row, label), "Comments": []}),
        ),
        "",
    );
    assert_eq!((summary.rows_used, summary.rows_unlabelled), (4, 8));
    let (corpus, _) = read_corpus(
        build_ticket_jsonl(
            |_, text, label| json!({"text": text, "tags": Vec::from_iter((label == "billing").then_some(label))}),
        ),
        "",
    );
    assert_eq!(
        (corpus.targets.task(), corpus.len()),
        (Task::Multilabel, 12)
    );
}

#[test]
fn doccano_fasttext_export_is_parsed_as_single_column_csv() {
    let format_line = |(text, label): (&str, &str)| match format!(
        "__label__{label} {text} __comment__check this"
    ) {
        line if line.contains([',', '"']) => format!("\"{}\"\n", line.replace('"', "\"\"")),
        line => line + "\n",
    };
    let file = TICKETS.map(format_line).concat()
        + &" not labelled yet \n".repeat(20)
        + "\" two\nlines \"\n";
    assert_eq!(assert_parses_as_tickets(file).rows_unlabelled, 21);
}

#[test]
fn rasa_intents_are_parsed_without_entity_markup() {
    let file = "version: \"3.1\"\nnlu:\n- intent: pay\n  examples: |\n    - pay [Pat](person), now\n    - send [ten]{\"entity\": \"sum\"}\n\
        - synonym: ten\n  examples: |\n    - 10\n- intent: greet\n  examples:\n  - text: |\n      hello there\n    metadata: {tone: warm}\n";
    let expected = [
        ("pay Pat, now", "pay"),
        ("send ten", "pay"),
        ("hello there", "greet"),
    ];
    for line_end in ["\n", "\r\n", "\r"] {
        assert_eq!(
            collect_rows(&read_corpus(file.replace('\n', line_end), "").0),
            expected.map(|(text, label)| (text.to_owned(), label.to_owned()))
        );
    }
    assert_rejected("nlu:\n- intent: [", "", &["Rasa"]);
}

#[test]
fn multiple_label_columns_are_combined() {
    let file = build_ticket_file("text,tag_1,tag_2\n", |row, text, label| {
        format!("{text},{label},{}", ["", "urgent", "vip"][row % 3])
    });
    assert_eq!(
        format_targets(&read_corpus(file.clone(), "label_column=tag_1,tag_2").0)[..3],
        ["billing+urgent", "technical+vip", "shipping"]
    );
    assert_rejected(file, "", &["\"tag_1,tag_2\""]);
}

#[test]
fn turkish_labels_are_case_folded() {
    assert_eq!(
        read_corpus(
            build_csv_with_labels("label", ["iade", "İade", "arıza", "ARIZA"].repeat(3)),
            ""
        )
        .1
        .labels
        .len(),
        2
    );
}

#[test]
fn line_numbers_count_carriage_return_terminators() {
    let (_, summary) = read_corpus(
        "text,label\rwin cash,spam\rsee you,ham\r,ham\rcall me,ham\n",
        "",
    );
    assert_eq!(collect_skipped_rows(&summary), [(4, "no text")]);
}

//! The file layouts of well-known public datasets.

use std::sync::Arc;

use parquet::data_type::{ByteArrayType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::{Value, json};

use crate::support::*;
use crate::writers::*;

fn format_ticket_lines(format_line: impl Fn(&str, &str) -> String) -> String {
    TICKETS
        .map(|(text, label)| format_line(text, label) + "\n")
        .concat()
}

#[test]
fn label_prefix_or_suffix_is_parsed() {
    assert_warns(
        &assert_parses_as_tickets(format_ticket_lines(|text, label| format!("{text}@{label}"))),
        "its last \"@\"",
    );
    assert_parses_as_tickets(format_ticket_lines(|text, label| {
        format!("{label}: {text}")
    }));
    assert_parses_as_tickets(format_ticket_lines(|text, label| format!("{text},{label}")));
    assert_parses_as_tickets(format_ticket_lines(|text, label| {
        format!("{label} ::: {text}")
    }));
    assert_parses_as_tickets(format_ticket_lines(|text, label| {
        format!("2026-01-02_!_{label}_!_{text}")
    }));
    let (corpus, _) = read_corpus(
        format_ticket_lines(|text, label| format!("ASK:{label} {text}")),
        "",
    );
    assert_eq!(
        collect_rows(&corpus)[0],
        (TICKETS[0].0.into(), "ASK:billing".into())
    );
    let (corpus, _) = read_corpus(
        format_ticket_lines(|text, label| format!("{} {text}", label.len())),
        "",
    );
    assert_eq!(collect_rows(&corpus)[1], (TICKETS[1].0.into(), "9".into()));
}

#[test]
fn first_word_of_sentence_is_not_parsed_as_label() {
    let file =
        format_ticket_lines(|text, label| format!("{label} {}", text.replace([',', ';'], "")));
    assert_rejected(file, "", &["single cell"]);
}

#[test]
fn unquoted_second_label_is_not_merged_into_text() {
    let file = format_ticket_lines(|text, label| {
        let second_label = if label == "billing" { ", shipping" } else { "" };
        format!("{},technical{second_label}", text.replace(',', ""))
    });
    assert_rejected(
        format!("text,label\n{file}"),
        "",
        &["expected 2 cells, found 3"],
    );
}

#[test]
fn fine_tuning_chats_are_parsed() {
    for (list_key, role, content, user, assistant) in [
        ("messages", "role", "content", "user", "assistant"),
        ("conversations", "from", "value", "human", "gpt"),
    ] {
        assert_parses_as_tickets(encode_json_lines(TICKETS.map(|(text, label)| {
            let turns = [
                ("system", "Name the team for this ticket."),
                (user, text),
                (assistant, label),
            ];
            json!({list_key: turns.map(|(speaker, message)| json!({role: speaker, content: message}))})
        })));
    }
}

#[test]
fn nested_record_arrays_are_detected() {
    let records = to_json_records(&build_ticket_rows());
    let synonyms = json!([{"value": "parcel", "synonyms": ["package"]}]);
    assert_parses_as_tickets(
        json!({"nlu": {"common_examples": records, "entity_synonyms": synonyms}}).to_string(),
    );
    assert_parses_as_tickets(json!({"tickets": records, "users": [{"name": "a"}]}).to_string());
    assert_parses_as_tickets(json!({"train": TICKETS}).to_string());
    assert_rejected(
        json!({"may": TICKETS, "june": TICKETS}).to_string(),
        "",
        &["\"may\", \"june\""],
    );
    let records_by_id = records.into_iter().enumerate().map(|(id, mut record)| {
        record["entities"] = json!([{"start": 0}]);
        (format!("t{id}"), record)
    });
    assert_parses_as_tickets(records_by_id.collect::<Value>().to_string());
}

#[test]
fn rating_takes_precedence_over_vote_counts() {
    for (header, rating) in [
        ("HelpfulnessNumerator,Score,Text\n", "Score"),
        ("vote,overall,reviewText\n", "overall"),
        ("__index_level_0__,score,content\n", "score"),
    ] {
        let file = build_ticket_file(header, |row_number, text, _| {
            format!("{},{},{text}", row_number * 37 % 5, row_number % 3)
        });
        assert_eq!(read_corpus(file, "").1.label_column, rating);
    }
}

#[test]
fn url_column_is_the_text_as_a_fallback() {
    let file = build_ticket_file("url,type\n", |row_number, _, label| {
        format!("https://example.com/{row_number},{label}")
    });
    assert_eq!(
        collect_rows(&read_corpus(file, "").0)[0],
        ("https://example.com/1".into(), "billing".into())
    );
}

#[test]
fn readme_in_archive_is_skipped() {
    assert_parses_as_tickets(build_zip(&[
        ("readme".into(), "About".into()),
        ("rows".into(), build_plain_csv()),
    ]));
}

#[test]
fn merged_label_cell_applies_to_each_row() {
    let rows = [
        ["label", "text"],
        ["ham", "See you at six"],
        ["", "Call me when you land"],
        ["", "Is this one labelled"],
        ["spam", "Win cash right now"],
    ];
    let rows: String = (1..)
        .zip(rows)
        .map(|(line, cells)| build_sheet_row(line, &cells))
        .collect();
    let merges = r#"</sheetData><mergeCells><mergeCell ref="A2:A3"/></mergeCells><sheetData>"#;
    let (corpus, summary) = read_corpus(build_xlsx(&[("A", rows + merges)]), "");
    assert_eq!(format_targets(&corpus), ["ham", "ham", "spam"]);
    assert_eq!(collect_skipped_rows(&summary), [(4, "no label")]);
}

#[test]
fn parquet_nulls_and_nanosecond_timestamps_are_parsed() {
    let schema = "message rows { required binary text (STRING); optional int64 stars; required int64 seen (TIMESTAMP(NANOS,false)); }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut row_group = writer.next_row_group().unwrap();
    let rows = 0..3000i64;
    let texts: Vec<_> = rows
        .clone()
        .map(|row| format!("text number {row}").as_str().into())
        .collect();
    let mut column = row_group.next_column().unwrap().unwrap();
    column
        .typed::<ByteArrayType>()
        .write_batch(&texts, None, None)
        .unwrap();
    column.close().unwrap();
    let definition_levels: Vec<_> = rows.clone().map(|row| i16::from(row % 7 > 0)).collect();
    let labelled_rows = rows.filter(|row| row % 7 > 0);
    let stars: Vec<_> = labelled_rows.clone().map(|row| row % 5).collect();
    for (values, definition_levels) in [
        (stars, Some(&definition_levels[..])),
        (vec![86_400_000_000_000; 3000], None),
    ] {
        let mut column = row_group.next_column().unwrap().unwrap();
        column
            .typed::<Int64Type>()
            .write_batch(&values, definition_levels, None)
            .unwrap();
        column.close().unwrap();
    }
    row_group.close().unwrap();
    let (corpus, summary) = read_corpus(writer.into_inner().unwrap(), "");
    let expected = labelled_rows.map(|row| (format!("text number {row}"), (row % 5).to_string()));
    assert_eq!(collect_rows(&corpus), expected.collect::<Vec<_>>());
    assert!(summary.columns[2].samples[0].starts_with("1970-01-02"));
}

#[test]
fn reply_column_is_excluded_from_text() {
    assert_parses_as_tickets(build_ticket_file(
        "content,replyContent,label\n",
        |row_number, text, label| format!("{text},We passed case {row_number} to {label},{label}"),
    ));
}

#[test]
fn pipe_separated_tags_are_multilabel() {
    let (corpus, _) = read_corpus(build_csv_with_labels("tags", ["a", "b", "a|b", "c"]), "");
    assert_eq!(format_targets(&corpus), ["a", "b", "a+b", "c"]);
}

//! Inference and explicit selection of the text and label columns.

use crate::support::*;

const PRIORITIES: [&str; 2] = ["high", "low"];

#[test]
fn help_desk_export_joins_subject_and_body_and_ignores_other_columns() {
    let header =
        "Ticket ID,Created at,Requester,Status,Brand,Description,Subject,Category,Resolution\n";
    let file = build_ticket_file(header, |row_number, text, label| {
        let status = ["open", "solved"][row_number % 2];
        format!(
            "{row_number},2026-03-{row_number:02} 09:00,u{row_number}@example.com,{status},Acme,{text},Question {row_number},{label},Handed to {label} as case {row_number}"
        )
    });
    let (corpus, summary) = read_corpus(file, "");
    assert_eq!(summary.text_columns, ["Subject", "Description"]);
    assert_eq!(summary.label_column, "Category");
    assert_eq!(
        corpus.texts.get(2),
        "Question 3\nWhere is the parcel that I ordered?"
    );
    assert_warns(&summary, "excludes \"Resolution\"");
}

#[test]
fn unnamed_column_roles_are_inferred_from_contents() {
    assert_parses_as_tickets(build_ticket_file("", |row_number, text, label| {
        format!(
            "T-{},{row_number}/03/2026,web,{label},{text},https://example.com/{row_number},{}",
            row_number * 7919,
            100_000 + row_number * 7 % 13
        )
    }));
    let (_, summary) = read_corpus(
        build_ticket_file("", |row_number, text, _| {
            format!(
                "{},A headline about case {row_number},{text}",
                row_number % 4
            )
        }),
        "",
    );
    assert_eq!(
        (summary.label_column.as_str(), summary.text_columns),
        ("1", vec!["2".into(), "3".into()])
    );
}

#[test]
fn ambiguous_label_columns_are_rejected_with_samples() {
    for header in [
        "text,category,priority\n",
        "text,team,sentiment\n",
        "text,a,b\n",
        "",
    ] {
        let file = build_ticket_file(header, |row_number, text, label| {
            format!("{text},{label},{}", PRIORITIES[row_number % 2])
        });
        let error = assert_rejected(file.clone(), "", &["`label_column`", "“billing”", "“high”"]);
        assert_eq!(error.candidates().len(), 2);
        assert_eq!(
            collect_rows(&read_corpus(file, "label_column=2").0),
            build_ticket_rows()
        );
    }
}

#[test]
fn column_named_label_takes_precedence_with_a_warning() {
    let file = build_ticket_file("text,priority,label\n", |row_number, text, label| {
        format!("{text},{},{label}", PRIORITIES[row_number % 2])
    });
    assert_warns(&assert_parses_as_tickets(file), "\"priority\"");
}

#[test]
fn label_name_and_id_columns_are_not_ambiguous() {
    assert_parses_as_tickets(build_ticket_file(
        "text,label,label_text\n",
        |row_number, text, label| format!("{text},{},{label}", row_number % 3),
    ));
}

#[test]
fn metadata_columns_are_labels_only_as_a_fallback() {
    assert_parses_as_tickets(build_ticket_file(
        "review,sentiment,language,predicted_label\n",
        |row_number, text, label| {
            format!("{text},{label},{},{label}", ["en", "ms"][row_number % 2])
        },
    ));
    assert_parses_as_tickets(build_ticket_file("text,author\n", |_, text, label| {
        format!("{text},{label}")
    }));
}

#[test]
fn low_cardinality_subject_is_the_label() {
    assert_parses_as_tickets(build_ticket_file("text,subject\n", |_, text, label| {
        format!("{text},{label}")
    }));
}

#[test]
fn single_class_label_column_is_not_substituted() {
    let build_file = |header| {
        build_ticket_file(header, |row_number, text, _| {
            format!("{text},spam,{}", ["en", "fr"][row_number % 2])
        })
    };
    assert_eq!(
        read_corpus(build_file("text,label,language\n"), "")
            .1
            .labels,
        [("spam".into(), 12)].into()
    );
    assert_rejected(
        build_file("text,label,desk\n"),
        "",
        &["\"label\" has only one class"],
    );
    let unlabelled_csv = build_ticket_file("text,label,desk\n", |_, text, label| {
        format!("{text},,{label}")
    });
    assert_rejected(unlabelled_csv, "", &["\"label\" is empty"]);
}

#[test]
fn single_row_file_is_parsed() {
    let files = [
        "text,label\nWin cash now,spam",
        "spam\tWin cash now\n",
        "{\"id\": 7, \"text\": \"Win cash now\", \"label\": \"spam\"}",
        "__label__spam Win cash now",
    ];
    for file in files {
        assert_eq!(
            collect_rows(&read_corpus(file, "task=classification").0),
            [("Win cash now".into(), "spam".into())],
            "file={file}"
        );
    }
}

#[test]
fn texts_without_labels_are_rejected() {
    assert_rejected(
        build_ticket_file("id,text\n", |row_number, text, _| {
            format!("{row_number},{text}")
        }),
        "",
        &["no label column was detected"],
    );
    assert_rejected(
        build_ticket_file("", |_, text, _| text.to_owned()),
        "",
        &["each row is a single cell"],
    );
    assert_rejected(
        "\"text,label\"\n\"Win cash,spam\"\n\"See you,ham\"\n",
        "",
        &["single cell", "outside any quotes"],
    );
    assert_rejected("a,b\n1,2\n3,4\n", "", &["`text_column`"]);
}

#[test]
fn columns_are_selected_by_case_insensitive_name_or_number() {
    let file = build_ticket_file("Note,\"Body, full\",Queue\n", |row_number, text, label| {
        format!("note {row_number},{text},{label}")
    });
    assert_eq!(
        collect_rows(&read_corpus(file.clone(), "text_column=body, full&label_column=QUEUE").0),
        build_ticket_rows()
    );
    assert_eq!(
        read_corpus(file.clone(), "text_column=2,Note&label_column=")
            .0
            .texts
            .get(5),
        "The courier left it in the rain\nnote 6"
    );
    assert_eq!(
        assert_rejected(
            file.clone(),
            "label_column=Team",
            &["no column \"Team\"", "\"Queue\""]
        )
        .code(),
        "invalid_option"
    );
    assert_rejected(file.clone(), "label_column=4", &["no column \"4\""]);
    assert_rejected(
        file,
        "text_column=2&label_column=2",
        &["already used in `text_column`"],
    );
}

#[test]
fn single_word_and_unsegmented_texts_are_detected() {
    let (corpus, _) = read_corpus(
        "1,味道很好下次再来\n0,太难吃了不会再点\n1,送餐很快\n0,等了两个小时\n",
        "",
    );
    assert_eq!(format_targets(&corpus), ["1", "0", "1", "0"]);
    let (_, summary) = read_corpus(
        "surname,origin\nRossi,it\nBianchi,it\nSato,jp\nSuzuki,jp\nRusso,it\n",
        "",
    );
    assert_eq!(
        (summary.label_column.as_str(), summary.rows_used),
        ("origin", 5)
    );
}

#[test]
fn sparse_body_column_is_joined_to_subject() {
    let file = build_ticket_file("Subject,Body,Category\n", |row_number, text, label| {
        format!(
            "{text},{},{label}",
            if row_number == 3 { "Order 7" } else { "" }
        )
    });
    assert_eq!(
        read_corpus(file, "").0.texts.get(2),
        "Where is the parcel that I ordered?\nOrder 7"
    );
}

#[test]
fn repeated_titles_are_labels_only_as_a_fallback() {
    let file = build_ticket_file("Job title,text\n", |_, text, label| {
        format!("Head of {label},{text}")
    });
    assert_eq!(read_corpus(file, "").1.label_column, "Job title");
    let file = build_ticket_file("Subject,text,label\n", |row_number, text, label| {
        format!("Web form {},{text},{label}", row_number % 2)
    });
    assert_eq!(read_corpus(file, "").1.text_columns, ["Subject", "text"]);
}

#[test]
fn text_column_is_not_joined_with_derived_columns() {
    assert_parses_as_tickets(build_ticket_file(
        "text,translated_text,label\n",
        |row_number, text, label| format!("{text},das ist Text Nummer {row_number},{label}"),
    ));
}

#[test]
fn duplicate_and_comma_containing_column_names_are_selectable() {
    let rows = (0..40).map(|row| {
        format!(
            "first {row},second {row},third {row},{}\n",
            ["a", "b"][row % 2]
        )
    });
    let file = format!(
        "note,note,\"title, long\",label\n{}",
        String::from_iter(rows)
    );
    let options = termwise::corpus::ReadOptions {
        text_column: Some("title, long,note (2)".into()),
        ..Default::default()
    };
    let (corpus, summary) =
        termwise::corpus::read_bytes(file, &options, &Default::default()).unwrap();
    assert_eq!(summary.text_columns, ["title, long", "note (2)"]);
    assert_eq!(corpus.texts.get(0), "third 0\nsecond 0");
}

//! CSV and TSV parsing: headers, title rows, quoting and malformed rows.

use crate::support::*;

#[test]
fn titles_blank_rows_and_blank_columns_are_ignored() {
    let titles = [
        "Support tickets\n",
        "sep=,\n",
        "Support tickets,\n,\n",
        "Tickets, March 2026\nExported:,2026-04-01\n\n",
        "Report,Tickets by category\nOwner,Support\nRows,12\n",
        "# exported by the help desk, version 3, all queues\n",
    ];
    for title in titles {
        assert_warns(
            &assert_parses_as_tickets(format!("{title}{}", build_plain_csv())),
            "title",
        );
    }
    assert_parses_as_tickets(build_ticket_file(
        ",,,,\n,Text ,, LABEL,\n",
        |_, text, label| format!(",{text},,{label},\n,,,,"),
    ));
    assert_parses_as_tickets(build_ticket_file("Tickets;\nv2;v1\n", |_, text, label| {
        format!("{text};{label}")
    }));
}

#[test]
fn headerless_file_keeps_first_row() {
    assert_parses_as_tickets(build_ticket_file("", |_, text, label| {
        format!("{label},{text}")
    }));
    assert_parses_as_tickets(build_ticket_file("", |row_number, text, label| {
        format!("{row_number}|{text}|{label}")
    }));
    assert_parses_as_tickets(build_ticket_file(
        "Tickets for March\n",
        |_, text, label| format!("{text},{label}"),
    ));
    let rare_first_label_csv =
        build_ticket_file("Do you have a shop near me,stores\n", |_, text, label| {
            format!("{text},{label}")
        });
    assert_eq!(read_corpus(rare_first_label_csv, "").0.len(), 13);
    let short_first_text_csv =
        build_ticket_file("help,question\nwhat now,question\n", |_, text, label| {
            format!("{text},{label}")
        });
    assert_eq!(read_corpus(short_first_text_csv, "").0.len(), 14);
}

#[test]
fn header_is_detected_without_known_column_names() {
    for header in [
        "v2,v1\n",
        "0,1\n",
        "Wiadomość,Dział\n",
        "What can we help you with today?,Routed to\n",
    ] {
        assert_parses_as_tickets(build_ticket_file(header, |_, text, label| {
            format!("{text},{label}")
        }));
    }
    assert_parses_as_tickets(build_ticket_file(
        ",text,label\n",
        |row_number, text, label| format!("{row_number},{text},{label}"),
    ));
    assert_parses_as_tickets(build_ticket_file(
        "text,label\n",
        |row_number, text, label| format!("{row_number},{text},{label}"),
    ));
}

#[test]
fn header_option_overrides_detection() {
    assert_eq!(read_corpus(build_plain_csv(), "header=false").0.len(), 13);
    let headerless_csv = build_ticket_file("", |_, text, label| format!("{text},{label}"));
    assert_eq!(read_corpus(headerless_csv, "header=true").0.len(), 11);
}

#[test]
fn repeated_header_in_concatenated_files_is_skipped() {
    let (corpus, summary) = read_corpus(format!("{0}\u{feff}{0}", build_plain_csv()), "");
    assert_eq!(
        collect_rows(&corpus),
        [build_ticket_rows(), build_ticket_rows()].concat()
    );
    assert_eq!(collect_skipped_rows(&summary), [(14, "repeated header")]);
}

#[test]
fn line_numbers_account_for_multiline_cells() {
    for line_ending in ["\n", "\r\n", "\r"] {
        let file = [
            "text,label",
            "\"one",
            "two\",a",
            "",
            "three,",
            "four,b",
            ",b",
            "five,a",
        ]
        .join(line_ending);
        let (corpus, summary) = read_corpus(file, "");
        assert_eq!(corpus.texts.get(0), format!("one{line_ending}two"));
        assert_eq!(corpus.lines, [2, 6, 8]);
        assert_eq!(
            collect_skipped_rows(&summary),
            [(5, "no label"), (7, "no text")]
        );
    }
}

#[test]
fn multiline_cells_are_chunked_at_row_boundaries() {
    let build_text = |row_number| {
        format!(
            "Dear \"team\",\n{}no, {row_number}",
            "a line, of words\n".repeat(30)
        )
    };
    let build_line = |row_number| {
        format!(
            "\"{}\",c{}\n",
            build_text(row_number).replace('"', "\"\""),
            row_number % 3
        )
    };
    let (corpus, _) = read_corpus(
        "text,label\n".to_owned() + &(0..8000).map(build_line).collect::<String>(),
        "",
    );
    assert!(corpus.texts.iter().eq((0..8000).map(build_text)));
    assert!(
        corpus
            .lines
            .iter()
            .copied()
            .eq((0..8000).map(|row| 2 + row * 32))
    );
}

#[test]
fn unmatched_quote_does_not_shift_chunk_boundaries() {
    let cell = format!("\"{}\",a\n", "line, line\n".repeat(40));
    let (corpus, _) = read_corpus(
        format!("text,label\na 5\" disk,b\n{}", cell.repeat(8000)),
        "",
    );
    assert_eq!(corpus.len(), 8001);
    assert!(
        corpus
            .texts
            .iter()
            .skip(1)
            .all(|text| text.lines().count() == 40)
    );
}

#[test]
fn quoted_cell_may_exceed_chunk_size() {
    let long_cell = "many, lines\n".repeat(300_000);
    let (corpus, _) = read_corpus(
        format!(
            "{}\"{long_cell}\",billing\nthe last row,shipping\n",
            build_plain_csv()
        ),
        "",
    );
    assert!(
        corpus
            .texts
            .iter()
            .skip(12)
            .eq([&long_cell, "the last row"])
    );
}

#[test]
fn unquoted_tsv_preserves_quotes_and_rows() {
    let texts = [
        "\"Never closed",
        "plain words",
        "He said \"hi\" to me",
        "\"Both ends\"",
        "5\" of rain",
        "\"Start\" only",
    ];
    let lines = texts
        .iter()
        .zip(["ham", "spam"].iter().cycle())
        .map(|(text, label)| format!("{label}\t{text}\n"));
    let (corpus, _) = read_corpus(lines.collect::<String>(), "");
    assert_eq!(corpus.texts.iter().collect::<Vec<_>>(), texts);
}

#[test]
fn unterminated_quote_does_not_consume_following_rows() {
    let (corpus, _) = read_corpus(
        build_plain_csv().replacen('\n', "\n\"Open quote,billing\n", 1),
        "",
    );
    assert_eq!(
        collect_rows(&corpus)[0],
        ("\"Open quote".into(), "billing".into())
    );
    assert_eq!(collect_rows(&corpus)[1..], build_ticket_rows());
}

#[test]
fn unmatched_quotes_enclosing_rows_are_rejected() {
    let file = build_ticket_file("label,text\n", |_, text, label| format!("{label},{text}"));
    assert_rejected(
        file + "billing,\"Opens here\nshipping,lost row\nbilling,a screen of 15\"\n",
        "",
        &["line 14", "quote"],
    );
}

#[test]
fn backslash_escaped_quotes_are_parsed() {
    let lines = TICKETS.map(|(text, label)| format!("{text:?},{label:?}\n"));
    assert_parses_as_tickets(format!("text,label\n{}", lines.concat()));
}

#[test]
fn space_after_delimiter_is_accepted() {
    let (corpus, _) = read_corpus(
        build_ticket_file("\"label\", \"text\"\n", |_, text, label| {
            format!("\"{label}\", {text}")
        }),
        "",
    );
    assert_eq!(collect_rows(&corpus), build_ticket_rows());
    assert_parses_as_tickets(build_ticket_file("text, label\n", |_, text, label| {
        format!("{text}, \"{label}\"")
    }));
}

#[test]
fn unquoted_commas_are_accepted_only_in_a_trailing_text_column() {
    assert_parses_as_tickets(format!(
        "label,text\n{}",
        TICKETS
            .map(|(text, label)| format!("{label},{text}\n"))
            .concat()
    ));
    let summary = assert_parses_as_tickets(build_plain_csv() + "Hello, where is it,shipping\n");
    assert!(
        matches!(collect_skipped_rows(&summary)[..], [(14, reason)] if reason.starts_with("expected 2 cells, found 3"))
    );
    assert_rejected(
        build_plain_csv() + &"Hello, where is it,shipping\n".repeat(30),
        "",
        &["30 of 42 rows", "Line 14", "quotes"],
    );
}

#[test]
fn footer_rows_are_skipped() {
    let summary =
        assert_parses_as_tickets(build_plain_csv() + "\nExported on 1 April\nTotal rows: 12\n");
    assert_eq!(summary.rows_skipped, 2);
    let csv_with_ids = build_ticket_file("id,text,label\n", |row_number, text, label| {
        format!("{row_number},{text},{label}")
    });
    assert_eq!(
        assert_parses_as_tickets(csv_with_ids + "Total,,12\n")
            .labels
            .len(),
        3
    );
    assert_eq!(
        assert_parses_as_tickets(build_plain_csv() + "Total,12\n").rows_skipped,
        1
    );
}

#[test]
fn mostly_blank_inferred_label_column_requires_confirmation() {
    let file = build_plain_csv() + &"not labelled yet,\n".repeat(1500);
    assert_eq!(read_corpus(file.clone(), "").1.rows_unlabelled, 1500);
    let file = file.replacen("label", "remark", 1);
    assert_rejected(file.clone(), "", &["`label_column`", "remark"]);
    let (_, summary) = read_corpus(file, "label_column=remark");
    assert_eq!(
        (
            summary.rows_used,
            summary.rows_skipped,
            summary.skipped.len()
        ),
        (12, 1500, 1000)
    );
    assert_warns(&summary, "no label: 1500");
}

#[test]
fn markdown_separator_row_is_skipped() {
    let rows = TICKETS.map(|(text, label)| format!("|{text}| {label} |\n"));
    assert_parses_as_tickets(format!("| text | label |\n|---|:--|\n{}", rows.concat()));
}

#[test]
fn text_split_over_unnamed_columns_is_rejoined() {
    let unsplit_rows = build_ticket_file("", |_, text, label| format!("{label},{text},,"));
    let (corpus, _) = read_corpus(
        format!(
            "v1,v2,,\n{}billing,Dear all, it is, late\n",
            unsplit_rows.repeat(3)
        ),
        "",
    );
    assert_eq!(corpus.texts.get(36), "Dear all, it is, late");
}

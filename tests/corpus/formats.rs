//! Each format is detected from the file's content, and yields the same rows.

use serde_json::{Value, json};
use termwise::corpus::{Format, Limits, ReadOptions};

use crate::support::*;
use crate::writers::*;

#[test]
fn all_formats_yield_identical_corpus() {
    let rows = build_ticket_rows();
    let array = Value::from(to_json_records(&rows));
    let fasttext: String = TICKETS
        .map(|(text, label)| format!("__label__{label} {text}\n"))
        .concat();
    let files: [(Format, Vec<u8>); 10] = [
        (Format::Csv, build_plain_csv().into()),
        (Format::Csv, compress_gzip(build_plain_csv())),
        (
            Format::Csv,
            build_zip(&[
                ("export/tickets.csv".into(), build_plain_csv()),
                ("__MACOSX/._tickets.csv".into(), "x".into()),
            ]),
        ),
        (
            Format::Tsv,
            encode_delimited(&rows, true, csv::WriterBuilder::new().delimiter(b'\t')).into(),
        ),
        (
            Format::Jsonl,
            encode_json_lines(to_json_records(&rows)).into(),
        ),
        (Format::Json, array.to_string().into()),
        (Format::Json, format!("{array:#}").into()),
        (Format::Fasttext, fasttext.into()),
        (
            Format::Xlsx,
            build_xlsx(&[("Tickets", build_sheet(&rows, 1))]),
        ),
        (Format::Parquet, build_parquet(&rows)),
    ];
    let (expected_corpus, _) = read_corpus(build_plain_csv(), "");
    for (format, file) in files {
        let (corpus, summary) = read_corpus(file, "");
        assert_eq!(summary.format, format);
        assert_eq!(
            (&corpus.texts, &corpus.targets),
            (&expected_corpus.texts, &expected_corpus.targets),
            "format={format}"
        );
    }
}

#[test]
fn all_encodings_decode_to_identical_text() {
    let csv = build_plain_csv();
    assert_parses_as_tickets(format!("\u{feff}{csv}"));
    assert_parses_as_tickets(encode_utf16(&csv, u16::to_le_bytes));
    assert_parses_as_tickets(encode_utf16(
        &encode_json_lines(to_json_records(&build_ticket_rows())),
        u16::to_be_bytes,
    ));
    let summary = assert_parses_as_tickets(encoding_rs::WINDOWS_1252.encode(&csv).0);
    assert_eq!(summary.encoding.unwrap(), "windows-1252");
}

#[test]
fn encoding_is_detected_from_bytes_near_end_of_file() {
    let csv = format!(
        "text,label\n{}the café was très bon,b\n",
        "plain old words,a\n".repeat(20_000)
    );
    let (corpus, _) = read_corpus(encoding_rs::WINDOWS_1252.encode(&csv).0, "");
    assert_eq!(corpus.texts.get(20_000), "the café was très bon");
}

#[test]
fn all_gzip_members_are_read() {
    let csv = build_plain_csv();
    let (first_member, second_member) = csv.split_at(csv.find("Sync").unwrap());
    assert_parses_as_tickets([compress_gzip(first_member), compress_gzip(second_member)].concat());
}

#[test]
fn alternative_json_layouts_are_parsed() {
    let records = to_json_records(&build_ticket_rows());
    let (texts, labels): (Vec<_>, Vec<_>) = TICKETS.into_iter().unzip();
    let to_indexed_object = |cells: &[&str]| {
        cells
            .iter()
            .enumerate()
            .map(|(index, &cell)| (index.to_string(), cell))
            .collect::<Value>()
    };
    assert_parses_as_tickets(json!({"count": 12, "tickets": records}).to_string());
    assert_parses_as_tickets(json!({"text": texts, "label": labels}).to_string());
    assert_parses_as_tickets(
        json!({"text": to_indexed_object(&texts), "label": to_indexed_object(&labels)}).to_string(),
    );
    assert_parses_as_tickets(json!(TICKETS).to_string());
    assert_parses_as_tickets(json!({"columns": ["text", "label"], "index": (0..12).collect::<Vec<_>>(), "data": TICKETS}).to_string());
    assert_parses_as_tickets(
        records
            .iter()
            .enumerate()
            .map(|(id, record)| (format!("t{id}"), record.clone()))
            .collect::<Value>()
            .to_string(),
    );
    assert_parses_as_tickets(format!("```json\n{:#}\n```\n", json!(records)));
    assert_rejected(
        format!("// tickets\n{:#}", json!(records)),
        "",
        &["not valid JSON", "line 1"],
    );
    assert_rejected(
        json!({"text": texts, "label": labels[1..]}).to_string(),
        "",
        &["different lengths"],
    );
    assert_parses_as_tickets(
        records
            .iter()
            .map(|record| format!("{record:#}\n"))
            .collect::<String>(),
    );
    assert_parses_as_tickets(encode_json_lines(records.clone()).replace('\n', ""));
    assert_parses_as_tickets(encode_json_lines(records.clone()).replace('\n', ",\n"));
    assert_rejected(
        json!({"open": records, "closed": records}).to_string(),
        "",
        &["\"open\", \"closed\""],
    );
}

#[test]
fn json_map_of_label_to_texts_is_parsed() {
    let (corpus, _) = read_corpus(
        r#"{"ham": ["See you soon", "Call me"], "spam": ["Win cash", "Free entry"]}"#,
        "",
    );
    assert_eq!(format_targets(&corpus), ["ham", "ham", "spam", "spam"]);
    assert_eq!(corpus.texts.get(2), "Win cash");
}

#[test]
fn json_with_nan_and_lone_surrogates_is_parsed() {
    let records = [
        r#"{"text": "half an emoji \ud83d", "label": "a", "score": NaN}"#,
        r#"{"text": "NaN and \ud83d\ude00 \\ud83d", "label": "b", "score": -Infinity}"#,
    ];
    for file in [records.join("\n"), format!("[{}]", records.join(","))] {
        let (corpus, _) = read_corpus(file, "");
        assert_eq!(
            corpus.texts.iter().collect::<Vec<_>>(),
            ["half an emoji \u{fffd}", "NaN and 😀 \\ud83d"]
        );
    }
}

#[test]
fn invalid_json_lines_are_skipped_up_to_a_limit() {
    let valid_lines = encode_json_lines(to_json_records(&build_ticket_rows()));
    let summary = assert_parses_as_tickets(format!("{valid_lines}\n{{\"text\": \"cut sho"));
    assert_eq!(
        collect_skipped_rows(&summary),
        [(14, "not valid JSON: EOF while parsing a string")]
    );
    assert_rejected(
        valid_lines + &"{\"text\": oops}\n".repeat(3),
        "",
        &["3 of 15 rows", "Line 13"],
    );
    assert_rejected(
        r#"[{"text": "a", "label": "b"}, {"text""#,
        "",
        &["not valid JSON", "line 1"],
    );
}

#[test]
fn fasttext_labels_are_parsed_at_any_position() {
    let (corpus, summary) = read_corpus(
        "__label__a __label__b one two\nthree four __label__b\nfive six\n__label__a\tseven\n",
        "",
    );
    let expected = [("one two", "a+b"), ("three four", "b"), ("seven", "a")];
    assert_eq!(
        collect_rows(&corpus),
        expected.map(|(text, labels)| (text.into(), labels.into()))
    );
    assert_eq!(collect_skipped_rows(&summary), [(3, "no label")]);
}

#[test]
fn sheet_title_is_skipped_and_row_numbers_are_preserved() {
    let file = build_xlsx(&[(
        "Sheet1",
        build_sheet_row(1, &["Tickets for March"]) + &build_sheet(&build_ticket_rows(), 3),
    )]);
    assert_parses_as_tickets(file.clone());
    assert_eq!(read_corpus(file, "").0.lines[0], 4);
}

#[test]
fn numeric_and_string_cells_yield_the_same_label() {
    let labels = ["=1", "=1.0", "1", "007", "=2", "NA"];
    let rows: Vec<_> = TICKETS
        .iter()
        .zip(labels)
        .map(|(&(text, _), label)| (text.into(), label.into()))
        .collect();
    let (corpus, _) = read_corpus(build_xlsx(&[("Sheet1", build_sheet(&rows, 1))]), "");
    assert_eq!(format_targets(&corpus), ["1", "1", "1", "007", "2", "NA"]);
}

#[test]
fn notes_sheet_is_skipped_and_two_data_sheets_require_sheet_option() {
    let data_sheet = build_sheet(&build_ticket_rows(), 1);
    let summary = assert_parses_as_tickets(build_xlsx(&[
        ("Read me", build_sheet_row(1, &["Label each row"])),
        ("Data", data_sheet.clone()),
    ]));
    assert_warns(&summary, "\"Data\"");
    let two_sheet_workbook = build_xlsx(&[
        ("March", data_sheet),
        ("April", build_sheet(&build_ticket_rows()[..6], 1)),
    ]);
    assert_rejected(
        two_sheet_workbook.clone(),
        "",
        &["\"March\"", "\"April\"", "`sheet`"],
    );
    assert_eq!(
        read_corpus(two_sheet_workbook.clone(), "sheet=april")
            .0
            .len(),
        6
    );
    assert_rejected(two_sheet_workbook, "sheet=May", &["no sheet \"May\""]);
}

#[test]
fn subdirectories_are_read_as_classes() {
    let root = tempfile::tempdir().unwrap();
    let train_directory = root.path().join("train");
    for (file_index, (text, label)) in TICKETS.iter().enumerate() {
        let class_directory = train_directory.join(label);
        std::fs::create_dir_all(&class_directory).unwrap();
        std::fs::write(class_directory.join(format!("{file_index:02}.txt")), text).unwrap();
        std::fs::write(class_directory.join(".DS_Store"), "not a text").unwrap();
    }
    let read_path =
        |path| termwise::corpus::read(path, &ReadOptions::default(), &Limits::default(), &|_| true);
    let mut expected = build_ticket_rows();
    expected.sort_by_key(|(_, label)| label.clone());
    assert_eq!(
        collect_rows(&read_path(&train_directory).unwrap().0),
        expected
    );
    assert_eq!(collect_rows(&read_path(root.path()).unwrap().0), expected);
    std::fs::create_dir(root.path().join("other")).unwrap();
    std::fs::write(root.path().join("other/1.txt"), "a text").unwrap();
    assert!(
        read_path(root.path())
            .unwrap_err()
            .to_string()
            .contains("directory inside a class directory")
    );
}

#[test]
fn unsupported_input_is_rejected_with_its_type() {
    assert_rejected("", "", &["empty"]);
    assert_rejected(" \n\n", "", &["empty"]);
    assert_rejected("[]", "", &["empty"]);
    assert_rejected("text,label\n", "", &["a header and no rows"]);
    assert_rejected("%PDF-1.7\n", "", &["PDF"]);
    assert_rejected(*b"\xd0\xcf\x11\xe0\xa1\xb1", "", &[".xls"]);
    assert_rejected(
        &encode_utf16(&build_plain_csv(), u16::to_le_bytes)[2..],
        "",
        &["byte order mark"],
    );
    assert_rejected(
        &compress_gzip(build_plain_csv())[..100],
        "",
        &["corrupt or truncated"],
    );
    assert_rejected(
        &build_parquet(&build_ticket_rows())[..300],
        "",
        &["Parquet"],
    );
    assert_rejected(
        build_zip(&[
            ("a.csv".into(), build_plain_csv()),
            ("b.csv".into(), build_plain_csv()),
        ]),
        "",
        &["\"a.csv\", \"b.csv\""],
    );
}

#[test]
fn file_with_line_breaks_stripped_by_curl_is_rejected() {
    let expected_hints = ["-F file=@", "--data-binary"];
    assert_rejected(build_plain_csv().replace('\n', ""), "", &expected_hints);
    assert_rejected(
        "__label__a one two__label__b three four",
        "",
        &expected_hints,
    );
}

#[test]
fn parallel_parsing_preserves_order_labels_and_line_numbers() {
    // New labels and skipped rows occur throughout the file, so they span several partitions.
    let build_row = |index: usize| {
        let label = if index % 7000 == 6999 {
            String::new()
        } else {
            format!("kind-{}", 9 - index / 3000 + index % 2)
        };
        (format!("{index} {}", "wörd ".repeat(150)), label)
    };
    let all_rows: Vec<_> = (0..30_000).map(build_row).collect();
    let labelled_rows: Vec<_> = all_rows
        .iter()
        .filter(|(_, label)| !label.is_empty())
        .cloned()
        .collect();
    let csv = encode_delimited(&all_rows, true, &csv::WriterBuilder::new()).into_bytes();
    for (file, header_line_count) in [
        (csv, 1),
        (
            build_parquet_with_properties(&all_rows, all_rows.len(), Default::default()),
            0,
        ),
    ] {
        let (corpus, summary) = read_corpus(file, "");
        assert!(collect_rows(&corpus) == labelled_rows);
        assert_eq!(corpus.lines.last(), Some(&(30_000 + header_line_count)));
        assert_eq!(
            collect_skipped_rows(&summary),
            [7000, 14_000, 21_000, 28_000].map(|line| (line + header_line_count, "no label"))
        );
        assert_eq!(summary.rows_unlabelled, 4);
    }
}

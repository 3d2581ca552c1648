//! Property tests: rows round-trip through every format and dialect, and no input causes a panic.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::support::*;
use crate::writers::*;

fn build_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Generates texts with delimiters, quotes and escape characters. Each label occurs at least twice.
fn arbitrary_rows() -> impl Strategy<Value = Vec<(String, String)>> {
    let word = prop_oneof![4 => "[a-z]{2,8}", 3 => r#"[a-z,;|\t"'\\\n{}\[\]#<&é好👍]{1,6}"#, 1 => Just("\r\n".to_owned())];
    let text = ("[a-z\"]{3}", vec(word, 3..12))
        .prop_map(|(first_word, words)| format!("{first_word} {} end", words.join(" ")));
    let label = select(
        &[
            "spam",
            "Billing / Refunds, EU",
            "007",
            "NA",
            "好",
            "say \"no\"",
            "label",
        ][..],
    );
    vec((text.clone(), text, label), 2..20).prop_map(|pairs| {
        pairs
            .into_iter()
            .flat_map(|(first_text, second_text, label)| {
                [
                    (first_text, label.to_owned()),
                    (second_text, label.to_owned()),
                ]
            })
            .collect()
    })
}

fn encode_text(text: &str, encoding: u8) -> Vec<u8> {
    match encoding {
        0 => text.into(),
        1 => format!("\u{feff}{text}").into(),
        2 => encode_utf16(text, u16::to_le_bytes),
        _ => compress_gzip(text),
    }
}

/// Asserts that, if `file` parses, the corpus is non-empty and consistent with its summary.
fn assert_consistent(file: Vec<u8>, query: &str) {
    if let Ok((corpus, summary)) = try_read_corpus(file, query) {
        assert_eq!(
            [
                corpus.lines.len(),
                format_targets(&corpus).len(),
                summary.rows_used
            ],
            [corpus.len(); 3]
        );
        assert!(!corpus.is_empty() && summary.labels.values().all(|&row_count| row_count > 0));
    }
}

proptest! {
    #![proptest_config(build_seeded_config(300))]

    #[test]
    fn rows_round_trip_through_any_delimited_dialect(
        input_rows in arbitrary_rows(),
        delimiter in select(&b",;\t|"[..]),
        (has_header, quote_all, uses_crlf) in any::<(bool, bool, bool)>(),
        encoding in 0..4u8,
    ) {
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(delimiter);
        builder.quote_style(if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary });
        builder.terminator(if uses_crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') });
        let (corpus, _) = read_corpus(encode_text(&encode_delimited(&input_rows, has_header, &builder), encoding), "");
        prop_assert_eq!(collect_rows(&corpus), input_rows);
    }

    #[test]
    fn well_formed_csv_parsing_matches_csv_crate(
        input_rows in vec(vec((r#"[a-z ,;|\t"\\\r\né]{0,8}"#, any::<bool>()), 3), 1..20),
        delimiter in select(&[",", ";", "\t", "|"][..]),
        line_end in select(&["\n", "\r\n", "\n\n"][..]),
        has_trailing_newline: bool,
    ) {
        let format_field = |(cell, is_quoted): &(String, bool)| {
            if *is_quoted || cell.contains(['"', '\r', '\n']) || cell.contains(delimiter) {
                format!("\"{}\"", cell.replace('"', "\"\""))
            } else {
                cell.clone()
            }
        };
        let records = input_rows.iter().map(|row| row.iter().map(format_field).collect::<Vec<_>>().join(delimiter));
        let lines: Vec<_> = [["a", "b", "c"].join(delimiter)].into_iter().chain(records).collect();
        let lines: Vec<_> = (0..).zip(lines).map(|(index, line)| match index {
            0 => format!("label{delimiter}{line}"),
            _ => format!("class {}{delimiter}{line}", index % 2),
        }).collect();
        let file = lines.join(line_end) + if has_trailing_newline { line_end } else { "" };

        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter.as_bytes()[0]).from_reader(file.as_bytes());
        let parse_record = |record: csv::StringRecord| {
            let non_empty_cells: Vec<_> = record.iter().skip(1).filter(|cell| !cell.trim().is_empty()).collect();
            (non_empty_cells.join("\n"), record[0].to_owned())
        };
        let expected: Vec<_> = reader.records().map(|record| parse_record(record.unwrap())).filter(|(text, _)| !text.is_empty()).collect();
        prop_assume!(!expected.is_empty());
        let (corpus, _) = read_corpus(file.clone(), "text_column=a,b,c&label_column=label");
        prop_assert_eq!(collect_rows(&corpus), expected);
    }

    #[test]
    fn rows_round_trip_through_any_structured_format(input_rows in arbitrary_rows(), format in 0..5, encoding in 0..4u8) {
        let array = Value::from(to_json_records(&input_rows));
        let file = match format {
            0 => encode_text(&encode_json_lines(to_json_records(&input_rows)), encoding),
            1 => encode_text(&array.to_string(), encoding),
            2 => encode_text(&format!("{array:#}"), encoding),
            3 => build_xlsx(&[("A", build_sheet(&input_rows, 1))]),
            _ => build_parquet(&input_rows),
        };
        prop_assert_eq!(collect_rows(&read_corpus(file, "").0), input_rows);
    }
}

proptest! {
    #![proptest_config(build_seeded_config(1500))]

    #[test]
    fn arbitrary_syntax_fragments_do_not_panic(
        fragments in vec(select(&[
            ",", ";", "\t", "|", "\"", "\\", "\n", "\n", "\r", " ", "{", "}", "[", "]", ":", "\"text\":", "\"label\":",
            "text", "label", "__label__", "0", "1", "1,5", "é", "\u{feff}", "\u{1f}", "\0", "some more words",
        ][..]), 0..60),
        query in select(&["", "task=regression", "task=multilabel", "header=true", "label_column=1,2", "text_column=1"][..]),
    ) {
        assert_consistent(fragments.concat().into(), query);
    }

    #[test]
    fn corrupt_file_does_not_panic(format in 0..5, mutations in vec(any::<(Index, u8)>(), 1..6)) {
        let mut file = match format {
            0 => build_plain_csv().into(),
            1 => encode_json_lines(to_json_records(&build_ticket_rows())).into(),
            2 => compress_gzip(build_plain_csv()),
            3 => build_xlsx(&[("A", build_sheet(&build_ticket_rows(), 1))]),
            _ => build_parquet(&build_ticket_rows()),
        };
        for (index, byte) in mutations {
            *index.get_mut(&mut file) = byte;
        }
        assert_consistent(file, "");
    }
}

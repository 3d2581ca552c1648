//! Each limit rejects input that exceeds it, and accepts input within it.

use termwise::corpus::{CorpusError, Limits, ReadOptions, read_bytes};

use crate::support::*;
use crate::writers::*;

#[track_caller]
fn assert_limit_exceeded(
    file: impl Into<Vec<u8>>,
    limits: &Limits,
    expected_code: &str,
) -> CorpusError {
    let file = file.into();
    let error = read_bytes(file, &ReadOptions::default(), limits)
        .map(|(_, summary)| summary)
        .unwrap_err();
    assert!(error.is_limit(), "error={error}");
    assert_eq!(error.code(), expected_code);
    error
}

fn build_long_rows() -> Vec<(String, String)> {
    let mut rows = build_ticket_rows();
    rows[3].0 = "word ".repeat(100_000);
    rows
}

#[test]
fn decompressed_size_limit_is_enforced() {
    let limits = Limits {
        inflated_bytes: 100_000,
        ..Limits::default()
    };
    let lines = encode_json_lines(to_json_records(&build_long_rows()));
    for file in [
        compress_gzip(&lines),
        build_zip(&[("a.jsonl".into(), lines.clone())]),
        build_xlsx(&[("A", build_sheet(&build_long_rows(), 1))]),
    ] {
        assert!(file.len() < 100_000);
        assert_limit_exceeded(file.clone(), &limits, "corpus_too_large");
        assert_eq!(read_corpus(file, "").0.len(), 12);
    }
}

#[test]
fn row_size_limit_is_enforced_in_every_format() {
    let limits = Limits {
        row_bytes: 100_000,
        ..Limits::default()
    };
    let rows = build_long_rows();
    let fasttext: String = rows
        .iter()
        .map(|(text, label)| format!("__label__{label} {text}\n"))
        .collect();
    let files: [(Vec<u8>, u32); 5] = [
        (
            encode_delimited(&rows, true, &csv::WriterBuilder::new()).into(),
            5,
        ),
        (encode_json_lines(to_json_records(&rows)).into(), 4),
        (fasttext.into(), 4),
        (build_xlsx(&[("A", build_sheet(&rows, 1))]), 5),
        (build_parquet(&rows), 4),
    ];
    for (file, line) in files {
        assert!(
            assert_limit_exceeded(file, &limits, "row_too_long")
                .to_string()
                .contains(&format!("line {line} "))
        );
    }
}

#[test]
fn oversized_line_is_rejected_before_full_decompression() {
    let limits = Limits {
        row_bytes: 1 << 20,
        inflated_bytes: 256 << 20,
        ..Limits::default()
    };
    assert_limit_exceeded(
        compress_gzip(vec![b'a'; 1 << 20]).repeat(1024),
        &limits,
        "row_too_long",
    );
}

#[test]
fn label_count_limit_is_enforced() {
    let limits = Limits {
        labels: 50,
        ..Limits::default()
    };
    let build_file = |label_count: usize| {
        build_csv_with_labels(
            "label",
            (0..500).map(|row| format!("c{}", row % label_count)),
        )
    };
    assert_limit_exceeded(build_file(51), &limits, "too_many_labels");
    assert_eq!(
        read_bytes(build_file(50), &ReadOptions::default(), &limits)
            .unwrap()
            .1
            .labels
            .len(),
        50
    );
}

#[test]
fn memory_limit_is_enforced() {
    let limits = Limits {
        memory_bytes: 2 << 20,
        ..Limits::default()
    };
    assert_limit_exceeded(
        format!("text,label\n{}", "a,b\n".repeat(200_000)),
        &limits,
        "corpus_too_large",
    );
}

#[test]
fn sparse_sheet_memory_depends_on_cell_count() {
    let last_cell_xml = r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#;
    let file = build_xlsx(&[("A", build_sheet(&build_ticket_rows(), 1) + last_cell_xml)]);
    let limits = Limits {
        memory_bytes: 1 << 20,
        ..Limits::default()
    };
    let (corpus, summary) = read_bytes(file, &ReadOptions::default(), &limits).unwrap();
    assert_eq!(
        (collect_rows(&corpus), collect_skipped_rows(&summary)),
        (build_ticket_rows(), vec![(1_048_576, "no text")])
    );
}

#[test]
fn deeply_nested_json_row_is_skipped() {
    let nested_objects = format!("{}1{}\n", "{\"a\":".repeat(100_000), "}".repeat(100_000));
    let nested_annotations = format!(
        "{{\"annotations\":{}{}}}\n",
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert_eq!(
        assert_parses_as_tickets(
            encode_json_lines(to_json_records(&build_ticket_rows()))
                + &nested_objects
                + &nested_annotations
        )
        .rows_skipped,
        2
    );
}

#[test]
fn reading_can_be_cancelled() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        build_plain_csv() + &"some more words,billing\n".repeat(100_000),
    )
    .unwrap();
    let result = termwise::corpus::read(
        file.path(),
        &ReadOptions::default(),
        &Limits::default(),
        &|progress| progress < 0.5,
    );
    assert_eq!(
        result.map(|(_, summary)| summary).unwrap_err().code(),
        "cancelled"
    );
}

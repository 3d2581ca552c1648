//! Tests of `termwise label` on streamed input and on formats other than CSV.

use std::fmt::Write as _;
use std::io::{Read, Write};

use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Value, json};

use crate::support::*;

/// Large enough that the input is read in several chunks.
const ROW_COUNT: usize = 120_000;

fn build_message(row_index: usize) -> String {
    let word = ["mother", "nigeria"][row_index % 2];
    match row_index % 5 {
        0 => format!("a note,\n\"quoted\" on two lines,\r\nabout {word} number {row_index}"),
        _ => format!("a plain note of some length about {word} number {row_index}"),
    }
}

fn build_large_csv() -> String {
    let mut csv = String::from("id,text,note\n");
    for row_index in 0..ROW_COUNT {
        let note = if row_index == ROW_COUNT - 1 {
            "café"
        } else {
            ""
        };
        writeln!(
            csv,
            "{row_index:07},\"{}\",{note}",
            build_message(row_index).replace('"', "\"\"")
        )
        .unwrap();
    }
    csv
}

fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut compressor = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    compressor.write_all(bytes).unwrap();
    compressor.finish().unwrap()
}

fn list_file_names(directory: &TestDirectory) -> Vec<String> {
    let entries = std::fs::read_dir(directory.resolve_path(".")).unwrap();
    let mut names: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn large_file_round_trips_through_every_format() {
    let directory = TestDirectory::new();
    directory.write_file("in.csv", build_large_csv());
    let file_names = [
        "in.csv",
        "a.parquet",
        "b.parquet",
        "c.jsonl.gz",
        "d.parquet",
        "e.tsv",
    ];
    for file_pair in file_names.windows(2) {
        directory
            .run_command(&format!(
                "label -m weights.json {} --out {}",
                file_pair[0], file_pair[1]
            ))
            .into_stdout();
    }
    let direct_records = directory
        .run_command("label -m weights.json in.csv --format jsonl")
        .into_json_lines();
    assert_eq!(direct_records.len(), ROW_COUNT);
    for (row_index, record) in direct_records.iter().enumerate() {
        let expected = [
            format!("{row_index:07}"),
            build_message(row_index),
            ["ham", "spam"][row_index % 2].into(),
        ];
        assert_eq!(
            ["id", "text", "predicted_label"].map(|name| &record[name]),
            expected.each_ref()
        );
    }
    assert_eq!(direct_records[ROW_COUNT - 1]["note"], "café");
    assert!(
        directory
            .run_command("label -m weights.json e.tsv --format jsonl")
            .into_json_lines()
            == direct_records
    );
    let file = SerializedFileReader::new(
        std::fs::File::open(directory.resolve_path("d.parquet")).unwrap(),
    )
    .unwrap();
    let file_metadata = file.metadata().file_metadata();
    assert_eq!(
        (
            file_metadata.num_rows() as usize,
            file_metadata.schema_descr().num_columns()
        ),
        (ROW_COUNT, 6)
    );
}

#[test]
fn large_file_output_is_independent_of_encoding() {
    let (directory, csv) = (TestDirectory::new(), build_large_csv());
    let run_label =
        |bytes: Vec<u8>| directory.run_with_stdin("label -m weights.json --format jsonl", bytes);
    let expected = run_label(csv.clone().into()).into_stdout();
    let utf16 = format!("\u{feff}{csv}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for encoded_file in [
        utf16,
        compress_gzip(csv.as_bytes()),
        format!("\u{feff}Inbox\n\n{csv}\u{1a}").into(),
    ] {
        assert!(run_label(encoded_file).into_stdout() == expected);
    }
    // The only non-ASCII byte is in the last row, after the sample used for encoding detection.
    let latin1_output = run_label(csv.chars().map(|c| c as u8).collect());
    assert_contains(&latin1_output.stderr, &["not valid UTF-8"]);
    assert!(latin1_output.into_stdout() == expected);
}

#[test]
fn large_plain_text_file_preserves_commas() {
    let lines = "From Nigeria with love and no comma at all\nWell, mother, then, this line has four, commas\n";
    let rows = TestDirectory::new()
        .run_with_stdin(
            "label -m weights.json --format jsonl",
            lines.repeat(ROW_COUNT / 2),
        )
        .into_json_lines();
    assert_eq!(rows.len(), ROW_COUNT);
    assert!(
        rows.iter()
            .zip(lines.lines().cycle())
            .all(|(row, line)| row["text"] == line)
    );
}

#[test]
fn large_csv_with_spaces_after_commas_preserves_columns() {
    let csv = format!("id, text\n{}", "7, a word from mother\n".repeat(10_000));
    let labelled_csv = TestDirectory::new()
        .run_with_stdin("label -m weights.json", csv)
        .into_stdout();
    assert!(
        labelled_csv.starts_with("id,text,predicted_label,"),
        "labelled_csv={labelled_csv:.99}"
    );
}

#[test]
fn cell_larger_than_a_chunk_is_preserved() {
    let long_cell = "mother,\n".repeat(1 << 20);
    let csv = format!("{}7,\"{long_cell}\",\n8,nigeria,\n", build_large_csv());
    let directory = TestDirectory::new();
    let rows = directory
        .run_with_stdin("label -m weights.json --format jsonl", &csv)
        .into_json_lines();
    assert!(rows[ROW_COUNT]["text"] == long_cell && rows[ROW_COUNT + 1]["id"] == "8");
    let expected_location = format!("line {}", build_large_csv().lines().count() + 1);
    directory
        .run_with_stdin("label -m weights.json -o out.csv --max-row-mb 1", &csv)
        .assert_fails(&[&expected_location, "1 MB"]);
}

#[test]
fn late_failure_reports_line_and_preserves_existing_output() {
    let (directory, csv) = (TestDirectory::new(), build_large_csv());
    directory.write_file("out.parquet", "earlier");
    directory.write_file("in.csv", format!("{csv}1,too,many,cells\n"));
    let compressed_bytes = compress_gzip(csv.as_bytes());
    directory.write_file(
        "truncated.gz",
        &compressed_bytes[..compressed_bytes.len() - 100],
    );
    let original_file_names = list_file_names(&directory);
    let expected_message = format!("in.csv: line {} cannot", csv.lines().count() + 1);
    directory
        .run_command("label -m weights.json in.csv -o out.parquet")
        .assert_fails(&[&expected_message]);
    directory
        .run_command("label -m weights.json truncated.gz -o out.parquet")
        .assert_fails(&["gzip file is corrupt or truncated"]);
    assert_eq!(directory.read_file("out.parquet").unwrap(), b"earlier");
    assert_eq!(list_file_names(&directory), original_file_names);
}

#[test]
fn memory_does_not_grow_with_the_input() {
    const INPUT_SIZE_MB: usize = 200;
    let row = format!("{},mother\n", "7".repeat(1016));
    let arguments = "label -m weights.json --text-column text --threads 2 --training-memory-mb 150 --max-inflated-mb 1";
    let directory = TestDirectory::new();
    let mut child = directory.build_command(arguments).spawn().unwrap();
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let bytes_written = std::thread::scope(|scope| {
        scope.spawn(move || {
            stdin.write_all(b"id,text\n")?;
            (0..INPUT_SIZE_MB << 10).try_for_each(|_| stdin.write_all(row.as_bytes()))
        });
        std::io::copy(&mut stdout, &mut std::io::sink()).unwrap()
    });
    let mut stderr = String::new();
    child
        .stderr
        .take()
        .unwrap()
        .read_to_string(&mut stderr)
        .unwrap();
    assert!(child.wait().unwrap().success(), "stderr={stderr}");
    assert!(bytes_written as usize > INPUT_SIZE_MB << 20);
}

#[test]
fn json_records_are_copied_verbatim() {
    let records = "{\"id\": 1.50, \"text\": \"@mother =1\", \"big\": 123456789012345678901234567890}\r\n\n\
                   {}\n\
                   {\"text\": \"nigeria\", \"predicted_label\": \"old\", \"more\": {\"x\": [NaN]}}\n";
    let directory = TestDirectory::new();
    let output = directory
        .run_with_stdin("label -m weights.json --format jsonl", records)
        .into_stdout();
    let expected_prefixes = [
        r#"{"id": 1.50, "text": "@mother =1", "big": 123456789012345678901234567890,"predicted_label":"ham","#,
        r#"{"predicted_label":"spam","predicted_probability":0.5249"#,
        r#"{"text":"nigeria","more":{"x": [null]},"predicted_label":"spam","#,
    ];
    assert_eq!(output.lines().count(), expected_prefixes.len());
    assert!(
        output
            .lines()
            .zip(expected_prefixes)
            .all(|(line, prefix)| line.starts_with(prefix)),
        "output={output}"
    );
    let single_record_output = directory.run_with_stdin(
        "label -m weights.json --format jsonl",
        r#"{"id": 7, "text": "my mother"}"#,
    );
    assert_eq!(single_record_output.into_json()["id"], 7);
}

#[test]
fn key_in_last_record_adds_a_column() {
    let rows = (0..ROW_COUNT).map(|row_index| json!({"text": build_message(row_index)}));
    let rows = rows.chain([json!({"late": {"key": 7}, "text": "mother"})]);
    let records: String = rows.map(|row: Value| format!("{row}\n")).collect();
    let csv = TestDirectory::new()
        .run_with_stdin("label -m weights.json", records)
        .into_stdout();
    assert!(csv.starts_with("text,late.key,predicted_label,"));
    assert!(csv.ends_with("\nmother,7,ham,0.7109,false\n"));
}

#[test]
fn only_csv_for_a_spreadsheet_escapes_formulas() {
    let (directory, input) = (
        TestDirectory::new(),
        "text,phone\n@anna call mother,+4420\n",
    );
    let run_label = |flags: &str| {
        directory
            .run_with_stdin(&format!("label -m weights.json {flags}"), input)
            .into_stdout()
    };
    assert_contains(&run_label(""), &["'@anna call mother,+4420,"]);
    assert_contains(
        &run_label("--escape-formulas false"),
        &[" @anna call mother,+4420,"],
    );
    run_label("--out out.parquet");
    let row = directory
        .run_command("label -m weights.json out.parquet --format jsonl")
        .into_json();
    assert_eq!(row["text"], "@anna call mother");
}

#[test]
fn file_extension_selects_output_format() {
    let directory = TestDirectory::new();
    let expected_prefixes: [(&str, &[u8]); 5] = [
        ("a.PARQUET", b"PAR1"),
        ("a.ndjson", b"{\"text\""),
        ("a.tsv", b"text\t"),
        ("a.txt", b"text,"),
        ("a.csv.gz", b"\x1f\x8b"),
    ];
    for (name, prefix) in expected_prefixes {
        for command in ["label", "pick"] {
            directory
                .run_command(&format!("{command} -m weights.json tickets.csv -o {name}"))
                .into_stdout();
            assert!(
                directory.read_file(name).unwrap().starts_with(prefix),
                "command={command}, name={name}"
            );
        }
    }
    directory
        .run_command("label -m weights.json tickets.csv -o a.xlsx")
        .assert_fails(&[".xlsx cannot be written", "--format"]);
}

//! Tests of `termwise label` and `termwise pick`.

use crate::support::*;

#[test]
fn label_preserves_cells_and_appends_predictions() {
    let directory = TestDirectory::new();
    directory.write_file(
        "in.csv",
        "id;message;due\n007;\"Mother;\nNigeria\";-2,5\n008;;\n009;mother;\n",
    );
    assert_eq!(
        directory
            .run_command("label --model weights.json in.csv --out out.csv")
            .into_stdout(),
        ""
    );
    assert_eq!(
        String::from_utf8(directory.read_file("out.csv").unwrap()).unwrap(),
        "id;message;due;predicted_label;predicted_probability;prediction_uncertain\n\
         007;\"Mother;\nNigeria\";-2,5;spam;0.8909;false\n\
         008;;;spam;0.5250;true\n\
         009;mother;;ham;0.7109;false\n"
    );
}

#[test]
fn formula_cells_are_escaped() {
    let directory = TestDirectory::new();
    directory.write_file(
        "sum.json",
        r#"{"labels": ["=SUM(1)", "b"], "bias": {"=SUM(1)": 5}, "weights": {"x": {"b": 1}}}"#,
    );
    let csv = directory
        .run_with_stdin(
            "label -m sum.json",
            "text,@note\n=1+1 is two,+cmd\n- a list, =x\n",
        )
        .into_stdout();
    assert_contains(
        &csv,
        &[
            "text,'@note,",
            "'=1+1 is two,'+cmd,'=SUM(1),",
            "'- a list,' =x,",
        ],
    );
}

#[test]
fn plain_lines_are_not_split_at_commas() {
    let directory = TestDirectory::new();
    let csv = directory
        .run_with_stdin(
            "label -m weights.json",
            "Hello mother\nWell, viagra, then\nYes, work\nFrom Nigeria\n",
        )
        .into_stdout();
    let expected_prefixes = [
        "text,predicted",
        "Hello mother,ham",
        "\"Well, viagra, then\",spam",
        "\"Yes, work\",ham",
        "From Nigeria,spam",
    ];
    assert_eq!(csv.lines().count(), expected_prefixes.len());
    assert!(
        csv.lines()
            .zip(expected_prefixes)
            .all(|(line, prefix)| line.starts_with(prefix)),
        "csv={csv}"
    );
    assert_eq!(
        directory
            .run_with_stdin("label -m weights.json", "Message\nHello mother\n")
            .into_stdout()
            .lines()
            .count(),
        2
    );
}

#[test]
fn windows_1252_input_produces_utf8_with_bom() {
    let csv = TestDirectory::new()
        .run_with_stdin(
            "label -m weights.json",
            b"id,text\r\n1,the caf\xe9 near my mother\r\n",
        )
        .into_stdout();
    assert!(
        csv.starts_with("\u{feff}id,text,") && csv.contains("café"),
        "csv={csv}"
    );
}

#[test]
fn invalid_row_or_overwriting_input_fails() {
    let directory = TestDirectory::new();
    directory
        .run_with_stdin(
            "label -m weights.json",
            "{\"text\": \"a b c\"}\n{\"text\": \n{\"text\": \"d e f\"}\n",
        )
        .assert_fails(&["line 2"]);
    directory
        .run_command("label -m weights.json tickets.csv --out tickets.csv")
        .assert_fails(&["also an input"]);
}

#[test]
fn training_on_label_output_uses_original_label_column() {
    let directory = TestDirectory::new();
    directory
        .run_command("label -m weights.json tickets.csv --out out.csv")
        .into_stdout();
    assert_eq!(
        directory
            .run_command("train out.csv --dry-run --json")
            .into_json()["corpus"]["label_column"],
        "label"
    );
}

#[test]
fn pick_selects_uncertain_rows() {
    let input =
        "id,text\n1,viagra from nigeria\n2,viagra mother mother\n3,mother mother mother at work\n";
    let csv = TestDirectory::new()
        .run_with_stdin("pick -m weights.json --count 1", input)
        .into_stdout();
    assert_eq!(
        csv.lines().skip(1).collect::<Vec<_>>(),
        ["2,viagra mother mother,spam,0.5250,false"]
    );
}

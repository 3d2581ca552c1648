use std::fmt::Write;

use crate::support::TestDirectory;
use crate::tiny_encoder;

#[test]
fn train_uses_local_encoder_and_unlabelled_texts() {
    let (directory, mut csv) = (TestDirectory::new(), "text,label\n".to_owned());
    tiny_encoder::write_checkpoint(&directory.resolve_path("tiny"));
    tiny_encoder::generate_rows(18, 1)
        .iter()
        .for_each(|(text, label)| writeln!(csv, "{text},{label}").unwrap());
    directory.write_file("few.csv", csv + "my refund is late,\n");
    directory.write_file("inbox.txt", "help with the courier\nthe browser again\n");
    let train_output =
        directory.run_command("train few.csv --out m --encoder tiny --unlabelled inbox.txt");
    train_output.assert_stdout_contains(&["token embeddings of tiny", "3 unlabelled texts"]);
    assert_eq!(
        directory
            .run_command("predict --model m postman")
            .into_json()["label"],
        "shipping"
    );
    directory
        .run_command("train few.csv --out m")
        .assert_stdout_contains(&["Transfer learning was skipped", "termwise download"]);
}

#[test]
fn download_validates_encoder_and_reports_errors() {
    let directory = TestDirectory::new();
    tiny_encoder::write_checkpoint(&directory.resolve_path("tiny"));
    assert_eq!(
        directory
            .run_command("download --encoder tiny")
            .into_stdout(),
        "tiny\n"
    );
    directory
        .run_command("download")
        .assert_fails(&["all-MiniLM-L6-v2", "HF_HUB_OFFLINE"]);
    directory
        .run_command("download --encoder ./absent")
        .assert_fails(&["no such directory"]);
    directory
        .run_command("download --encoder .")
        .assert_fails(&["config.json"]);
}

#[test]
fn pick_needs_no_model() {
    let selected_csv = TestDirectory::new()
        .run_command("pick tickets.csv --count 4")
        .into_stdout();
    assert_eq!(
        (selected_csv.lines().next(), selected_csv.lines().count()),
        (Some("text,label"), 5)
    );
    assert!(
        ["invoice", "parcel", "refund", "courier"]
            .iter()
            .all(|word| selected_csv.contains(word)),
        "selected_csv={selected_csv}"
    );
}

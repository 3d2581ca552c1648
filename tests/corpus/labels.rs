//! Parsing of label cells, and task inference.

use termwise::model::Task;

use crate::support::*;

#[track_caller]
fn assert_parsed_targets(
    cells: &[&str],
    query: &str,
    expected_task: Task,
    expected_targets: &[&str],
) {
    let (corpus, summary) = read_corpus(build_csv_with_labels("label", cells), query);
    assert_eq!(format_targets(&corpus), expected_targets);
    assert_eq!(summary.task, expected_task);
}

#[test]
fn label_variants_normalize_to_most_frequent_form() {
    let (corpus, summary) = read_corpus(
        build_csv_with_labels(
            "label",
            [
                "SPAM",
                " Spam",
                "Spam\u{a0}",
                "spam",
                "Straße",
                "STRASSE",
                "Straße",
            ],
        ),
        "",
    );
    assert_eq!(
        format_targets(&corpus),
        ["Spam", "Spam", "Spam", "Spam", "Straße", "Straße", "Straße"]
    );
    assert_warns(&summary, "\"SPAM\", \"spam\" into \"Spam\"");
}

#[test]
fn canonical_label_tie_break_is_independent_of_row_order() {
    assert_parsed_targets(
        &["Ham", "ham", "x"],
        "",
        Task::Classification,
        &["ham", "ham", "x"],
    );
    assert_parsed_targets(
        &["ham", "Ham", "x"],
        "",
        Task::Classification,
        &["ham", "ham", "x"],
    );
}

#[test]
fn unusual_labels_are_preserved_verbatim() {
    let labels = [
        "NA",
        "None",
        "007",
        "7",
        "null",
        "Billing / Refunds, EU",
        "[urgent]",
        "C#",
        "=1+1",
    ];
    assert_parsed_targets(&labels, "", Task::Classification, &labels);
    let regions = [
        "Billing, EU",
        "Billing, US",
        "Returns, EU",
        "Returns, US",
        "Billing",
    ];
    assert_parsed_targets(&regions, "", Task::Classification, &regions);
}

#[test]
fn integers_formatted_as_floats_are_classes() {
    assert_parsed_targets(
        &["1.0", "0.0", "1", "1,0"],
        "",
        Task::Classification,
        &["1", "0", "1", "1"],
    );
}

#[test]
fn formula_error_is_a_missing_label() {
    assert_eq!(
        collect_skipped_rows(
            &read_corpus(build_csv_with_labels("label", ["a", "#N/A", "b"]), "").1
        ),
        [(3, "no label")]
    );
}

#[test]
fn ratings_and_codes_are_classes_and_quantities_are_regression() {
    let infer_task = |name, generate_target: fn(usize) -> usize| {
        read_corpus(
            build_csv_with_labels(name, (0..600).map(generate_target)),
            "",
        )
        .1
        .task
    };
    assert_eq!(infer_task("stars", |row| row % 5 + 1), Task::Classification);
    assert_eq!(infer_task("label", |row| row % 77), Task::Classification);
    assert_eq!(
        infer_task("label", |row| 4000 + row % 30 * 10),
        Task::Classification
    );
    assert_eq!(
        infer_task("category", |row| row % 150 * 3),
        Task::Classification
    );
    assert_eq!(infer_task("label", |row| row % 101), Task::Regression);
    assert_eq!(infer_task("target", |row| 18 + row % 60), Task::Regression);
    assert_eq!(
        infer_task("price", |row| row * row % 9973),
        Task::Regression
    );
    assert_eq!(infer_task("score", |row| row % 50), Task::Regression);
    assert_parsed_targets(
        &["1", "2", "5"],
        "task=regression",
        Task::Regression,
        &["1", "2", "5"],
    );
    assert_parsed_targets(
        &["1.1", "1.10"],
        "task=classification",
        Task::Classification,
        &["1.1", "1.10"],
    );
}

#[test]
fn spreadsheet_number_formats_are_parsed() {
    let assert_regression_targets =
        |cells, expected| assert_parsed_targets(cells, "", Task::Regression, expected);
    assert_regression_targets(
        &["0,5", "−1,25", "3", "1,125", "1.234,5 €", "2.000"],
        &["0.5", "-1.25", "3", "1.125", "1234.5", "2000"],
    );
    assert_regression_targets(
        &["$1,200.50", "1,300", "(4.5)", "1.5e-3", "1 000", ".5"],
        &["1200.5", "1300", "-4.5", "0.0015", "1000", "0.5"],
    );
    assert_regression_targets(&["1.125", "2.250", "NA"], &["1.125", "2.25"]);
}

#[test]
fn ambiguous_decimal_separator_is_rejected() {
    assert_rejected(
        build_csv_with_labels("price", ["12", "1,234", "2,500"]),
        "",
        &["“1,234”", "line 3"],
    );
}

#[test]
fn non_numeric_targets_are_skipped_or_rejected() {
    let cells = (0..40).map(|row| format!("{row}.5")).chain(["inf".into()]);
    assert_eq!(
        collect_skipped_rows(&read_corpus(build_csv_with_labels("label", cells), "").1),
        [(42, "“inf” is not a number")]
    );
    assert_rejected(
        build_plain_csv(),
        "task=regression",
        &["“billing” is not a number"],
    );
}

#[test]
fn list_literals_are_multilabel() {
    let cells = [
        r#"["a", "b"]"#,
        "['b', 'it\\'s']",
        "['a' 'c']",
        "[]",
        r#"{"choices": ["a", "c"]}"#,
        "b",
        "['a', 'A']",
    ];
    assert_parsed_targets(
        &cells,
        "",
        Task::Multilabel,
        &["a+b", "b+it's", "a+c", "", "a+c", "b", "a"],
    );
    assert_parsed_targets(&["[3, 14]", "[14]"], "", Task::Multilabel, &["14+3", "14"]);
    assert_parsed_targets(
        &["[1, 0, 1]", "[0, 1, 0]"],
        "",
        Task::Multilabel,
        &["0+2", "1"],
    );
}

#[test]
fn label_separator_must_be_explicit() {
    for separator in ["|", ";", ", "] {
        let cells = ["a", "b", &format!("a{separator}b"), "c"];
        assert_rejected(
            build_csv_with_labels("label", cells),
            "",
            &["`label_separator`", "`task`"],
        );
        let expected = ["a", "b", "a+b", "c"];
        assert_parsed_targets(
            &cells,
            &format!("label_separator={}", separator.trim()),
            Task::Multilabel,
            &expected,
        );
        assert_parsed_targets(&cells, "task=multilabel", Task::Multilabel, &expected);
        assert_parsed_targets(&cells, "task=classification", Task::Classification, &cells);
    }
    assert_rejected(
        build_csv_with_labels("labels", ["3", "5", "3,5", "7"]),
        "",
        &["`label_separator`"],
    );
}

#[test]
fn indicator_columns_are_multilabel() {
    let file = build_ticket_file(
        "id,comment_text,spam,rude,threat\n",
        |row_number, text, _| {
            format!(
                "{row_number},{text},{},{},{}",
                row_number % 2,
                u8::from(row_number % 3 == 0),
                u8::from(row_number == 2)
            )
        },
    );
    let (corpus, summary) = read_corpus(file.clone(), "");
    assert_eq!(
        format_targets(&corpus)[..4],
        ["spam", "threat", "rude+spam", ""]
    );
    assert_eq!(summary.label_column, "spam,rude,threat");
    assert_eq!(
        format_targets(&read_corpus(file.clone(), "label_column=rude,spam").0)[..3],
        ["spam", "", "rude+spam"]
    );
    assert_eq!(
        format_targets(&read_corpus(file, "label_column=spam").0)[..2],
        ["1", "0"]
    );
}

#[test]
fn one_hot_columns_are_classification() {
    assert_parses_as_tickets(build_ticket_file(
        "text,billing,technical,shipping\n",
        |row_number, text, _| format!("{text},{}", [",,x", "x,,", ",x,"][row_number % 3]),
    ));
}

#[test]
fn indicator_columns_accept_any_names() {
    let file = build_ticket_file(
        "text,billing,account,location,phone,other\n",
        |row_number, text, _| {
            format!(
                "{text},{}",
                ["1,0,0,0,0", "0,1,1,0,0", "0,0,0,1,1"][row_number % 3]
            )
        },
    );
    assert_eq!(
        format_targets(&read_corpus(file, "").0)[..3],
        ["account+location", "other+phone", "billing"]
    );
}

#[test]
fn trailing_period_is_normalized_and_other_punctuation_warns() {
    let (corpus, summary) = read_corpus(
        build_csv_with_labels("label", ["ham", "ham.", "ｈａｍ", "ham", "h-am", "spam"]),
        "",
    );
    assert_eq!(
        format_targets(&corpus),
        ["ham", "ham", "ham", "ham", "h-am", "spam"]
    );
    assert_warns(&summary, "\"ham\", \"h-am\"");
}

#[test]
fn comma_separated_codes_are_not_parsed_as_decimals() {
    assert_rejected(
        build_csv_with_labels("label", ["1", "2", "7", "2,7", "1,2", "7"]),
        "",
        &["`label_separator`", "regression"],
    );
    assert_parsed_targets(
        &["3", "4", "5", "4,5", "3,5"],
        "",
        Task::Regression,
        &["3", "4", "5", "4.5", "3.5"],
    );
}

//! Workbooks with several sheets, and the ods and xls formats.

use termwise::corpus::Format;

use crate::support::*;
use crate::writers::{build_ods, build_sheet, build_sheet_row, build_xlsx};

fn build_class_sheet(label: &str, header: &[&str]) -> String {
    let texts = (TICKETS.iter())
        .filter(|&&(_, ticket_label)| ticket_label == label)
        .map(|&(text, _)| text);
    (1..)
        .zip(header.iter().copied().chain(texts))
        .map(|(line, text)| build_sheet_row(line, &[text]))
        .collect()
}

#[test]
fn sheet_names_are_labels_when_no_label_column_exists() {
    for header in [&["text"][..], &[]] {
        let (corpus, _) = read_corpus(
            build_xlsx(
                &["billing", "shipping", "technical"]
                    .map(|label| (label, build_class_sheet(label, header))),
            ),
            "",
        );
        let (mut actual, mut expected) = (collect_rows(&corpus), build_ticket_rows());
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected);
    }
    let default_named_workbook = build_xlsx(&[
        ("Sheet1", build_class_sheet("billing", &[])),
        ("Sheet2", build_class_sheet("shipping", &[])),
    ]);
    assert_rejected(default_named_workbook, "", &["Sheet1", "Sheet2", "`sheet`"]);
    assert_rejected(
        build_xlsx(&[
            ("May", build_sheet(&build_ticket_rows(), 1)),
            ("June", build_sheet(&build_ticket_rows(), 1)),
        ]),
        "",
        &["several sheets"],
    );
    assert_parses_as_tickets(build_xlsx(&[
        ("Test", build_sheet(&build_ticket_rows()[..6], 1)),
        ("Train", build_sheet(&build_ticket_rows(), 1)),
    ]));
}

fn build_ods_cell(text: &str, attributes: &str) -> String {
    format!(
        r#"<table:table-cell office:value-type="string" {attributes}><text:p>{text}</text:p></table:table-cell>"#
    )
}

#[test]
fn ods_sheet_is_read_unless_repeats_exceed_limit() {
    let build_row = |(text, label): &(&str, &str)| {
        format!(
            "<table:table-row>{}{}</table:table-row>",
            build_ods_cell(text, ""),
            build_ods_cell(label, "")
        )
    };
    let blank_rows_xml = r#"<table:table-row table:number-rows-repeated="1048000"><table:table-cell table:number-columns-repeated="1024"/></table:table-row>"#;
    let rows: String = [("text", "label")]
        .iter()
        .chain(&TICKETS)
        .map(build_row)
        .collect();
    assert_eq!(
        assert_parses_as_tickets(build_ods(&(rows + blank_rows_xml))).format,
        Format::Ods
    );
    let repeated_cell = build_ods_cell(
        &"word ".repeat(200),
        r#"table:number-columns-repeated="90""#,
    );
    let oversized_file = build_ods(&format!(
        r#"<table:table-row table:number-rows-repeated="1000000">{repeated_cell}</table:table-row>"#
    ));
    assert_eq!(
        try_read_corpus(oversized_file, "").unwrap_err().code(),
        "corpus_too_large"
    );
}

#[test]
fn xls_workbook_is_read() {
    // The fixture contains the first three tickets, and was written with xlwt.
    let (corpus, summary) = read_corpus(&include_bytes!("tickets.xls")[..], "");
    assert_eq!(
        (collect_rows(&corpus), summary.format),
        (build_ticket_rows()[..3].to_vec(), Format::Xls)
    );
}

//! Shared fixtures and assertions.

use termwise::corpus::{Corpus, CorpusError, Limits, ReadOptions, Summary, Targets, read_bytes};

pub const TICKETS: [(&str, &str); 12] = [
    ("I was charged £20 twice, please refund it", "billing"),
    ("The app crashes when I open my café's page", "technical"),
    ("Where is the parcel that I ordered?", "shipping"),
    ("My invoice says \"overdue\" but I paid", "billing"),
    ("Error 500; nothing loads at all", "technical"),
    ("The courier left it in the rain", "shipping"),
    ("Can I change the card that you bill?", "billing"),
    ("Sync stopped after the last update", "technical"),
    ("Tracking has not moved, for a week", "shipping"),
    ("Why did the price go up this month?", "billing"),
    ("The export button does nothing", "technical"),
    ("It was sent to my old address", "shipping"),
];

pub fn build_ticket_rows() -> Vec<(String, String)> {
    TICKETS
        .map(|(text, label)| (text.into(), label.into()))
        .into()
}

/// Returns `header`, followed by `format_line(row_number, quoted_text, label)` for each ticket.
/// Row numbers start at 1.
pub fn build_ticket_file(
    header: &str,
    format_line: impl Fn(usize, &str, &str) -> String,
) -> String {
    let quote_cell = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let lines = (1..).zip(TICKETS).map(|(row_number, (text, label))| {
        format_line(row_number, &quote_cell(text), label) + "\n"
    });
    header.to_owned() + &lines.collect::<String>()
}

pub fn build_plain_csv() -> String {
    build_ticket_file("text,label\n", |_, text, label| format!("{text},{label}"))
}

/// Returns a CSV file with one row for each of `cells`, in a label column named `column_name`.
pub fn build_csv_with_labels(
    column_name: &str,
    cells: impl IntoIterator<Item = impl ToString>,
) -> String {
    let format_line = |(row_number, cell): (usize, String)| {
        format!(
            "this is text number {row_number},\"{}\"\n",
            cell.replace('"', "\"\"")
        )
    };
    let lines = cells
        .into_iter()
        .map(|cell| cell.to_string())
        .enumerate()
        .map(format_line);
    format!("text,{column_name}\n{}", lines.collect::<String>())
}

/// Parses `file` with the [`ReadOptions`] in `query`, which is a URL query string.
pub fn try_read_corpus(
    file: impl Into<Vec<u8>>,
    query: &str,
) -> Result<(Corpus, Summary), CorpusError> {
    let options: ReadOptions = serde_urlencoded::from_str(query).unwrap();
    read_bytes(file, &options, &Limits::default())
}

#[track_caller]
pub fn read_corpus(file: impl Into<Vec<u8>>, query: &str) -> (Corpus, Summary) {
    match try_read_corpus(file, query) {
        Ok(parsed_corpus) => parsed_corpus,
        Err(error) => panic!("expected the file to parse, got error: {error}"),
    }
}

#[track_caller]
pub fn assert_rejected(file: impl Into<Vec<u8>>, query: &str, substrings: &[&str]) -> CorpusError {
    let error = match try_read_corpus(file, query) {
        Ok((_, summary)) => panic!("expected an error, but the file parsed as {summary:#?}"),
        Err(error) => error,
    };
    for substring in substrings {
        assert!(
            error.to_string().contains(substring),
            "expected the error to contain {substring:?}, got: {error}"
        );
    }
    error
}

#[track_caller]
pub fn assert_parses_as_tickets(file: impl Into<Vec<u8>>) -> Summary {
    let (corpus, summary) = read_corpus(file, "");
    assert_eq!(
        collect_rows(&corpus),
        build_ticket_rows(),
        "summary={summary:#?}"
    );
    summary
}

#[track_caller]
pub fn assert_warns(summary: &Summary, substring: &str) {
    let warnings = &summary.warnings;
    assert!(
        warnings.iter().any(|warning| warning.contains(substring)),
        "expected a warning that contains {substring:?}, got {warnings:?}"
    );
}

/// Formats each row's target. Multiple labels are sorted and joined with `+`.
pub fn format_targets(corpus: &Corpus) -> Vec<String> {
    let format_target = |row| match &corpus.targets {
        Targets::Values(values) => f64::to_string(&values[row]),
        targets => {
            let mut labels: Vec<_> = targets
                .row_labels(row)
                .iter()
                .map(|&id| targets.labels()[id as usize].as_str())
                .collect();
            labels.sort_unstable();
            labels.join("+")
        }
    };
    (0..corpus.len()).map(format_target).collect()
}

pub fn collect_rows(corpus: &Corpus) -> Vec<(String, String)> {
    corpus
        .texts
        .iter()
        .map(str::to_owned)
        .zip(format_targets(corpus))
        .collect()
}

pub fn collect_skipped_rows(summary: &Summary) -> Vec<(u32, &str)> {
    summary
        .skipped
        .iter()
        .map(|row| (row.line, row.reason.as_str()))
        .collect()
}

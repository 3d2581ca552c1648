//! The fastText format: one text on each line, with the prefix `__label__` on each label.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::csv_parser::{Dialect, Quoting};
use super::lines::{LineCounter, NumberedText, iter_non_blank_lines};
use super::make_missing_line_breaks_error;
use crate::table::{RowBlock, Table, encode_list_cell};
use crate::{CorpusError, Format, ResourceTracker};

const LABEL_PREFIX: &str = "__label__";

/// doccano appends annotators' comments to the text with this prefix.
const COMMENT_PREFIX: &str = " __comment__";

struct RawRow<'t> {
    line_number: u32,
    text: Cow<'t, str>,
}

/// Splits `text` into rows. doccano exports a single-column CSV file, in which a row that contains
/// a comma or a line break is quoted.
fn split_rows(text: &str) -> Vec<RawRow<'_>> {
    let is_quoted = |line: NumberedText| {
        line.text
            .strip_prefix('"')
            .is_some_and(|unquoted_line| unquoted_line.starts_with(LABEL_PREFIX))
    };
    if !iter_non_blank_lines(text).any(is_quoted) {
        return iter_non_blank_lines(text)
            .map(|line| RawRow {
                line_number: line.line_number,
                text: line.text.into(),
            })
            .collect();
    }
    let (mut rows, mut line_counter) = (Vec::new(), LineCounter::new(text, 1));
    let single_column_dialect = Dialect {
        delimiter: 0,
        quoting: Quoting::Doubled,
        field_count: 1,
    };
    single_column_dialect.for_each_record(text, usize::MAX, |record| {
        rows.push(RawRow {
            line_number: line_counter.advance_to_slice(record.raw),
            text: record.fields.concat().into(),
        });
        ControlFlow::Continue(())
    });
    rows
}

pub fn is_fasttext(text: &str) -> bool {
    // `__label__spam,Win cash` is a CSV row.
    let is_label = |word: &str| {
        word.starts_with(LABEL_PREFIX) && !word.trim_end_matches(',').contains([',', ';', '|', '"'])
    };
    let (mut line_count, mut labelled_count) = (0, 0);
    for line in iter_non_blank_lines(text).take(50) {
        let mut words = line.text.trim_start_matches('"').split_whitespace();
        let first_word = words.next();
        line_count += 1;
        labelled_count += usize::from(
            first_word.is_some_and(is_label) || words.next_back().is_some_and(is_label),
        );
    }
    // doccano also exports unlabelled rows, with a leading space.
    let unlabelled_count = text
        .lines()
        .take(50)
        .filter(|line| line.starts_with(' ') || line.starts_with("\" "))
        .count();
    labelled_count > 0 && (labelled_count + unlabelled_count) * 2 > line_count
}

pub fn read_table(text: &str, tracker: &ResourceTracker) -> Result<Table, CorpusError> {
    let finder = memchr::memmem::Finder::new(LABEL_PREFIX);
    let mut block = RowBlock::with_capacity(text.len());
    let mut row_text = String::new();
    let mut labels = Vec::new();
    for row in &split_rows(text) {
        let line = row.text.split(COMMENT_PREFIX).next().unwrap_or_default();
        tracker.check_row_size(line.len(), row.line_number)?;
        row_text.clear();
        labels.clear();
        let mut copied_offset = 0;
        for start in finder.find_iter(line.as_bytes()) {
            if start > 0 && !line[..start].ends_with(char::is_whitespace) {
                if line.len() == text.len() {
                    return Err(make_missing_line_breaks_error());
                }
                continue;
            }
            let word = line[start..]
                .split(char::is_whitespace)
                .next()
                .unwrap_or_default();
            labels.push(word[LABEL_PREFIX.len()..].trim_end_matches(','));
            row_text.push_str(line[copied_offset..start].trim_start());
            copied_offset = start + word.len();
        }
        row_text.push_str(line[copied_offset..].trim_start());
        block.push_cell(0, row_text.trim_end());
        if !labels.is_empty() {
            block.push_cell(1, &encode_list_cell(&labels));
        }
        block.end_row(row.line_number, 0, tracker)?;
    }
    Ok(Table::new(
        Format::Fasttext,
        vec!["text".into(), "label".into()],
        vec![block],
    ))
}

//! Splits delimited text into records and detects unbalanced quotes.
//!
//! The `csv` crate accepts any quoting, so one stray quote silently merges the following rows into
//! a field. It is used only as a best-effort parser for single lines with invalid quoting.

use std::borrow::Cow;
use std::ops::ControlFlow;

use memchr::{memchr2, memchr3, memrchr2};

use crate::table::MAX_COLUMNS;

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    /// Quotes are escaped by doubling, as spreadsheets write them: `"a ""b"""`.
    Doubled,
    /// Like `Doubled`, but spaces may precede the opening quote: `1, "a"`.
    Padded,
    /// Quotes are escaped with a backslash, as MySQL and Spark write them: `"a \"b\""`.
    Backslash,
    /// Quotes have no special meaning.
    Literal,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
    /// The most common number of fields in a record.
    pub field_count: usize,
}

pub struct CsvRecord<'r, 't> {
    /// The unparsed text of the record.
    pub raw: &'t str,
    pub fields: &'r [Cow<'t, str>],
    pub has_invalid_quoting: bool,
}

/// The offset at which parsing of a quoted field failed.
struct QuoteError(usize);

impl Dialect {
    /// Visits the records that start before `stop_offset`, and returns the next record's offset.
    pub fn for_each_record<'t>(
        &self,
        text: &'t str,
        mut stop_offset: usize,
        mut visit_record: impl FnMut(CsvRecord<'_, 't>) -> ControlFlow<()>,
    ) -> usize {
        let mut fields = Vec::new();
        let mut start = skip_line_ends(text, 0);
        // The lines that an invalid quoted field spanned are parsed one at a time, which avoids
        // quadratic rescanning.
        let mut single_line_mode_end = 0;
        while start < stop_offset.min(text.len()) {
            let find_line_end = || {
                memchr2(b'\r', b'\n', &text.as_bytes()[start..])
                    .map_or(text.len(), |relative_offset| start + relative_offset)
            };
            let parse_window = if start < single_line_mode_end {
                &text[..find_line_end()]
            } else {
                text
            };
            let (end, has_invalid_quoting) =
                match self.split_record(parse_window, start, &mut fields) {
                    Ok(end) => (end, false),
                    Err(QuoteError(offset)) => {
                        let last_break_offset = memrchr2(b'\r', b'\n', &text.as_bytes()[..offset]);
                        single_line_mode_end = single_line_mode_end.max(if offset == text.len() {
                            offset
                        } else {
                            last_break_offset.unwrap_or(0)
                        });
                        stop_offset = stop_offset.max(single_line_mode_end);
                        fields = self.split_malformed_line(&text[start..find_line_end()]);
                        (find_line_end(), true)
                    }
                };
            let flow = visit_record(CsvRecord {
                raw: &text[start..end],
                fields: &fields,
                has_invalid_quoting,
            });
            start = skip_line_ends(text, end);
            if flow.is_break() {
                break;
            }
        }
        start
    }

    /// Parses the record at `start` into `fields`, and returns its end offset.
    fn split_record<'t>(
        &self,
        text: &'t str,
        mut start: usize,
        fields: &mut Vec<Cow<'t, str>>,
    ) -> Result<usize, QuoteError> {
        let bytes = text.as_bytes();
        fields.clear();
        loop {
            let quote_offset = if self.quoting == Quoting::Padded {
                skip_spaces(bytes, start)
            } else {
                start
            };
            let end = if self.quoting != Quoting::Literal && bytes.get(quote_offset) == Some(&b'"')
            {
                let (field, end) = self.parse_quoted_field(text, quote_offset + 1)?;
                fields.push(field);
                skip_spaces(bytes, end)
            } else {
                let end = memchr3(self.delimiter, b'\r', b'\n', &bytes[start..])
                    .map_or(bytes.len(), |relative_offset| start + relative_offset);
                fields.push(text[start..end].into());
                end
            };
            // A record with too many columns is rejected later, and must not exhaust memory first.
            fields.truncate(MAX_COLUMNS + 1);
            match bytes.get(end) {
                None | Some(b'\r' | b'\n') => return Ok(end),
                Some(&byte) if byte == self.delimiter => start = end + 1,
                Some(_) => return Err(QuoteError(end)),
            }
        }
    }

    /// Returns the unescaped content of the quoted field whose content begins at `start`, and the
    /// offset after its closing quote.
    fn parse_quoted_field<'t>(
        &self,
        text: &'t str,
        mut start: usize,
    ) -> Result<(Cow<'t, str>, usize), QuoteError> {
        let bytes = text.as_bytes();
        let escape = if self.quoting == Quoting::Backslash {
            b'\\'
        } else {
            b'"'
        };
        let mut unescaped_text = String::new();
        let mut search_start = start;
        loop {
            let offset = search_start
                + memchr2(b'"', escape, &bytes[search_start..]).ok_or(QuoteError(bytes.len()))?;
            match (bytes[offset], bytes.get(offset + 1)) {
                (_, Some(b'"')) | (b'\\', Some(b'\\')) => {
                    unescaped_text.push_str(&text[start..offset]);
                    (start, search_start) = (offset + 1, offset + 2);
                }
                (b'\\', _) => search_start = offset + 1,
                _ if unescaped_text.is_empty() => {
                    return Ok((text[start..offset].into(), offset + 1));
                }
                _ => return Ok(((unescaped_text + &text[start..offset]).into(), offset + 1)),
            }
        }
    }

    fn split_malformed_line<'t>(&self, line: &'t str) -> Vec<Cow<'t, str>> {
        let strip_quotes = |raw_field: &'t str| {
            raw_field
                .strip_circumfix('"', '"')
                .unwrap_or(raw_field)
                .into()
        };
        let raw_fields: Vec<_> = line
            .split(self.delimiter as char)
            .map(strip_quotes)
            .take(MAX_COLUMNS + 1)
            .collect();
        if raw_fields.len() <= self.field_count || raw_fields.len() > MAX_COLUMNS {
            return raw_fields;
        }
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(self.delimiter)
            .from_reader(line.as_bytes());
        let record = reader.records().next().and_then(Result::ok);
        record.map_or(raw_fields, |record| {
            record.iter().map(|field| field.to_owned().into()).collect()
        })
    }
}

pub fn skip_line_ends(text: &str, offset: usize) -> usize {
    offset
        + text.as_bytes()[offset..]
            .iter()
            .take_while(|byte| matches!(byte, b'\r' | b'\n'))
            .count()
}

fn skip_spaces(bytes: &[u8], offset: usize) -> usize {
    offset
        + bytes[offset..]
            .iter()
            .take_while(|&&byte| byte == b' ')
            .count()
}

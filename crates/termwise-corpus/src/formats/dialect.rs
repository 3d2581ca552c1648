//! Detects the delimiter and the quoting style of a delimited file.

use std::ops::ControlFlow;

use super::csv_parser::{Dialect, Quoting};
use crate::schema_inference::find_most_common;

/// In order of precedence on a tie: earlier delimiters are less likely to occur in every row by
/// chance.
pub const DELIMITERS: [u8; 4] = *b"\t;|,";
const SAMPLE_BYTES: usize = 32 << 10;
const MIN_SAMPLE_RECORDS: usize = 40;

/// How well a dialect fits a sample from the start of a file.
pub struct DialectMatch {
    pub dialect: Dialect,
    /// The fraction of records that have more than one field.
    pub multi_field_fraction: f32,
    /// The fraction of records that have valid quoting and the most common field count.
    pub consistent_fraction: f32,
    /// Whether quotes occur inside fields more often than around them.
    has_stray_quotes: bool,
    /// Whether a space follows the first delimiter in more than 90% of the records.
    has_space_after_delimiter: bool,
}

pub fn detect_dialect(text: &str) -> DialectMatch {
    let text = &text[..text.floor_char_boundary(4 << 20)];
    let dialect_matches = DELIMITERS
        .into_iter()
        .rev()
        .map(|delimiter| select_best_quoting(text, delimiter));
    let best_match = dialect_matches
        .filter(|dialect_match| dialect_match.multi_field_fraction > 0.3)
        .max_by(|a, b| {
            (a.multi_field_fraction + a.consistent_fraction)
                .total_cmp(&(b.multi_field_fraction + b.consistent_fraction))
        });
    best_match.unwrap_or(DialectMatch {
        dialect: Dialect {
            delimiter: b',',
            quoting: Quoting::Doubled,
            field_count: 1,
        },
        multi_field_fraction: 0.0,
        consistent_fraction: 0.0,
        has_stray_quotes: false,
        has_space_after_delimiter: false,
    })
}

fn select_best_quoting(text: &str, delimiter: u8) -> DialectMatch {
    let score_quoting = |quoting| {
        score_dialect(
            text,
            Dialect {
                delimiter,
                quoting,
                field_count: 1,
            },
        )
    };
    let default_match = score_quoting(Quoting::Doubled);
    // Texts rarely contain tabs or pipes, so many programs write such files without quoting.
    let may_be_literal = b"\t|".contains(&delimiter) && default_match.has_stray_quotes;
    let alternatives = [
        (Quoting::Padded, default_match.has_space_after_delimiter),
        (Quoting::Literal, may_be_literal),
    ];
    let mut alternative_matches = alternatives
        .into_iter()
        .filter(|&(_, is_candidate)| is_candidate)
        .map(|(quoting, _)| score_quoting(quoting));
    if let Some(alternative) = alternative_matches
        .find(|alternative| alternative.consistent_fraction >= default_match.consistent_fraction)
    {
        return alternative;
    }
    let backslash_match = (default_match.multi_field_fraction > 0.0
        && default_match.consistent_fraction < 1.0)
        .then(|| score_quoting(Quoting::Backslash));
    backslash_match
        .filter(|backslash_match| {
            backslash_match.consistent_fraction > default_match.consistent_fraction
        })
        .unwrap_or(default_match)
}

fn score_dialect(text: &str, dialect: Dialect) -> DialectMatch {
    let mut records = Vec::new();
    let (mut sampled_bytes, mut padded_count, mut quoted_count, mut stray_quote_count) =
        (0, 0, 0, 0);
    dialect.for_each_record(text, usize::MAX, |record| {
        records.push((record.fields.len(), record.has_invalid_quoting));
        padded_count += usize::from(
            record
                .fields
                .get(1)
                .is_some_and(|field| field.starts_with(' ')),
        );
        let mut raw_fields = record.raw.split(dialect.delimiter as char);
        if !record.has_invalid_quoting && raw_fields.any(|raw_field| raw_field.starts_with('"')) {
            quoted_count += 1;
        } else if record.raw.contains('"') {
            stray_quote_count += 1;
        }
        sampled_bytes += record.raw.len();
        if sampled_bytes > SAMPLE_BYTES && records.len() > MIN_SAMPLE_RECORDS {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    });
    let field_counts: Vec<_> = records
        .iter()
        .map(|&(field_count, _)| field_count)
        .filter(|&field_count| field_count > 1)
        .collect();
    let field_count = find_most_common(&field_counts).copied().unwrap_or(1);
    let compute_fraction = |count: usize| count as f32 / records.len().max(1) as f32;
    DialectMatch {
        dialect: Dialect {
            field_count,
            ..dialect
        },
        multi_field_fraction: compute_fraction(field_counts.len()),
        consistent_fraction: compute_fraction(
            records
                .iter()
                .filter(|&&record| record == (field_count, false))
                .count(),
        ),
        has_stray_quotes: stray_quote_count > quoted_count,
        has_space_after_delimiter: padded_count * 10 > field_counts.len() * 9,
    }
}

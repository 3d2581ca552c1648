//! Heuristics that classify the content of a single cell.

use std::sync::LazyLock;

use regex::Regex;

/// The minimum number of rows for which the repetition of values is meaningful evidence.
pub const MIN_SIGNIFICANT_ROWS: usize = 8;

pub fn is_timestamp_or_address(cell: &str) -> bool {
    static TIMESTAMP_OR_ADDRESS_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
        let date = format!(
            r"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]\d{{2,4}}|\d\d?\.\d\d?\.\d{{4}}|\d\d?[-/ ]{month}[-/ ,]+\d{{2,4}}|{month}\.? \d\d?|\d\d?:\d\d"
        );
        let weekday = "((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?";
        let time = r"([-+\d:., tz]|at|am|pm|utc|gmt|[a-z]{1,2}[sd]t)*";
        let pattern =
            format!(r"(?i-u)^({weekday}({date}){time}|https?://[!-~]+|[\w.+-]+@[\w-]+\.[\w.-]+)$");
        Regex::new(&pattern).expect("the timestamp and address pattern is a valid regex")
    });
    TIMESTAMP_OR_ADDRESS_PATTERN.is_match(cell)
}

/// Estimates the number of words in the first 300 bytes of `cell`. In scripts without word
/// separators, two characters count as one word.
pub fn count_words(cell: &str) -> f32 {
    let prefix = &cell[..cell.floor_char_boundary(300)];
    let is_unsegmented_script = |c: &char| matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{9fff}');
    prefix.split_whitespace().count() as f32
        + prefix.chars().filter(is_unsegmented_script).count() as f32 / 2.0
}

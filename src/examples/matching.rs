//! Matches the text that a search or an erasure request specifies.

use std::collections::BTreeSet;

use regex::{Regex, RegexBuilder};
use termwise_core::message::Message;
use termwise_core::user_text::{Redact, Redaction};

use crate::api_error::{ApiError, ErrorCode};

const MAX_NEEDLE_BYTES: usize = 1000;
/// The length of the longest excerpt in a report or a job.
const MAX_EXCERPT_CHARS: usize = 300;

/// Builds the pattern for `q` or `contains`: the words of `needle`, case-insensitive, with any
/// whitespace between them.
pub fn build_matcher(option: &str, needle: &str) -> Result<Regex, ApiError> {
    let build_error = |problem: String| {
        ErrorCode::InvalidOption.with_structured_message(Message::for_option(option, problem))
    };
    if needle.trim().is_empty() || needle.len() > MAX_NEEDLE_BYTES {
        return Err(build_error(format!(
            "the value must be 1 to {MAX_NEEDLE_BYTES} bytes long and not be blank; it has {} bytes",
            needle.len()
        )));
    }
    let words: Vec<_> = needle.split_whitespace().map(regex::escape).collect();
    let pattern = RegexBuilder::new(&words.join(r"\s+"))
        .case_insensitive(true)
        .build();
    pattern.map_err(|error| build_error(error.to_string()))
}

/// Recognizes excerpts of erased rows.
pub struct Redactor {
    pub matcher: Regex,
    needle: String,
    /// The normalized prefixes of the erased texts, because an excerpt may end before the needle.
    erased_prefixes: BTreeSet<String>,
}

/// Returns the lowercased prefix of `text` that an excerpt can contain, with whitespace collapsed.
fn normalize_prefix(text: &str) -> String {
    let words = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    let characters = words
        .flat_map(|word| word.chars().chain([' ']))
        .take(MAX_EXCERPT_CHARS + 1);
    characters.collect::<String>().trim_end().to_lowercase()
}

impl Redactor {
    pub fn new(needle: &str) -> Result<Self, ApiError> {
        Ok(Self {
            matcher: build_matcher("contains", needle)?,
            needle: normalize_prefix(needle),
            erased_prefixes: BTreeSet::new(),
        })
    }

    pub fn add_erased_text(&mut self, text: &str) {
        self.erased_prefixes.insert(normalize_prefix(text));
    }

    fn is_erased_excerpt(&self, text: &str) -> bool {
        let Some(prefix) = text.strip_suffix('…').map(normalize_prefix) else {
            return self.matcher.is_match(text)
                || self.erased_prefixes.contains(&normalize_prefix(text));
        };
        let ends_in_needle = (self.needle.char_indices().skip(4))
            .any(|(end, _)| prefix.ends_with(&self.needle[..end]));
        let successor = self.erased_prefixes.range(prefix.clone()..).next();
        self.matcher.is_match(text)
            || ends_in_needle
            || successor.is_some_and(|erased_text| erased_text.starts_with(&prefix))
    }

    /// Removes the excerpts of erased rows from `record`, and returns whether it had any.
    pub fn redact(&self, record: &mut impl Redact) -> bool {
        record.redact(Redaction::Matching(&|text| self.is_erased_excerpt(text)))
    }
}

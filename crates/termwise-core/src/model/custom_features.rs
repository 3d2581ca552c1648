//! User-defined features: word lists, regular expressions, and pairwise interactions of the two.

use std::ops::Range;

use hashbrown::HashMap;
use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use crate::text::Tokens;

const MAX_FEATURES: usize = 200;
const MAX_PATTERN_BYTES: usize = 2 << 20;
const MAX_UNBOUNDED_SCAN_BYTES: usize = 4 << 20;
const LOOKAHEAD_BYTES: usize = 128;

/// The user's definition of a custom feature.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureSpec {
    /// The unique name under which the feature appears in explanations.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    words: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pattern: Option<String>,
    #[serde(rename = "both", default, skip_serializing_if = "Option::is_none")]
    interaction_operands: Option<[String; 2]>,
    /// Whether the value is the number of matches. By default, the value is binary.
    #[serde(rename = "count", default)]
    counts_matches: bool,
}

impl FeatureSpec {
    /// Creates the definition of a binary feature from either `words` or `pattern`.
    pub fn new(name: String, words: Option<Vec<String>>, pattern: Option<String>) -> Self {
        Self {
            name,
            words,
            pattern,
            interaction_operands: None,
            counts_matches: false,
        }
    }
}

/// What a [`FeatureSpec`] defines, which determines the noun in error messages.
#[derive(Clone, Copy, Debug)]
pub enum SpecKind {
    /// An input feature of a model.
    CustomFeature,
    /// The condition of a serving rule.
    Rule,
}

enum FeatureMatcher {
    /// The token keys of each word or n-gram, indexed by the key of its first token.
    Words(HashMap<u64, Vec<Vec<u64>>>),
    Pattern(Regex),
    /// The product of the two earlier features with these indices.
    Interaction([usize; 2]),
}

struct CompiledFeature {
    matcher: FeatureMatcher,
    counts_matches: bool,
}

/// A model's custom features, compiled for matching.
#[derive(Default)]
pub struct CustomFeatures {
    features: Vec<CompiledFeature>,
}

impl CustomFeatures {
    /// Validates and compiles `specs`. The error message names the invalid feature.
    pub fn compile(specs: &[FeatureSpec]) -> Result<Self, String> {
        Self::compile_as(specs, SpecKind::CustomFeature)
    }

    /// Validates and compiles `specs`. The error message refers to them as `kind`.
    pub fn compile_as(specs: &[FeatureSpec], kind: SpecKind) -> Result<Self, String> {
        let (plural_noun, name_prefix) = match kind {
            SpecKind::CustomFeature => ("custom features", "feature "),
            SpecKind::Rule => ("rules", ""),
        };
        if specs.len() > MAX_FEATURES {
            return Err(format!(
                "{} {plural_noun} are defined; expected at most {MAX_FEATURES}",
                specs.len()
            ));
        }
        let mut compiled_features = Self::default();
        for (index, spec) in specs.iter().enumerate() {
            let matcher = compile_matcher(spec, &specs[..index])
                .map_err(|problem| format!("{name_prefix}{:?} {problem}", spec.name))?;
            compiled_features.features.push(CompiledFeature {
                matcher,
                counts_matches: spec.counts_matches,
            });
        }
        Ok(compiled_features)
    }

    /// Returns the number of features.
    #[inline]
    pub fn len(&self) -> usize {
        self.features.len()
    }

    /// Returns whether there are no features.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.features.is_empty()
    }

    /// Returns the number of features that are regular expressions.
    pub fn pattern_count(&self) -> usize {
        self.features
            .iter()
            .filter(|feature| matches!(feature.matcher, FeatureMatcher::Pattern(_)))
            .count()
    }

    /// Tokenizes `text` into `tokens` if any feature is a word list. Call this method before
    /// [`find_matches`](Self::find_matches).
    pub fn tokenize_if_needed(&self, text: &str, tokens: &mut Tokens) {
        if self
            .features
            .iter()
            .any(|feature| matches!(feature.matcher, FeatureMatcher::Words(_)))
        {
            tokens.tokenize(text);
        }
    }

    /// Appends the value of each feature to `values`. Features match the original, uncleaned text.
    pub fn append_values(&self, text: &str, tokens: &mut Tokens, values: &mut Vec<f32>) {
        self.tokenize_if_needed(text, tokens);
        let first_index = values.len();
        for (
            index,
            CompiledFeature {
                matcher,
                counts_matches,
            },
        ) in self.features.iter().enumerate()
        {
            let value = match matcher {
                FeatureMatcher::Interaction([left, right]) => {
                    values[first_index + left] * values[first_index + right]
                }
                _ => self
                    .find_matches(index, text, tokens)
                    .take(if *counts_matches { usize::MAX } else { 1 })
                    .count() as f32,
            };
            values.push(if *counts_matches {
                value
            } else {
                value.min(1.0)
            });
        }
    }

    /// Returns the byte ranges of `text` that the feature at `index` matches.
    pub fn find_matches<'a>(
        &'a self,
        index: usize,
        text: &'a str,
        tokens: &'a Tokens,
    ) -> Box<dyn Iterator<Item = Range<usize>> + 'a> {
        match &self.features[index].matcher {
            FeatureMatcher::Pattern(pattern) => Box::new(find_pattern_matches(pattern, text)),
            FeatureMatcher::Interaction(operands) => Box::new(
                operands
                    .iter()
                    .flat_map(|&operand| self.find_matches(operand, text, tokens)),
            ),
            FeatureMatcher::Words(ngrams_by_first_key) => {
                Box::new(tokens.keys().enumerate().filter_map(|(start, key)| {
                    let matches_at_start = |ngram: &&Vec<u64>| {
                        start + ngram.len() <= tokens.len()
                            && (start..)
                                .zip(*ngram)
                                .all(|(position, &key)| tokens.key(position) == key)
                    };
                    let ngram = ngrams_by_first_key
                        .get(&key)?
                        .iter()
                        .find(matches_at_start)?;
                    Some(tokens.span(start).start..tokens.span(start + ngram.len() - 1).end)
                }))
            }
        }
    }
}

/// Returns the matches of `pattern`, in time linear in the length of `text`.
///
/// To rule out a longer match, each search may scan to the end of the text, which is quadratic
/// when there are many matches. Once the searches could have scanned [`MAX_UNBOUNDED_SCAN_BYTES`]
/// in total, each one therefore uses a window that only has to extend [`LOOKAHEAD_BYTES`] past its
/// match.
fn find_pattern_matches(pattern: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut scanned_bytes) = (0, 0);
    std::iter::from_fn(move || {
        let mut window_bytes = if scanned_bytes < MAX_UNBOUNDED_SCAN_BYTES {
            text.len()
        } else {
            2 * LOOKAHEAD_BYTES
        };
        scanned_bytes += text.len().checked_sub(start)?;
        loop {
            let end = text.ceil_char_boundary(start + window_bytes);
            let pattern_match = pattern.find_at(&text[..end], start);
            let is_final = pattern_match
                .is_some_and(|pattern_match| pattern_match.end() + LOOKAHEAD_BYTES <= end);
            if is_final || end == text.len() {
                let pattern_match = pattern_match?.range();
                // Advance past an empty match, such as that of `\b`, to avoid repeating it.
                start = match text[pattern_match.end..].chars().next() {
                    next_char if pattern_match.is_empty() => {
                        pattern_match.end + next_char.map_or(1, char::len_utf8)
                    }
                    _ => pattern_match.end,
                };
                return Some(pattern_match);
            }
            window_bytes *= 2;
        }
    })
}

fn compile_matcher(
    spec: &FeatureSpec,
    preceding_specs: &[FeatureSpec],
) -> Result<FeatureMatcher, String> {
    if spec.name.trim().is_empty()
        || preceding_specs
            .iter()
            .any(|other_spec| other_spec.name == spec.name)
    {
        return Err("has a blank or duplicate `name`; expected a unique name".into());
    }
    match (&spec.words, &spec.pattern, &spec.interaction_operands) {
        (Some(words), None, None) => {
            let mut ngrams_by_first_key = HashMap::<_, Vec<_>>::new();
            let mut tokens = Tokens::default();
            for entry in words {
                tokens.tokenize(entry);
                let first_key = tokens.keys().next().ok_or("has an empty word in `words`")?;
                ngrams_by_first_key
                    .entry(first_key)
                    .or_default()
                    .push(tokens.keys().collect());
            }
            Ok(FeatureMatcher::Words(ngrams_by_first_key))
        }
        (None, Some(pattern), None) => {
            let pattern = RegexBuilder::new(pattern)
                .size_limit(MAX_PATTERN_BYTES)
                .build();
            let pattern = pattern.map_err(|error| format!("has an invalid `pattern`: {error}"))?;
            if pattern.is_match("") {
                return Err("has a `pattern` that matches the empty string".into());
            }
            Ok(FeatureMatcher::Pattern(pattern))
        }
        (None, None, Some([left_name, right_name])) => {
            let find_operand = |name: &String| {
                let position = preceding_specs.iter().position(|other_spec| {
                    &other_spec.name == name && other_spec.interaction_operands.is_none()
                });
                position.ok_or_else(|| {
                    format!("refers to {name:?}, which is not an earlier word list or pattern")
                })
            };
            Ok(FeatureMatcher::Interaction([
                find_operand(left_name)?,
                find_operand(right_name)?,
            ]))
        }
        _ => Err("needs exactly one of `words`, `pattern` and `both`".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounded_search_matches_regex_find_iter() {
        let text = "see https://a.example/é?x=1, call 555-1234x9 NOW ".repeat(3000);
        for pattern in [
            r"https?://\S+",
            r"\d{3}-\d{4}(x\d+)?",
            r"\b",
            r"[A-Z]+ $",
            "absent",
        ] {
            let pattern = Regex::new(pattern).unwrap();
            let expected = pattern
                .find_iter(&text)
                .map(|pattern_match| pattern_match.range());
            assert!(
                find_pattern_matches(&pattern, &text).eq(expected),
                "pattern={pattern}"
            );
        }
    }

    /// If every search scanned to the end of the text, this test would take an hour.
    #[test]
    fn long_lookahead_pattern_yields_every_match() {
        let pattern = Regex::new(".*[^A-Z]|[A-Z]").unwrap();
        assert_eq!(
            find_pattern_matches(&pattern, &"A".repeat(400_000)).count(),
            400_000
        );
    }
}

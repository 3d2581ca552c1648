//! Snowball stemming.

use std::borrow::Cow;

use super::pii_kind::PiiKind;

/// Longer tokens are identifiers or noise, and some stemmers take quadratic time on them.
const MAX_WORD_BYTES: usize = 100;

/// A Snowball stemmer for one language.
pub struct Stemmer(frostem::Stemmer);

impl Stemmer {
    /// Creates the stemmer for `language`. The error message lists the supported languages.
    pub fn new(language: &str) -> Result<Self, String> {
        match frostem::Algorithm::from_name(&language.trim().to_lowercase()) {
            Ok(algorithm) => Ok(Self(frostem::Stemmer::new(algorithm))),
            Err(_) => {
                let names: Vec<_> = frostem::Algorithm::all()
                    .iter()
                    .map(|algorithm| algorithm.name())
                    .collect();
                Err(format!(
                    "no stemmer for {language:?}; use one of {}",
                    names.join(", ")
                ))
            }
        }
    }

    /// Returns the stem of a folded word, or the word itself if the stem would be empty.
    #[inline]
    pub fn stem_word<'w>(&self, word: &'w str) -> Cow<'w, str> {
        if word.len() > MAX_WORD_BYTES || PiiKind::from_placeholder(word).is_some() {
            return word.into();
        }
        let stem = self.0.stem(word);
        if stem.is_empty() { word.into() } else { stem }
    }
}

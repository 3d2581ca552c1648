//! Tokenization, with offsets into the original text.
//!
//! A token is a word, a punctuation mark, an emoji, or one character of a script written without
//! spaces. Tokens are NFKC-normalized and case-folded. A trained model also applies the steps of
//! its [`CleaningConfig`].

mod char_classes;
mod char_table;
mod cleaning;
mod confusables;
mod extracted_text;
mod pii_kind;
mod record;
mod simd_tokenizer;
mod stem;
mod string_arena;
mod subwords;
mod token_hash;
mod tokens;
mod unicode_tokenizer;

pub use char_classes::{is_punctuation, is_unspaced};
pub use cleaning::CleaningConfig;
pub(crate) use confusables::strip_accents;
pub use pii_kind::PiiKind;
pub use record::PackedRecord;
pub use stem::Stemmer;
pub use string_arena::StringArena;
pub use subwords::Subwords;
pub(crate) use token_hash::SubstringHasher;
pub use token_hash::hash_word;
pub use tokens::Tokens;

/// The tokenizer version, stored in each model. It must be incremented whenever the tokens of any
/// text change. Version 2 added cleaning.
pub(crate) const ANALYZER_VERSION: u32 = 2;

/// Returns the folded tokens of `text`.
///
/// ```
/// assert_eq!(termwise_core::text::words("Don’t PANIC!"), ["don't", "panic", "!"]);
/// ```
pub fn words(text: &str) -> Vec<String> {
    let mut tokens = Tokens::default();
    tokens.tokenize(text);
    (0..tokens.len())
        .map(|index| tokens.word(index).to_owned())
        .collect()
}

/// Returns a hash that identifies `text` without storing it. Texts with the same tokens have the
/// same fingerprint, and the value is stable across releases.
pub fn fingerprint(text: &str) -> u64 {
    thread_local! {
        static BUFFERS: std::cell::RefCell<(Tokens, String)> = Default::default();
    }
    BUFFERS.with_borrow_mut(|(tokens, canonical_text)| {
        let record = PackedRecord::parse(text);
        tokens.tokenize(record.text);
        canonical_text.clear();
        for (name, value) in record.categories() {
            canonical_text.extend([
                &name.to_lowercase(),
                "=",
                &value.trim().to_lowercase(),
                "\n",
            ]);
        }
        canonical_text.extend((0..tokens.len()).flat_map(|index| [tokens.word(index), " "]));
        xxhash_rust::xxh3::xxh3_64(canonical_text.as_bytes())
    })
}

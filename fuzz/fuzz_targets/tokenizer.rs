//! Every token is non-empty, and token spans are valid, ordered slices of the text.
#![no_main]

use libfuzzer_sys::fuzz_target;
use termwise::text::{Tokens, words};

fuzz_target!(|text: &str| {
    let mut tokens = Tokens::default();
    // A reused buffer must retain no state from the previous text.
    tokens.tokenize("Déjà vu, 好 👍");
    tokens.tokenize(text);
    let mut previous_start = 0;
    for index in 0..tokens.len() {
        let span = tokens.span(index);
        assert!(
            span.start >= previous_start
                && text
                    .get(span.clone())
                    .is_some_and(|source| !source.is_empty())
        );
        assert!(!tokens.word(index).is_empty());
        previous_start = span.start;
    }
    let actual_words: Vec<_> = (0..tokens.len()).map(|index| tokens.word(index)).collect();
    assert_eq!(actual_words, words(text));
    // No-break spaces leave the words unchanged, but force them through the Unicode tokenizer.
    if text.is_ascii() {
        assert_eq!(actual_words, words(&text.replace(' ', "\u{a0}")));
    }
});

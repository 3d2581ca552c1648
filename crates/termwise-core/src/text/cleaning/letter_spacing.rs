//! Joins words that are obfuscated by letter spacing, such as `f r e e` or `f.r.e.e`.

use std::ops::Range;

use super::pii::MIN_PII_DIGITS;
use crate::text::tokens::{ByteSpan, Token, Tokens};

/// Shorter runs of single letters are common in chat messages.
const MIN_RUN_LETTERS: usize = 4;
const SEPARATORS: &[u8] = b".-_*";

pub fn join_spaced_letters(text: &str, tokens: &mut Tokens) {
    let (mut runs, mut next_index) = (Vec::new(), 0);
    let is_short_token = |token: &Token| token.folded_span.len() <= 2;
    // Fast rejection: many languages have one-letter words, but not this many consecutively.
    if !tokens.list.windows(MIN_RUN_LETTERS).any(|run| {
        run.iter()
            .fold(true, |all_short, token| all_short & is_short_token(token))
    }) {
        return;
    }
    while let Some(skipped_count) = tokens.list[next_index..].iter().position(is_short_token) {
        next_index += skipped_count;
        let run = scan_run(next_index, text, tokens);
        next_index = run.tokens.end.max(next_index + 1);
        runs.extend((run.letter_count + run.digit_count > 1).then_some(run));
    }
    let is_long_run = |run: &SpacedRun| {
        run.letter_count + run.digit_count >= MIN_RUN_LETTERS
            && (run.letter_count > 1 || run.digit_count >= MIN_PII_DIGITS)
    };
    if !runs.iter().any(is_long_run) {
        return;
    }
    // If most of the text is letter-spaced, the short runs are joined too.
    if 2 * runs.iter().map(|run| run.tokens.len()).sum::<usize>() <= tokens.len() {
        runs.retain(is_long_run);
    }
    let (mut merged_tokens, mut copied_count) = (Vec::with_capacity(tokens.len()), 0);
    for SpacedRun {
        tokens: run, step, ..
    } in runs
    {
        let word: String = run
            .clone()
            .step_by(step)
            .map(|index| tokens.word(index))
            .collect();
        let joined_token = tokens.create_token(
            &word,
            ByteSpan {
                start: tokens.list[run.start].source.start,
                end: tokens.list[run.end - 1].source.end,
            },
        );
        tokens
            .cleaning_state
            .obfuscated_starts
            .push(joined_token.folded_span.start);
        tokens.flags.max_digit_count += word.bytes().filter(u8::is_ascii_digit).count() as u32;
        merged_tokens.extend(&tokens.list[copied_count..run.start]);
        merged_tokens.push(joined_token);
        copied_count = run.end;
    }
    merged_tokens.extend(&tokens.list[copied_count..]);
    tokens.list = merged_tokens;
    tokens.recount_punctuation();
}

struct SpacedRun {
    tokens: Range<usize>,
    /// The distance between letter tokens: 2 if they have a separator token between them, else 1.
    step: usize,
    letter_count: usize,
    digit_count: usize,
}

/// Returns the token's character if it is a single digit or a single letter of a cased script. In
/// other scripts, a single character is often a word.
#[inline]
fn get_single_char(index: usize, tokens: &Tokens) -> Option<char> {
    let single_char = match *(index < tokens.len()).then(|| tokens.word_bytes(index))? {
        [byte] => byte.into(),
        [first_byte, _] if !first_byte.is_ascii() => tokens.word(index).chars().next()?,
        _ => return None,
    };
    (single_char.is_lowercase() || single_char.is_ascii_digit()).then_some(single_char)
}

/// Scans the run of single characters that starts at `first_index` and uses one separator.
fn scan_run(first_index: usize, text: &str, tokens: &Tokens) -> SpacedRun {
    let mut run = SpacedRun {
        tokens: first_index..first_index,
        step: 1,
        letter_count: 0,
        digit_count: 0,
    };
    if get_single_char(first_index, tokens).is_none() {
        return run;
    }
    let get_whitespace = |index: usize| {
        text.get(tokens.cleaned_span(index - 1).end..tokens.cleaned_span(index).start)
    };
    let is_spaced = |index: usize| {
        index < tokens.len() && matches!(get_whitespace(index), Some(" " | "\u{a0}" | "\u{2009}"))
    };
    let get_separator =
        |index: usize| match tokens.is_attached(index) && tokens.is_attached(index + 1) {
            true => tokens
                .word_bytes(index)
                .first()
                .filter(|byte| SEPARATORS.contains(byte)),
            false => None,
        };
    let run_separator = get_separator(first_index + 1);
    run.step += usize::from(run_separator.is_some());
    let mut position = first_index;
    while let Some(character) = get_single_char(position, tokens) {
        run.digit_count += usize::from(character.is_ascii_digit());
        run.letter_count += usize::from(!character.is_ascii_digit());
        run.tokens.end = position + 1;
        position += match run_separator {
            Some(_) if get_separator(position + 1) == run_separator => 2,
            None if is_spaced(position + 1)
                && is_spaced(position + 2)
                && tokens.word_bytes(position + 1) == b"'" =>
            {
                2
            }
            None if is_spaced(position + 1) => 1,
            _ => break,
        };
    }
    run
}

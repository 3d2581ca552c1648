//! Letter normalization (Turkish `İ` and `I`, Arabic and Hebrew marks) and homoglyph replacement.

use crate::text::char_classes::{CharClass, lookup_char};
use crate::text::confusables::{Alphabet, DOT_ABOVE, lookup_letter};
use crate::text::tokens::Tokens;

/// Letter counts by script, for one word or a whole text.
#[derive(Clone, Copy, Default)]
struct ScriptCounts {
    latin_count: usize,
    non_latin_count: usize,
    cyrillic_count: usize,
    /// The number of Latin letters that have no homoglyph.
    unambiguous_latin_count: usize,
    /// The number of non-Latin letters that have no homoglyph.
    unambiguous_non_latin_count: usize,
    /// The number of non-Latin letters that are not visually identical to a Latin letter.
    distinct_from_latin_count: usize,
}

impl ScriptCounts {
    fn from_text(source_text: &str) -> Self {
        let mut counts = Self::default();
        for letter_info in source_text.chars().map(lookup_letter) {
            let unambiguous_increment = usize::from(letter_info.homoglyph.is_none());
            match letter_info.alphabet {
                Alphabet::Other => {}
                Alphabet::Latin => {
                    counts.latin_count += 1;
                    counts.unambiguous_latin_count += unambiguous_increment;
                }
                alphabet => {
                    counts.non_latin_count += 1;
                    counts.cyrillic_count += usize::from(alphabet == Alphabet::Cyrillic);
                    counts.unambiguous_non_latin_count += unambiguous_increment;
                    counts.distinct_from_latin_count += usize::from(!letter_info.is_identical);
                }
            }
        }
        counts
    }

    fn is_mixed(&self) -> bool {
        self.latin_count > 0 && self.non_latin_count > 0
    }

    /// Returns the intended alphabet, Latin or Cyrillic, of a word that contains homoglyphs.
    /// Returns `None` if the word should stay as written.
    fn infer_alphabet(&self, text_counts: &Self, is_text_obfuscated: bool) -> Option<Alphabet> {
        let is_text_latin =
            text_counts.unambiguous_latin_count >= text_counts.unambiguous_non_latin_count;
        let can_be_latin = self.non_latin_count > 0 && self.unambiguous_non_latin_count == 0;
        let can_be_cyrillic = self.latin_count > 0
            && self.unambiguous_latin_count == 0
            && self.non_latin_count == self.cyrillic_count
            && text_counts.cyrillic_count > 0;
        match (can_be_latin, can_be_cyrillic) {
            (true, true) if is_text_latin => Some(Alphabet::Latin),
            (true, true) => Some(Alphabet::Cyrillic),
            (true, false) if self.is_mixed() => Some(Alphabet::Latin),
            (false, true) if self.is_mixed() => Some(Alphabet::Cyrillic),
            (true, false) if is_text_obfuscated => is_text_latin.then_some(Alphabet::Latin),
            (false, true) if is_text_obfuscated => (!is_text_latin).then_some(Alphabet::Cyrillic),
            // Real Cyrillic text would contain at least one letter without a Latin homoglyph.
            (true, false) => (text_counts.distinct_from_latin_count == 0
                && self.cyrillic_count > 0)
                .then_some(Alphabet::Latin),
            _ => None,
        }
    }
}

/// Replaces each letter with its canonical form, and removes optional marks.
pub fn normalize_letters(tokens: &mut Tokens) {
    let (mut word, mut has_empty_token) = (String::new(), false);
    for index in 0..tokens.len() {
        // Equal spans identify a token from the ASCII fast path, which needs no normalization.
        if tokens.list[index].source == tokens.list[index].folded_span
            || tokens.word_bytes(index).is_ascii()
        {
            continue;
        }
        let is_canonical = |character| {
            lookup_letter(character).canonical_form == Some(character) && character != DOT_ABOVE
        };
        if !tokens.word(index).chars().all(is_canonical) {
            word.clear();
            for character in tokens.word(index).chars() {
                word.extend(
                    lookup_letter(character)
                        .canonical_form
                        .filter(|&canonical_char| {
                            canonical_char != DOT_ABOVE || !word.ends_with('i')
                        }),
                );
            }
            has_empty_token |= word.is_empty();
            tokens.flags.max_digit_count += word.bytes().filter(u8::is_ascii_digit).count() as u32;
            tokens.list[index] = tokens.create_token(&word, tokens.list[index].source);
        }
    }
    if has_empty_token {
        tokens
            .list
            .retain(|token| token.folded_span.start < token.folded_span.end);
        tokens.recount_punctuation();
    }
}

/// Rewrites words that contain homoglyphs in their intended script. The comparison uses the
/// original case, because Cyrillic `В` is a homoglyph of `B`, but `в` is not one of `b`.
pub fn replace_homoglyphs(text: &str, tokens: &mut Tokens) {
    let word_counts: Vec<_> = (0..tokens.len())
        .map(|index| ScriptCounts::from_text(&text[tokens.cleaned_span(index)]))
        .collect();
    let (text_counts, is_obfuscated) = (
        ScriptCounts::from_text(text),
        word_counts.iter().any(ScriptCounts::is_mixed),
    );
    for (index, counts) in word_counts.iter().enumerate() {
        let word: String = match counts.infer_alphabet(&text_counts, is_obfuscated) {
            Some(alphabet) => {
                let is_latin = alphabet == Alphabet::Latin;
                let map_character = |character| {
                    let letter_info = lookup_letter(character);
                    let folded_char = lookup_char(character);
                    let homoglyph = letter_info
                        .homoglyph
                        .filter(|_| (letter_info.alphabet == Alphabet::Latin) != is_latin);
                    let is_word_char =
                        matches!(folded_char.class, CharClass::Letter | CharClass::Apostrophe);
                    homoglyph.or(folded_char.as_str().chars().next().filter(|_| is_word_char))
                };
                text[tokens.cleaned_span(index)]
                    .chars()
                    .filter_map(map_character)
                    .collect()
            }
            None if counts.is_mixed() => tokens.word(index).to_owned(),
            None => continue,
        };
        tokens.list[index] = tokens.create_token(&word, tokens.list[index].source);
        tokens
            .cleaning_state
            .obfuscated_starts
            .push(tokens.list[index].folded_span.start);
        tokens.cleaning_state.is_modified = true;
    }
}

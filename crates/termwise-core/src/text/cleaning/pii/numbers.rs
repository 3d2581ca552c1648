//! Detects phone, card and account numbers in any digit grouping, but not dates, prices or years.

use super::digit_groups::{
    DigitGroup, MIN_PII_DIGITS, count_group_digits, find_card_number, is_date, is_ip, is_phone,
    is_quantity, take_first_number,
};
use super::scanner::{PiiMatch, PiiScanner};
use crate::text::pii_kind::PiiKind;

const MAX_GROUPS: usize = 10;
/// A word of this length with at least [`MIN_KEY_DIGITS`] digits is treated as a secret key.
const MIN_KEY_LENGTH: usize = 20;
const MIN_KEY_DIGITS: usize = 3;

/// A fixed-capacity list of consecutive digit groups, which avoids a heap allocation.
struct DigitGroups<'a> {
    storage: [DigitGroup<'a>; MAX_GROUPS],
    len: usize,
}

/// Returns the minimum length of a word that can start a PII number or a secret key, given the
/// text's upper bound `digit_count` on the digits in one number.
pub fn compute_min_word_length(digit_count: usize) -> usize {
    match digit_count {
        MIN_PII_DIGITS.. => 1,
        MIN_KEY_DIGITS.. => MIN_KEY_LENGTH,
        _ => usize::MAX,
    }
}

fn count_digits(word: &[u8]) -> usize {
    word.iter().filter(|byte| byte.is_ascii_digit()).count()
}

impl<'a> PiiScanner<'a> {
    /// Detects a PII number that starts in the token `first_index`. Returns the index of the token
    /// at which scanning resumes.
    pub(super) fn detect_number(&mut self, first_index: usize) -> Option<usize> {
        let word = self.tokens.word_bytes(first_index);
        let prefix_bytes = word.iter().position(u8::is_ascii_digit)?;
        if let Some(pii_match) = self.detect_iban(first_index) {
            return Some(self.add_match(pii_match));
        }
        // Fast rejection of the common case: a short number with no other number nearby.
        let starts_group =
            |index| index < self.tokens.len() && self.tokens.word_bytes(index)[0].is_ascii_digit();
        if word.len() < MIN_PII_DIGITS && !(first_index + 1..=first_index + 3).any(starts_group) {
            return None;
        }
        let parsed_groups = self.parse_groups(first_index, prefix_bytes);
        let groups = &parsed_groups.storage[..parsed_groups.len];
        if is_date(groups) {
            return Some(groups[2].token_index + 1);
        }
        let pii_match = self
            .classify_number(groups, prefix_bytes)
            .or_else(|| self.classify_number(&groups[..1], prefix_bytes));
        let pii_match = pii_match.or_else(|| self.detect_code(first_index))?;
        Some(self.add_match(pii_match))
    }

    fn parse_groups(&self, first_index: usize, prefix_bytes: usize) -> DigitGroups<'a> {
        let parse_group = |token_index: usize, skipped_bytes: usize, separator| {
            let remaining_bytes = &self.tokens.word_bytes(token_index)[skipped_bytes..];
            let digits = &remaining_bytes[..remaining_bytes
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count()];
            DigitGroup {
                token_index,
                digits,
                separator,
                suffix_bytes: remaining_bytes.len() - digits.len(),
            }
        };
        let (mut groups, mut group_count) = ([DigitGroup::default(); MAX_GROUPS], 1);
        groups[0] = parse_group(first_index, prefix_bytes, 0);
        while group_count < MAX_GROUPS && groups[group_count - 1].suffix_bytes == 0 {
            let (mut next_index, mut separator) = (groups[group_count - 1].token_index + 1, b' ');
            while next_index <= groups[group_count - 1].token_index + 2
                && self.is_adjacent(next_index)
                && b"-./()".contains(&self.get_punctuation(next_index))
            {
                // A full stop followed by a space ends the sentence, and therefore the number.
                separator = if self.get_punctuation(next_index) == b'.'
                    && !self.tokens.is_attached(next_index + 1)
                {
                    0
                } else {
                    self.get_punctuation(next_index)
                };
                next_index += 1;
            }
            if separator == 0
                || !self.is_adjacent(next_index)
                || !self.tokens.word_bytes(next_index)[0].is_ascii_digit()
            {
                break;
            }
            groups[group_count] = parse_group(next_index, 0, separator);
            // Excludes a trailing quantity, such as the `10p` in `0800 542 0825 10p`.
            if groups[group_count].suffix_bytes > 0
                && count_group_digits(&groups[..group_count]) >= MIN_PII_DIGITS + 2
            {
                break;
            }
            group_count += 1;
        }
        DigitGroups {
            storage: groups,
            len: group_count,
        }
    }

    fn classify_number(&self, groups: &[DigitGroup], prefix_bytes: usize) -> Option<PiiMatch> {
        if count_group_digits(groups) < MIN_PII_DIGITS {
            return None;
        }
        let first_index = groups[0].token_index;
        let get_preceding_punctuation = |index: usize| {
            index
                .checked_sub(1)
                .filter(|_| prefix_bytes == 0 && self.is_adjacent(index))
                .map_or(0, |previous_index| self.get_punctuation(previous_index))
        };
        let is_bracketed = get_preceding_punctuation(first_index) == b'('
            && groups
                .get(1)
                .is_some_and(|second_group| second_group.separator == b')');
        let start = first_index - usize::from(is_bracketed);
        let is_international = get_preceding_punctuation(start) == b'+';
        let has_phone_prefix = is_bracketed || is_international;
        let (groups, kind) = match find_card_number(groups).filter(|_| !has_phone_prefix) {
            Some(card) => (card, PiiKind::Card),
            None if is_ip(groups) => (&groups[..4], PiiKind::Ip),
            None => {
                let groups = take_first_number(groups, has_phone_prefix);
                if count_group_digits(groups) < MIN_PII_DIGITS
                    || !has_phone_prefix && is_quantity(groups)
                {
                    return None;
                }
                (
                    groups,
                    if has_phone_prefix || is_phone(groups) {
                        PiiKind::Phone
                    } else {
                        PiiKind::Number
                    },
                )
            }
        };
        let last_group = groups[groups.len() - 1];
        let suffix = self
            .tokens
            .word_bytes(last_group.token_index)
            .rsplit(|byte| !byte.is_ascii_alphanumeric())
            .next()?;
        if count_digits(&suffix[suffix.len().saturating_sub(last_group.suffix_bytes)..]) > 3 {
            return None;
        }
        // Offsets within a token match the source text only for ASCII tokens, so other tokens are
        // redacted entirely.
        let count_unredacted_bytes = |token_index: usize, byte_count: usize| {
            let token = self.tokens.list[token_index];
            if token.source == token.folded_span {
                byte_count
            } else {
                0
            }
        };
        let sign = if is_international { "+" } else { "" };
        Some(PiiMatch {
            tokens: start - sign.len()..last_group.token_index + 1,
            kind,
            shape: if kind == PiiKind::Ip {
                String::new()
            } else {
                format!("{sign}{}", count_group_digits(groups).min(20))
            },
            prefix_bytes: count_unredacted_bytes(first_index, prefix_bytes),
            suffix_bytes: count_unredacted_bytes(last_group.token_index, last_group.suffix_bytes),
        })
    }

    /// Detects an IBAN: two letters, two check digits and the account number, written as one word
    /// or in groups of four.
    fn detect_iban(&self, first_index: usize) -> Option<PiiMatch> {
        let word = self.tokens.word_bytes(first_index);
        let [b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', b'0'..=b'9', ..] = word else {
            return None;
        };
        let (mut end, mut char_count, mut digit_count) =
            (first_index + 1, word.len(), count_digits(word));
        while char_count == 4 * (end - first_index)
            && char_count < 34
            && self.is_adjacent(end)
            && self.is_word(end)
        {
            let group = self.tokens.word_bytes(end);
            // Only the second group, the bank code, can consist entirely of letters.
            if group.len() > 4 || count_digits(group) == 0 && end > first_index + 1 {
                break;
            }
            (end, char_count, digit_count) = (
                end + 1,
                char_count + group.len(),
                digit_count + count_digits(group),
            );
        }
        ((15..=34).contains(&char_count) && 3 * digit_count >= 2 * char_count)
            .then(|| PiiMatch::new(first_index..end, PiiKind::Iban))
    }

    /// Detects a generated alphanumeric identifier, including adjacent parts that contain digits
    /// and are joined by `-` or `_`.
    fn detect_code(&self, index: usize) -> Option<PiiMatch> {
        let word = self.tokens.word_bytes(index);
        let digit_count = count_digits(word);
        // Short hexadecimal numbers are usually error codes, which are useful features.
        let is_hexadecimal = word.starts_with(b"0x") && word.len() <= 10;
        if is_hexadecimal
            || digit_count < MIN_PII_DIGITS
                && (digit_count < MIN_KEY_DIGITS || word.len() < MIN_KEY_LENGTH)
        {
            return None;
        }
        let is_joined_to_neighbor = |separator_index: usize, neighbor_index: usize| {
            b"-_".contains(&self.get_punctuation(separator_index))
                && self.tokens.is_attached(separator_index)
                && self.tokens.is_attached(separator_index + 1)
                && count_digits(self.tokens.word_bytes(neighbor_index)) > 0
        };
        let (mut first_index, mut last_index) = (index, index);
        while first_index >= 2
            && index - first_index < MAX_GROUPS
            && is_joined_to_neighbor(first_index - 1, first_index - 2)
        {
            first_index -= 2;
        }
        while is_joined_to_neighbor(last_index + 1, last_index + 2) {
            last_index += 2;
        }
        Some(PiiMatch::new(first_index..last_index + 1, PiiKind::Token))
    }
}

//! Classifies a sequence of digit groups as a date, quantity, IP address, card or phone number.

use std::ops::RangeInclusive;

/// The length of the shortest phone number. Shorter numbers are prices, codes and counts, which are
/// useful features.
pub const MIN_PII_DIGITS: usize = 7;
/// The maximum length of an E.164 phone number.
const MAX_PHONE_DIGITS: usize = 15;
const CARD_DIGITS: RangeInclusive<usize> = 13..=19;

/// A run of consecutive digits within one token.
#[derive(Clone, Copy, Default)]
pub(super) struct DigitGroup<'a> {
    pub token_index: usize,
    pub digits: &'a [u8],
    /// The separator before this group: a space, `-`, `.`, `/` or a parenthesis.
    pub separator: u8,
    /// The number of bytes in the token after the digits.
    pub suffix_bytes: usize,
}

pub(super) fn count_group_digits(groups: &[DigitGroup]) -> usize {
    groups.iter().map(|group| group.digits.len()).sum()
}

fn parse_group_value(group: &DigitGroup) -> u32 {
    group.digits.iter().fold(0, |value: u32, digit| {
        value
            .saturating_mul(10)
            .saturating_add((digit - b'0').into())
    })
}

fn is_year(group: &DigitGroup) -> bool {
    group.digits.len() == 4 && (1800..2200).contains(&parse_group_value(group))
}

pub(super) fn is_date(groups: &[DigitGroup]) -> bool {
    let [
        first_group,
        second_group,
        third_group,
        remaining_groups @ ..,
    ] = groups
    else {
        return false;
    };
    let is_day = |group: &DigitGroup| {
        group.digits.len() <= 2 && (1..=31).contains(&parse_group_value(group))
    };
    second_group.separator == third_group.separator
        && second_group.separator != b' '
        && is_day(second_group)
        && (is_year(first_group) && is_day(third_group)
            || is_day(first_group) && (is_year(third_group) || third_group.digits.len() == 2))
        && remaining_groups
            .first()
            .is_none_or(|next_group| next_group.separator != third_group.separator)
}

pub(super) fn is_ip(groups: &[DigitGroup]) -> bool {
    let is_octet = |group: &DigitGroup| group.digits.len() <= 3 && parse_group_value(group) < 256;
    groups
        .iter()
        .skip(1)
        .take_while(|group| group.separator == b'.')
        .count()
        == 3
        && groups[..4].iter().all(is_octet)
}

/// Returns the longest prefix of `groups` that is a card number. Sixteen digits in groups of four
/// match even if they fail the Luhn check, so that mistyped numbers are redacted too.
pub(super) fn find_card_number<'g, 'a>(
    groups: &'g [DigitGroup<'a>],
) -> Option<&'g [DigitGroup<'a>]> {
    let is_card = |card: &&[DigitGroup]| {
        let iterate_group_sizes = || card.iter().map(|group| group.digits.len());
        let has_card_grouping = count_group_digits(card) == 16
            && iterate_group_sizes().all(|size| size % 4 == 0)
            && !card.iter().all(is_year);
        let has_card_length = CARD_DIGITS.contains(&count_group_digits(card))
            && iterate_group_sizes().all(|size| size >= 3);
        has_card_grouping
            || has_card_length && (b'2'..=b'6').contains(&card[0].digits[0]) && passes_luhn(card)
    };
    (1..=groups.len())
        .rev()
        .map(|group_count| &groups[..group_count])
        .find(is_card)
}

fn passes_luhn(groups: &[DigitGroup]) -> bool {
    let digits = groups
        .iter()
        .flat_map(|group| group.digits)
        .rev()
        .map(|digit| u32::from(digit - b'0'));
    let weighted_digits = digits
        .zip([1, 2].into_iter().cycle())
        .map(|(digit, weight)| digit * weight % 10 + digit * weight / 10);
    weighted_digits.sum::<u32>() % 10 == 0
}

/// Returns the prefix of `groups` that forms one number.
pub(super) fn take_first_number<'g, 'a>(
    groups: &'g [DigitGroup<'a>],
    has_phone_prefix: bool,
) -> &'g [DigitGroup<'a>] {
    let continues_number = |&group_count: &usize| {
        let (digit_count, next_group) = (
            count_group_digits(&groups[..group_count]),
            groups[group_count],
        );
        let may_be_complete = digit_count >= if has_phone_prefix { 11 } else { 10 };
        let is_separated = next_group.separator == b'/'
            || next_group.separator == b'('
            || next_group.separator == b' ' && groups[group_count - 1].separator != b' ';
        digit_count + next_group.digits.len() <= MAX_PHONE_DIGITS
            && !(may_be_complete && is_separated)
            && (next_group.digits.len() > 1 || has_phone_prefix && group_count < 3)
            // A complete number in one group is not a continuation, as in `ring 2 07700900123`.
            && (has_phone_prefix || next_group.digits.len() < 10)
    };
    &groups[..1 + (1..groups.len()).take_while(continues_number).count()]
}

/// Returns whether `groups` are years, a range, a decimal, or a number with thousands separators.
pub(super) fn is_quantity(groups: &[DigitGroup]) -> bool {
    let (first_group, remaining_groups) = (&groups[0], &groups[1..]);
    if remaining_groups.is_empty()
        || first_group.digits.len() > 1
            && first_group.digits[0] == b'0'
            && count_group_digits(groups) > 8
    {
        return false;
    }
    let dot_count = remaining_groups
        .iter()
        .filter(|group| group.separator == b'.')
        .count();
    let is_decimal = dot_count > 0
        && (dot_count < remaining_groups.len() || dot_count == 1 && first_group.digits.len() != 3);
    let has_thousands_separators = first_group.digits.len() <= 3
        && remaining_groups
            .iter()
            .all(|group| group.digits.len() == 3 && group.separator != b'-');
    let ends_with_two_zeros = |group: &DigitGroup| group.digits.ends_with(b"00");
    is_decimal
        || groups.iter().all(is_year)
        || groups.iter().all(ends_with_two_zeros)
        || has_thousands_separators
            && (count_group_digits(groups) < 9
                || ends_with_two_zeros(&remaining_groups[remaining_groups.len() - 1]))
}

pub(super) fn is_phone(groups: &[DigitGroup]) -> bool {
    let iterate_group_sizes: Vec<_> = groups.iter().map(|group| group.digits.len()).collect();
    match (count_group_digits(groups), &iterate_group_sizes[..]) {
        (9..=MAX_PHONE_DIGITS, _) if groups[0].digits[0] == b'0' => true,
        // A US social security number.
        (_, [3, 2, 4]) => false,
        (digit_count, [_]) => (10..=11).contains(&digit_count),
        (digit_count, _) => digit_count <= 13,
    }
}

//! Letter properties derived from Unicode data: canonical form, unaccented form and homoglyph.

use std::sync::LazyLock;

use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, Script};

use super::char_table::CharTable;

/// The combining dot that remains after case-folding `İ`.
pub const DOT_ABOVE: char = '\u{307}';
const TATWEEL: char = '\u{640}';
const HEBREW_AND_ARABIC: std::ops::RangeInclusive<char> = '\u{590}'..='\u{8ff}';
/// The combining diacritics, and the Arabic madda and hamza marks.
const ACCENTS: [std::ops::RangeInclusive<char>; 2] = ['\u{300}'..='\u{36f}', '\u{653}'..='\u{655}'];

#[derive(Clone, Copy, PartialEq)]
pub enum Alphabet {
    Latin,
    Cyrillic,
    /// Another script that has homoglyphs of Latin letters.
    OtherConfusable,
    Other,
}

#[derive(Clone, Copy)]
pub struct LetterInfo {
    /// The normalized form, or `None` for an optional mark, which is removed.
    pub canonical_form: Option<char>,
    unaccented_form: Option<char>,
    pub alphabet: Alphabet,
    /// The lower-case Latin homoglyph or, for a Latin letter, the Cyrillic homoglyph.
    pub homoglyph: Option<char>,
    /// Whether the letter is visually identical to its Latin homoglyph. The value is false if only
    /// the upper-case forms are homoglyphs, as with `м` and `m`.
    pub is_identical: bool,
}

#[inline]
pub fn lookup_letter(character: char) -> LetterInfo {
    static TABLE: CharTable<LetterInfo> = CharTable::new();
    TABLE.get(character, compute_letter_info)
}

/// Returns a folded word without its accents, or `None` if the word has no accents.
pub fn strip_accents(word: &str) -> Option<String> {
    let is_unaccented = |character| lookup_letter(character).unaccented_form == Some(character);
    (!word.is_ascii() && !word.chars().all(is_unaccented)).then(|| {
        word.chars()
            .filter_map(|character| lookup_letter(character).unaccented_form)
            .collect()
    })
}

fn get_script(character: char) -> Script {
    CodePointMapData::<Script>::new().get(character)
}

fn get_category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

fn is_accent(character: char) -> bool {
    ACCENTS.iter().any(|accents| accents.contains(&character))
}

fn compute_letter_info(character: char) -> LetterInfo {
    let alphabet = match get_script(character) {
        Script::Latin => Alphabet::Latin,
        Script::Cyrillic => Alphabet::Cyrillic,
        Script::Greek | Script::Armenian | Script::Coptic | Script::Cherokee | Script::Lisu => {
            Alphabet::OtherConfusable
        }
        _ => Alphabet::Other,
    };
    let find_homoglyph = |character| match alphabet {
        Alphabet::Latin => find_cyrillic_homoglyph(character),
        Alphabet::Other => None,
        _ => find_latin_homoglyph(character),
    };
    let exact_homoglyph = find_homoglyph(character);
    LetterInfo {
        canonical_form: canonicalize_char(character),
        unaccented_form: strip_char_accents(character),
        alphabet,
        homoglyph: exact_homoglyph.or_else(|| find_homoglyph(character.to_uppercase().next()?)),
        is_identical: exact_homoglyph.is_some(),
    }
}

fn canonicalize_char(character: char) -> Option<char> {
    match get_category(character) {
        // `I` is the upper case of `ı` in Turkish, and of `i` in other languages.
        _ if character == 'ı' => Some('i'),
        _ if character == TATWEEL => None,
        GeneralCategory::NonspacingMark if HEBREW_AND_ARABIC.contains(&character) => None,
        GeneralCategory::DecimalNumber => {
            // Each script's digits are consecutive code points, starting at zero.
            let preceding_digits = ('0'..=character)
                .rev()
                .take_while(|&digit| get_category(digit) == GeneralCategory::DecimalNumber);
            char::from_digit((preceding_digits.count() as u32 - 1) % 10, 10)
        }
        _ => Some(character),
    }
}

/// Returns the UTS #39 prototype of `character` without accents, if it is a single letter.
fn find_prototype(character: char) -> Option<char> {
    let mut buffer = [0; 4];
    let mut letters = unicode_security::skeleton(character.encode_utf8(&mut buffer))
        .filter(|&component| !is_accent(component));
    letters.next().filter(|_| letters.next().is_none())
}

fn strip_char_accents(character: char) -> Option<char> {
    if is_accent(character) {
        return None;
    }
    let char_script = get_script(character);
    if character.is_ascii()
        || ![
            Script::Latin,
            Script::Greek,
            Script::Cyrillic,
            Script::Arabic,
        ]
        .contains(&char_script)
    {
        return Some(character);
    }
    let base = DecomposingNormalizerBorrowed::new_nfd()
        .normalize_iter([character].into_iter())
        .next()?;
    // `ł` and `ø` have no decomposition, and Persian has the variant letters `ی` and `ک`.
    let has_variants = !base.is_ascii() && [Script::Latin, Script::Arabic].contains(&char_script);
    Some(
        find_prototype(base)
            .filter(|&prototype_char| has_variants && get_script(prototype_char) == char_script)
            .unwrap_or(base),
    )
}

fn find_latin_homoglyph(character: char) -> Option<char> {
    match find_prototype(character).filter(char::is_ascii_alphabetic)? {
        // `l` is also the prototype of `I`.
        'l' if character.is_uppercase() => Some('i'),
        prototype_char => Some(prototype_char.to_ascii_lowercase()),
    }
}

fn find_cyrillic_homoglyph(character: char) -> Option<char> {
    static CYRILLIC_PROTOTYPES: LazyLock<Vec<(Option<char>, char)>> = LazyLock::new(|| {
        ('А'..='я')
            .map(|cyrillic_char| (find_prototype(cyrillic_char), cyrillic_char))
            .collect()
    });
    let matched_pair = CYRILLIC_PROTOTYPES
        .iter()
        .find(|(prototype_char, _)| character.is_ascii() && *prototype_char == Some(character))?;
    matched_pair.1.to_lowercase().next()
}

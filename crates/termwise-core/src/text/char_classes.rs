//! Per-character case folding, and the character classes that drive tokenization.

use icu_casemap::CaseMapper;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{
    DefaultIgnorableCodePoint, EmojiModifier, ExtendedPictographic, GeneralCategory,
    GeneralCategoryGroup as Group, RegionalIndicator, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};

use super::char_table::CharTable;
use super::confusables::{Alphabet, DOT_ABOVE, lookup_letter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CharClass {
    Space,
    /// A letter or digit of a script that separates words with spaces.
    Letter,
    /// A letter of a script that is written without spaces.
    Unspaced,
    /// A combining character, which attaches to the preceding character and may compose with it.
    Mark,
    Apostrophe,
    Punctuation,
    Emoji,
    /// A regional indicator. Two of them form a flag emoji.
    Flag,
    /// The zero-width joiner, which combines two emoji into one.
    Joiner,
    /// An invisible character or a skin tone modifier, which is dropped without ending the token.
    Ignored,
    /// A character that folds to several characters; see [`fold_char`].
    Expands,
}

/// The folded form of a character, with its class and flags.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct FoldedChar {
    /// The UTF-8 encoding, padded with zeros.
    pub bytes: [u8; 4],
    pub length: u8,
    pub class: CharClass,
    pub flags: CharFlags,
}

impl FoldedChar {
    /// Creates the entry for a character that is already folded.
    pub fn from_char(character: char) -> Self {
        let (mut bytes, class) = ([0; 4], classify_char(character));
        Self {
            length: character.encode_utf8(&mut bytes).len() as u8,
            bytes,
            class,
            flags: CharFlags::from_char(character, class),
        }
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length.into()]).expect("`bytes` must be valid UTF-8")
    }
}

/// Bit flags for the character properties that trigger cleaning steps.
#[derive(Clone, Copy, Default)]
pub(super) struct CharFlags(u8);

impl CharFlags {
    /// The character is replaced or removed by letter normalization.
    pub const NEEDS_NORMALIZATION: Self = Self(1);
    /// The character belongs to a script that has homoglyphs of Latin letters.
    pub const CONFUSABLE_SCRIPT: Self = Self(2);
    /// The character is a non-ASCII letter or mark of a script that is written with spaces.
    pub const NON_ASCII: Self = Self(4);
    pub const DIGIT: Self = Self(8);
    /// The character is `@` or `/`.
    pub const ADDRESS_SEPARATOR: Self = Self(16);

    fn from_char(character: char, class: CharClass) -> Self {
        if !matches!(class, CharClass::Letter | CharClass::Mark) {
            return Self(Self::ADDRESS_SEPARATOR.0 * u8::from(matches!(character, '@' | '/')));
        }
        let letter_info = lookup_letter(character);
        let flags = [
            (
                Self::NEEDS_NORMALIZATION,
                letter_info.canonical_form != Some(character) || character == DOT_ABOVE,
            ),
            (
                Self::CONFUSABLE_SCRIPT,
                matches!(
                    letter_info.alphabet,
                    Alphabet::Cyrillic | Alphabet::OtherConfusable
                ),
            ),
            (Self::NON_ASCII, !character.is_ascii()),
            (Self::DIGIT, character.is_ascii_digit()),
        ];
        Self(
            flags
                .iter()
                .map(|&(bit, is_set)| bit.0 * u8::from(is_set))
                .sum(),
        )
    }

    #[inline(always)]
    pub fn insert(&mut self, other: Self) {
        self.0 |= other.0;
    }

    #[inline(always)]
    pub fn intersects(self, mask: Self) -> bool {
        self.0 & mask.0 != 0
    }
}

#[inline(always)]
pub(super) fn lookup_char(character: char) -> FoldedChar {
    static TABLE: CharTable<FoldedChar> = CharTable::new();
    TABLE.get(character, compute_folded_char)
}

fn compute_folded_char(character: char) -> FoldedChar {
    let folded_form = fold_char(character);
    let mut characters = folded_form.chars();
    match (characters.next(), characters.next()) {
        (Some(single_char), None) => FoldedChar::from_char(single_char),
        _ => FoldedChar {
            class: CharClass::Expands,
            ..FoldedChar::from_char(character)
        },
    }
}

/// Applies NFKC and full case folding. Curly quotes become ASCII quotes, because keyboards
/// substitute them automatically.
pub(super) fn fold_char(character: char) -> String {
    let ascii_quote_form = match character {
        '‘' | '’' | 'ʼ' | '´' => '\'',
        '“' | '”' | '„' => '"',
        other_char => other_char,
    };
    let nfkc = ComposingNormalizerBorrowed::new_nfkc();
    let mut buffer = [0; 4];
    let normalized_form = nfkc.normalize(ascii_quote_form.encode_utf8(&mut buffer));
    nfkc.normalize(&CaseMapper::new().fold_string(&normalized_form))
        .into_owned()
}

/// Returns the class of a character that is already folded.
fn classify_char(character: char) -> CharClass {
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    let is_conjoining_jamo = ('\u{1161}'..='\u{11ff}').contains(&character);
    if character == '\'' {
        CharClass::Apostrophe
    } else if character == '\u{200d}' {
        CharClass::Joiner
    } else if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character)
        || CodePointSetData::new::<EmojiModifier>().contains(character)
    {
        CharClass::Ignored
    } else if character.is_whitespace() || character.is_control() {
        CharClass::Space
    } else if Group::Mark.contains(category) || is_conjoining_jamo {
        CharClass::Mark
    } else if Group::Letter.contains(category) || Group::Number.contains(category) {
        classify_letter(character, category)
    } else if CodePointSetData::new::<RegionalIndicator>().contains(character) {
        CharClass::Flag
    } else if CodePointSetData::new::<ExtendedPictographic>().contains(character) {
        CharClass::Emoji
    } else {
        CharClass::Punctuation
    }
}

fn classify_letter(character: char, category: GeneralCategory) -> CharClass {
    const UNSPACED_SCRIPTS: [Script; 7] = [
        Script::Han,
        Script::Hiragana,
        Script::Katakana,
        Script::Thai,
        Script::Lao,
        Script::Khmer,
        Script::Myanmar,
    ];
    let script = CodePointMapData::<Script>::new().get(character);
    // The prolonged sound mark has the script `Common`, because hiragana and katakana both use it.
    let is_unspaced_script = UNSPACED_SCRIPTS.contains(&script) || character == 'ー';
    if is_unspaced_script && category != GeneralCategory::DecimalNumber {
        CharClass::Unspaced
    } else {
        CharClass::Letter
    }
}

#[inline]
fn classify_token(token: &str) -> Option<CharClass> {
    token
        .chars()
        .next()
        .map(|first_char| lookup_char(first_char).class)
}

/// Returns whether `token` is not a word: a punctuation mark, a symbol other than an emoji, or a
/// PII placeholder.
#[inline]
pub fn is_punctuation(token: &str) -> bool {
    matches!(
        classify_token(token),
        Some(CharClass::Punctuation | CharClass::Apostrophe)
    )
}

/// Returns whether `token` belongs to a script that is written without spaces.
#[inline]
pub fn is_unspaced(token: &str) -> bool {
    classify_token(token) == Some(CharClass::Unspaced)
}

/// Returns whether `character` is a letter or a digit. For non-ASCII characters, this function is
/// many times faster than `char::is_alphanumeric`.
#[inline]
pub(super) fn is_letter(character: char) -> bool {
    match character.is_ascii() {
        true => character.is_ascii_alphanumeric(),
        false => {
            matches!(
                lookup_char(character).class,
                CharClass::Letter | CharClass::Unspaced | CharClass::Mark
            ) || lookup_char(character).class == CharClass::Expands && character.is_alphanumeric()
        }
    }
}

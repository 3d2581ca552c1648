//! The Unicode tokenizer: the reference definition of a token, for any script.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;

use super::char_classes::{self, CharClass, CharFlags, FoldedChar};
use super::token_hash::{MAX_SHORT_WORD_BYTES, TOKEN_HASHER, TokenHasher};
use super::tokens::{ByteSpan, Token, Tokens};

impl Tokens {
    /// Appends the tokens of `text`, which starts at byte `offset` of the whole text.
    #[inline(never)]
    pub(super) fn tokenize_unicode(&mut self, text: &str, offset: u32) {
        let mut tokenizer = UnicodeTokenizer {
            folded_start: self.folded_bytes.len(),
            tokens: self,
            hasher: *TOKEN_HASHER,
            current_class: CharClass::Space,
            source: ByteSpan::default(),
            packed_prefix: 0,
            char_flags: CharFlags::default(),
            has_mark: false,
            pending_char: None,
        };
        for (index, character) in text.char_indices() {
            let start = offset + index as u32;
            let source = ByteSpan {
                start,
                end: start + character.len_utf8() as u32,
            };
            let folded_char = char_classes::lookup_char(character);
            match (
                tokenizer.current_class,
                folded_char.class,
                tokenizer.pending_char.is_some(),
            ) {
                (CharClass::Letter, CharClass::Letter, false) => {
                    tokenizer.extend_token(folded_char, source)
                }
                (_, CharClass::Letter | CharClass::Unspaced | CharClass::Punctuation, false) => {
                    tokenizer.start_token(folded_char, folded_char.class, source)
                }
                (_, CharClass::Expands, _) => {
                    for expanded_char in char_classes::fold_char(character).chars() {
                        tokenizer.consume_char(FoldedChar::from_char(expanded_char), source);
                    }
                }
                _ => tokenizer.consume_char(folded_char, source),
            }
        }
        if tokenizer.pending_char.is_some() {
            tokenizer.consume_char(char_classes::lookup_char(' '), ByteSpan::default());
        }
        tokenizer.finish_token();
    }
}

struct UnicodeTokenizer<'t> {
    tokens: &'t mut Tokens,
    hasher: TokenHasher,
    /// The class of the current token, or `Space` if no token is in progress.
    current_class: CharClass,
    source: ByteSpan,
    folded_start: usize,
    /// The first 16 bytes of the current token. Reloading them from memory would cause a
    /// store-forwarding stall.
    packed_prefix: u128,
    char_flags: CharFlags,
    has_mark: bool,
    pending_char: Option<PendingChar>,
}

/// An apostrophe after a letter, or a joiner after an emoji. The next character determines whether
/// it becomes part of the current token.
struct PendingChar {
    character: FoldedChar,
    source: ByteSpan,
}

impl UnicodeTokenizer<'_> {
    #[inline(never)]
    fn consume_char(&mut self, character: FoldedChar, source: ByteSpan) {
        let class = character.class;
        if class == CharClass::Ignored
            || (class == CharClass::Joiner && self.current_class != CharClass::Emoji)
        {
            if self.current_class == CharClass::Emoji {
                self.source.end = source.end;
            }
            return;
        }
        if let Some(PendingChar {
            character: pending_char,
            source: pending_source,
        }) = self.pending_char.take()
        {
            if class == self.current_class {
                self.extend_token(pending_char, pending_source);
                return self.extend_token(character, source);
            }
            if pending_char.class == CharClass::Apostrophe {
                self.start_token(pending_char, CharClass::Punctuation, pending_source);
            }
        }
        match (self.current_class, class) {
            (CharClass::Letter, CharClass::Letter) => self.extend_token(character, source),
            (CharClass::Letter, CharClass::Apostrophe) | (_, CharClass::Joiner) => {
                self.pending_char = Some(PendingChar { character, source })
            }
            (CharClass::Letter | CharClass::Unspaced, CharClass::Mark) => {
                self.has_mark = true;
                self.extend_token(character, source);
            }
            (CharClass::Flag, CharClass::Flag) => {
                self.current_class = CharClass::Emoji;
                self.extend_token(character, source);
            }
            (_, CharClass::Space) => self.finish_token(),
            (_, CharClass::Mark) => self.start_token(character, CharClass::Letter, source),
            (_, CharClass::Apostrophe) => {
                self.start_token(character, CharClass::Punctuation, source)
            }
            _ => self.start_token(character, class, source),
        }
    }

    #[inline(always)]
    fn start_token(&mut self, character: FoldedChar, class: CharClass, source: ByteSpan) {
        self.finish_token();
        (self.current_class, self.source) = (class, source);
        (self.packed_prefix, self.char_flags) =
            (u32::from_le_bytes(character.bytes).into(), character.flags);
        self.write_char(character);
    }

    #[inline(always)]
    fn extend_token(&mut self, character: FoldedChar, source: ByteSpan) {
        let length = self.tokens.folded_bytes.len() - self.folded_start;
        self.packed_prefix |=
            u128::from(u32::from_le_bytes(character.bytes)).wrapping_shl(8 * length as u32);
        self.char_flags.insert(character.flags);
        self.source.end = source.end;
        self.write_char(character);
    }

    #[inline(always)]
    fn write_char(&mut self, character: FoldedChar) {
        // A fixed-length copy compiles to one store, whereas a variable-length copy calls `memcpy`.
        let end = self.tokens.folded_bytes.len() + usize::from(character.length);
        self.tokens.folded_bytes.extend_from_slice(&character.bytes);
        self.tokens.folded_bytes.truncate(end);
    }

    #[inline(always)]
    fn finish_token(&mut self) {
        if self.current_class == CharClass::Space {
            return;
        }
        let key = match self.has_mark
            || self.tokens.folded_bytes.len() - self.folded_start > MAX_SHORT_WORD_BYTES
        {
            true => self.compose_and_hash(),
            false => self
                .hasher
                .hash_short(self.packed_prefix as u64, (self.packed_prefix >> 64) as u64),
        };
        let (tokens, start) = (&mut *self.tokens, self.folded_start);
        let end = tokens.folded_bytes.len();
        tokens.list.push(Token {
            key,
            source: self.source,
            folded_span: ByteSpan {
                start: start as u32,
                end: end as u32,
            },
        });
        tokens.punctuation_count += usize::from(self.current_class == CharClass::Punctuation);
        let (flags, length) = (&mut tokens.flags, end - start);
        flags.char_flags.insert(self.char_flags);
        if self.current_class == CharClass::Letter {
            flags.max_digit_count +=
                length as u32 * u32::from(self.char_flags.intersects(CharFlags::DIGIT));
            flags.may_have_letter_spacing |=
                length == 1 || length == 2 && self.char_flags.intersects(CharFlags::NON_ASCII);
        }
        flags.may_have_address |= self.char_flags.intersects(CharFlags::ADDRESS_SEPARATOR);
        (self.folded_start, self.current_class) = (end, CharClass::Space);
    }

    /// Applies NFKC composition if the token has combining marks, and returns the token's key.
    #[inline(never)]
    fn compose_and_hash(&mut self) -> u64 {
        let (folded_bytes, start) = (&mut self.tokens.folded_bytes, self.folded_start);
        if std::mem::take(&mut self.has_mark) {
            let word = str::from_utf8(&folded_bytes[start..]).expect("a token must be valid UTF-8");
            if let Cow::Owned(composed) = ComposingNormalizerBorrowed::new_nfkc().normalize(word) {
                folded_bytes.truncate(start);
                folded_bytes.extend_from_slice(composed.as_bytes());
            }
        }
        let end = folded_bytes.len();
        folded_bytes.extend_from_slice(&[0; MAX_SHORT_WORD_BYTES]);
        let key = self.hasher.hash_padded(&folded_bytes[start..], end - start);
        folded_bytes.truncate(end);
        key
    }
}

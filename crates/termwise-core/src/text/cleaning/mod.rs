//! The text cleaning pipeline, for both training and prediction.
//!
//! The steps are `html`, `mail`, `homoglyphs`, `letter_spacing` and `pii`. All steps after `html`
//! rewrite the token list, and each is skipped unless the tokenizer flagged a possible match. Token
//! spans always refer to the original text.

mod config;
mod homoglyphs;
mod html;
mod letter_spacing;
mod mail;
mod pii;

use std::borrow::Cow;
use std::ops::Range;

pub use self::config::CleaningConfig;
use super::char_classes::CharFlags;
use super::extracted_text::MailRegion;
use super::pii_kind::PiiKind;
use super::record::PackedRecord;
use super::tokens::Tokens;

impl CleaningConfig {
    /// Replaces `tokens` with the cleaned tokens of a text, or of a record's text columns.
    #[inline]
    pub fn tokenize(self, text: &str, tokens: &mut Tokens) {
        let record = PackedRecord::parse(text);
        let has_markup = self.strips_markup && html::may_contain_markup(record.text);
        if record.is_plain() && !has_markup {
            return self.tokenize_plain_text(
                text,
                &[],
                std::slice::from_ref(&(0..text.len())),
                tokens,
            );
        }
        let mut fields = std::mem::take(&mut tokens.cleaning_state.fields);
        fields.clear();
        match record.is_plain() {
            true => fields.push(0..text.len()),
            false => fields.extend(record.fields().map(|(_, span)| span)),
        }
        if has_markup
            && let Some(extracted_text) = html::strip_markup(
                record.text,
                &mut fields,
                &mut tokens.cleaning_state.extracted_text,
            )
        {
            self.tokenize_plain_text(
                &extracted_text.text,
                &extracted_text.regions,
                &fields,
                tokens,
            );
            tokens.cleaning_state.extracted_text = extracted_text;
            tokens.cleaning_state.is_modified = true;
            if tokens.is_empty() {
                Self {
                    strips_markup: false,
                    ..self
                }
                .tokenize(text, tokens);
            }
        } else {
            self.tokenize_plain_text(record.text, &[], &fields, tokens);
        }
        tokens.cleaning_state.fields = fields;
    }

    #[inline]
    fn tokenize_plain_text(
        self,
        text: &str,
        regions: &[MailRegion],
        fields: &[Range<usize>],
        tokens: &mut Tokens,
    ) {
        tokens.tokenize(text);
        if self.strips_quotes || self.strips_signatures {
            mail::strip_quotes_and_signatures(self, text, regions, fields, tokens);
        }
        let flags = tokens.flags;
        let needs_normalization = flags.char_flags.intersects(CharFlags::NEEDS_NORMALIZATION);
        if needs_normalization {
            homoglyphs::normalize_letters(tokens);
        }
        // Unlike `any`, a fold has no early exit, so the compiler can vectorize it.
        let has_latin = || {
            text.bytes().fold(false, |has_letter, byte| {
                has_letter | byte.is_ascii_alphabetic()
            })
        };
        if flags.char_flags.intersects(CharFlags::CONFUSABLE_SCRIPT) && has_latin() {
            homoglyphs::replace_homoglyphs(text, tokens);
        }
        if flags.may_have_letter_spacing || needs_normalization {
            letter_spacing::join_spaced_letters(text, tokens);
        }
        if flags.may_have_address || tokens.flags.max_digit_count >= pii::MIN_PII_DIGITS as u32 {
            pii::redact_pii(text, tokens);
        }
    }

    /// Returns the cleaned tokens of `text` as strings.
    pub fn tokenize_to_strings(self, text: &str) -> Vec<String> {
        let mut tokens = Tokens::default();
        self.tokenize(text, &mut tokens);
        (0..tokens.len())
            .map(|index| tokens.word(index).to_owned())
            .collect()
    }

    /// Returns the cleaned text, as input for an encoder. PII is not redacted.
    pub fn clean_text<'t>(self, text: &'t str, tokens: &mut Tokens) -> Cow<'t, str> {
        self.tokenize(text, tokens);
        if !tokens.cleaning_state.is_modified {
            return PackedRecord::parse(text).text.into();
        }
        let mut cleaned_text = String::new();
        for index in 0..tokens.len() {
            let (word, source_text) = (tokens.word(index), &text[tokens.span(index)]);
            let is_verbatim =
                PiiKind::from_placeholder(word).is_some() || word.eq_ignore_ascii_case(source_text);
            let separator = if index == 0 || tokens.is_attached(index) {
                ""
            } else {
                " "
            };
            cleaned_text.extend([separator, if is_verbatim { source_text } else { word }]);
        }
        cleaned_text.into()
    }
}

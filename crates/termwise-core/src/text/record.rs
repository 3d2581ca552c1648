//! Packs a row of named columns into one string, so that every text API accepts a record.
//!
//! The string consists of the text columns joined by newlines, and a trailer with their names and
//! lengths and with the categories. The trailer's delimiters are Unicode noncharacters, which are
//! reserved for internal use.

use std::fmt::Write;
use std::ops::Range;

const TRAILER_START: char = '\u{fdd0}';
const LENGTH_SEPARATOR: char = '\u{fdd1}';
const VALUE_SEPARATOR: char = '\u{fdd2}';
const ENTRY_TERMINATOR: char = '\u{fdd3}';

/// A view of a packed record, or of a plain text.
#[derive(Clone, Copy)]
pub struct PackedRecord<'t> {
    /// The values of the text columns, joined by newlines.
    pub text: &'t str,
    trailer: &'t str,
}

impl<'t> PackedRecord<'t> {
    /// Packs `(name, value)` pairs into a record. Blank values are omitted.
    pub fn pack<N: AsRef<str>, V: AsRef<str>>(
        texts: impl IntoIterator<Item = (N, V)>,
        categories: impl IntoIterator<Item = (N, V)>,
    ) -> String {
        let is_non_blank = |(_, value): &(N, V)| !value.as_ref().trim().is_empty();
        let append_without_delimiters = |text: &str, output: &mut String| {
            output.extend(text.split(|c| (TRAILER_START..=ENTRY_TERMINATOR).contains(&c)))
        };
        let (mut packed_text, mut trailer) = (String::new(), String::new());
        for (name, value) in texts.into_iter().filter(is_non_blank) {
            packed_text.extend([
                if packed_text.is_empty() { "" } else { "\n" },
                value.as_ref(),
            ]);
            append_without_delimiters(name.as_ref(), &mut trailer);
            let _ = write!(
                trailer,
                "{LENGTH_SEPARATOR}{}{ENTRY_TERMINATOR}",
                value.as_ref().len()
            );
        }
        for (name, value) in categories.into_iter().filter(is_non_blank) {
            append_without_delimiters(name.as_ref(), &mut trailer);
            trailer.push(VALUE_SEPARATOR);
            append_without_delimiters(value.as_ref(), &mut trailer);
            trailer.push(ENTRY_TERMINATOR);
        }
        if !trailer.is_empty() {
            packed_text.push(TRAILER_START);
            packed_text.push_str(&trailer);
        }
        packed_text
    }

    /// Parses a packed record. A string without a valid trailer is treated as a plain text.
    #[inline]
    pub fn parse(packed_text: &'t str) -> Self {
        let plain_record = Self {
            text: packed_text,
            trailer: "",
        };
        if !packed_text.ends_with(ENTRY_TERMINATOR) {
            return plain_record;
        }
        let parts = packed_text.rsplit_once(TRAILER_START);
        parts
            .map(|(text, trailer)| Self { text, trailer })
            .filter(Self::is_valid)
            .unwrap_or(plain_record)
    }

    fn is_valid(&self) -> bool {
        let mut fields = self.fields().map(|(_, span)| span);
        fields.try_fold(0, |_, span| self.text.get(span.clone()).map(|_| span.end))
            == Some(self.text.len())
    }

    /// Returns whether this is a plain text, which has no named columns.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.trailer.is_empty()
    }

    /// Returns the name of each text column and its byte range in `text`. A plain text has none.
    pub fn fields(&self) -> impl Iterator<Item = (&'t str, Range<usize>)> + use<'t> {
        self.parse_entries(LENGTH_SEPARATOR)
            .scan(0usize, |start, (name, length)| {
                let end = start.checked_add(length.parse().ok()?)?;
                Some((name, std::mem::replace(start, end.saturating_add(1))..end))
            })
    }

    /// Returns the name and value of each categorical column.
    pub fn categories(&self) -> impl Iterator<Item = (&'t str, &'t str)> + use<'t> {
        self.parse_entries(VALUE_SEPARATOR)
    }

    /// Returns the name and value of every column.
    pub fn cells(&self) -> impl Iterator<Item = (&'t str, &'t str)> + use<'t> {
        let text = self.text;
        self.fields()
            .map(move |(name, span)| (name, &text[span]))
            .chain(self.categories())
    }

    /// Returns all user content: the joined text, followed by the category values.
    pub fn values(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        [self.text]
            .into_iter()
            .chain(self.categories().map(|(_, value)| value))
    }

    fn parse_entries(&self, separator: char) -> impl Iterator<Item = (&'t str, &'t str)> + use<'t> {
        self.trailer
            .split_terminator(ENTRY_TERMINATOR)
            .filter_map(move |entry| entry.split_once(separator))
    }
}

#[test]
fn record_round_trips_with_delimiters_in_values() {
    let texts = [
        ("subject", "é\u{fdd0}a\u{fdd1}9\u{fdd3}"),
        ("blank", " "),
        ("body", "two\nlines"),
    ];
    let packed_text = PackedRecord::pack(texts, [("plan", "free")]);
    let cells: Vec<_> = PackedRecord::parse(&packed_text).cells().collect();
    assert_eq!(cells, [texts[0], texts[2], ("plan", "free")]);
    assert!(PackedRecord::parse(texts[0].1).is_plain());
}

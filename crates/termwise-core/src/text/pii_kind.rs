//! The kinds of PII, and the format of the placeholder tokens that replace them.

/// A kind of personally identifiable information.
///
/// A placeholder token such as `[phone 11]` consists of the kind and, for a number, its shape: the
/// digit count. No ordinary token can equal a placeholder, because `[` is always a separate token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PiiKind {
    /// An email address.
    Email,
    /// A phone number.
    Phone,
    /// A payment card number.
    Card,
    /// An international bank account number.
    Iban,
    /// Any other long number, such as an account or order number.
    Number,
    /// An IP address.
    Ip,
    /// A secret or a generated identifier.
    Token,
}

impl PiiKind {
    const ALL: [Self; 7] = [
        Self::Email,
        Self::Phone,
        Self::Card,
        Self::Iban,
        Self::Number,
        Self::Ip,
        Self::Token,
    ];

    /// Returns the kind of PII that `word` replaces, or `None` if it is not a placeholder.
    #[inline]
    pub fn from_placeholder(word: &str) -> Option<Self> {
        if !word.starts_with('[') {
            return None;
        }
        Self::ALL
            .into_iter()
            .find(|kind| word.starts_with(kind.placeholder_prefix()))
    }

    /// Returns the prefix that all placeholders of this kind have.
    #[inline]
    pub(crate) fn placeholder_prefix(self) -> &'static str {
        match self {
            Self::Email => "[email",
            Self::Phone => "[phone",
            Self::Card => "[card",
            Self::Iban => "[iban",
            Self::Number => "[number",
            Self::Ip => "[ip",
            Self::Token => "[token",
        }
    }

    /// Returns the description of a placeholder for explanations. Other tokens are unchanged.
    #[inline]
    pub(crate) fn to_display_text(word: &str) -> &str {
        Self::from_placeholder(word).map_or(word, |kind| match kind {
            Self::Email => "an email address",
            Self::Phone => "a phone number",
            Self::Card => "a card number",
            Self::Iban => "a bank account number",
            Self::Number => "an account or order number",
            Self::Ip => "an IP address",
            Self::Token => "a token or code",
        })
    }

    /// Returns the shape of a placeholder, such as `+12` for `[phone +12]`.
    pub(crate) fn parse_shape(word: &str) -> Option<&str> {
        word.strip_prefix(Self::from_placeholder(word)?.placeholder_prefix())?
            .strip_prefix(' ')?
            .strip_suffix(']')
    }
}

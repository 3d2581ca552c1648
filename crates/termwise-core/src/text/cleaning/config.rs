//! The configuration of the optional cleaning steps.

use serde::{Deserialize, Serialize};

/// Selects the parts of an email that a model ignores. Letter normalization, de-obfuscation and PII
/// redaction always apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CleaningConfig {
    /// Whether to strip HTML markup.
    #[serde(rename = "markup")]
    pub strips_markup: bool,
    /// Whether to remove quoted messages.
    #[serde(rename = "quotes")]
    pub strips_quotes: bool,
    /// Whether to remove signatures, footers and greetings.
    #[serde(rename = "signatures")]
    pub strips_signatures: bool,
}

impl CleaningConfig {
    /// The configuration with every step enabled.
    pub const ALL: Self = Self::with_mail_cleaning(true);

    /// Returns a configuration with the optional steps all enabled or all disabled.
    pub const fn with_mail_cleaning(is_enabled: bool) -> Self {
        Self {
            strips_markup: is_enabled,
            strips_quotes: is_enabled,
            strips_signatures: is_enabled,
        }
    }
}

//! Categorical features: a record's category values as terms such as `plan=free`.
//!
//! Each category term has its own weight row, which no word of the text can activate.

use hashbrown::HashMap;

use super::labels;
use crate::text::{CleaningConfig, PackedRecord, PiiKind};

/// Returns the terms of a record's categories, in order. A value that contains PII is replaced by
/// the description of its PII kind.
pub fn build_category_terms(record: PackedRecord) -> impl Iterator<Item = String> {
    record.categories().map(|(name, value)| {
        let may_contain_pii = value.contains(|c: char| c == '@' || c == '/' || c.is_numeric());
        let words = if may_contain_pii {
            CleaningConfig::with_mail_cleaning(false).tokenize_to_strings(value)
        } else {
            Vec::new()
        };
        let pii_placeholder = words
            .iter()
            .find(|word| PiiKind::from_placeholder(word).is_some());
        let value = pii_placeholder.map_or_else(
            || labels::normalize_label(value),
            |word| PiiKind::to_display_text(word).to_owned(),
        );
        format!("{}={value}", name.trim().to_lowercase())
    })
}

/// Maps each category term that has weights to its index in `terms`.
pub(super) fn build_category_index(terms: &[String]) -> HashMap<String, u32> {
    terms.iter().cloned().zip(0..).collect()
}

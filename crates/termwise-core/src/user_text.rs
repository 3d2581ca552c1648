//! Marks the text that originates in users' rows, so that redaction finds it by type.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// The placeholder that replaces erased text.
const ERASED_PLACEHOLDER: &str = "[erased]";

/// Text from a user's row that an error, a report or a job quotes. It serializes as a string.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UserText(String);

impl UserText {
    /// Returns the text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for UserText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for UserText {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<String> for UserText {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl PartialEq<&str> for UserText {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for UserText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Selects the user text to remove from a value.
#[derive(Clone, Copy)]
pub enum Redaction<'a> {
    /// Removes every [`UserText`], for `keep_examples = false`. Apply it before the value is
    /// serialized, because a serialized message no longer marks its user text.
    All,
    /// Replaces each string for which the predicate returns `true`, for erasure.
    Matching(&'a dyn Fn(&str) -> bool),
}

impl Redaction<'_> {
    /// Replaces `text` with the placeholder if it matches, and returns whether it did.
    ///
    /// Use this for a string that is not [`UserText`] but may contain the erased text, such as a
    /// rendered message or a file name. [`Redaction::All`] leaves such a string unchanged.
    pub fn erase_if_matching(self, text: &mut String) -> bool {
        let is_match = match self {
            Self::All => false,
            Self::Matching(predicate) => text != ERASED_PLACEHOLDER && predicate(text),
        };
        if is_match {
            ERASED_PLACEHOLDER.clone_into(text);
        }
        is_match
    }

    /// Applies [`erase_if_matching`](Self::erase_if_matching) to each of `texts`, and returns
    /// whether any matched.
    pub fn erase_each_matching<'t>(self, texts: impl IntoIterator<Item = &'t mut String>) -> bool {
        texts.into_iter().fold(false, |is_changed, text| {
            self.erase_if_matching(text) | is_changed
        })
    }

    /// Redacts each of `rows`, and removes those whose text was erased, because their labels are
    /// about the same person. Returns whether any row changed.
    pub fn remove_matching_rows<T: Redact>(self, rows: &mut Vec<T>) -> bool {
        if matches!(self, Self::All) {
            return rows.redact(self);
        }
        let row_count = rows.len();
        rows.retain_mut(|row| !row.redact(self));
        rows.len() < row_count
    }
}

/// A value that may contain [`UserText`].
///
/// Implementations for structs destructure `self` without `..`, so that a new field does not
/// compile until its author has decided whether it contains user text.
pub trait Redact {
    /// Removes the text that `redaction` selects, and returns whether there was any.
    fn redact(&mut self, redaction: Redaction) -> bool;
}

impl Redact for UserText {
    fn redact(&mut self, redaction: Redaction) -> bool {
        match redaction {
            Redaction::All => !std::mem::take(&mut self.0).is_empty(),
            Redaction::Matching(_) => redaction.erase_if_matching(&mut self.0),
        }
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, redaction: Redaction) -> bool {
        self.as_mut().is_some_and(|value| value.redact(redaction))
    }
}

impl<T: Redact> Redact for [T] {
    fn redact(&mut self, redaction: Redaction) -> bool {
        self.iter_mut().fold(false, |is_changed, item| {
            item.redact(redaction) | is_changed
        })
    }
}

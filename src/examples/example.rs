//! One stored example.

use std::borrow::Cow;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Target;
use termwise_core::text::{PackedRecord, fingerprint};

/// Nanoseconds since 1970. Each one that a process gives out is later than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn now() -> Self {
        Self::reserve(1)
    }

    /// The first of `count` stamps in a row.
    pub fn reserve(count: usize) -> Self {
        static NEXT: AtomicI64 = AtomicI64::new(0);
        let Self(clock) = Utc::now().into();
        let taken = NEXT.update(Relaxed, Relaxed, |next| next.max(clock) + count as i64);
        Self(taken.max(clock))
    }

    pub fn to_datetime(self) -> DateTime<Utc> {
        DateTime::from_timestamp_nanos(self.0)
    }
}

impl From<DateTime<Utc>> for Timestamp {
    fn from(time: DateTime<Utc>) -> Self {
        Self(time.timestamp_nanos_opt().unwrap_or(i64::MAX))
    }
}

/// The source of an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Uploaded in a file or in a list of examples.
    Upload,
    /// Sent as feedback, with the correct label for a text.
    Feedback,
    /// Part of a selection-biased batch, such as texts selected by active learning.
    #[serde(rename = "picked")]
    #[value(name = "picked")]
    ActiveLearning,
    /// Sampled from prediction traffic.
    Collected,
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What the live version answered when feedback came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictionAtFeedback {
    pub version: u32,
    /// When that version was begun. Its callers use its labels, so later renames apply to their feedback.
    #[serde(rename = "begun")]
    pub version_created_at: Timestamp,
    pub target: Target,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// The caller's id. Without one, the id is made of `key` and `copy`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "own_id")]
    pub external_id: Option<Box<str>>,
    /// The text's fingerprint. Examples with the same one have "the same text".
    #[serde(rename = "key")]
    pub fingerprint: u64,
    /// How many rows with the same text stood before it in its file.
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "copy")]
    pub duplicate_index: u32,
    /// A text, or a packed record.
    pub text: Box<str>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<Target>,
    pub origin: Origin,
    #[serde(rename = "at")]
    pub timestamp: Timestamp,
    /// Its line in its file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: u32,
    /// Its row in a spreadsheet, if that is another number.
    #[serde(default, skip_serializing_if = "is_default")]
    pub row: Option<std::num::NonZeroU32>,
    /// When a file gave this text another label than the file before it had.
    #[serde(default, skip_serializing_if = "is_default")]
    pub relabelled_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[serde(rename = "answered")]
    pub prediction: Option<Box<PredictionAtFeedback>>,
    /// The caller says that the text was not chosen for how the model did on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub random_sample: bool,
}

impl Example {
    /// A record that a model of these columns would refuse becomes its plain text.
    pub fn conform_to_columns(&mut self, columns: &termwise_core::model::Columns) {
        let record = termwise_core::text::PackedRecord::parse(&self.text);
        if !record.is_plain()
            && columns
                .pack_record(&Vec::from_iter(record.cells()))
                .is_err()
        {
            (self.fingerprint, self.text) = (fingerprint(record.text), record.text.into());
        }
    }

    pub fn new(text: &str, target: Option<Target>, origin: Origin, at: Timestamp) -> Self {
        Self {
            external_id: None,
            fingerprint: fingerprint(text),
            duplicate_index: 0,
            text: text.into(),
            target,
            origin,
            timestamp: at,
            line: 0,
            row: None,
            relabelled_at: None,
            prediction: None,
            random_sample: false,
        }
    }

    pub fn id(&self) -> Cow<'_, str> {
        match (&self.external_id, self.duplicate_index) {
            (Some(id), _) => Cow::Borrowed(id),
            (None, 0) => format!("{:016x}", self.fingerprint).into(),
            (None, copy) => format!("{:016x}-{}", self.fingerprint, u64::from(copy) + 1).into(),
        }
    }

    /// [`Self::number_of`] its id.
    pub fn id_hash(&self) -> u64 {
        match &self.external_id {
            Some(id) => Self::hash_id(id),
            None => derived_number(self.fingerprint, self.duplicate_index),
        }
    }

    /// An id as a number, which is cheaper to compare and says nothing of a caller's id.
    pub fn hash_id(id: &str) -> u64 {
        let (key, nth) = id.split_once('-').unwrap_or((id, "1"));
        let is_key = key.len() == 16
            && key
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        match (u64::from_str_radix(key, 16), nth.parse::<u32>()) {
            (Ok(key), Ok(nth @ 1..)) if is_key => derived_number(key, nth - 1),
            _ => xxhash_rust::xxh3::xxh3_64(id.as_bytes()),
        }
    }

    /// Whether its text or a category matches. The names of a record's columns do not count.
    pub fn matches(&self, pattern: &regex::Regex) -> bool {
        PackedRecord::parse(&self.text)
            .values()
            .any(|value| pattern.is_match(value))
    }

    /// Whether it is no sample of ordinary texts.
    pub fn is_biased(&self) -> bool {
        matches!(self.origin, Origin::Feedback | Origin::ActiveLearning) && !self.random_sample
    }
}

fn derived_number(key: u64, copy: u32) -> u64 {
    // An odd multiplier, so that ids that count up never run into each other's copies.
    key.wrapping_add(u64::from(copy).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

//! The data that a version stores so that the promotion gate can compare later versions with it.
//! The data contains no text.

use bytes::Bytes;
use serde::{Deserialize, Serialize, Serializer};
use termwise_train::report::Metrics;

use crate::examples::Target;

/// A set of texts, stored as sorted 64-bit hashes from which the texts cannot be recovered.
#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprints(Vec<u64>);

impl FromIterator<u64> for Fingerprints {
    fn from_iter<I: IntoIterator<Item = u64>>(fingerprints: I) -> Self {
        let mut fingerprints: Vec<_> = fingerprints.into_iter().collect();
        fingerprints.sort_unstable();
        fingerprints.dedup();
        Self(fingerprints)
    }
}

impl Fingerprints {
    pub fn to_bytes(&self) -> Bytes {
        self.0.iter().flat_map(|hash| hash.to_le_bytes()).collect()
    }

    pub fn from_bytes(bytes: Bytes) -> Result<Self, &'static str> {
        let (hashes, trailing_bytes) = bytes.as_chunks();
        let hashes: Vec<u64> = hashes.iter().copied().map(u64::from_le_bytes).collect();
        if trailing_bytes.is_empty() && hashes.is_sorted() {
            Ok(Self(hashes))
        } else {
            Err("expected a sorted list of 8-byte fingerprints")
        }
    }

    pub fn contains(&self, fingerprint: u64) -> bool {
        self.0.binary_search(&fingerprint).is_ok()
    }

    pub fn count_missing_from(&self, other: &Self) -> usize {
        self.0
            .iter()
            .filter(|&&fingerprint| !other.contains(fingerprint))
            .count()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// A version's results on the validation rows of its own corpus.
#[derive(Serialize, Deserialize)]
pub struct ValidationRecord {
    pub metrics: Metrics,
    /// The mean probability of the out-of-fold predictions.
    #[serde(rename = "confidence")]
    pub mean_confidence: f64,
    #[serde(rename = "measured")]
    pub validation_rows: Vec<ValidationRow>,
    /// The selection-biased rows. Later versions inherit this set.
    #[serde(rename = "hard")]
    pub biased_rows: Fingerprints,
}

/// One validation row. It is stored as the array `[fingerprint, ground_truth, prediction]`.
#[derive(Deserialize)]
#[serde(from = "(u64, Target, Target)")]
pub struct ValidationRow {
    pub fingerprint: u64,
    pub ground_truth: Target,
    /// The out-of-fold prediction.
    pub prediction: Target,
}

impl From<(u64, Target, Target)> for ValidationRow {
    fn from((fingerprint, ground_truth, prediction): (u64, Target, Target)) -> Self {
        Self {
            fingerprint,
            ground_truth,
            prediction,
        }
    }
}

impl Serialize for ValidationRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.fingerprint, &self.ground_truth, &self.prediction).serialize(serializer)
    }
}

//! Term weighting: converts counts to feature values, for both training and prediction.

use serde::{Deserialize, Serialize};

/// The function that converts a term's count in a text to its feature value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TermFrequency {
    /// The raw count.
    Counts,
    /// 1 + ln(count).
    Log,
    /// 1 if the term occurs, regardless of the count.
    Presence,
}

/// The number of leading tokens that [`Weighting::leading_token_boost`] applies to. These tokens
/// typically identify a question or a command.
pub const LEADING_TOKEN_COUNT: usize = 4;

const TF_TABLE_SIZE: usize = 128;

impl TermFrequency {
    fn scale_count(self, count: u32) -> f32 {
        match self {
            Self::Counts => count as f32,
            Self::Log => 1.0 + (count as f32).ln(),
            Self::Presence => 1.0,
        }
    }
}

/// The length normalization: the quantity by which a text's feature values are divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Norm {
    /// No normalization.
    None,
    /// The L2 norm of the word values. N-grams and subwords are excluded, so that pruning or
    /// folding them does not change the contribution of any other term.
    Euclidean,
    /// The number of tokens, which converts counts to relative frequencies.
    Tokens,
}

impl Norm {
    /// Returns the factor for all of a text's values. `sum_of_squares` is the sum of
    /// `(value · scale)²` over the distinct words.
    #[inline(always)]
    pub fn compute_factor(self, sum_of_squares: f32, token_count: usize) -> f32 {
        match self {
            Self::Euclidean if sum_of_squares > 1e-12 => sum_of_squares.sqrt().recip(),
            Self::Tokens if token_count > 0 => (token_count as f32).recip(),
            _ => 1.0,
        }
    }
}

/// The term weighting parameters of a model.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weighting {
    /// The term frequency function.
    pub term_frequency: TermFrequency,
    /// The length normalization.
    pub norm: Norm,
    /// The multiplier for terms that start within the first [`LEADING_TOKEN_COUNT`] tokens.
    #[serde(rename = "opening_boost")]
    pub leading_token_boost: f32,
    /// The factor of an out-of-vocabulary word in the text's Euclidean norm.
    pub unknown_scale: f32,
}

/// A term's occurrence count in a text, packed with a flag in the lowest bit that is set if the
/// term occurs among the leading tokens.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Zeroable)]
pub struct TermCount(u32);

impl TermCount {
    /// Packs an occurrence count and the leading-token flag.
    #[inline(always)]
    pub fn new(occurrences: u32, is_leading: bool) -> Self {
        Self(occurrences << 1 | u32::from(is_leading))
    }

    /// Returns the occurrence count.
    #[inline(always)]
    pub fn occurrences(self) -> u32 {
        self.0 >> 1
    }

    /// Adds one occurrence.
    #[inline(always)]
    pub fn increment(&mut self) {
        self.0 += 2;
    }

    #[inline(always)]
    fn is_leading(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub(super) fn mark_leading(&mut self) {
        self.0 |= 1;
    }
}

/// A lookup table from a [`TermCount`] to the feature value before
/// [normalization](Norm::compute_factor).
pub struct TermFrequencyTable {
    weighting: Weighting,
    table: [f32; TF_TABLE_SIZE],
}

impl TermFrequencyTable {
    /// Precomputes the values of small counts.
    pub fn new(weighting: Weighting) -> Self {
        let table = std::array::from_fn(|count| weighting.compute_value(TermCount(count as u32)));
        Self { weighting, table }
    }

    /// Returns the feature value for `count`.
    #[inline(always)]
    pub fn get_value(&self, count: TermCount) -> f32 {
        match self.table.get(count.0 as usize) {
            Some(&value) => value,
            None => self.weighting.compute_value(count),
        }
    }
}

impl Weighting {
    #[cold]
    fn compute_value(&self, count: TermCount) -> f32 {
        let boost = if count.is_leading() {
            self.leading_token_boost
        } else {
            1.0
        };
        self.term_frequency.scale_count(count.occurrences()) * boost
    }
}

//! The entry points for scoring a text with thread-local buffers.

use std::cell::RefCell;

use fearless_simd::{Level, dispatch};

use super::feature_extraction::ScoringBuffers;
use super::{Model, OodFeatures};
use crate::text::PackedRecord;

/// A thread frees its buffers after scoring a text longer than this limit.
const MAX_BUFFER_REUSE_BYTES: usize = 64 << 10;

impl Model {
    /// Scores `text` and passes the extracted features and the scores to `callback`.
    pub(super) fn with_scores<R>(
        &self,
        text: &str,
        callback: impl FnOnce(&ScoringBuffers) -> R,
    ) -> R {
        self.with_tokens(text, |buffers| {
            dispatch!(Level::new(), _ => buffers.extract_and_score(self, text));
            callback(buffers)
        })
    }

    /// Tokenizes `text` into this thread's buffers and passes them to `callback`.
    #[inline(always)]
    fn with_tokens<R>(&self, text: &str, callback: impl FnOnce(&mut ScoringBuffers) -> R) -> R {
        thread_local! {
            static CACHED_BUFFERS: RefCell<Option<Box<ScoringBuffers>>> = const { RefCell::new(None) };
        }
        // The buffers are moved out rather than borrowed, so that a panic cannot leave stale counts
        // for the next text.
        let mut buffers = CACHED_BUFFERS.take().unwrap_or_default();
        match self.header.cleaning {
            Some(cleaning) => cleaning.tokenize(text, &mut buffers.tokens),
            None => buffers.tokens.tokenize(PackedRecord::parse(text).text),
        }
        let result = callback(&mut buffers);
        if text.len() <= MAX_BUFFER_REUSE_BYTES {
            CACHED_BUFFERS.set(Some(buffers));
        }
        result
    }

    /// Returns the probability of each label, or the single regression value.
    #[doc(hidden)]
    pub fn predict_probabilities(&self, text: &str) -> Vec<f32> {
        self.with_scores(text, |buffers| buffers.probabilities.clone())
    }

    /// Writes the score of each output to `scores`, and returns the out-of-distribution features.
    #[doc(hidden)]
    pub fn compute_scores(&self, text: &str, scores: &mut [f32]) -> OodFeatures {
        self.with_scores(text, |buffers| {
            scores.copy_from_slice(&buffers.scores[..scores.len()]);
            self.compute_ood_features(buffers)
        })
    }

    /// Estimates the peak memory for scoring and explaining `text`. A long text is measured by
    /// tokenizing it in chunks.
    #[doc(hidden)]
    pub fn estimate_memory_bytes(&self, mut text: &str) -> usize {
        // The worst case, in which Unicode normalization produces two tokens per input byte.
        const MAX_WORKING_BYTES_PER_INPUT_BYTE: usize = 400;
        if text.len() <= MAX_BUFFER_REUSE_BYTES / 4 {
            return text.len() * MAX_WORKING_BYTES_PER_INPUT_BYTE;
        }
        let mut total_bytes = 0;
        while !text.is_empty() {
            let chunk;
            (chunk, text) = text.split_at(text.floor_char_boundary(MAX_BUFFER_REUSE_BYTES));
            total_bytes +=
                self.with_tokens(chunk, |buffers| buffers.estimate_buffer_bytes(self, chunk));
        }
        total_bytes
    }
}

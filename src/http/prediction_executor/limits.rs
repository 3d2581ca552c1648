//! Limits on the number and length of the texts in a request, and on the size of its response.

use termwise_core::model::PredictOptions;

use crate::api_error::{ApiError, ErrorCode};
use crate::json::JsonText;
use crate::service::{PredictionRouter, ResolvedVersion, ServerConfig};

/// The maximum number of probabilities in a response. Unlike the size of the response in bytes,
/// this number is known before any text is scored.
const MAX_PROBABILITIES: usize = 10_000_000;

pub(super) struct TextLimits {
    max_texts: usize,
    max_text_bytes: usize,
}

impl TextLimits {
    pub fn new(config: &ServerConfig) -> Self {
        Self {
            max_texts: config.max_texts.get() as usize,
            max_text_bytes: usize::from(config.max_text_mb.get()) << 20,
        }
    }

    #[inline]
    pub fn check_texts(&self, texts: &[JsonText<'_>]) -> Result<(), ApiError> {
        if texts.len() > self.max_texts {
            return Err(ErrorCode::TooLarge.with_message(format!(
                "the request has {} texts, and max_texts is {}; send fewer texts per request",
                texts.len(),
                self.max_texts
            )));
        }
        (0..)
            .zip(texts)
            .try_for_each(|(index, text)| self.check_text_length(index, text.0.len()))
    }

    #[inline]
    pub fn check_text_length(&self, index: usize, text_bytes: usize) -> Result<(), ApiError> {
        if text_bytes > self.max_text_bytes {
            return Err(ErrorCode::TooLarge.with_message(format!(
                "the text at index {index} has {text_bytes} bytes, which exceeds {} MB; \
                 shorten the text, or raise max_text_mb",
                self.max_text_bytes >> 20
            )));
        }
        Ok(())
    }
}

/// Validates `options` for `text_count` texts, and returns the router that predicts those texts.
#[inline]
pub(in crate::http) fn build_prediction_router<'m>(
    version: ResolvedVersion<'m>,
    options: &PredictOptions,
    text_count: usize,
) -> Result<PredictionRouter<'m>, ApiError> {
    let label_count = version.loaded_version.model.labels().len();
    let probability_count = text_count * label_count.min(options.top_labels.unwrap_or(usize::MAX));
    if probability_count > MAX_PROBABILITIES {
        return Err(ErrorCode::TooLarge.with_message(format!(
            "the response would list {probability_count} probabilities, and the limit is \
             {MAX_PROBABILITIES}; request fewer labels or send fewer texts"
        )));
    }
    Ok(version.into_router(options)?)
}

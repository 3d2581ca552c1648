//! The compute budget of the encoder. It counts tokens instead of seconds, so that training is
//! reproducible.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use termwise_core::text::Tokens;

use crate::TrainError;
use crate::context::TrainingContext;
use crate::pretrained::Encoder;

/// The maximum number of multiplications per run: 260,000 tokens of the default encoder.
const MAX_MULTIPLICATIONS: usize = 260_000 * 10_616_832;
/// The bounds on the token budget, which apply to an encoder of any size.
const MIN_TOKEN_BUDGET: usize = 60_000;
const MAX_TOKEN_BUDGET: usize = 260_000;
/// The minimum truncation length. A shorter prefix does not represent its text.
pub const MIN_TOKENS_PER_TEXT: usize = 48;

/// An encoder, with the number of tokens that it may still embed.
pub struct TokenBudget<'a> {
    pub encoder: &'a Encoder,
    context: TrainingContext<'a>,
    total_tokens: usize,
    pub remaining_tokens: usize,
    max_tokens_per_text: usize,
    embedded_token_count: AtomicUsize,
}

impl<'a> TokenBudget<'a> {
    /// Returns `None` if the corpus `texts` would consume more than three quarters of the budget,
    /// which leaves too little for the transfer set.
    pub fn new(encoder: &'a Encoder, context: TrainingContext<'a>, texts: &[&str]) -> Option<Self> {
        let budget = (MAX_MULTIPLICATIONS / encoder.multiplications_per_token().max(1))
            .clamp(MIN_TOKEN_BUDGET, MAX_TOKEN_BUDGET);
        let max_tokens_per_text = (budget / 4 / texts.len()).max(MIN_TOKENS_PER_TEXT);
        let (cleaning, mut buffer) = (context.options.cleaning, Tokens::default());
        let mut cumulative_token_counts = texts.iter().scan(0, |sum, text| {
            *sum += encoder
                .tokenize(&cleaning.clean_text(text, &mut buffer), max_tokens_per_text)
                .len();
            Some(*sum)
        });
        let is_within_budget = cumulative_token_counts.all(|sum| sum <= budget * 3 / 4);
        is_within_budget.then(|| Self {
            encoder,
            context,
            total_tokens: budget,
            remaining_tokens: budget,
            max_tokens_per_text,
            embedded_token_count: AtomicUsize::new(0),
        })
    }

    /// Tokenizes `texts` until the budget is exhausted, and deducts their tokens from the budget.
    pub fn tokenize_within_budget<'t>(
        &mut self,
        texts: impl Iterator<Item = &'t str>,
    ) -> Vec<Vec<u32>> {
        let (cleaning, mut buffer) = (self.context.options.cleaning, Tokens::default());
        let try_tokenize = |text| {
            let tokens = self.encoder.tokenize(
                &cleaning.clean_text(text, &mut buffer),
                self.max_tokens_per_text,
            );
            self.remaining_tokens = self.remaining_tokens.checked_sub(tokens.len())?;
            Some(tokens)
        };
        texts.map_while(try_tokenize).collect()
    }

    pub fn embed_texts(&self, tokens: &[Vec<u32>]) -> Result<Vec<f32>, TrainError> {
        let control = self.context.control;
        let report_progress = |token_count| {
            let progress = self.embedded_token_count.fetch_add(token_count, Relaxed) as f32
                / self.total_tokens as f32;
            control.set_progress("teaching", 0.45 + 0.3 * progress.min(1.0));
            !control.is_cancelled()
        };
        self.encoder
            .embed_tokens(tokens, report_progress)
            .ok_or(TrainError::Cancelled)
    }
}

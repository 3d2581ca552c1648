//! Computes sentence embeddings from texts.

use std::path::Path;

use rayon::prelude::*;
use tokenizers::Tokenizer;

use super::bert::BertModel;
use super::checkpoint::{CONFIG_FILE, Checkpoint, TOKENIZER_FILE, WEIGHTS_FILE};
use super::{EncoderError, TokenEmbeddings};

/// The maximum sequence length on which sentence encoders are trained.
const MAX_TOKENS: usize = 256;
/// The hidden states of a batch of this size fit in the cache of one core.
const TOKENS_PER_BATCH: usize = 192;
/// Texts are truncated to this many bytes per token before tokenization, which is enough to reach
/// the token limit.
const MAX_BYTES_PER_TOKEN: usize = 10;

/// A BERT-style sentence encoder.
pub struct Encoder {
    tokenizer: Tokenizer,
    bert: BertModel,
}

impl Encoder {
    /// Loads an encoder from a directory that contains `config.json`, `tokenizer.json` and
    /// `model.safetensors`.
    pub fn load(directory: &Path) -> Result<Self, EncoderError> {
        let read_file = |file| {
            std::fs::read(directory.join(file))
                .map_err(|error| EncoderError::invalid_file(file, error))
        };
        let (bert, tokenizer) = rayon::join(
            || {
                BertModel::from_checkpoint(&Checkpoint::new(
                    &read_file(CONFIG_FILE)?,
                    &read_file(WEIGHTS_FILE)?,
                )?)
            },
            || {
                Tokenizer::from_bytes(read_file(TOKENIZER_FILE)?)
                    .map_err(|error| EncoderError::invalid_file(TOKENIZER_FILE, error))
            },
        );
        let (bert, mut tokenizer) = (bert?, tokenizer?);
        tokenizer
            .with_padding(None)
            .with_truncation(None)
            .map_err(|error| EncoderError::invalid_file(TOKENIZER_FILE, error))?;
        let vocabulary_size = bert.token_embeddings.len() / bert.hidden_size;
        if let Some(max_token_id) = tokenizer.get_vocab(true).into_values().max()
            && max_token_id as usize >= vocabulary_size
        {
            return Err(EncoderError::invalid_file(
                TOKENIZER_FILE,
                format!(
                    "token id {max_token_id} is out of range; {WEIGHTS_FILE} has \
                     {vocabulary_size} token embeddings"
                ),
            ));
        }
        Ok(Self { tokenizer, bert })
    }

    /// Returns the size in bytes of the weights file in `directory`, or 0 if it cannot be read.
    pub(crate) fn get_weights_size(directory: &Path) -> u64 {
        directory
            .join(WEIGHTS_FILE)
            .metadata()
            .map_or(0, |metadata| metadata.len())
    }

    /// The number of components in one embedding.
    pub fn embedding_dimension(&self) -> usize {
        self.bert.hidden_size
    }

    /// Computes the L2-normalized embeddings of `texts` on the current rayon thread pool, and
    /// returns them as a row-major matrix.
    pub fn embed(&self, texts: &[&str]) -> Vec<f32> {
        let tokens: Vec<_> = texts
            .par_iter()
            .map(|text| self.tokenize(text, MAX_TOKENS))
            .collect();
        self.embed_tokens(&tokens, |_| true)
            .expect("the callback never cancels embedding")
    }

    /// Returns the ids of up to `max_tokens` leading tokens of `text`, including the special start
    /// and end tokens. The result is never empty.
    pub(crate) fn tokenize(&self, text: &str, max_tokens: usize) -> Vec<u32> {
        let max_tokens = max_tokens.min(MAX_TOKENS).min(self.bert.max_tokens());
        let text = &text[..text.floor_char_boundary(max_tokens * MAX_BYTES_PER_TOKEN)];
        let encoding = self.tokenizer.encode_fast(text, true).unwrap_or_default();
        let (&end_token_id, ids) = encoding.get_ids().split_last().unwrap_or((&0, &[]));
        ids.iter()
            .copied()
            .take(max_tokens - 1)
            .chain([end_token_id])
            .collect()
    }

    /// Embeds tokenized `texts`. `should_continue` receives the token count of each batch; if it
    /// returns `false`, embedding is cancelled and the result is `None`.
    pub(crate) fn embed_tokens(
        &self,
        mut texts: &[Vec<u32>],
        should_continue: impl Fn(usize) -> bool + Sync,
    ) -> Option<Vec<f32>> {
        let mut batches = Vec::new();
        while !texts.is_empty() {
            let mut token_count = 0;
            let batch_texts = texts.iter().take_while(|text| {
                let has_capacity = token_count < TOKENS_PER_BATCH;
                token_count += usize::from(has_capacity) * text.len();
                has_capacity
            });
            let batch;
            (batch, texts) = texts.split_at(batch_texts.count());
            batches.push((batch, token_count));
        }
        let batches = batches.into_par_iter().with_max_len(8);
        let batch_embeddings = batches.map(|(batch, token_count)| {
            should_continue(token_count).then(|| self.bert.embed_batch(batch))
        });
        Some(batch_embeddings.collect::<Option<Vec<_>>>()?.concat())
    }

    pub(crate) fn multiplications_per_token(&self) -> usize {
        self.bert.multiplications_per_token()
    }

    /// Extracts the input embeddings of the wordpieces that satisfy `should_include`.
    pub(crate) fn build_token_embeddings(
        &self,
        should_include: impl Fn(&str) -> bool,
    ) -> TokenEmbeddings {
        let mut vocabulary: Vec<_> = self.tokenizer.get_vocab(false).into_iter().collect();
        vocabulary.sort_unstable_by_key(|&(_, id)| id);
        TokenEmbeddings::new(
            &vocabulary,
            &self.bert.token_embeddings,
            self.embedding_dimension(),
            should_include,
        )
    }
}

impl std::fmt::Debug for Encoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Encoder")
            .field("embedding_dimension", &self.embedding_dimension())
            .finish_non_exhaustive()
    }
}

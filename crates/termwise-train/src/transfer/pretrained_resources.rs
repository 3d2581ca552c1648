//! Decides whether transfer learning applies to a run, and loads the encoder if it does.

use std::time::Duration;

use hashbrown::HashSet;
use termwise_core::text::is_unspaced;

use crate::context::TrainingContext;
use crate::pretrained::{Encoder, EncoderSource, TokenEmbeddings};
use crate::solvers::Candidate;
use crate::vectorizer::Dataset;
use crate::{Pretrained, TrainError};

/// The download timeout during training. `termwise download` has no overall timeout.
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(25);
/// A larger corpus has enough occurrences of its words, and token embeddings would double the
/// training time and memory.
const MAX_ROWS: usize = 200_000;
/// Token embeddings add a weight for each label and each of about 30,000 wordpieces.
const MAX_LABELS: usize = 1000;
/// An English vocabulary has a single wordpiece for about 90% of the words of an English corpus,
/// and for less than 50% in other languages.
const MIN_VOCABULARY_COVERAGE: f64 = 0.62;
/// The number of rows from which vocabulary coverage is estimated.
const COVERAGE_SAMPLE_ROWS: usize = 2000;

/// The reason why transfer learning was skipped, as shown in the report.
pub type SkipReason = String;

/// The parts of a pretrained encoder that apply to the corpus.
pub struct PretrainedResources {
    pub name: String,
    /// The encoder, or `None` with `pretrained=words`, which uses only the token embeddings.
    pub encoder: Option<Encoder>,
    /// The token embeddings, or `None` if the vocabulary does not cover the language of the corpus.
    pub token_embeddings: Option<TokenEmbeddings>,
}

impl PretrainedResources {
    /// Only cancellation is an error. Any other failure is a [`SkipReason`], and training continues
    /// without transfer learning.
    pub fn load_if_applicable(
        context: TrainingContext,
        candidate: Candidate,
    ) -> Result<Result<Self, SkipReason>, TrainError> {
        let resources = Self::try_load(context, candidate);
        context.control.check_cancelled().map(|()| resources)
    }

    fn try_load(context: TrainingContext, candidate: Candidate) -> Result<Self, SkipReason> {
        let TrainingContext {
            dataset,
            options,
            control,
            ..
        } = context;
        let pretrained_mode = options.raw_options.pretrained.unwrap_or_default();
        if pretrained_mode == Pretrained::None {
            return Err("pretrained is none".into());
        }
        let encoder_source = control.encoder.as_ref().ok_or("no encoder is configured")?;
        check_applicability(context, candidate, pretrained_mode)?;

        let content_words = collect_content_words(dataset);
        // The default encoder is English, so a corpus in another script needs no download.
        let ascii_fraction = compute_word_fraction(&content_words, str::is_ascii);
        if encoder_source.is_default() && ascii_fraction < MIN_VOCABULARY_COVERAGE {
            return Err(format_language_mismatch(encoder_source, ascii_fraction));
        }
        let encoder = load_encoder(context, encoder_source)?;

        let alphabet: HashSet<_> = dataset.terms.words.iter().flat_map(str::chars).collect();
        let token_embeddings = encoder.build_token_embeddings(|wordpiece| {
            wordpiece
                .chars()
                .all(|character| character.is_ascii() || alphabet.contains(&character))
        });
        // In a script without spaces each token is one character, and its embedding is misleading.
        let coverage = compute_word_fraction(&content_words, |word| {
            !is_unspaced(word) && token_embeddings.find_whole_word(word).is_some()
        });
        let is_language_supported = coverage >= MIN_VOCABULARY_COVERAGE;
        // A custom encoder may support the language through subword tokens, so the validation score
        // decides whether it is used for distillation.
        if !is_language_supported
            && (encoder_source.is_default() || pretrained_mode == Pretrained::Words)
        {
            return Err(format_language_mismatch(encoder_source, coverage));
        }
        Ok(Self {
            name: encoder_source.to_string(),
            encoder: (pretrained_mode == Pretrained::Auto).then_some(encoder),
            token_embeddings: is_language_supported.then_some(token_embeddings),
        })
    }
}

/// Checks the conditions that depend only on the options, the candidate and the corpus size.
fn check_applicability(
    context: TrainingContext,
    candidate: Candidate,
    pretrained_mode: Pretrained,
) -> Result<(), SkipReason> {
    let TrainingContext {
        dataset, options, ..
    } = context;
    if !options.is_search_enabled() && options.raw_options.pretrained.is_none() {
        return Err("search is false, and pretrained is not set".into());
    }
    if !options.allows_transfer_learning() {
        return Err("the options restrict the model to the corpus vocabulary".into());
    }
    if candidate.feature_config.function_word_count > 0 {
        return Err("the model uses stylometric (function-word) features".into());
    }
    let row_count = dataset.len();
    if row_count > MAX_ROWS && pretrained_mode == Pretrained::Auto {
        return Err(format!(
            "the corpus has {row_count} rows, and the gain is negligible above {MAX_ROWS}"
        ));
    }
    let label_count = dataset.ground_truth.output_count();
    if label_count > MAX_LABELS || context.uses_sparse_one_vs_rest() {
        return Err(format!(
            "token embeddings for {label_count} labels would make the model too large"
        ));
    }
    Ok(())
}

/// Downloads the encoder if necessary, and loads it if the memory limit allows.
fn load_encoder(
    context: TrainingContext,
    encoder_source: &EncoderSource,
) -> Result<Encoder, SkipReason> {
    let control = context.control;
    let report_progress = |progress: f32| {
        control.set_progress("downloading", 0.4 + 0.04 * progress);
        !control.is_cancelled()
    };
    let directory = encoder_source
        .fetch(Some(DOWNLOAD_TIMEOUT), &report_progress)
        .map_err(|error| {
            format!(
                "{encoder_source} could not be fetched ({error}); \
                 run `termwise download` before training"
            )
        })?;
    let required_bytes =
        2 * Encoder::get_weights_size(&directory) + estimate_memory_bytes(context.dataset);
    if let Some(limit) = control.memory_limit
        && required_bytes > limit
    {
        return Err(format!(
            "training with {encoder_source} requires about {} MB, but the memory limit is {} MB",
            required_bytes >> 20,
            limit >> 20
        ));
    }
    Encoder::load(&directory).map_err(|error| format!("{encoder_source} cannot be used: {error}"))
}

fn format_language_mismatch(encoder_source: &EncoderSource, coverage: f64) -> SkipReason {
    format!(
        "the vocabulary of {encoder_source} covers at most {:.1}% of the words in the corpus \
         (minimum: {:.0}%), so the corpus is probably in another language",
        100.0 * coverage,
        100.0 * MIN_VOCABULARY_COVERAGE
    )
}

/// Estimates an upper bound on the memory of a run with transfer learning, excluding the encoder.
/// The estimate is conservative, so that transfer learning never causes an out-of-memory failure.
fn estimate_memory_bytes(dataset: &Dataset) -> u64 {
    // Each fit stores its transfer rows, and a weight for each wordpiece and output.
    let bytes_per_fit = (150 << 20) + 400_000 * dataset.ground_truth.output_count();
    let concurrent_fit_count = rayon::current_num_threads().min(6);
    ((200 << 20)
        + concurrent_fit_count * bytes_per_fit
        + 5000 * dataset.len()
        + 50 * dataset.term_counts.count_nonzeros()) as u64
}

struct ContentWord<'a> {
    text: &'a str,
    document_frequency: u64,
}

/// Collects the alphabetic words of the first `COVERAGE_SAMPLE_ROWS` rows, which identify the
/// language of the corpus.
fn collect_content_words(dataset: &Dataset) -> Vec<ContentWord<'_>> {
    let mut document_frequencies = vec![0; dataset.terms.words.len()];
    for row in 0..dataset.len().min(COVERAGE_SAMPLE_ROWS) {
        for &term in dataset.term_counts.row(row).columns {
            if let Some(document_frequency) = document_frequencies.get_mut(term as usize) {
                *document_frequency += 1;
            }
        }
    }
    let is_content_word =
        |word: &str| word.chars().all(char::is_alphabetic) && (word.len() > 2 || is_unspaced(word));
    dataset
        .terms
        .build_display_words()
        .into_iter()
        .zip(document_frequencies)
        .map(|(text, document_frequency)| ContentWord {
            text,
            document_frequency,
        })
        .filter(|word| word.document_frequency > 0 && is_content_word(word.text))
        .collect()
}

/// Returns the fraction of `words` that satisfy `predicate`, weighted by document frequency.
fn compute_word_fraction(words: &[ContentWord], predicate: impl Fn(&str) -> bool) -> f64 {
    let matched_count: u64 = words
        .iter()
        .filter(|word| predicate(word.text))
        .map(|word| word.document_frequency)
        .sum();
    let total_count: u64 = words.iter().map(|word| word.document_frequency).sum();
    matched_count as f64 / total_count.max(1) as f64
}

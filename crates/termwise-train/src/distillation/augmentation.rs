//! Data augmentation: joins spans of two corpus texts, with random word replacement and dropout, to
//! produce words and word combinations that the corpus lacks.

use fastrand::Rng;
use hashbrown::{HashMap, HashSet};
use termwise_core::text::{self, CleaningConfig, PiiKind};

use super::nearest_neighbors;
use crate::pretrained::TokenEmbeddings;

/// Spans are sampled from at most this many leading tokens of a source text.
const MAX_SOURCE_TOKENS: usize = 400;
const MAX_REPLACEABLE_WORDS: usize = 3000;
/// Short texts are as effective for distillation as long texts, and cheaper to embed.
const MAX_SPAN_WORDS: usize = 7;
/// The probability that a word is replaced by one of its nearest neighbours in embedding space.
const REPLACEMENT_PROBABILITY: f32 = 0.2;
/// The probability that a word is deleted.
const DROPOUT_PROBABILITY: f32 = 0.1;

/// A corpus text from which spans are sampled.
pub struct SourceSample<'a> {
    pub text: &'a str,
    /// The dataset row of `text`.
    pub row: u32,
    /// Texts are paired only within a fold, so that each pair is excluded from only one split.
    pub fold: usize,
}

pub struct AugmentedText {
    pub text: String,
    /// The dataset row of the first of the two source samples.
    pub source_row: u32,
}

/// The end of a short text from which a span is taken.
#[derive(Clone, Copy)]
enum SpanAnchor {
    Start,
    End,
}

/// Returns an infinite, deterministic sequence of augmented texts.
pub fn generate_augmented_texts(
    source_samples: &[SourceSample],
    token_embeddings: Option<&TokenEmbeddings>,
    cleaning: CleaningConfig,
) -> impl Iterator<Item = AugmentedText> {
    let extract_leading_words = |source_sample: &SourceSample| {
        let words = cleaning
            .tokenize_to_strings(source_sample.text)
            .into_iter()
            .take(MAX_SOURCE_TOKENS);
        words
            .filter(|word| PiiKind::from_placeholder(word).is_none())
            .collect::<Vec<_>>()
    };
    let words: Vec<_> = source_samples.iter().map(extract_leading_words).collect();
    let nearest_neighbors = token_embeddings.map_or_else(HashMap::new, |token_embeddings| {
        let mut seen_words = HashSet::new();
        let distinct_words = words
            .iter()
            .flatten()
            .filter(|&word| seen_words.insert(word));
        nearest_neighbors::find_nearest_neighbors(
            token_embeddings,
            distinct_words
                .map(String::as_str)
                .take(MAX_REPLACEABLE_WORDS),
        )
    });
    let mut indices_by_fold = HashMap::<_, Vec<_>>::new();
    for (index, source_sample) in source_samples.iter().enumerate() {
        indices_by_fold
            .entry(source_sample.fold)
            .or_default()
            .push(index);
    }
    let mut rng = Rng::with_seed(0);
    source_samples
        .iter()
        .enumerate()
        .cycle()
        .map(move |(first_index, source_sample)| {
            let second_index = *rng
                .choice(&indices_by_fold[&source_sample.fold])
                .expect("the fold contains at least the first sample");
            let spans = [
                sample_span(&words[first_index], SpanAnchor::Start, &mut rng),
                sample_span(&words[second_index], SpanAnchor::End, &mut rng),
            ];
            let mut text = String::new();
            for word in spans.into_iter().flatten() {
                let replacements = nearest_neighbors
                    .get(word)
                    .filter(|_| rng.f32() < REPLACEMENT_PROBABILITY);
                let word = replacements
                    .and_then(|replacements| rng.choice(replacements).copied())
                    .unwrap_or(word);
                if rng.f32() >= DROPOUT_PROBABILITY {
                    text.extend([word, if text::is_unspaced(word) { "" } else { " " }]);
                }
            }
            AugmentedText {
                text,
                source_row: source_sample.row,
            }
        })
}

/// Samples a span at `anchor` in a short text, or at a random offset in a long text.
fn sample_span<'w>(words: &'w [String], anchor: SpanAnchor, rng: &mut Rng) -> &'w [String] {
    let length = rng.usize(words.len().min(2)..=words.len().min(MAX_SPAN_WORDS));
    let max_start = words.len() - length;
    let start = match anchor {
        _ if words.len() > 2 * MAX_SPAN_WORDS => rng.usize(..=max_start),
        SpanAnchor::Start => 0,
        SpanAnchor::End => max_start,
    };
    &words[start..start + length]
}

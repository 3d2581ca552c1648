//! Active learning: selects the unlabelled texts whose labels would improve a model most.

use std::collections::VecDeque;

use hashbrown::HashSet;
use rayon::prelude::*;
use termwise_core::model::{Model, PredictOptions, Task};
use termwise_core::text;

use super::diversity_sampling;

/// The Jaccard similarity of word sets at which a text is a near duplicate of a selected text.
const NEAR_DUPLICATE_SIMILARITY: f32 = 0.8;
/// The number of recently selected texts that each text is compared with. A window is enough,
/// because near duplicates have similar ranks.
const DEDUPLICATION_WINDOW: usize = 200;

/// The maximum size of the pool for diversity sampling, unless `count` is larger.
const MAX_POOL_SIZE: usize = 20_000;

/// Returns the indices of up to `count` texts to label before any model exists (cold start).
/// Diversity sampling selects them to cover the topics of `texts`.
pub fn select_diverse_texts(texts: &[&str], count: usize) -> Vec<usize> {
    let mut shuffled_indices: Vec<_> = (0..texts.len()).collect();
    shuffled_indices.par_sort_by_cached_key(|&index| text::fingerprint(texts[index]));
    select_diverse_subset(
        texts,
        &filter_near_duplicates(texts, shuffled_indices, count.max(MAX_POOL_SIZE), 1),
        count,
    )
}

/// Returns the indices of up to `count` texts to label, most informative first.
///
/// Uncertainty sampling builds a pool of the texts with the smallest decision margin or, for
/// regression, the lowest vocabulary coverage. Diversity sampling then selects from the pool. The
/// pool grows with the model's out-of-vocabulary rate, because the margins of a model with little
/// training data are unreliable. Empty texts and near duplicates are excluded.
pub fn select_for_labelling(model: &Model, texts: &[&str], count: usize) -> Vec<usize> {
    let options = PredictOptions {
        top_terms: 0,
        top_labels: Some(2),
        ..PredictOptions::default()
    };
    let predictor = model
        .predictor(&options)
        .expect("`top_terms` and `top_labels` are valid for every task");
    let compute_confidence = |text: &str| match model.task() {
        Task::Classification => {
            let top_probabilities = predictor.predict(text).probabilities;
            top_probabilities[0].1 - top_probabilities[1].1
        }
        Task::Multilabel => {
            let margins = model
                .predict_probabilities(text)
                .into_iter()
                .zip(&model.header().thresholds)
                .map(|(probability, threshold)| (probability - threshold).abs());
            margins.fold(1.0, f32::min)
        }
        Task::Regression => predictor.predict(text).coverage,
    };
    let mut ranked_texts: Vec<_> = texts
        .par_iter()
        .map(|text| compute_confidence(text))
        .enumerate()
        .collect();
    ranked_texts.sort_by(|a, b| a.1.total_cmp(&b.1));

    // A model imported from a JSON weight table has no coverage baseline, and stores 0.
    let unknown_word_rate = Some(model.header().coverage_baseline.coverage)
        .filter(|&coverage| coverage > 0.0)
        .map_or(0.0, |coverage| 1.0 - coverage);
    let pool_size = (count as f32 * (1.0 + 200.0 * unknown_word_rate.powi(2))) as usize;
    let pool_size = pool_size.min(MAX_POOL_SIZE).min(texts.len() / 2).max(count);
    let uncertain_indices = filter_near_duplicates(
        texts,
        ranked_texts.into_iter().map(|(index, _)| index),
        pool_size,
        DEDUPLICATION_WINDOW,
    );
    let selected_indices: HashSet<_> = select_diverse_subset(texts, &uncertain_indices, count)
        .into_iter()
        .collect();
    uncertain_indices
        .into_iter()
        .filter(|index| selected_indices.contains(index))
        .collect()
}

fn select_diverse_subset(texts: &[&str], indices: &[usize], count: usize) -> Vec<usize> {
    let texts: Vec<_> = indices.iter().map(|&index| texts[index]).collect();
    diversity_sampling::select_by_coverage(&texts, count)
        .into_iter()
        .map(|position| indices[position])
        .collect()
}

/// Returns the first `count` of `indices` whose texts contain a word and are not near duplicates of
/// the previous `window_size` selected texts.
fn filter_near_duplicates(
    texts: &[&str],
    indices: impl IntoIterator<Item = usize>,
    count: usize,
    window_size: usize,
) -> Vec<usize> {
    let mut selected_indices = Vec::new();
    let mut recent_word_sets = VecDeque::<HashSet<u64>>::new();
    let mut tokens = text::Tokens::default();
    for index in indices {
        if selected_indices.len() == count {
            break;
        }
        text::CleaningConfig::ALL.tokenize(texts[index], &mut tokens);
        let words: HashSet<_> = tokens.keys().collect();
        let is_near_duplicate = |previous_words: &HashSet<u64>| {
            let overlap_count = words.intersection(previous_words).count();
            overlap_count as f32
                >= NEAR_DUPLICATE_SIMILARITY
                    * (words.len() + previous_words.len() - overlap_count) as f32
        };
        if tokens.word_count() > 0 && !recent_word_sets.iter().any(is_near_duplicate) {
            selected_indices.push(index);
            recent_word_sets.push_front(words);
            recent_word_sets.truncate(window_size);
        }
    }
    selected_indices
}

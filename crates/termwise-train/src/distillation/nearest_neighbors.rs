//! Nearest-neighbour search over token embeddings, by cosine similarity.

use hashbrown::HashMap;
use rayon::prelude::*;
use rten_tensor::Matrix;

use crate::pretrained::{TokenEmbeddings, is_word, multiply_matrices};

/// This many of the most frequent words are treated as function words, which are neither replaced
/// nor used as replacements.
const FUNCTION_WORD_COUNT: usize = 100;
const MAX_CANDIDATE_WORDS: usize = 16_000;
const NEIGHBOR_COUNT: usize = 10;
const WORDS_PER_BATCH: usize = 64;

/// A word that is a single wordpiece.
struct VocabularyWord<'a> {
    id: u32,
    text: &'a str,
}

/// Returns the `NEIGHBOR_COUNT` nearest neighbours of each content word in `words` that is a single
/// wordpiece.
pub fn find_nearest_neighbors<'w, 't>(
    token_embeddings: &'t TokenEmbeddings,
    words: impl Iterator<Item = &'w str>,
) -> HashMap<String, Vec<&'t str>> {
    let mut content_words = token_embeddings
        .iter_words()
        .skip(FUNCTION_WORD_COUNT)
        .peekable();
    let first_content_word_id = content_words.peek().map_or(u32::MAX, |&(id, _)| id);
    let candidates: Vec<_> = content_words
        .take(MAX_CANDIDATE_WORDS)
        .map(|(id, text)| VocabularyWord { id, text })
        .collect();
    // The candidates are alphabetic words, which are invalid replacements for digits or ideographs.
    let queries: Vec<_> = words
        .filter(|text| is_word(text))
        .filter_map(|text| {
            Some(VocabularyWord {
                id: token_embeddings.find_whole_word(text)?,
                text,
            })
        })
        .filter(|query| query.id >= first_content_word_id && candidates.len() > NEIGHBOR_COUNT)
        .collect();
    let dimension = token_embeddings.dimension;
    let candidate_vectors = build_unit_vectors(token_embeddings, &candidates);
    let candidate_matrix =
        Matrix::from_data([candidates.len(), dimension], candidate_vectors.as_slice());
    let search_batch = |queries: &[VocabularyWord<'w>]| {
        // Every batch is padded to the same shape, so that the summation order is always the same.
        let mut query_vectors = build_unit_vectors(token_embeddings, queries);
        query_vectors.resize(WORDS_PER_BATCH * dimension, 0.0);
        let mut similarities = Vec::new();
        multiply_matrices(
            Matrix::from_data([WORDS_PER_BATCH, dimension], query_vectors.as_slice()),
            candidate_matrix.transposed(),
            1.0,
            &mut similarities,
        );
        queries
            .iter()
            .zip(similarities.chunks_exact(candidates.len()))
            .map(|(query, similarities)| {
                let neighbors = select_top_neighbors(query.id, &candidates, similarities);
                (query.text.to_owned(), neighbors)
            })
            .collect::<Vec<_>>()
    };
    let neighbors_by_word: Vec<_> = queries
        .par_chunks(WORDS_PER_BATCH)
        .flat_map_iter(search_batch)
        .collect();
    neighbors_by_word.into_iter().collect()
}

/// Returns the L2-normalized embeddings of `words` as a row-major matrix.
fn build_unit_vectors(token_embeddings: &TokenEmbeddings, words: &[VocabularyWord]) -> Vec<f32> {
    let mut components = Vec::with_capacity(words.len() * token_embeddings.dimension);
    for word in words {
        let vector = &token_embeddings.vectors.row(word.id as usize)[..token_embeddings.dimension];
        let squared_norm: f32 = vector.iter().map(|component| component * component).sum();
        let norm = squared_norm.sqrt().max(1e-9);
        components.extend(vector.iter().map(|component| component / norm));
    }
    components
}

/// Returns the `NEIGHBOR_COUNT` most similar `candidates` other than the query, most similar first.
fn select_top_neighbors<'t>(
    query_id: u32,
    candidates: &[VocabularyWord<'t>],
    similarities: &[f32],
) -> Vec<&'t str> {
    let mut top_neighbors = vec![(f32::MIN, ""); NEIGHBOR_COUNT];
    for (&similarity, candidate) in similarities.iter().zip(candidates) {
        let (min_similarity, _) = top_neighbors[NEIGHBOR_COUNT - 1];
        if similarity > min_similarity && candidate.id != query_id {
            top_neighbors.pop();
            let rank = top_neighbors
                .partition_point(|&(other_similarity, _)| other_similarity >= similarity);
            top_neighbors.insert(rank, (similarity, candidate.text));
        }
    }
    top_neighbors.into_iter().map(|(_, text)| text).collect()
}

//! Text fingerprints of a whole corpus, for deduplication and overlap checks.

use rayon::prelude::*;
use termwise_core::Corpus;
use termwise_core::text::fingerprint;

/// Computes the [`fingerprint`] of each row's text in parallel.
pub fn compute_fingerprints(corpus: &Corpus) -> Vec<u64> {
    (0..corpus.len())
        .into_par_iter()
        .map(|row| fingerprint(corpus.texts.get(row)))
        .collect()
}

//! A sparse one-vs-rest SVM for thousands of labels. Each label is fitted independently against its
//! hard negatives (after Yen et al., 2017):
//!
//! ```text
//! minimize  Σᵢ Cᵢ · max(0, 1 − sᵢ·(w·xᵢ + b))²  +  ‖w‖²/2
//! ```
//!
//! With the bias `b` fixed below −1, a negative row that shares no feature with the active rows has
//! zero loss. The solver therefore visits only the hard negatives, which it finds with an inverted
//! index, and a label's weights are as sparse as its active rows.

use std::ops::Range;

use rayon::prelude::*;
use sprs::TriMatI;
use termwise_core::model::SparseWeights;
use termwise_core::model::math::{self, compute_squared_norm};

use super::loss::Loss;
use crate::targets::EncodedTargets;
use crate::vectorizer::{BatchedMatrix, ChunkedCsrMatrix, SparseRow};
use crate::{Control, TrainError};

/// With a bias of −1, every negative row that shares one word with a label would violate the
/// margin.
pub const FIXED_BIAS: f32 = -1.4;
/// Each round mines more hard negatives and then runs `EPOCHS_PER_ROUND` epochs.
const MINING_ROUNDS: usize = 2;
const EPOCHS_PER_ROUND: usize = 3;
/// Each round adds this many hard negatives, plus one for each positive row of the label.
const HARD_NEGATIVES_PER_ROUND: usize = 40;
/// The maximum number of inverted index postings that are read per requested hard negative.
const MAX_POSTINGS_PER_NEGATIVE: usize = 300;
/// Weights whose magnitude is at most this fraction of the label's largest are pruned.
const MIN_RELATIVE_WEIGHT: f32 = 0.02;

struct OneVsRestProblem<'a> {
    matrix: &'a ChunkedCsrMatrix<f32>,
    /// The transpose of `matrix`, which maps each column to its rows.
    inverted_index: SparseWeights,
    costs: &'a [f32],
    /// The minimum cost of a positive row. The bias is fixed, so a label whose rows have a low
    /// sample weight would otherwise never be predicted.
    min_positive_cost: f32,
}

/// Per-thread buffers. All are zeroed between labels.
struct SolverBuffers {
    weights: Vec<f32>,
    is_active_column: Vec<bool>,
    is_active_row: Vec<bool>,
    similarities: Vec<f32>,
}

/// A row in the active set of one label's problem.
struct ActiveRow {
    row: usize,
    target: f32,
    squared_norm: f32,
    dual: f32,
}

/// Fits `rows` of `matrix`. `source_rows` and `costs` are indexed by matrix row.
pub fn fit_weights(
    matrix: &ChunkedCsrMatrix<f32>,
    rows: Range<usize>,
    ground_truth: &EncodedTargets,
    source_rows: &[u32],
    costs: &[f32],
    control: &Control,
) -> Result<SparseWeights, TrainError> {
    let mut positive_rows = vec![Vec::new(); ground_truth.output_count()];
    let mut inverted_index = TriMatI::new((matrix.column_count(), rows.end));
    for row in rows.clone() {
        let labels = ground_truth.get_classes(source_rows[row]);
        let SparseRow { columns, values } = matrix.row(row);
        labels
            .iter()
            .for_each(|&label| positive_rows[label as usize].push(row));
        for (&column, &value) in columns.iter().zip(values) {
            inverted_index.add_triplet(column as usize, row, value);
        }
    }
    let problem = OneVsRestProblem {
        matrix,
        inverted_index: inverted_index.to_csr(),
        costs,
        min_positive_cost: math::sum(&costs[rows.clone()]) / rows.len() as f32,
    };
    drop(inverted_index);
    let allocate_buffers = || SolverBuffers {
        weights: vec![0.0; matrix.column_count()],
        is_active_column: vec![false; matrix.column_count()],
        is_active_row: vec![false; rows.end],
        similarities: vec![0.0; rows.end],
    };
    let label_weights =
        positive_rows
            .par_iter()
            .map_init(allocate_buffers, |buffers, label_rows| {
                control
                    .check_cancelled()
                    .map(|()| buffers.fit_label(&problem, label_rows))
            });
    let (mut offsets, mut columns, mut weights) = (vec![0], Vec::new(), Vec::new());
    for entries in label_weights.collect::<Result<Vec<_>, _>>()? {
        columns.extend(entries.iter().map(|&(column, _)| column));
        weights.extend(entries.iter().map(|&(_, weight)| weight));
        offsets.push(columns.len());
    }
    Ok(SparseWeights::new_csc(
        (matrix.column_count(), ground_truth.output_count()),
        offsets,
        columns,
        weights,
    )
    .to_csr())
}

impl SolverBuffers {
    /// Fits one label, and returns its `(column, weight)` entries in ascending order of column.
    fn fit_label(
        &mut self,
        problem: &OneVsRestProblem,
        positive_rows: &[usize],
    ) -> Vec<(u32, f32)> {
        let (mut active_rows, mut columns) = (Vec::new(), Vec::new());
        let mut rng = fastrand::Rng::with_seed(0);
        for round in 0..=MINING_ROUNDS {
            let (new_rows, target, epoch_count) = match round {
                0 => (positive_rows.to_vec(), 1.0, 1),
                _ => (
                    self.mine_hard_negatives(
                        problem,
                        &columns,
                        HARD_NEGATIVES_PER_ROUND + positive_rows.len(),
                    ),
                    0.0,
                    EPOCHS_PER_ROUND,
                ),
            };
            for row in new_rows {
                let SparseRow {
                    columns: row_columns,
                    values,
                } = problem.matrix.row(row);
                let is_new = |&&column: &&u32| {
                    !std::mem::replace(&mut self.is_active_column[column as usize], true)
                };
                columns.extend(row_columns.iter().filter(is_new));
                self.is_active_row[row] = true;
                active_rows.push(ActiveRow {
                    row,
                    target,
                    squared_norm: compute_squared_norm(values),
                    dual: 0.0,
                });
            }
            for _ in 0..epoch_count {
                rng.shuffle(&mut active_rows);
                active_rows
                    .iter_mut()
                    .for_each(|active_row| self.update_dual(problem, active_row));
            }
        }
        active_rows
            .iter()
            .for_each(|active_row| self.is_active_row[active_row.row] = false);
        let take_weight = |column: u32| {
            self.is_active_column[column as usize] = false;
            (column, std::mem::take(&mut self.weights[column as usize]))
        };
        let mut weights: Vec<_> = columns.into_iter().map(take_weight).collect();
        let max_weight = weights.iter().fold(0.0, |max_magnitude, (_, weight)| {
            weight.abs().max(max_magnitude)
        });
        weights.retain(|(_, weight)| weight.abs() > MIN_RELATIVE_WEIGHT * max_weight);
        weights.sort_unstable_by_key(|&(column, _)| column);
        weights.shrink_to_fit();
        weights
    }

    fn update_dual(&mut self, problem: &OneVsRestProblem, active_row: &mut ActiveRow) {
        let SparseRow { columns, values } = problem.matrix.row(active_row.row);
        let iterate_entries = || columns.iter().map(|&column| column as usize).zip(values);
        let sum: f32 = iterate_entries()
            .map(|(column, value)| self.weights[column] * value)
            .sum();
        let mut score = [sum + FIXED_BIAS - active_row.squared_norm * active_row.dual];
        let mut new_dual = [0.0];
        let cost = problem.costs[active_row.row].max(active_row.target * problem.min_positive_cost);
        Loss::SquaredHinge.solve_duals(
            &[active_row.target],
            &mut score,
            cost,
            active_row.squared_norm,
            &mut new_dual,
            &mut [],
        );
        let delta = new_dual[0] - std::mem::replace(&mut active_row.dual, new_dual[0]);
        if delta != 0.0 {
            iterate_entries().for_each(|(column, value)| self.weights[column] += delta * value);
        }
    }

    /// Returns up to `count` inactive rows with the highest approximate scores. Columns are read in
    /// descending order of `weight / √(posting count)` until the posting budget is exhausted.
    fn mine_hard_negatives(
        &mut self,
        problem: &OneVsRestProblem,
        columns: &[u32],
        count: usize,
    ) -> Vec<usize> {
        let get_postings = |column: u32| {
            problem
                .inverted_index
                .outer_view(column as usize)
                .expect("the inverted index has a posting list for every column")
        };
        let compute_importance = |column: u32| {
            self.weights[column as usize] / (get_postings(column).nnz() as f32).sqrt()
        };
        let ranked_columns = columns
            .iter()
            .filter(|&&column| self.weights[column as usize] > 0.0);
        let mut ranked_columns: Vec<_> = ranked_columns
            .map(|&column| (compute_importance(column), column))
            .collect();
        ranked_columns.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let (mut matched_rows, mut budget) = (Vec::new(), count * MAX_POSTINGS_PER_NEGATIVE);
        for (_, column) in ranked_columns {
            let (rows, weight) = (get_postings(column), self.weights[column as usize]);
            for (row, value) in rows.iter().take(budget) {
                matched_rows.extend((self.similarities[row] == 0.0).then_some(row));
                self.similarities[row] += (weight * value).abs();
            }
            budget = budget.saturating_sub(rows.nnz());
        }
        let scored_rows = matched_rows
            .into_iter()
            .map(|row| (std::mem::take(&mut self.similarities[row]), row));
        let mut scored_rows: Vec<_> = scored_rows
            .filter(|&(similarity, row)| similarity > 0.0 && !self.is_active_row[row])
            .collect();
        if scored_rows.len() > count {
            scored_rows
                .select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            scored_rows.truncate(count);
        }
        scored_rows.into_iter().map(|(_, row)| row).collect()
    }
}

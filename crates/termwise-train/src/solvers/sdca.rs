//! Stochastic dual coordinate ascent (Shalev-Shwartz and Zhang, 2013) for the problem
//!
//! ```text
//! minimize  Σᵢ Cᵢ · loss(W·xᵢ + b, yᵢ)  +  (1 − ρ)/2 · ‖W‖²  +  ρ · ‖W‖₁
//! ```
//!
//! The weights are maintained as `Σᵢ αᵢ·xᵢ`, and each step optimizes the dual variables `α` of one
//! row. The method requires an L2 term, which the bias and the L1 part of the penalty lack. The
//! solver adds to both an L2 term that is centred on their value at the end of the previous epoch,
//! and that therefore vanishes at convergence (a proximal-point method).

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use termwise_core::model::kernel::DenseMatrix;
use termwise_core::model::math::{self, compute_squared_norm};

use super::loss::{Loss, SCRATCH_VALUES_PER_OUTPUT};
use crate::targets::EncodedTargets;
use crate::vectorizer::{BatchedMatrix, ChunkedCsrMatrix, SparseRow};
use crate::{Control, TrainError};

/// The bias is equivalent to a constant feature whose square is this value. A larger value would
/// reduce the step size of every row.
const BIAS_SQUARED_NORM: f32 = 0.1;
/// The shrinking heuristic: a row that is classified correctly beyond the margin has zero dual
/// variables, which rarely change, so the row is skipped for this many epochs.
const INACTIVE_SKIP_EPOCHS: u8 = 3;

/// Sums over the dual variables of some rows, for the convergence test.
#[derive(Default)]
struct DualNorms {
    /// The L1 norm of the updates.
    change: f32,
    /// The L1 norm of the updated dual variables.
    total: f32,
}

/// The optimization problem: the targets and the cost of each matrix row.
pub struct SdcaProblem<'a> {
    pub ground_truth: &'a EncodedTargets,
    /// The soft targets, in row-major order, of the unlabelled rows at the start of the matrix.
    pub soft_targets: Vec<f32>,
    /// The corpus index of each matrix row.
    pub source_rows: Vec<u32>,
    pub costs: Vec<f32>,
    pub loss: Loss,
    pub l1_ratio: f32,
}

impl SdcaProblem<'_> {
    #[inline(always)]
    fn write_targets(&self, row: usize, targets: &mut [f32]) {
        match self
            .soft_targets
            .get(row * targets.len()..(row + 1) * targets.len())
        {
            Some(soft_targets) => targets.copy_from_slice(soft_targets),
            None => self
                .ground_truth
                .write_targets(self.source_rows[row], targets),
        }
    }
}

pub struct SdcaSolver<'a> {
    pub problem: SdcaProblem<'a>,
    /// The weights, before soft thresholding if `l1_ratio > 0`.
    pub raw_weights: DenseMatrix<f32>,
    /// The weights at the end of the previous epoch, or `None` if `l1_ratio` is 0.
    proximal_center: Option<DenseMatrix<f32>>,
    pub bias: Vec<f32>,
    duals: Vec<f32>,
    /// For each output, the sum of the dual variables over all rows, which is 0 at convergence.
    dual_totals: Vec<f32>,
    /// For each row, the number of epochs for which it is still skipped.
    skip_counts: Vec<u8>,
    rng: fastrand::Rng,
}

impl<'a> SdcaSolver<'a> {
    pub fn new(problem: SdcaProblem<'a>, column_count: usize) -> Self {
        let output_count = problem.ground_truth.output_count();
        Self {
            raw_weights: DenseMatrix::zeros(column_count, output_count),
            proximal_center: (problem.l1_ratio > 0.0)
                .then(|| DenseMatrix::zeros(column_count, output_count)),
            bias: vec![0.0; output_count],
            duals: vec![0.0; output_count * problem.source_rows.len()],
            dual_totals: vec![0.0; output_count],
            skip_counts: vec![0; problem.source_rows.len()],
            rng: fastrand::Rng::with_seed(0),
            problem,
        }
    }

    /// Initializes the bias to the optimum of an intercept-only model, because it converges slowly.
    pub fn initialize_bias(&mut self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        let (mut targets, mut sums) = (self.bias.clone(), vec![0.0; self.bias.len()]);
        let total_cost: f64 = self.problem.costs[rows.clone()]
            .iter()
            .copied()
            .map(f64::from)
            .sum();
        for row in rows {
            self.problem.write_targets(row, &mut targets);
            let cost_fraction = f64::from(self.problem.costs[row]) / total_cost;
            sums.iter_mut()
                .zip(&targets)
                .for_each(|(sum, &y)| *sum += cost_fraction * f64::from(y));
        }
        self.bias = sums
            .into_iter()
            .map(|mean| self.problem.loss.compute_intercept(mean as f32))
            .collect();
    }

    /// Returns the weights at the end of the most recent epoch.
    pub fn weights(&self) -> &DenseMatrix<f32> {
        self.proximal_center.as_ref().unwrap_or(&self.raw_weights)
    }

    /// Runs up to `max_epochs` epochs over `rows`. Stops when the relative L1 change of the dual
    /// variables in one epoch is at most `tolerance`.
    pub fn run_epochs(
        &mut self,
        matrix: &dyn BatchedMatrix,
        rows: Range<usize>,
        max_epochs: usize,
        tolerance: f32,
        control: &Control,
    ) -> Result<(), TrainError> {
        for epoch in 0..max_epochs {
            // Shrinking decisions from the first epoch are discarded, because its weights are far
            // from the optimum.
            if epoch <= 1 {
                self.skip_counts.fill(0);
            }
            let mut epoch_norms = DualNorms::default();
            matrix.for_each_batch(rows.clone(), &mut |matrix, rows| {
                for rows in self.shuffle_active_rows(rows).chunks(64) {
                    control.check_cancelled()?;
                    let l1_ratio = self.problem.l1_ratio;
                    let chunk_norms = dispatch!(Level::new(), _ => match self.proximal_center {
                        None => self.update_rows(matrix, rows, #[inline(always)] |sum| sum),
                        Some(_) => self.update_rows(matrix, rows, #[inline(always)] |sum| apply_soft_threshold(sum, l1_ratio)),
                    });
                    epoch_norms.change += chunk_norms.change;
                    epoch_norms.total += chunk_norms.total;
                }
                Ok(())
            })?;
            self.update_proximal_center();
            if epoch_norms.change <= tolerance * epoch_norms.total {
                break;
            }
        }
        Ok(())
    }

    /// Returns the rows that are not skipped in this epoch, in random order.
    fn shuffle_active_rows(&mut self, rows: Range<usize>) -> Vec<u32> {
        // The rows are already stored in random order. Shuffling short runs of rows converges as
        // fast as a full shuffle, and reads memory sequentially.
        let run_length = (rows.len() / 2048).clamp(1, 16);
        let mut starts: Vec<_> = rows.clone().step_by(run_length).collect();
        self.rng.shuffle(&mut starts);
        let order = starts
            .into_iter()
            .flat_map(|start| start..rows.end.min(start + run_length));
        let is_active = |&row: &usize| {
            let skip_count = self.skip_counts[row];
            self.skip_counts[row] = skip_count.saturating_sub(1);
            skip_count == 0
        };
        order.filter(is_active).map(|row| row as u32).collect()
    }

    /// Performs one coordinate step for each of `rows`.
    #[inline(always)]
    fn update_rows(
        &mut self,
        matrix: &ChunkedCsrMatrix<f32>,
        rows: &[u32],
        to_weight: impl Fn(f32) -> f32 + Copy,
    ) -> DualNorms {
        let (output_count, stride) = (self.bias.len(), self.raw_weights.stride());
        let (mut scores, mut step) = (vec![0.0; stride], vec![0.0; stride]);
        let (mut targets, mut new_duals) = (vec![0.0; output_count], vec![0.0; output_count]);
        let (mut dual_change, mut dual_norm) = (vec![0.0; output_count], vec![0.0; output_count]);
        let mut scratch = vec![0.0; SCRATCH_VALUES_PER_OUTPUT * output_count];
        for (position, row) in rows.iter().map(|&row| row as usize).enumerate() {
            let SparseRow { columns, values } = matrix.row(row);
            let duals = &mut self.duals[row * output_count..][..output_count];
            let squared_norm = compute_squared_norm(values) + BIAS_SQUARED_NORM;
            self.problem.write_targets(row, &mut targets);
            self.raw_weights
                .accumulate_weighted_rows(columns, values, to_weight, &mut scores);
            if let Some(&next_row) = rows.get(position + 1) {
                self.raw_weights
                    .prefetch_rows(matrix.row(next_row as usize).columns);
            }
            for ((score, bias), dual) in scores.iter_mut().zip(&self.bias).zip(&*duals) {
                *score += bias - squared_norm * dual;
            }
            self.problem.loss.solve_duals(
                &targets,
                &mut scores[..output_count],
                self.problem.costs[row],
                squared_norm,
                &mut new_duals,
                &mut scratch,
            );
            let (output_steps, bias, totals) = (
                &mut step[..output_count],
                &mut self.bias[..output_count],
                &mut self.dual_totals[..output_count],
            );
            let (new_duals, dual_change, dual_norm) = (
                &new_duals[..output_count],
                &mut dual_change[..output_count],
                &mut dual_norm[..output_count],
            );
            let mut is_inactive = true;
            for output in 0..output_count {
                is_inactive &= (new_duals[output] == 0.0) & (duals[output] == 0.0);
                let delta = new_duals[output] - duals[output];
                // Smaller updates are noise, and would eventually produce slow subnormal numbers.
                let delta = if delta.abs() < 1e-9 { 0.0 } else { delta };
                output_steps[output] = delta;
                duals[output] += delta;
                bias[output] += BIAS_SQUARED_NORM * delta;
                totals[output] += delta;
                dual_change[output] += delta.abs();
                dual_norm[output] += new_duals[output].abs();
            }
            self.skip_counts[row] = INACTIVE_SKIP_EPOCHS * u8::from(is_inactive);
            self.raw_weights.add_outer_product(columns, values, &step);
        }
        DualNorms {
            change: math::sum(&dual_change),
            total: math::sum(&dual_norm),
        }
    }

    fn update_proximal_center(&mut self) {
        // The step is halved because a full step overshoots after only one epoch.
        for (bias, dual_total) in self.bias.iter_mut().zip(&self.dual_totals) {
            *bias += 0.5 * BIAS_SQUARED_NORM * dual_total;
        }
        let l1_ratio = self.problem.l1_ratio;
        if let Some(proximal_center) = &mut self.proximal_center {
            for (sum, proximal_center) in self
                .raw_weights
                .as_mut_slice()
                .iter_mut()
                .zip(proximal_center.as_mut_slice())
            {
                let weight = apply_soft_threshold(*sum, l1_ratio);
                *sum += l1_ratio * (weight - std::mem::replace(proximal_center, weight));
            }
        }
    }

    /// Zeroes the weights of a pruned column. The dual variables remain valid for the other
    /// columns.
    pub fn clear_column(&mut self, column: usize) {
        self.raw_weights.row_mut(column).fill(0.0);
        if let Some(proximal_center) = &mut self.proximal_center {
            proximal_center.row_mut(column).fill(0.0);
        }
    }

    /// Subtracts a training row's own contribution from its `scores`, which approximates
    /// leave-one-out scores.
    pub fn subtract_row_contribution(
        &self,
        matrix: &ChunkedCsrMatrix<f32>,
        row: usize,
        scores: &mut [f32],
    ) {
        let squared_norm = compute_squared_norm(matrix.row(row).values);
        let duals = &self.duals[row * self.bias.len()..][..self.bias.len()];
        scores
            .iter_mut()
            .zip(duals)
            .for_each(|(score, dual)| *score -= squared_norm * dual);
    }
}

#[inline(always)]
fn apply_soft_threshold(sum: f32, threshold: f32) -> f32 {
    sum - sum.max(-threshold).min(threshold)
}

/// The expected values were computed with scikit-learn 1.9, run to convergence with `C = 4` on this
/// matrix.
#[cfg(test)]
mod tests {
    use rayon::prelude::*;
    use termwise_core::corpus::{Corpus, Targets};

    use super::*;
    use crate::TrainOptions;
    use crate::options::ValidatedOptions;

    const DOUBLED_FEATURES: [[u8; 4]; 9] = [
        [1, 0, 2, 0],
        [0, 1, 0, 1],
        [1, 1, 0, 0],
        [0, 0, 1, 2],
        [2, 0, 1, 0],
        [0, 2, 0, 0],
        [1, 0, 0, 1],
        [0, 1, 1, 1],
        [1, 1, 1, 0],
    ];

    fn build_corpus(labels: [u32; 9]) -> Corpus {
        Corpus::from_pairs(labels.map(|label| ("", label.to_string())))
    }

    /// Returns, for each row, the probability of the last class or the predicted regression value.
    fn fit_and_predict(corpus: &Corpus, loss: Loss, l1_ratio: f32) -> Vec<f64> {
        let ground_truth = EncodedTargets::new(
            corpus,
            &ValidatedOptions::parse(&TrainOptions::default()).unwrap(),
        )
        .unwrap();
        let control = Control::default();
        let matrix = ChunkedCsrMatrix::build(
            [DOUBLED_FEATURES].into_par_iter(),
            4,
            &control,
            |rows, chunk| {
                for row in rows {
                    chunk.columns.extend(0..4);
                    chunk
                        .values
                        .extend(row.map(|doubled_value| f32::from(doubled_value) / 2.0));
                    chunk.end_row();
                }
            },
        )
        .unwrap();
        let problem = SdcaProblem {
            ground_truth: &ground_truth,
            soft_targets: Vec::new(),
            source_rows: (0..9).collect(),
            costs: vec![4.0; 9],
            loss,
            l1_ratio,
        };
        let mut solver = SdcaSolver::new(problem, 4);
        solver
            .run_epochs(&matrix, 0..9, 2000, 0.0, &control)
            .unwrap();
        let predict_row = |row| {
            let (mut scores, mut probabilities) =
                (vec![0.0; solver.raw_weights.stride()], Vec::new());
            let SparseRow { columns, values } = matrix.row(row);
            solver.weights().accumulate_weighted_rows(
                columns,
                values,
                |weight| weight,
                &mut scores,
            );
            let scores: Vec<_> = scores
                .iter()
                .zip(&solver.bias)
                .map(|(score, bias)| score + bias)
                .collect();
            ground_truth
                .task()
                .to_probabilities(&scores, &mut probabilities);
            ground_truth.mean
                + ground_truth.standard_deviation
                    * f64::from(probabilities[probabilities.len() - 1])
        };
        (0..9).map(predict_row).collect()
    }

    #[track_caller]
    fn assert_close(actual: Vec<f64>, expected: [f64; 9]) {
        assert!(
            actual
                .iter()
                .zip(expected)
                .all(|(actual, expected)| (actual - expected).abs() < 1e-4),
            "actual {actual:?}, expected {expected:?}"
        );
    }

    #[test]
    fn binary_logistic_matches_scikit_learn_for_each_l1_ratio() {
        let corpus = build_corpus([0, 1, 0, 1, 0, 1, 1, 0, 0]);
        for (l1_ratio, expected) in [
            (
                0.0,
                [
                    0.11437, 0.72552, 0.40588, 0.70679, 0.13868, 0.5567, 0.58982, 0.53385, 0.22838,
                ],
            ),
            (
                0.5,
                [
                    0.08718, 0.74974, 0.41017, 0.71951, 0.12143, 0.56457, 0.61638, 0.52612, 0.2049,
                ],
            ),
            (
                1.0,
                [
                    0.03088, 0.81183, 0.43563, 0.74858, 0.08701, 0.5595, 0.72391, 0.4671, 0.13556,
                ],
            ),
        ] {
            assert_close(fit_and_predict(&corpus, Loss::Logistic, l1_ratio), expected);
        }
    }

    #[test]
    fn softmax_matches_scikit_learn() {
        let actual = fit_and_predict(
            &build_corpus([0, 1, 0, 2, 0, 1, 2, 1, 2]),
            Loss::Softmax,
            0.0,
        );
        assert_close(
            actual,
            [
                0.27086, 0.30276, 0.27721, 0.65417, 0.23421, 0.09914, 0.57307, 0.32875, 0.25983,
            ],
        );
    }

    #[test]
    fn least_squares_matches_scikit_learn_ridge() {
        let targets = Targets::Values(vec![0.5, 1.0, 2.0, -1.0, 0.0, 3.0, 0.25, 1.0, 1.5]);
        let actual = fit_and_predict(
            &Corpus {
                targets,
                ..build_corpus([0; 9])
            },
            Loss::Squared,
            0.0,
        );
        assert_close(
            actual,
            [
                0.34378, 1.20457, 1.76707, -0.76586, 0.35913, 2.87402, 0.09762, 0.90359, 1.46608,
            ],
        );
    }
}

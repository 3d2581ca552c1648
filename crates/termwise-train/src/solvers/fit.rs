//! Fits one candidate to one design matrix, with the solver that its algorithm requires.

use std::ops::Range;

use rayon::prelude::*;
use termwise_core::model::{Norm, SparseWeights, Task, math};

use super::coefficients::Coefficients;
use super::loss::Loss;
use super::sdca::{SdcaProblem, SdcaSolver};
use super::{naive_bayes, one_vs_rest};
use crate::context::TrainingContext;
use crate::features::{DesignMatrix, FeatureConfig, FeatureStatistics};
use crate::targets;
use crate::vectorizer::{BatchedMatrix, Dataset, SparseRow, Split};
use crate::{Algorithm, TrainError};

/// Replaces a penalty of 0, with which the weights would diverge on separable data.
const MIN_PENALTY: f32 = 1e-5;
/// The sample weight of a transfer row, relative to 1 for a labelled row.
const TRANSFER_ROW_WEIGHT: f32 = 0.3;
const INITIAL_EPOCHS: usize = 3;
/// A corpus whose [epoch cost](Dataset::estimate_epoch_cost) is below this value is trained for
/// more epochs.
const EPOCH_COST_BUDGET: f32 = 1e7;
/// The tolerance is loose because validation accuracy converges long before the dual variables do.
const CONVERGENCE_TOLERANCE: f32 = 0.05;

/// One combination of hyperparameters that the search evaluates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub feature_config: FeatureConfig,
    pub algorithm: Algorithm,
    pub penalty: f32,
}

pub struct LinearEstimator<'a> {
    context: TrainingContext<'a>,
    norm: Norm,
    solver_state: SolverState<'a>,
}

enum SolverState<'a> {
    Sdca(Box<SdcaSolver<'a>>),
    NaiveBayes {
        source_rows: Vec<u32>,
        smoothing: f32,
        parameters: naive_bayes::Parameters,
    },
    OneVsRest {
        source_rows: Vec<u32>,
        costs: Vec<f32>,
        /// The exclusive end of the row range of the most recent fit.
        training_end: usize,
        weights: SparseWeights,
        bias: Vec<f32>,
    },
}

impl<'a> LinearEstimator<'a> {
    /// Fits the labelled rows of `split`, precisely enough to compare candidates and to rank terms.
    pub fn new(
        context: TrainingContext<'a>,
        candidate: Candidate,
        matrix: &dyn BatchedMatrix,
        split: &Split,
    ) -> Result<Self, TrainError> {
        let ground_truth = &context.dataset.ground_truth;
        let source_rows = context.dataset.get_source_rows(&split.rows);
        let penalty = candidate.penalty.max(MIN_PENALTY);
        let loss = match candidate.algorithm {
            Algorithm::NaiveBayes | Algorithm::NaiveBayesIr => {
                context.control.check_cancelled()?;
                let parameters = naive_bayes::fit_parameters(
                    matrix,
                    ground_truth,
                    &source_rows[..split.training_end],
                    penalty,
                )?;
                return Ok(Self {
                    context,
                    norm: candidate.feature_config.norm,
                    solver_state: SolverState::NaiveBayes {
                        source_rows,
                        smoothing: penalty,
                        parameters,
                    },
                });
            }
            Algorithm::Linear if ground_truth.task() == Task::Regression => Loss::Squared,
            Algorithm::Linear => Loss::SquaredOnSigns,
            Algorithm::Svm => Loss::SquaredHinge,
            Algorithm::Logistic | Algorithm::Auto if ground_truth.is_multiclass() => Loss::Softmax,
            Algorithm::Logistic | Algorithm::Auto => Loss::Logistic,
        };
        let labelled_row_weights = compute_row_weights(
            context.dataset,
            candidate.feature_config,
            &source_rows[split.transfer_end..],
        );
        let row_weights = std::iter::repeat_n(TRANSFER_ROW_WEIGHT, split.transfer_end)
            .chain(labelled_row_weights);
        let costs = row_weights.map(|weight| weight / penalty).collect();
        let solver_state = if context.uses_sparse_one_vs_rest() {
            SolverState::OneVsRest {
                source_rows,
                costs,
                training_end: 0,
                weights: SparseWeights::zero((matrix.column_count(), ground_truth.output_count())),
                bias: vec![one_vs_rest::FIXED_BIAS; ground_truth.output_count()],
            }
        } else {
            let l1_ratio = context.options.l1_ratio();
            let problem = SdcaProblem {
                ground_truth,
                soft_targets: Vec::new(),
                source_rows,
                costs,
                loss,
                l1_ratio,
            };
            let mut solver = SdcaSolver::new(problem, matrix.column_count());
            solver.initialize_bias(split.transfer_end..split.training_end);
            SolverState::Sdca(Box::new(solver))
        };
        let mut estimator = Self {
            context,
            norm: candidate.feature_config.norm,
            solver_state,
        };
        estimator.run_epochs(
            matrix,
            split.transfer_end..split.training_end,
            INITIAL_EPOCHS,
        )?;
        Ok(estimator)
    }

    /// Continues fitting on all training rows of `split`, with `soft_targets` for its transfer set.
    pub fn fit_soft_targets(
        &mut self,
        matrix: &dyn BatchedMatrix,
        split: &Split,
        soft_targets: Vec<f32>,
    ) -> Result<(), TrainError> {
        let SolverState::Sdca(solver) = &mut self.solver_state else {
            return Ok(());
        };
        solver.problem.soft_targets = soft_targets;
        solver.run_epochs(
            matrix,
            0..split.training_end,
            INITIAL_EPOCHS,
            CONVERGENCE_TOLERANCE,
            self.context.control,
        )
    }

    /// Continues fitting on `rows`. A large corpus runs up to `epoch_count` epochs, and a small
    /// corpus runs up to a multiple of that.
    pub fn run_epochs(
        &mut self,
        matrix: &dyn BatchedMatrix,
        rows: Range<usize>,
        epoch_count: usize,
    ) -> Result<(), TrainError> {
        let TrainingContext {
            dataset,
            options,
            control,
            ..
        } = self.context;
        match &mut self.solver_state {
            SolverState::Sdca(solver) => {
                let labelled_fraction = if solver.problem.soft_targets.is_empty() {
                    dataset.len() as f32 / dataset.source_rows.len() as f32
                } else {
                    1.0
                };
                let epoch_budget = (EPOCH_COST_BUDGET
                    / (labelled_fraction * dataset.estimate_epoch_cost()))
                .clamp(1.0, 8.0);
                let is_slow_to_converge = options.l1_ratio() > 0.0 || self.norm != Norm::Euclidean;
                let factor = if is_slow_to_converge {
                    4.0 + epoch_budget
                } else {
                    epoch_budget
                };
                solver.run_epochs(
                    matrix,
                    rows,
                    (epoch_count as f32 * factor) as usize,
                    CONVERGENCE_TOLERANCE,
                    control,
                )
            }
            SolverState::NaiveBayes {
                source_rows,
                smoothing,
                parameters,
            } => {
                if rows.start == 0 {
                    *parameters = naive_bayes::fit_parameters(
                        matrix,
                        &dataset.ground_truth,
                        &source_rows[rows],
                        *smoothing,
                    )?;
                }
                control.check_cancelled()
            }
            SolverState::OneVsRest {
                source_rows,
                costs,
                training_end,
                weights,
                ..
            } => {
                if rows.start > 0 || std::mem::replace(training_end, rows.end) == rows.end {
                    return Ok(());
                }
                // The design matrix is always cached for this solver, so there is only one batch.
                matrix.for_each_batch(rows, &mut |matrix, rows| {
                    *weights = one_vs_rest::fit_weights(
                        matrix,
                        rows,
                        &dataset.ground_truth,
                        source_rows,
                        costs,
                        control,
                    )?;
                    Ok(())
                })
            }
        }
    }

    /// Spends `EPOCH_COST_BUDGET` on additional epochs with a tighter tolerance. Only a very small
    /// corpus qualifies. Its rows are strongly correlated, so it converges slowly.
    pub fn run_to_convergence(
        &mut self,
        matrix: &dyn BatchedMatrix,
        rows: Range<usize>,
    ) -> Result<(), TrainError> {
        let epoch_count = ((EPOCH_COST_BUDGET / self.context.dataset.estimate_epoch_cost())
            as usize)
            .saturating_sub(8);
        match &mut self.solver_state {
            SolverState::Sdca(solver) => solver.run_epochs(
                matrix,
                rows,
                epoch_count.min(300),
                CONVERGENCE_TOLERANCE / 50.0,
                self.context.control,
            ),
            _ => Ok(()),
        }
    }

    pub fn coefficients(&self) -> Coefficients<'_> {
        match &self.solver_state {
            SolverState::Sdca(solver) => Coefficients::Dense(solver.weights()),
            SolverState::NaiveBayes { parameters, .. } => Coefficients::Dense(&parameters.weights),
            SolverState::OneVsRest { weights, .. } => Coefficients::Sparse(weights),
        }
    }

    pub fn bias(&self) -> &[f32] {
        match &self.solver_state {
            SolverState::Sdca(solver) => &solver.bias,
            SolverState::NaiveBayes { parameters, .. } => &parameters.bias,
            SolverState::OneVsRest { bias, .. } => bias,
        }
    }

    /// Returns the scores of `rows` in row-major order. With the SDCA solver, the scores of
    /// training rows are approximate leave-one-out scores.
    pub fn compute_scores(
        &self,
        matrix: &dyn BatchedMatrix,
        rows: Range<usize>,
    ) -> Result<Vec<f32>, TrainError> {
        let (weights, bias) = (self.coefficients(), self.bias());
        let mut scores = vec![0.0; rows.len() * bias.len()];
        let first_row = rows.start;
        matrix.for_each_batch(rows, &mut |matrix, rows| {
            let score_rows = scores[(rows.start - first_row) * bias.len()..]
                .par_chunks_mut(bias.len())
                .zip(rows)
                .with_min_len(256);
            score_rows.for_each_with(vec![0.0; weights.stride()], |sums, (scores, row)| {
                let SparseRow { columns, values } = matrix.row(row);
                weights.compute_weighted_sum(columns, values, sums);
                scores
                    .iter_mut()
                    .zip(sums.iter().zip(bias))
                    .for_each(|(score, (sum, bias))| *score = sum + bias);
                if let SolverState::Sdca(solver) = &self.solver_state {
                    solver.subtract_row_contribution(matrix, row, scores);
                }
            });
            Ok(())
        })?;
        Ok(scores)
    }

    /// Removes all terms except those that contribute most to the scores. The caller must refit.
    pub fn prune_terms(
        &mut self,
        design_matrix: &mut DesignMatrix,
        statistics: &FeatureStatistics,
    ) {
        let TrainingContext {
            dataset, options, ..
        } = self.context;
        let (terms, max_terms) = match options.raw_options.max_terms {
            Some(max_terms) => (0..dataset.terms.term_count(), max_terms),
            None => (
                dataset.terms.words.len()..dataset.terms.term_count(),
                compute_max_ngrams(dataset),
            ),
        };
        let Coefficients::Dense(weights) = self.coefficients() else {
            return;
        };
        let compute_importance = |entries: &mut _, term: usize| {
            let term_entry = design_matrix.features.find_term_entry(term, entries)?;
            let squared_norm = math::compute_squared_norm(weights.row(term_entry.column as usize));
            let row_count = statistics.row_frequencies[term] as f32;
            Some((
                squared_norm * term_entry.value.powi(2) * row_count,
                term_entry.column,
            ))
        };
        let ranked_columns = terms
            .into_par_iter()
            .map_init(Default::default, compute_importance);
        let mut ranked_columns: Vec<_> = ranked_columns.flatten_iter().collect();
        if ranked_columns.len() <= max_terms {
            return;
        }
        ranked_columns
            .select_nth_unstable_by(max_terms, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut column_mask = vec![true; design_matrix.column_count()];
        ranked_columns[max_terms..]
            .iter()
            .for_each(|&(_, column)| column_mask[column as usize] = false);
        if let SolverState::Sdca(solver) = &mut self.solver_state {
            (0..column_mask.len())
                .filter(|&column| !column_mask[column])
                .for_each(|column| solver.clear_column(column));
        }
        design_matrix.retain_columns(column_mask);
    }
}

/// Returns the n-gram count beyond which model size and cache misses grow, but accuracy does not.
fn compute_max_ngrams(dataset: &Dataset) -> usize {
    let upper_bound = if dataset.ground_truth.output_count() == 1 {
        120_000
    } else {
        250_000
    };
    (dataset.count_tokens() / 3).clamp(10_000, upper_bound)
}

/// Returns the sample weight of each of `source_rows`.
///
/// In authorship attribution, the amount of training text per author is not a meaningful prior.
/// Function word features therefore use balanced class weights, unless the user set class weights.
pub fn compute_row_weights(
    dataset: &Dataset,
    feature_config: FeatureConfig,
    source_rows: &[u32],
) -> Vec<f32> {
    let ground_truth = &dataset.ground_truth;
    let is_unweighted = ground_truth
        .label_weights
        .iter()
        .all(|&weight| weight == 1.0);
    if feature_config.function_word_count > 0
        && ground_truth.task() == Task::Classification
        && is_unweighted
    {
        let weights = targets::compute_balanced_weights(&ground_truth.support);
        return source_rows
            .iter()
            .map(|&source_row| weights[ground_truth.get_classes(source_row)[0] as usize])
            .collect();
    }
    source_rows
        .iter()
        .map(|&source_row| ground_truth.get_row_weight(source_row))
        .collect()
}

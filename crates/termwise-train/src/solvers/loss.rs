//! Loss functions, each implemented as the coordinate step of dual coordinate ascent.
//!
//! For a row with cost `C`, squared norm `q` and scores `z` that exclude the row's own contribution
//! to the weights, the optimal dual variables satisfy `α = −C · ∇loss(z + q·α)`.

use termwise_core::model::math::{self, exp, sigmoid};

const MAX_NEWTON_STEPS: usize = 40;
/// Newton's method converges quadratically: the remaining error is about the square of the step.
const NEWTON_TOLERANCE: f32 = 0.01;
/// The number of scratch values per output that [`Loss::solve_duals`] requires.
pub const SCRATCH_VALUES_PER_OUTPUT: usize = 4;

/// A loss function of the scores `z`. The target `y` is 0 or 1 for each output, and `s = 2y − 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// `Σ ln(1 + e^(−s·z))`
    Logistic,
    /// `ln Σ e^z − y·z`
    Softmax,
    /// `Σ max(0, 1 − s·z)²`. For a soft target `y` strictly between 0 and 1, the loss is
    /// `(s − z)²`.
    SquaredHinge,
    /// `Σ (s − z)²`
    SquaredOnSigns,
    /// `(y − z)²`, where `y` is any real number.
    Squared,
}

impl Loss {
    /// Returns the optimal score of an intercept-only model, given the `mean` of the targets.
    pub fn compute_intercept(self, mean: f32) -> f32 {
        let probability = mean.clamp(1e-4, 1.0 - 1e-4);
        match self {
            Self::Logistic => (probability / (1.0 - probability)).ln(),
            Self::Softmax => probability.ln(),
            Self::SquaredHinge | Self::SquaredOnSigns => 2.0 * mean - 1.0,
            Self::Squared => mean,
        }
    }

    /// Writes the optimal dual variables to `duals`. This method may overwrite `scores`.
    #[inline(always)]
    pub fn solve_duals(
        self,
        targets: &[f32],
        scores: &mut [f32],
        cost: f32,
        squared_norm: f32,
        duals: &mut [f32],
        scratch: &mut [f32],
    ) {
        let step_size = (squared_norm + 0.5 / cost).recip();
        let output_values = duals.iter_mut().zip(targets).zip(&*scores);
        match self {
            Self::SquaredHinge => output_values.for_each(|((dual, y), z)| {
                let residual = 2.0 * y - 1.0 - z;
                let is_beyond_margin =
                    (*y >= 1.0) & (residual < 0.0) | (*y <= 0.0) & (residual > 0.0);
                *dual = if is_beyond_margin {
                    0.0
                } else {
                    residual * step_size
                };
            }),
            Self::SquaredOnSigns => {
                output_values.for_each(|((dual, y), z)| *dual = (2.0 * y - 1.0 - z) * step_size)
            }
            Self::Squared => output_values.for_each(|((dual, y), z)| *dual = (y - z) * step_size),
            Self::Logistic => solve_logistic(targets, scores, cost, squared_norm * cost, duals),
            Self::Softmax => {
                solve_softmax(targets, scores, cost, squared_norm * cost, duals, scratch)
            }
        }
    }
}

/// Solves `t + scaled_cost·σ(t) = −s·z`, where `t` is the log-odds of the incorrect label, and
/// overwrites `log_odds` with the dual variables.
///
/// The left side is convex for `t < 0`, so Newton's method converges to the root from above. A
/// positive root is found by symmetry.
#[inline(always)]
fn solve_logistic(
    targets: &[f32],
    scores: &mut [f32],
    cost: f32,
    scaled_cost: f32,
    log_odds: &mut [f32],
) {
    let reflect_margin = |negative_margin: f32| negative_margin.min(scaled_cost - negative_margin);
    for ((t, score), y) in log_odds.iter_mut().zip(scores.iter_mut()).zip(targets) {
        *score *= 1.0 - 2.0 * y;
        *t = reflect_margin(*score).min(0.0);
    }
    for _ in 0..MAX_NEWTON_STEPS {
        let mut is_unconverged = false;
        for (t, &negative_margin) in log_odds.iter_mut().zip(&*scores) {
            let p = sigmoid(*t);
            let step = (*t + scaled_cost * p - reflect_margin(negative_margin))
                / (1.0 + scaled_cost * p * (1.0 - p));
            *t -= step;
            is_unconverged |= step.abs() > NEWTON_TOLERANCE;
        }
        if !is_unconverged {
            break;
        }
    }
    for ((t, &negative_margin), y) in log_odds.iter_mut().zip(&*scores).zip(targets) {
        let sign = if negative_margin > 0.5 * scaled_cost {
            -1.0
        } else {
            1.0
        };
        *t = cost * (2.0 * y - 1.0) * sigmoid(sign * *t);
    }
}

/// Solves `u + scaled_cost·(e^u − y) + λ = z` subject to `Σ e^u = 1` for the log-probabilities `u`,
/// and overwrites `log_probabilities` with the dual variables.
///
/// Newton's method updates `u` and `λ` jointly. The Jacobian is a bordered diagonal matrix, so a
/// step takes time linear in the class count.
#[inline(always)]
fn solve_softmax(
    targets: &[f32],
    scores: &[f32],
    cost: f32,
    scaled_cost: f32,
    log_probabilities: &mut [f32],
    scratch: &mut [f32],
) {
    let class_count = log_probabilities.len();
    let (targets, scores) = (&targets[..class_count], &scores[..class_count]);
    let mut buffers = scratch.chunks_exact_mut(class_count);
    let [
        inverse_diagonal,
        newton_steps,
        updated_probabilities,
        shift_sensitivities,
    ] = std::array::from_fn(|_| buffers.next().expect("`scratch` has 4 values per class"));

    // The initial estimate is the softmax of the scores without the row's own contribution.
    let max_score = math::max(scores);
    log_probabilities
        .iter_mut()
        .zip(scores)
        .for_each(|(odds, score)| *odds = exp(score - max_score));
    let mut shift = max_score + math::sum(log_probabilities).ln();
    log_probabilities
        .iter_mut()
        .zip(scores)
        .for_each(|(log_probability, score)| *log_probability = score - shift);
    for _ in 0..MAX_NEWTON_STEPS {
        for class in 0..class_count {
            let p = exp(log_probabilities[class]);
            inverse_diagonal[class] = (1.0 + scaled_cost * p).recip();
            newton_steps[class] =
                (log_probabilities[class] + scaled_cost * (p - targets[class]) + shift
                    - scores[class])
                    * inverse_diagonal[class];
            updated_probabilities[class] = p * (1.0 - newton_steps[class]);
            shift_sensitivities[class] = p * inverse_diagonal[class];
        }
        let shift_step = (math::sum(updated_probabilities) - 1.0) / math::sum(shift_sensitivities);
        let mut is_unconverged = false;
        for class in 0..class_count {
            let next_value = (log_probabilities[class]
                - newton_steps[class]
                - shift_step * inverse_diagonal[class])
                .min(0.0);
            is_unconverged |= (next_value - log_probabilities[class]).abs() > NEWTON_TOLERANCE;
            log_probabilities[class] = next_value;
        }
        shift += shift_step;
        if !is_unconverged {
            break;
        }
    }
    math::softmax(log_probabilities);
    log_probabilities
        .iter_mut()
        .zip(targets)
        .for_each(|(p, y)| *p = cost * (y - *p));
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL_LOSSES: [Loss; 5] = [
        Loss::Logistic,
        Loss::Softmax,
        Loss::SquaredHinge,
        Loss::SquaredOnSigns,
        Loss::Squared,
    ];

    /// Evaluates the formulas in the documentation of [`Loss`].
    fn compute_loss(loss: Loss, targets: &[f32], scores: &[f64]) -> f64 {
        let output_losses = targets
            .iter()
            .map(|&y| f64::from(y))
            .zip(scores)
            .map(|(y, &z)| {
                let sign = 2.0 * y - 1.0;
                match loss {
                    Loss::Logistic => (-sign * z).exp().ln_1p(),
                    Loss::Softmax => -y * z,
                    Loss::SquaredHinge => (1.0 - sign * z).max(0.0).powi(2),
                    Loss::SquaredOnSigns => (sign - z).powi(2),
                    Loss::Squared => (y - z).powi(2),
                }
            });
        let normalizer = if loss == Loss::Softmax {
            scores.iter().map(|z| z.exp()).sum::<f64>().ln()
        } else {
            0.0
        };
        output_losses.sum::<f64>() + normalizer
    }

    fn compute_numeric_gradient(loss: Loss, targets: &[f32], scores: &[f64], output: usize) -> f64 {
        let compute_perturbed_loss = |perturbation: f64| {
            let mut scores = scores.to_vec();
            scores[output] += perturbation;
            compute_loss(loss, targets, &scores)
        };
        (compute_perturbed_loss(1e-5) - compute_perturbed_loss(-1e-5)) / 2e-5
    }

    /// A squared norm of 0 tests only the gradient. The other values also test the Newton
    /// iterations.
    #[test]
    fn duals_match_loss_gradient_at_updated_scores() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (loss, iteration) in ALL_LOSSES
            .into_iter()
            .flat_map(|loss| (0..2000).map(move |iteration| (loss, iteration)))
        {
            let (cost, squared_norm) = (
                [0.1, 1.0, 10.0, 200.0][iteration % 4],
                [0.0, 0.3, 2.0][iteration % 3],
            );
            let output_count = rng.usize(2..20);
            let mut targets = vec![0.0; output_count];
            targets[rng.usize(..output_count)] = 1.0;
            let score_range = [1.0, 6.0, 30.0][rng.usize(..3)];
            let scores: Vec<_> = (0..output_count)
                .map(|_| score_range * (rng.f32() - 0.5))
                .collect();
            let mut duals = vec![0.0; output_count];
            loss.solve_duals(
                &targets,
                &mut scores.clone(),
                cost,
                squared_norm,
                &mut duals,
                &mut vec![0.0; SCRATCH_VALUES_PER_OUTPUT * output_count],
            );

            let updated_scores: Vec<_> = scores
                .iter()
                .zip(&duals)
                .map(|(z, dual)| f64::from(z + squared_norm * dual))
                .collect();
            for (output, dual) in duals.iter().enumerate() {
                let gradient = compute_numeric_gradient(loss, &targets, &updated_scores, output);
                let error = (f64::from(dual / cost) + gradient).abs();
                assert!(
                    error < 1e-3,
                    "{loss:?}, cost {cost}, squared_norm {squared_norm}: gradient error {error}"
                );
            }
        }
    }
}

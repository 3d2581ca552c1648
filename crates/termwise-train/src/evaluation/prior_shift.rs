//! Prior shift: adjusts a report's threshold recommendations for traffic whose class priors differ
//! from those of the corpus.

use termwise_core::model::{BaseRates, Model, math};

use super::statistics::compute_wilson_interval;
use super::thresholds::{TARGET_PRECISIONS, build_threshold_recommendation};
use crate::report::{Evaluation, OperatingPoint, ThresholdKind};

/// An operating point under the adjusted class priors.
struct AdjustedPoint {
    point: OperatingPoint,
    precision_lower_bound: f64,
}

/// The positive-class prior of the traffic, and the class counts of the evaluated rows.
struct PriorShift {
    positive_prior: f64,
    log_odds_shift: f32,
    positive_count: f64,
    negative_count: f64,
}

impl PriorShift {
    fn compute_precision(&self, recall: f64, false_positive_rate: f64) -> f64 {
        let prior = self.positive_prior;
        prior * recall / (prior * recall + (1.0 - prior) * false_positive_rate)
    }

    fn adjust_point(&self, point: OperatingPoint) -> AdjustedPoint {
        let recall = point.coverage;
        let false_positive_count = recall * self.positive_count * (point.precision.recip() - 1.0);
        let false_positive_rate = (false_positive_count / self.negative_count).min(1.0);
        let max_false_positive_rate =
            compute_wilson_interval(false_positive_rate, self.negative_count).upper_bound;
        let log_odds =
            (point.threshold / (1.0 - point.threshold)).ln() as f32 + self.log_odds_shift;
        // Formatting rounds the threshold to three significant digits.
        let threshold = format!("{:.2e}", math::sigmoid(log_odds))
            .parse()
            .unwrap_or_default();
        AdjustedPoint {
            point: OperatingPoint {
                threshold,
                precision: self.compute_precision(recall, false_positive_rate),
                ..point
            },
            precision_lower_bound: self.compute_precision(recall, max_false_positive_rate),
        }
    }
}

/// Recomputes the threshold curve and the recommendations in `evaluation` for `base_rates`.
///
/// In a binary task, the recall and the false-positive rate of a threshold are independent of the
/// class priors, so they determine the precision. Other recommendations cannot be recomputed from
/// the report, and are removed.
pub fn adjust_for_base_rates(evaluation: &mut Evaluation, model: &Model, base_rates: &BaseRates) {
    let curve = std::mem::take(&mut evaluation.threshold_curve);
    evaluation.thresholds.clear();
    let get_support = |label: &str| {
        evaluation
            .classes
            .iter()
            .find(|class| class.label == label)
            .map(|class| class.support as f64)
    };
    let Some((label, positive_count)) = model
        .positive_label()
        .and_then(|label| Some((label, get_support(label)?)))
    else {
        evaluation.warnings.push(
            "The metrics assume the label distribution of the corpus, not base_rates, so no \
             threshold is recommended."
                .into(),
        );
        return;
    };
    let shift = PriorShift {
        positive_prior: (f64::from(base_rates.rates[1]) * 1e8).round() / 1e8,
        log_odds_shift: base_rates.score_shifts[0],
        positive_count,
        negative_count: (evaluation.rows as f64 - positive_count).max(1.0),
    };
    let adjusted_points: Vec<_> = curve
        .into_iter()
        .filter(|point| point.setting == ThresholdKind::Threshold && point.coverage > 0.0)
        .map(|point| shift.adjust_point(point))
        .collect();
    let lower_bounds = adjusted_points
        .iter()
        .map(|adjusted_point| adjusted_point.precision_lower_bound);
    let max_precision = (lower_bounds.fold(0.0, f64::max) * 20.0).floor() / 20.0;
    let is_below_targets = max_precision < TARGET_PRECISIONS[0];
    let target_precisions = TARGET_PRECISIONS
        .into_iter()
        .chain((is_below_targets && max_precision > 0.0).then_some(max_precision));
    let subject = format!("the {label:?} texts");
    for target_precision in target_precisions {
        let lowest_threshold = adjusted_points
            .iter()
            .find(|adjusted_point| adjusted_point.precision_lower_bound >= target_precision);
        evaluation
            .thresholds
            .extend(lowest_threshold.map(|adjusted_point| {
                build_threshold_recommendation(
                    target_precision,
                    adjusted_point.point.clone(),
                    &subject,
                    Some(shift.positive_prior),
                )
            }));
    }
    evaluation.threshold_curve = adjusted_points
        .into_iter()
        .map(|adjusted_point| adjusted_point.point)
        .collect();
    let mut warning = String::from(
        "The threshold recommendations are adjusted for base_rates; the other metrics assume the \
         label distribution of the corpus.",
    );
    if is_below_targets {
        warning += &format!(
            " At that base rate, {} negative rows are too few to confirm a precision above {:.0}%.",
            shift.negative_count,
            100.0 * max_precision
        );
    }
    evaluation.warnings.push(warning);
}

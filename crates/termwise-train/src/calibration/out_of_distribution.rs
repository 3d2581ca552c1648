//! Fits the out-of-distribution detector. Only in-distribution texts are available, so the
//! threshold is the quantile of their scores that gives a target false-positive rate.

use termwise_core::model::{OodDetector, OodFeatures};

use crate::evaluation::statistics::compute_mean_and_deviation;

/// The minimum number of validation rows for estimating the lower tail of their scores.
const MIN_ROWS: usize = 20;
/// The fraction of in-distribution texts that may be flagged, when the detector uses the top score.
const FALSE_POSITIVE_RATE_WITH_TOP_SCORE: f64 = 0.035;
/// The rate for the lexical score alone. That score has lower recall, so it justifies fewer false
/// positives.
const FALSE_POSITIVE_RATE_LEXICAL_ONLY: f64 = 0.02;
/// The minimum distance of the threshold below the median score. Without this margin, one or two
/// unknown words would flag a text when the corpus is very homogeneous.
const MIN_MARGIN: f32 = 2.0;
/// The lower bound on the standard deviation of the lexical score.
const MIN_LEXICAL_DEVIATION: f32 = 0.5;
/// The lower bound on the standard deviation of the top score, in log-odds.
const MIN_TOP_SCORE_DEVIATION: f32 = 2.5;

/// Returns `None` if there are fewer than `MIN_ROWS` rows.
///
/// `scale` is the calibration scale of a multiclass model, whose top score measures how well any
/// label matches the text. With `None`, the detector ignores the top score.
pub fn fit_detector(ood_features: &[OodFeatures], scale: Option<f32>) -> Option<OodDetector> {
    if ood_features.len() < MIN_ROWS {
        return None;
    }
    let row_count = ood_features.len() as f64;
    let compute_deviation = |get_feature: fn(&OodFeatures) -> f32| {
        compute_mean_and_deviation(
            ood_features
                .iter()
                .map(|ood_features| get_feature(ood_features).into()),
        )
        .deviation as f32
    };
    let top_score_weight = scale.map_or(0.0, |scale| {
        compute_deviation(|ood_features| ood_features.lexical_score).max(MIN_LEXICAL_DEVIATION)
            / compute_deviation(|ood_features| ood_features.top_score)
                .max(MIN_TOP_SCORE_DEVIATION / scale)
    });
    let false_positive_rate = match scale {
        Some(_) => FALSE_POSITIVE_RATE_WITH_TOP_SCORE,
        None => FALSE_POSITIVE_RATE_LEXICAL_ONLY,
    };
    let low_coverage_count = ood_features
        .iter()
        .filter(|ood_features| ood_features.has_low_coverage && !ood_features.has_no_known_terms)
        .count();
    let mut detector = OodDetector {
        top_weight: top_score_weight,
        threshold: f32::MIN,
        uses_coverage: (low_coverage_count + 1) as f64 <= row_count * false_positive_rate / 2.0,
    };
    let compute_in_domain_score =
        |ood_features: &OodFeatures| match ood_features.get_uncertainty_reason(Some(&detector)) {
            Some(_) => f32::MIN,
            None => detector.compute_in_domain_score(ood_features),
        };
    let mut in_domain_scores: Vec<_> = ood_features.iter().map(compute_in_domain_score).collect();
    in_domain_scores.sort_unstable_by(f32::total_cmp);
    // The rank is reduced by one standard error to allow for sampling error. If it falls below 1,
    // the threshold is extrapolated below the minimum score.
    let quantile_rank = row_count * false_positive_rate - (row_count * false_positive_rate).sqrt();
    let mut threshold = in_domain_scores[quantile_rank as usize];
    if quantile_rank < 1.0 {
        threshold -= 0.5 * (in_domain_scores[ood_features.len() / 2] - threshold);
    }
    detector.threshold = threshold
        .min(in_domain_scores[ood_features.len() / 2] - MIN_MARGIN)
        .max(f32::MIN);
    detector.top_weight /= scale.unwrap_or(1.0);
    Some(detector)
}

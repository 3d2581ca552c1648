//! Labels are sampled from known probabilities, which calibration must recover from distorted
//! scores.

use termwise_core::corpus::{Corpus, Targets};
use termwise_core::model::{Task, math};

use super::{CalibratedScores, HeldOutScores};
use crate::features::FeatureConfig;
use crate::options::ValidatedOptions;
use crate::solvers::Candidate;
use crate::vectorizer::Dataset;
use crate::{Algorithm, TrainOptions};

fn build_corpus(labels: impl IntoIterator<Item = usize>) -> Corpus {
    Corpus::from_pairs(
        labels
            .into_iter()
            .enumerate()
            .map(|(row, label)| (format!("text {row}"), label.to_string())),
    )
}

fn calibrate_scores(dataset: &Dataset, scores: Vec<f32>) -> CalibratedScores<'_> {
    let (options, algorithm) = (TrainOptions::default(), Algorithm::Svm);
    let feature_config = FeatureConfig::list_candidates(
        &ValidatedOptions::parse(&options).unwrap(),
        algorithm,
        None,
    )[0];
    let held_out_scores = HeldOutScores::new((0..dataset.len() as u32).collect(), scores);
    CalibratedScores::new(
        dataset,
        Candidate {
            feature_config,
            algorithm,
            penalty: 1.0,
        },
        held_out_scores,
    )
}

#[test]
fn calibration_recovers_true_probabilities() {
    for (label_count, output_count, shift) in [(2, 1, 0.3), (5, 5, 0.0)] {
        let mut rng = fastrand::Rng::with_seed(1);
        let true_scores: Vec<_> = (0..20_000 * output_count)
            .map(|_| 8.0 * (rng.f32() - 0.5))
            .collect();
        let compute_probabilities = |scores: &[f32]| {
            let mut probabilities = Vec::new();
            Task::Classification.to_probabilities(scores, &mut probabilities);
            probabilities
        };
        let sample_label = |scores| {
            let mut remaining_mass = rng.f32();
            compute_probabilities(scores)
                .iter()
                .position(|probability| {
                    remaining_mass -= probability;
                    remaining_mass < 0.0
                })
                .unwrap_or(label_count - 1)
        };
        let dataset = Dataset::from_corpus(&build_corpus(
            true_scores.chunks(output_count).map(sample_label),
        ));
        let calibrated_scores = calibrate_scores(
            &dataset,
            true_scores
                .iter()
                .map(|score| score / 7.0 + shift)
                .collect(),
        );
        for (row, scores) in true_scores.chunks(output_count).enumerate().take(100) {
            let actual =
                calibrated_scores.compute_probabilities(calibrated_scores.held_out_scores.row(row));
            assert!(
                actual
                    .iter()
                    .zip(compute_probabilities(scores))
                    .all(|(actual, expected)| (actual - expected).abs() < 0.025),
                "row {row}: calibrated probabilities are {actual:?}; expected {:?}",
                compute_probabilities(scores)
            );
        }
        let metrics = calibrated_scores.evaluate().evaluation.metrics;
        assert!(metrics.calibration_error < Some(0.015));
    }
}

#[test]
fn few_correct_rows_do_not_cause_overconfidence() {
    let dataset = Dataset::from_corpus(&build_corpus([0, 1].repeat(4)));
    let confidence =
        math::max(&calibrate_scores(&dataset, [-0.5, 0.5].repeat(4)).compute_probabilities(&[0.5]));
    assert!(
        (0.8..0.97).contains(&confidence),
        "confidence is {confidence}; expected 0.8 to 0.97"
    );
}

#[test]
fn rows_are_evaluated_with_out_of_fold_calibration() {
    // The scores are constant, and the first fold has a different label distribution from the rest.
    let dataset = Dataset::from_corpus(&build_corpus(
        (0..500).map(|row| usize::from(row < 100 || row % 50 == 0)),
    ));
    let calibrated_scores = calibrate_scores(&dataset, vec![0.0; 500]);
    assert!((calibrated_scores.compute_probabilities(&[0.0])[1] - 0.216).abs() < 0.02);
    assert!(calibrated_scores.evaluate().row_results[0].value > 0.95);
}

#[test]
fn regression_calibration_undoes_standardization_and_shrinkage() {
    let values: Vec<_> = (0..1000).map(|row| f64::from(100 + row % 50)).collect();
    let dataset = Dataset::from_corpus(&Corpus {
        targets: Targets::Values(values.clone()),
        ..build_corpus([0; 1000])
    });
    let shrink_value = |value: f64| {
        (0.5 * (value - dataset.ground_truth.mean) / dataset.ground_truth.standard_deviation) as f32
    };
    let calibrated_scores =
        calibrate_scores(&dataset, values.into_iter().map(shrink_value).collect());
    for (value, expected) in [(110.0, 110.0), (140.0, 140.0), (500.0, 149.0)] {
        assert!(
            (calibrated_scores.compute_probabilities(&[shrink_value(value)])[0] - expected).abs()
                < 0.2
        );
    }
}

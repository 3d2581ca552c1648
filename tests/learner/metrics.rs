//! The expected values were computed with scikit-learn 1.9's `sklearn.metrics` and SciPy's Wilson
//! interval, computed on the same scores and labels.

use serde_json::{Map, Value, json};
use termwise::corpus::Targets;
use termwise::train::evaluate;
use termwise::train::report::Evaluation;

use crate::support::{assert_near, build_corpus, load_weight_table};

const ROW_INDICES: std::ops::Range<u32> = 0..60;

/// Evaluates a weight table in which each row's only term has the weights `build_weights(index)`.
fn evaluate_weight_table(
    mut model_json: Value,
    build_weights: impl Fn(u32) -> Value,
    targets: Targets,
) -> Evaluation {
    model_json["weights"] = ROW_INDICES
        .map(|index| (format!("row{index}"), build_weights(index)))
        .collect::<Map<_, _>>()
        .into();
    evaluate(
        &load_weight_table(model_json),
        &build_corpus(ROW_INDICES.map(|index| format!("row{index}")), targets),
    )
    .unwrap()
}

fn compute_class_scores(index: u32) -> [f64; 3] {
    [
        f64::from(index % 4) * 0.7,
        f64::from(index % 5) * 0.45 + 0.1,
        f64::from(index % 3) * 1.1 + 0.05,
    ]
}

fn to_label_weights(scores: [f64; 3]) -> Value {
    json!({"a": scores[0], "b": scores[1], "c": scores[2]})
}

fn build_labels(count: usize) -> Vec<String> {
    ["a", "b", "c"][..count]
        .iter()
        .map(|&label| label.into())
        .collect()
}

#[track_caller]
fn assert_metrics(actual: &[Option<f64>], expected: &[f64]) {
    actual
        .iter()
        .zip(expected)
        .for_each(|(actual, &expected)| assert_near(actual.unwrap(), expected, 1e-6));
}

#[test]
fn binary_metrics_match_sklearn() {
    let compute_score = |index| (f64::from(index * 7 % 13) - 6.0) / 2.0;
    let rows = ROW_INDICES
        .map(|index| u32::from(f64::from(index * 5 % 11) < compute_score(index) + 5.5))
        .collect();
    let targets = Targets::Classes {
        labels: build_labels(2),
        rows,
    };
    let evaluation = evaluate_weight_table(
        json!({"labels": build_labels(2)}),
        |index| json!({"b": compute_score(index) + 0.25}),
        targets,
    );
    let metrics = &evaluation.metrics;
    assert_metrics(
        &[
            metrics.accuracy,
            metrics.baseline_accuracy,
            metrics.macro_f1,
            metrics.log_loss,
            metrics.roc_auc,
            metrics.roc_auc_low_fpr,
        ],
        &[
            0.816_666_7,
            0.516_666_7,
            0.816_615_7,
            0.602_880_4,
            0.774_749_7,
            0.053_448_3,
        ],
    );
    assert_metrics(
        &metrics.accuracy_interval.unwrap().map(Some),
        &[0.700_802_5, 0.894_422],
    );
    let class_metrics = &evaluation.classes[1];
    assert_metrics(
        &[
            class_metrics.precision,
            class_metrics.recall,
            class_metrics.f1,
        ]
        .map(Some),
        &[0.781_25, 0.862_069, 0.819_672_1],
    );
    assert_eq!(
        evaluation
            .confusion
            .iter()
            .map(|cell| cell.count)
            .collect::<Vec<_>>(),
        [24, 7, 4, 25]
    );
    assert_eq!(
        (
            evaluation.most_confused[0].actual.as_str(),
            evaluation.most_confused[0].count
        ),
        ("a", 7)
    );
}

#[test]
fn multiclass_metrics_match_sklearn() {
    let find_top_class = |index| {
        (0..3)
            .max_by(|&a, &b| {
                compute_class_scores(index)[a as usize]
                    .total_cmp(&compute_class_scores(index)[b as usize])
            })
            .unwrap()
    };
    let rows = ROW_INDICES
        .map(|index| {
            if index % 7 < 4 {
                find_top_class(index)
            } else {
                index % 3
            }
        })
        .collect();
    let targets = Targets::Classes {
        labels: build_labels(3),
        rows,
    };
    let metrics = evaluate_weight_table(
        json!({"labels": build_labels(3)}),
        |index| to_label_weights(compute_class_scores(index)),
        targets,
    )
    .metrics;
    assert_metrics(
        &[metrics.accuracy, metrics.macro_f1, metrics.log_loss],
        &[0.833_333_3, 0.812_324_6, 0.747_671_8],
    );
    // Scores that tie exactly in f64 may not in f32.
    assert_near(metrics.roc_auc.unwrap(), 0.868_652_5, 1e-3);
}

#[test]
fn multilabel_metrics_match_sklearn() {
    let build_label_ids = |index: u32| {
        (0..)
            .zip([index % 4 > 1, index % 2 == 1, !index.is_multiple_of(3)])
            .filter(|&(_, has_label)| has_label != index.is_multiple_of(7))
            .map(|(label, _)| label)
            .collect()
    };
    let targets = Targets::Labels {
        labels: build_labels(3),
        rows: ROW_INDICES.map(build_label_ids).collect(),
    };
    let model_json = json!({"task": "multilabel", "labels": build_labels(3)});
    let metrics = evaluate_weight_table(
        model_json,
        |index| to_label_weights(compute_class_scores(index).map(|score| score - 1.03)),
        targets,
    )
    .metrics;
    assert_metrics(
        &[
            metrics.accuracy,
            metrics.micro_f1,
            metrics.macro_f1,
            metrics.roc_auc,
        ],
        &[0.433_333_3, 0.756_476_7, 0.736_101_1, 0.728_139_9],
    );
}

#[test]
fn regression_metrics_match_sklearn() {
    let targets = Targets::Values(
        ROW_INDICES
            .map(|index| compute_class_scores(index)[0] + f64::from(index % 7) / 4.0)
            .collect(),
    );
    let metrics = evaluate_weight_table(
        json!({"task": "regression"}),
        |index| json!(compute_class_scores(index)[0] + 0.5),
        targets,
    )
    .metrics;
    assert_metrics(
        &[metrics.rmse, metrics.mae, metrics.r2],
        &[0.545_817_4, 0.45, 0.664_869_9],
    );
}

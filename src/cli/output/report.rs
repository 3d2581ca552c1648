//! Terminal output for training reports and evaluations.

use termwise_core::model::Task;
use termwise_train::report::{
    Evaluation, EvaluationMethod, LearningCurvePoint, Metrics, OperatingPoint, Report,
    ThresholdAdvice, ThresholdKind,
};

use super::{TerminalWriter, format_percent};

const MAX_DISPLAYED_CLASSES: usize = 25;
const MAX_DISPLAYED_ROWS: usize = 5;
/// The maximum label count of a displayed confusion matrix. A larger matrix is wider than a typical
/// terminal.
const MAX_CONFUSION_MATRIX_LABELS: usize = 8;

pub struct FormattedMetric {
    pub name: &'static str,
    pub value: String,
}

/// Formats the primary metrics that apply to the task, most important first.
pub fn format_primary_metrics(metrics: &Metrics) -> Vec<FormattedMetric> {
    let format_decimal = |value: f64| format!("{value:.4}");
    let formatted_metrics = [
        ("Accuracy", metrics.accuracy.map(format_percent)),
        ("Micro F1", metrics.micro_f1.map(format_percent)),
        ("Macro F1", metrics.macro_f1.map(format_percent)),
        ("Log loss", metrics.log_loss.map(format_decimal)),
        ("R²", metrics.r2.map(format_decimal)),
        ("RMSE", metrics.rmse.map(format_decimal)),
        ("MAE", metrics.mae.map(format_decimal)),
    ];
    formatted_metrics
        .into_iter()
        .filter_map(|(name, value)| {
            Some(FormattedMetric {
                name,
                value: value?,
            })
        })
        .collect()
}

pub fn get_threshold_flag(threshold_kind: ThresholdKind) -> &'static str {
    match threshold_kind {
        ThresholdKind::Threshold => "--threshold",
        ThresholdKind::MinConfidence => "--min-confidence",
    }
}

/// Returns the standard name of `OperatingPoint::coverage`, which depends on `threshold_kind`.
fn get_coverage_metric_name(threshold_kind: ThresholdKind) -> &'static str {
    match threshold_kind {
        ThresholdKind::Threshold => "recall",
        ThresholdKind::MinConfidence => "coverage",
    }
}

pub fn describe_operating_point(point: &OperatingPoint) -> String {
    format!(
        "With {} {}, precision is {} and {} is {}.",
        get_threshold_flag(point.setting),
        point.threshold,
        format_percent(point.precision),
        get_coverage_metric_name(point.setting),
        format_percent(point.coverage)
    )
}

fn format_threshold_recommendation(recommendation: &ThresholdAdvice) -> String {
    let point = &recommendation.point;
    let prior_note = recommendation.assumed_prior.map(|prior| {
        format!(
            ", assuming a positive class prior of {}",
            format_percent(prior)
        )
    });
    format!(
        "For {}% precision, use {} {}: {} is {}{}.",
        (recommendation.target_precision * 1000.0).round() / 10.0,
        get_threshold_flag(point.setting),
        point.threshold,
        get_coverage_metric_name(point.setting),
        format_percent(point.coverage),
        prior_note.unwrap_or_default()
    )
}

impl TerminalWriter {
    pub fn write_report(&mut self, report: &Report) {
        let method_description = match report.method {
            EvaluationMethod::HeldOut => "held out from training",
            EvaluationMethod::CrossValidation => "by cross-validation",
            EvaluationMethod::TestFile => "of the test file",
            _ => "not used for training",
        };
        self.write_key_values([
            (
                "Algorithm",
                format!("{}, penalty {}", report.algorithm, report.penalty),
            ),
            ("Features", report.feature_config.clone()),
            ("Search trials", report.trials.len().to_string()),
            (
                "Evaluated on",
                format!("{} rows {method_description}", report.evaluation.rows),
            ),
        ]);
        if let Some(pretrained) = &report.pretrained {
            self.write_paragraph(pretrained.note.clone());
        }
        let format_point =
            |point: &LearningCurvePoint| [point.rows.to_string(), format!("{:.3}", point.score)];
        self.write_table(
            &["Training rows", "Validation score"],
            report.learning_curve.iter().map(format_point),
        );
        self.write_evaluation(&report.evaluation);
    }

    pub fn write_evaluation(&mut self, evaluation: &Evaluation) {
        self.write_metrics(&evaluation.metrics);
        self.write_class_metrics(evaluation);
        self.write_confusion_matrix(evaluation);
        self.write_calibration(evaluation);
        // If one threshold meets several precision targets, show only the highest target.
        let recommendation_groups = evaluation.thresholds.chunk_by(|a, b| a.point == b.point);
        self.write_list(
            "Recommended thresholds",
            recommendation_groups
                .filter_map(<[_]>::last)
                .map(format_threshold_recommendation),
        );
        self.write_suspected_label_errors(evaluation);
        self.write_label_conflicts(evaluation);
    }

    fn write_calibration(&mut self, evaluation: &Evaluation) {
        let calibration_rows = evaluation
            .calibration
            .iter()
            .filter(|bin| bin.count > 0)
            .map(|bin| {
                [
                    format!("{:.2} to {:.2}", bin.from, bin.to),
                    bin.count.to_string(),
                    format_percent(bin.confidence),
                    format_percent(bin.accuracy),
                ]
            });
        self.write_table(
            &["Probability", "Predictions", "Mean confidence", "Accuracy"],
            calibration_rows,
        );
    }

    pub fn write_metrics(&mut self, metrics: &Metrics) {
        let mut formatted_metrics = format_primary_metrics(metrics);
        if let (Some([low, high]), Some(baseline)) =
            (metrics.accuracy_interval, metrics.baseline_accuracy)
        {
            let [low, high, baseline] = [low, high, baseline].map(format_percent);
            formatted_metrics[0].value += &format!(
                " (95% confidence interval {low} to {high}; majority-class baseline {baseline})"
            );
        }
        let secondary_metrics = [
            ("Calibration error", metrics.calibration_error),
            ("ROC AUC", metrics.roc_auc),
            ("AUC to 10% FPR", metrics.roc_auc_low_fpr),
        ];
        formatted_metrics.extend(secondary_metrics.into_iter().filter_map(|(name, value)| {
            Some(FormattedMetric {
                name,
                value: format!("{:.4}", value?),
            })
        }));
        self.write_key_values(
            formatted_metrics
                .into_iter()
                .map(|metric| (metric.name, metric.value)),
        );
    }

    fn write_class_metrics(&mut self, evaluation: &Evaluation) {
        let mut classes: Vec<_> = evaluation.classes.iter().collect();
        let mut heading = "Label";
        if classes.len() > MAX_DISPLAYED_CLASSES {
            classes.sort_by(|a, b| a.f1.total_cmp(&b.f1).then(b.support.cmp(&a.support)));
            heading = "Label (lowest F1 first)";
        }
        let rows = classes.iter().take(MAX_DISPLAYED_CLASSES).map(|class| {
            [
                class.label.clone(),
                format_percent(class.precision),
                format_percent(class.recall),
                format_percent(class.f1),
                class.support.to_string(),
            ]
        });
        self.write_table(&[heading, "Precision", "Recall", "F1", "Rows"], rows);
        self.write_truncation_note(MAX_DISPLAYED_CLASSES, classes.len());
    }

    fn write_confusion_matrix(&mut self, evaluation: &Evaluation) {
        let labels: Vec<_> = evaluation
            .classes
            .iter()
            .map(|class| class.label.as_str())
            .collect();
        if evaluation.task != Task::Classification || labels.len() > MAX_CONFUSION_MATRIX_LABELS {
            let confused_pairs = evaluation.most_confused.iter().map(|cell| {
                [
                    cell.actual.clone(),
                    cell.predicted.clone(),
                    cell.count.to_string(),
                ]
            });
            return self.write_table(&["Actual", "Predicted", "Rows"], confused_pairs);
        }
        let format_count = |actual_label: &str, predicted_label: &str| {
            let cell = evaluation
                .confusion
                .iter()
                .find(|cell| cell.actual == actual_label && cell.predicted == predicted_label);
            cell.map_or(0, |cell| cell.count).to_string()
        };
        let format_row = |actual_label: &&str| {
            let counts = labels
                .iter()
                .map(|predicted_label| format_count(actual_label, predicted_label));
            [actual_label.to_string()]
                .into_iter()
                .chain(counts)
                .collect::<Vec<_>>()
        };
        self.write_table(
            &[&["Actual \\ predicted"], &labels[..]].concat(),
            labels.iter().map(format_row),
        );
    }

    fn write_suspected_label_errors(&mut self, evaluation: &Evaluation) {
        let suspected_errors = evaluation.suspects.iter().take(MAX_DISPLAYED_ROWS);
        let rows = suspected_errors.map(|row| {
            [
                row.row.map_or(row.line.to_string(), |row_number| {
                    format!("{} (row {row_number})", row.line)
                }),
                row.label.clone(),
                row.suggested.clone(),
                row.text.to_string(),
            ]
        });
        self.write_table(&["Line", "Given label", "Suggested label", "Text"], rows);
        self.write_truncation_note(
            MAX_DISPLAYED_ROWS,
            evaluation.suspects.len() + evaluation.suspects_unlisted,
        );
    }

    fn write_label_conflicts(&mut self, evaluation: &Evaluation) {
        let rows = evaluation
            .conflicts
            .iter()
            .take(MAX_DISPLAYED_ROWS)
            .map(|conflict| {
                let locations = conflict
                    .lines
                    .iter()
                    .zip(&conflict.labels)
                    .map(|(line, label)| format!("{line}: {label}"));
                [
                    locations.collect::<Vec<_>>().join(", "),
                    conflict.text.to_string(),
                ]
            });
        self.write_table(&["Conflicting labels, by line", "Text"], rows);
        self.write_truncation_note(MAX_DISPLAYED_ROWS, evaluation.conflicts.len());
    }
}

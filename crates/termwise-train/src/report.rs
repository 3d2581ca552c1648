//! The training report: model selection results, evaluation metrics and data diagnostics.

use serde::{Deserialize, Serialize};
use termwise_core::model::Task;
use termwise_core::user_text::UserText;

use super::Algorithm;

/// The results of model selection, and the model's metrics on rows that it was not fitted on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Report {
    /// The selected algorithm.
    pub algorithm: Algorithm,
    /// A description of the selected feature configuration.
    #[serde(rename = "recipe")]
    pub feature_config: String,
    /// The selected regularization strength.
    pub penalty: f32,
    /// The minimum document frequency: the model stores no word, n-gram or category that occurs in
    /// fewer distinct texts. Wordpieces of the token embeddings are exempt.
    #[serde(default = "default_min_count")]
    pub min_count: u16,
    /// The parts of an email that are removed before feature extraction.
    #[serde(default)]
    #[serde(rename = "left_out")]
    pub removed_mail_parts: Vec<MailPart>,
    /// The number of rows that the final model was fitted on.
    #[serde(rename = "rows_fitted")]
    pub training_row_count: usize,
    /// The number of training rows that are corrections or were selected for difficulty. They are a
    /// biased sample, so they are excluded from the metrics.
    #[serde(default)]
    #[serde(rename = "hard_rows")]
    pub biased_row_count: usize,
    /// The number of test rows that are also in the training corpus. They are excluded from the
    /// metrics.
    #[serde(default)]
    pub shared_test_rows: usize,
    /// False if so many rows are a biased sample that the metrics underestimate performance on
    /// typical texts.
    #[serde(default = "default_representative")]
    pub representative: bool,
    /// The source of the evaluated rows.
    pub method: EvaluationMethod,
    /// All candidates of the hyperparameter search: the selected one, then the others, best first.
    #[serde(rename = "tried")]
    pub trials: Vec<Trial>,
    /// The transfer learning that was used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pretrained: Option<PretrainedUse>,
    /// The validation score of the selected candidate by number of training rows, before
    /// distillation. If the curve is still rising, more labelled rows will improve the model.
    #[serde(default)]
    pub learning_curve: Vec<LearningCurvePoint>,
    /// The evaluation results.
    #[serde(flatten)]
    pub evaluation: Evaluation,
}

/// A part of an email that can be removed before feature extraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MailPart {
    /// HTML tags and entities.
    Markup,
    /// Quoted earlier messages.
    Quotes,
    /// Signatures, footers and greetings.
    Signatures,
}

fn default_min_count() -> u16 {
    1
}

fn default_representative() -> bool {
    true
}

/// The transfer learning that a model used, and its effect on the validation score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct PretrainedUse {
    /// The kind of transfer learning that was used.
    #[serde(rename = "used")]
    pub component: PretrainedComponent,
    /// The encoder's name or directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoder: Option<String>,
    /// The increase in validation accuracy, micro-F1 or R². Absent if there were too few rows to
    /// measure it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gain: Option<f64>,
    /// The number of label names that were used as training samples.
    pub label_names: usize,
    /// The number of unlabelled texts that were used for distillation or self-training.
    pub unlabelled: usize,
    /// The number of augmented texts that were used for distillation.
    #[serde(rename = "made_up")]
    pub augmented_count: usize,
    /// A readable summary, or the reason why transfer learning was skipped.
    pub note: String,
}

/// The way in which training used a pretrained encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PretrainedComponent {
    /// No transfer learning.
    None,
    /// The token embeddings only.
    Words,
    /// Distillation from the encoder, and its token embeddings if they improved the validation
    /// score.
    Encoder,
}

/// A point of the learning curve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct LearningCurvePoint {
    /// The number of training rows.
    pub rows: usize,
    /// The validation accuracy, micro-F1 or R², depending on the task.
    pub score: f64,
}

/// The source of the rows on which a report's metrics are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EvaluationMethod {
    /// A held-out subset of the corpus. Duplicates of a text are on the same side of the split.
    HeldOut,
    /// Cross-validation: each row is scored by a model fitted without that row and its duplicates.
    CrossValidation,
    /// A separate test file.
    TestFile,
}

/// One candidate of the hyperparameter search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Trial {
    /// The candidate's algorithm.
    pub algorithm: Algorithm,
    /// A description of the feature configuration.
    #[serde(rename = "recipe")]
    pub feature_config: String,
    /// The regularization strength.
    pub penalty: f32,
    /// The number of training rows. Weak candidates are eliminated on a subsample, so compare only
    /// trials with the same number of rows.
    pub rows: usize,
    /// The model selection loss on the validation rows; lower is better.
    pub loss: f64,
    /// The validation accuracy, micro-F1 or R², depending on the task.
    pub score: f64,
    /// Whether this candidate was selected for the final model.
    #[serde(rename = "chosen")]
    pub is_selected: bool,
}

/// A model's results on labelled rows. Lists that do not apply to the task are empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Evaluation {
    /// The model's task.
    pub task: Task,
    /// The number of evaluated rows.
    pub rows: usize,
    /// The aggregate metrics.
    pub metrics: Metrics,
    /// The metrics of each label.
    pub classes: Vec<ClassResult>,
    /// The confusion matrix, as its non-zero cells.
    pub confusion: Vec<ConfusionCell>,
    /// The largest off-diagonal cells of the confusion matrix.
    pub most_confused: Vec<ConfusionCell>,
    /// The reliability diagram: the observed accuracy in each bin of predicted probability.
    pub calibration: Vec<CalibrationBin>,
    /// The recommended threshold for each of several target precisions.
    pub thresholds: Vec<ThresholdAdvice>,
    /// Precision against coverage or recall, over the full range of thresholds.
    pub threshold_curve: Vec<OperatingPoint>,
    /// Regression: a sample of `[actual, predicted]` pairs.
    pub scatter: Vec<[f64; 2]>,
    /// Up to 200 rows with a suspected label error, in descending order of confidence.
    pub suspects: Vec<SuspectedLabelError>,
    /// The number of suspected label errors that `suspects` omits.
    #[serde(default)]
    pub suspects_unlisted: usize,
    /// Duplicate texts with conflicting labels.
    pub conflicts: Vec<LabelConflict>,
    /// Warnings about the data and the reliability of the metrics.
    pub warnings: Vec<String>,
}

/// The aggregate metrics. Metrics that do not apply to the task are omitted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct Metrics {
    /// The fraction of rows whose prediction matches the labels exactly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// The 95% Wilson interval of the accuracy. In a training report, the interval is wider for a
    /// small corpus, and its upper bound includes the expected gain from also fitting the final
    /// model on the validation rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy_interval: Option<[f64; 2]>,
    /// The accuracy of always predicting the most frequent label, or set of labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline_accuracy: Option<f64>,
    /// The unweighted mean of the per-label F1 scores.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub macro_f1: Option<f64>,
    /// Multi-label: the F1 score over all pairs of row and label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub micro_f1: Option<f64>,
    /// The mean negative log-probability of the true label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_loss: Option<f64>,
    /// The expected calibration error: the mean absolute difference between confidence and
    /// accuracy, over 15 bins weighted by size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration_error: Option<f64>,
    /// The area under the ROC curve. With more than two labels, the mean of the one-vs-rest areas.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roc_auc: Option<f64>,
    /// The partial area under the ROC curve for false-positive rates up to 0.1, divided by 0.1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roc_auc_low_fpr: Option<f64>,
    /// Root mean squared error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// Mean absolute error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
    /// The coefficient of determination: the fraction of the variance that the model explains.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r2: Option<f64>,
    /// The mean loss per row, by which versions are compared: the error rate, 1 − F1 of the row's
    /// labels, or the squared error.
    pub loss: f64,
    /// The standard error of `loss`.
    pub loss_standard_error: f64,
    /// Whether the model is significantly better than a baseline that ignores the text.
    pub beats_baseline: bool,
}

/// The metrics of one label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct ClassResult {
    /// The label's name.
    pub label: String,
    /// The fraction of the predictions of this label that were correct.
    pub precision: f64,
    /// The fraction of the rows with this label for which it was predicted.
    pub recall: f64,
    /// The harmonic mean of `precision` and `recall`.
    pub f1: f64,
    /// The number of rows with this label.
    pub support: usize,
}

/// A cell of the confusion matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct ConfusionCell {
    /// The true label.
    pub actual: String,
    /// The predicted label.
    pub predicted: String,
    /// The number of rows with this pair of labels.
    pub count: usize,
}

/// A bin of predicted probability in the reliability diagram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// The lower bound of the bin.
    pub from: f64,
    /// The upper bound of the bin.
    pub to: f64,
    /// The number of predictions in the bin.
    pub count: usize,
    /// The mean predicted probability in the bin.
    pub confidence: f64,
    /// The fraction of the predictions in the bin that were correct.
    pub accuracy: f64,
}

/// The precision and the coverage at one value of a request's `min_confidence` or `threshold`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct OperatingPoint {
    /// The request field to set.
    pub setting: ThresholdKind,
    /// The value of the request field.
    pub threshold: f64,
    /// The fraction of the predictions at or above the threshold that were correct.
    pub precision: f64,
    /// For `min_confidence`, the coverage: the fraction of texts at or above the threshold. For
    /// `threshold`, the recall: the fraction of true labels that were predicted.
    #[serde(rename = "handled")]
    pub coverage: f64,
}

/// A request field that trades precision against coverage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ThresholdKind {
    /// Marks predictions with a lower confidence as uncertain.
    MinConfidence,
    /// The minimum probability at which the positive label, or any label of a multi-label model, is
    /// predicted.
    Threshold,
}

/// The recommended operating point for a target precision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct ThresholdAdvice {
    /// The precision that the operating point is selected to reach.
    pub target_precision: f64,
    /// The recommended threshold, with its precision and coverage.
    #[serde(flatten)]
    pub point: OperatingPoint,
    /// For the threshold of a binary classifier: the prior of the positive label that the precision
    /// assumes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(rename = "assumed_share")]
    pub assumed_prior: Option<f64>,
    /// The recommendation as readable text.
    pub advice: String,
}

/// A row whose label is confidently contradicted by a model fitted without that row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct SuspectedLabelError {
    /// The line number in the file, or 0 for an example that did not come from a file.
    pub line: u32,
    /// The spreadsheet row number, if line breaks inside cells make it differ from `line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    /// The example id, if the row is a stored example.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub id: Option<UserText>,
    /// The first 200 characters of the text.
    #[schema(value_type = String)]
    pub text: UserText,
    /// The row's label, labels or target value in the file.
    pub label: String,
    /// The model's prediction for the row.
    pub suggested: String,
    /// The confidence that the label is wrong, from 0 to 1.
    pub confidence: f64,
}

/// A text that occurs more than once with different labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[non_exhaustive]
pub struct LabelConflict {
    /// The first 200 characters of the text.
    #[schema(value_type = String)]
    pub text: UserText,
    /// The line numbers on which the text occurs.
    pub lines: Vec<u32>,
    /// The spreadsheet row numbers, if they differ from `lines`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<u32>,
    /// The example id for each entry of `lines`, if the rows are stored examples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>)]
    pub ids: Vec<UserText>,
    /// The label for each entry of `lines`.
    pub labels: Vec<String>,
}

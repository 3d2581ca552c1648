//! Batch predictions as table columns, for `termwise label`, Python and Spark.

use crate::model::{Model, OptionError, PredictOptions, Predictor, Task};

/// Returns the output column names for the fields of a [`BatchPrediction`], in order.
///
/// Training ignores columns with these names, so a corrected output file is valid training input.
pub fn column_names(task: Task) -> &'static [&'static str] {
    match task {
        Task::Classification => &[
            "predicted_label",
            "predicted_probability",
            "prediction_uncertain",
        ],
        Task::Multilabel => &["predicted_labels", "prediction_uncertain"],
        Task::Regression => &["predicted_value", "prediction_uncertain"],
    }
}

/// A prediction with no explanation.
#[derive(Clone, Debug, PartialEq)]
pub struct BatchPrediction<'m> {
    /// The predicted label, labels or value.
    pub predicted: Predicted<'m>,
    /// Whether the prediction needs human review.
    pub uncertain: bool,
}

/// A model's output, with one variant for each [`Task`].
#[derive(Clone, Debug, PartialEq)]
pub enum Predicted<'m> {
    /// A label and its probability.
    Label(&'m str, f32),
    /// Any number of labels, most probable first.
    Labels(Vec<&'m str>),
    /// The value that a regression model predicts.
    Value(f32),
}

/// Computes [`BatchPrediction`]s, skipping the explanation and the ranking of all labels.
///
/// ```
/// use termwise_core::bulk::{Labeller, Predicted};
///
/// let table = r#"{"labels": ["ham", "spam"], "weights": {"cash": {"spam": 2.0}}}"#;
/// let model = termwise_core::Model::from_bytes(table.as_bytes())?;
/// let prediction = Labeller::new(&model, &Default::default())?.answer("cash");
/// assert!(matches!(prediction.predicted, Predicted::Label("spam", 0.88..0.89)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Labeller<'m>(Predictor<'m>);

impl<'m> Labeller<'m> {
    /// Creates a labeller. Only `threshold` and `min_confidence` in `options` affect its output.
    pub fn new(model: &'m Model, options: &PredictOptions) -> Result<Self, OptionError> {
        let options = PredictOptions {
            top_terms: 0,
            // A threshold can select the less probable of two classes, so both are listed.
            top_labels: Some(if options.threshold.is_some() { 2 } else { 1 }),
            ..options.clone()
        };
        model.predictor(&options).map(Self)
    }

    /// Predicts the target of one text or [record](Model::record).
    pub fn answer(&self, text: &str) -> BatchPrediction<'m> {
        let prediction = self.0.predict(text);
        let predicted_target = match (prediction.label, prediction.labels, prediction.value) {
            (Some(label), ..) => {
                let label_entry = prediction
                    .probabilities
                    .iter()
                    .find(|entry| entry.0 == label);
                Predicted::Label(label, label_entry.map_or(f32::NAN, |entry| entry.1))
            }
            (_, _, Some(value)) => Predicted::Value(value),
            (_, labels, _) => Predicted::Labels(labels.unwrap_or_default()),
        };
        BatchPrediction {
            predicted: predicted_target,
            uncertain: prediction.uncertain,
        }
    }
}

/// Converts `number` to the `f64` that a client parses from the API's JSON: for example 0.1,
/// whereas a cast yields 0.10000000149.
pub fn widen_to_f64(number: f32) -> f64 {
    let mut digits = std::io::Cursor::new([0; 32]);
    let write_result = serde_json::to_writer(&mut digits, &number).ok();
    write_result
        .and_then(|()| str::from_utf8(&digits.get_ref()[..digits.position() as usize]).ok())
        .and_then(|digits| digits.parse().ok())
        .unwrap_or(number.into())
}

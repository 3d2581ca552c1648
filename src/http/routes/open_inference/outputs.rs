//! Converts predictions to the protocol's output tensors.

use std::borrow::Cow;

use hashbrown::HashMap;
use serde::Serialize;
use termwise_core::model::{Model, Prediction, Task};
use utoipa::ToSchema;

use crate::service::{ResolvedVersion, VersionedPrediction};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OutputKind {
    /// The predicted label; for a multi-label model, the labels as a JSON list.
    Label,
    /// A row for each text, with a column for each of `Classes`.
    Probabilities,
    Classes,
    Value,
    Uncertain,
    /// The rule that set the label, or an empty string. This output is available if the model has
    /// rules.
    Rule,
    /// The version that made the prediction. This output is available if the model has a canary.
    Version,
}

/// An output tensor, flattened in row-major order.
#[derive(Serialize, ToSchema)]
pub(super) struct OutputTensor<'m> {
    name: &'static str,
    datatype: &'static str,
    shape: Vec<i64>,
    /// Absent when the data follows the JSON in binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Value>>)]
    data: Option<TensorData<'m>>,
    /// Contains `binary_data_size` when the data is in binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    parameters: Option<serde_json::Value>,
}

impl OutputTensor<'_> {
    /// Moves the data to the end of `binary_data`.
    pub fn into_binary(mut self, binary_data: &mut Vec<u8>) -> Self {
        let start_offset = binary_data.len();
        match self.data.take() {
            Some(TensorData::Texts(texts)) => {
                for text in texts {
                    binary_data.extend((text.len() as u32).to_le_bytes());
                    binary_data.extend(text.as_bytes());
                }
            }
            Some(TensorData::Numbers(numbers)) => {
                binary_data.extend(numbers.into_iter().flat_map(f32::to_le_bytes))
            }
            Some(TensorData::Booleans(booleans)) => {
                binary_data.extend(booleans.into_iter().map(u8::from))
            }
            None => {}
        }
        Self {
            parameters: Some(
                serde_json::json!({"binary_data_size": binary_data.len() - start_offset}),
            ),
            ..self
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum TensorData<'m> {
    Texts(Vec<Cow<'m, str>>),
    Numbers(Vec<f32>),
    Booleans(Vec<bool>),
}

impl OutputKind {
    /// Lists the outputs that a version provides with its model's settings.
    pub fn list_available(resolved_version: ResolvedVersion) -> Vec<Self> {
        let mut outputs = match resolved_version.loaded_version.model.task() {
            Task::Regression => vec![Self::Value, Self::Uncertain],
            _ => vec![
                Self::Label,
                Self::Probabilities,
                Self::Classes,
                Self::Uncertain,
            ],
        };
        outputs.extend(resolved_version.has_rules().then_some(Self::Rule));
        outputs.extend(resolved_version.has_canary().then_some(Self::Version));
        outputs
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Label => "label",
            Self::Probabilities => "probabilities",
            Self::Classes => "classes",
            Self::Value => "value",
            Self::Uncertain => "uncertain",
            Self::Rule => "rule",
            Self::Version => "version",
        }
    }

    pub fn datatype(self) -> &'static str {
        match self {
            Self::Label | Self::Classes | Self::Rule | Self::Version => "BYTES",
            Self::Probabilities | Self::Value => "FP32",
            Self::Uncertain => "BOOL",
        }
    }

    pub fn compute_shape(self, text_count: i64, model: &Model) -> Vec<i64> {
        let label_count = model.labels().len() as i64;
        match self {
            Self::Probabilities => vec![text_count, label_count],
            Self::Classes => vec![label_count],
            _ => vec![text_count],
        }
    }

    pub fn build_tensor<'m>(
        self,
        model: &'m Model,
        versioned_predictions: &[VersionedPrediction<'m>],
    ) -> OutputTensor<'m> {
        let predictions = versioned_predictions
            .iter()
            .map(|versioned_prediction| &versioned_prediction.prediction);
        OutputTensor {
            name: self.name(),
            datatype: self.datatype(),
            shape: self.compute_shape(versioned_predictions.len() as i64, model),
            parameters: None,
            data: Some(match self {
                Self::Label => TensorData::Texts(predictions.map(format_label).collect()),
                Self::Probabilities => {
                    TensorData::Numbers(build_probability_matrix(model, versioned_predictions))
                }
                Self::Classes => TensorData::Texts(model.labels().iter().map(Cow::from).collect()),
                Self::Value => TensorData::Numbers(
                    predictions
                        .filter_map(|prediction| prediction.value)
                        .collect(),
                ),
                Self::Uncertain => TensorData::Booleans(
                    predictions.map(|prediction| prediction.uncertain).collect(),
                ),
                Self::Rule => TensorData::Texts(
                    predictions
                        .map(|prediction| prediction.rule.unwrap_or_default().into())
                        .collect(),
                ),
                Self::Version => TensorData::Texts(
                    versioned_predictions
                        .iter()
                        .map(|versioned_prediction| versioned_prediction.version.to_string().into())
                        .collect(),
                ),
            }),
        }
    }
}

fn format_label<'m>(prediction: &Prediction<'m>) -> Cow<'m, str> {
    let format_label_list = || serde_json::json!(prediction.labels).to_string().into();
    prediction
        .label
        .map_or_else(format_label_list, Cow::Borrowed)
}

fn build_probability_matrix(
    model: &Model,
    versioned_predictions: &[VersionedPrediction<'_>],
) -> Vec<f32> {
    let column_by_label: HashMap<&str, usize> =
        model.labels().iter().map(String::as_str).zip(0..).collect();
    let mut matrix = vec![0.0; versioned_predictions.len() * column_by_label.len()];
    for (row, VersionedPrediction { prediction, .. }) in matrix
        .chunks_mut(column_by_label.len())
        .zip(versioned_predictions)
    {
        for &(label, probability) in &prediction.probabilities {
            // A canary may have labels that the active version lacks.
            if let Some(&column) = column_by_label.get(label) {
                row[column] = probability;
            }
        }
    }
    matrix
}

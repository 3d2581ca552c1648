//! The fields of an inference request, and their validation.

use serde::Deserialize;
use utoipa::ToSchema;

use super::INPUT_TENSOR_NAME;
use super::outputs::OutputKind;
use super::tensor::parse_bytes_tensor;
use crate::api_error::{ApiError, ErrorCode};
use crate::http::serde_helpers::{LenientU32, NestedTexts, ObjectOnly};
use crate::json::JsonText;
use crate::service::ResolvedVersion;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InferRequest<'a> {
    /// Returned unchanged in the response.
    pub id: Option<String>,
    #[schema(value_type = Option<InferParameters>)]
    pub parameters: Option<ObjectOnly<InferParameters>>,
    /// One BYTES tensor named `text`.
    #[serde(borrow)]
    #[schema(value_type = Vec<InputTensor>, min_items = 1, max_items = 1)]
    pub inputs: [ObjectOnly<InputTensor<'a>>; 1],
    /// The outputs to return. Default: all.
    #[schema(value_type = Option<Vec<RequestedOutput>>)]
    pub outputs: Option<Vec<ObjectOnly<RequestedOutput>>>,
    /// Ignored. The KServe client repeats the model name from the path here.
    #[serde(rename = "model_name")]
    _model_name: Option<String>,
}

/// Unknown parameters are ignored, because the protocol lets clients add their own.
#[derive(Default, Deserialize, ToSchema)]
pub(super) struct InferParameters {
    /// The decision threshold for the positive label or for each tag, as in `/predict`.
    #[schema(minimum = 0, maximum = 1)]
    pub threshold: Option<f32>,
    /// The probability below which a prediction is uncertain, as in `/predict`.
    #[schema(minimum = 0, maximum = 1)]
    pub min_confidence: Option<f32>,
    /// Returns every output in binary, unless the output's `binary_data` overrides this.
    binary_data_output: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct InputTensor<'a> {
    #[schema(pattern = "^text$")]
    name: String,
    #[schema(pattern = "^BYTES$")]
    datatype: String,
    /// The tensor's dimensions. Any shape is accepted, and each element is one text.
    #[schema(value_type = Vec<u32>)]
    shape: Vec<LenientU32>,
    #[schema(value_type = Option<InputParameters>)]
    parameters: Option<ObjectOnly<InputParameters>>,
    /// The texts, as a flat or nested list. Omit this when the texts follow the JSON in binary.
    #[serde(borrow)]
    #[schema(value_type = Vec<Value>, required)]
    data: Option<NestedTexts<'a>>,
}

#[derive(Deserialize, ToSchema)]
struct InputParameters {
    /// The size of the binary data, in bytes.
    #[schema(value_type = Option<u32>)]
    binary_data_size: Option<LenientU32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RequestedOutput {
    /// `label`, `probabilities`, `classes` or `uncertain`; for regression, `value` or `uncertain`.
    /// A model with rules also has `rule`, and a model with a canary also has `version`.
    name: String,
    #[schema(value_type = Option<OutputParameters>)]
    parameters: Option<ObjectOnly<OutputParameters>>,
}

#[derive(Deserialize, ToSchema)]
struct OutputParameters {
    /// Returns the data in binary after the JSON. `Inference-Header-Content-Length` then gives the
    /// length of the JSON.
    binary_data: Option<bool>,
}

/// The fields of an [`InferRequest`] other than the input.
pub(super) struct InferOptions {
    pub id: String,
    pub parameters: InferParameters,
    pub outputs: Vec<ObjectOnly<RequestedOutput>>,
}

pub(super) struct SelectedOutput {
    pub kind: OutputKind,
    pub is_binary: bool,
}

fn build_invalid_request_error(message: impl ToString) -> ApiError {
    ErrorCode::InvalidRequest.with_message(message)
}

impl<'a> InputTensor<'a> {
    pub fn into_texts(self, binary_data: &'a [u8]) -> Result<Vec<JsonText<'a>>, ApiError> {
        if self.name != INPUT_TENSOR_NAME || self.datatype != "BYTES" {
            return Err(build_invalid_request_error(format!(
                "the input has the name `{:.64}` and the datatype {:.64}; expected `text` and BYTES",
                self.name, self.datatype
            )));
        }
        let element_count = self
            .shape
            .iter()
            .fold(1, |element_count: usize, &dimension| {
                element_count.saturating_mul(dimension.into())
            });
        let declared_size = self
            .parameters
            .and_then(|parameters| parameters.0.binary_data_size)
            .map(usize::from);
        let expected_size = declared_size.unwrap_or(0);
        if expected_size != binary_data.len() {
            return Err(build_invalid_request_error(format!(
                "binary_data_size is {expected_size}, but {} bytes follow the JSON",
                binary_data.len()
            )));
        }
        match (self.data, declared_size) {
            (Some(NestedTexts(texts)), None) if texts.len() == element_count => Ok(texts),
            (Some(NestedTexts(texts)), None) => Err(build_invalid_request_error(format!(
                "the shape has {element_count} elements, and `data` has {}",
                texts.len()
            ))),
            (None, Some(_)) => {
                let texts = parse_bytes_tensor(binary_data, element_count)
                    .map_err(build_invalid_request_error)?;
                Ok(texts
                    .into_iter()
                    .map(|text| JsonText(text.into()))
                    .collect())
            }
            _ => Err(build_invalid_request_error(
                "specify exactly one of `data` and `binary_data_size`",
            )),
        }
    }
}

impl InferOptions {
    /// Returns the distinct requested outputs, or by default all the outputs of `version`.
    pub fn select_outputs(
        &self,
        version: ResolvedVersion<'_>,
    ) -> Result<Vec<SelectedOutput>, ApiError> {
        let available_kinds = OutputKind::list_available(version);
        let is_binary_by_default = self.parameters.binary_data_output == Some(true);
        if self.outputs.is_empty() {
            let select_output = |kind| SelectedOutput {
                kind,
                is_binary: is_binary_by_default,
            };
            return Ok(available_kinds.into_iter().map(select_output).collect());
        }
        let mut selected_outputs: Vec<SelectedOutput> = Vec::new();
        for ObjectOnly(RequestedOutput { name, parameters }) in &self.outputs {
            let Some(&kind) = available_kinds.iter().find(|kind| kind.name() == name) else {
                let names: Vec<_> = available_kinds.iter().map(|kind| kind.name()).collect();
                return Err(build_invalid_request_error(format!(
                    "unknown output `{name:.64}`; this model has {}",
                    names.join(", ")
                )));
            };
            if selected_outputs.iter().all(|output| output.kind != kind) {
                let is_binary = parameters
                    .as_ref()
                    .and_then(|parameters| parameters.0.binary_data)
                    .unwrap_or(is_binary_by_default);
                selected_outputs.push(SelectedOutput { kind, is_binary });
            }
        }
        Ok(selected_outputs)
    }
}

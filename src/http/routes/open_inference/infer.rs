//! The inference routes, with JSON or binary tensors.

use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use serde::Serialize;
use termwise_core::model::{PredictOptions, Prediction};
use utoipa::ToSchema;

use super::outputs::OutputTensor;
use super::request::{InferOptions, InferRequest};
use crate::api_error::{ApiError, ErrorCode};
use crate::http::auth::Principal;
use crate::http::body::BufferedResponse;
use crate::http::json::serialize_response;
use crate::http::memory_budget::RequestMemory;
use crate::http::options::PathParams;
use crate::http::prediction_executor::{ParsedRequest, Protocol, Texts, build_prediction_router};
use crate::http::routes::{ModelPath, VersionPath};
use crate::http::serde_helpers::ObjectOnly;
use crate::http::upload::FileBytes;
use crate::http::{App, AppState, AuthenticatedPrincipal};
use crate::json::parse_json;
use crate::service::{ResolvedVersion, VersionedPrediction};
use crate::store::ModelName;

/// The header that specifies the length of the JSON prefix of a body with binary tensors.
pub const JSON_LENGTH_HEADER: &str = "inference-header-content-length";

#[derive(Serialize, ToSchema)]
struct InferResponse<'a> {
    model_name: &'a str,
    model_version: String,
    /// The request's `id`, or an empty string.
    id: String,
    /// `{"starter": true}` when the built-in starter model made the predictions.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    parameters: Option<serde_json::Value>,
    outputs: Vec<OutputTensor<'a>>,
}

fn build_example_request() -> serde_json::Value {
    serde_json::json!({"inputs": [
        {"name": "text", "datatype": "BYTES", "shape": [1], "data": ["Free entry, win cash"]}
    ]})
}

/// Run a model
///
/// With the header `Inference-Header-Content-Length`, the texts follow that many bytes of JSON,
/// each prefixed with its length as a little-endian 32-bit integer.
#[utoipa::path(post, path = "/v2/models/{name}/infer",
    operation_id = "infer", tag = "Open Inference Protocol",
    params(ModelPath),
    request_body(content = InferRequest, example = json!(build_example_request())),
    responses((status = 200, description = "The output tensors.",
        content((InferResponse = "application/json"), (inline(FileBytes) = "application/octet-stream"))))
)]
pub async fn infer_with_model(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(path): PathParams<ModelPath>,
    request: Request,
) -> Result<Response, ApiError> {
    handle_inference(&app, principal.0, path.name, None, request).await
}

/// Run a version
#[utoipa::path(post, path = "/v2/models/{name}/versions/{version}/infer", tag = "Open Inference Protocol",
    params(VersionPath),
    request_body(content = InferRequest, example = json!(build_example_request())),
    responses((status = 200, description = "The output tensors.",
        content((InferResponse = "application/json"), (inline(FileBytes) = "application/octet-stream"))))
)]
pub async fn infer_with_version(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(path): PathParams<VersionPath>,
    request: Request,
) -> Result<Response, ApiError> {
    handle_inference(&app, principal.0, path.name, Some(path.version), request).await
}

async fn handle_inference(
    app: &App,
    principal: Principal,
    name: ModelName,
    version: Option<u32>,
    request: Request,
) -> Result<Response, ApiError> {
    let json_length_header = request.headers().get(JSON_LENGTH_HEADER).cloned();
    let protocol = InferProtocol {
        name,
        version,
        json_length_header,
    };
    let body = app
        .executor
        .body_reader
        .read_body(request.into_body())
        .await?;
    app.executor
        .execute_request(protocol, principal, body)
        .await
}

struct InferProtocol {
    name: ModelName,
    version: Option<u32>,
    json_length_header: Option<HeaderValue>,
}

impl InferProtocol {
    /// Returns the length of the JSON prefix of a body of `body_length` bytes.
    fn parse_json_length(&self, body_length: usize) -> Result<usize, ApiError> {
        let Some(header) = &self.json_length_header else {
            return Ok(body_length);
        };
        let json_length = header.to_str().ok().and_then(|value| value.parse().ok());
        json_length
            .filter(|&json_length| json_length <= body_length)
            .ok_or_else(|| {
                ErrorCode::InvalidRequest.with_message(format!(
                "Inference-Header-Content-Length is {header:?}; expected an integer from 0 to the \
                 body length, {body_length}"
            ))
            })
    }
}

impl Protocol for InferProtocol {
    type Options = InferOptions;

    fn parse_request<'a>(
        &'a self,
        body: &'a [u8],
    ) -> Result<ParsedRequest<'a, InferOptions>, ApiError> {
        let (json, binary_data) = body.split_at(self.parse_json_length(body.len())?);
        let request: InferRequest<'_> = parse_json(json)?;
        let [ObjectOnly(input)] = request.inputs;
        Ok(ParsedRequest {
            model_name: (*self.name).into(),
            version: self.version,
            texts: Texts::Many(input.into_texts(binary_data)?),
            records: Vec::new(),
            options: InferOptions {
                id: request.id.unwrap_or_default(),
                parameters: request.parameters.unwrap_or_default().0,
                outputs: request.outputs.unwrap_or_default(),
            },
        })
    }

    fn write_response(
        request: ParsedRequest<'_, InferOptions>,
        version: ResolvedVersion<'_>,
        memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError> {
        let ParsedRequest {
            model_name,
            texts,
            options,
            ..
        } = request;
        let model = &version.loaded_version.model;
        let selected_outputs = options.select_outputs(version)?;
        let predict_options = PredictOptions {
            top_terms: 0,
            threshold: options.parameters.threshold,
            min_confidence: options.parameters.min_confidence,
            ..PredictOptions::default()
        };

        // Each tensor spans all the texts, so all the predictions are held at once, and each
        // probability is copied into a tensor.
        let bytes_per_prediction = 2 * size_of::<Prediction>() + 32 * model.labels().len();
        memory.reserve_bytes(texts.len() * bytes_per_prediction)?;
        let router = build_prediction_router(version, &predict_options, texts.len())?;
        let predictions: Vec<_> = texts.iter().map(|text| router.predict(&text.0)).collect();

        let mut binary_data = Vec::new();
        let tensors = selected_outputs.iter().map(|output| {
            match output.kind.build_tensor(model, &predictions) {
                tensor if output.is_binary => tensor.into_binary(&mut binary_data),
                tensor => tensor,
            }
        });
        let infer_response = InferResponse {
            model_name: &model_name,
            model_version: find_common_version(&predictions)
                .unwrap_or(version.loaded_version.version)
                .to_string(),
            id: options.id,
            parameters: version
                .loaded_version
                .is_starter()
                .then(|| serde_json::json!({"starter": true})),
            outputs: tensors.collect(),
        };
        memory.reserve_bytes(2 * binary_data.len())?;
        let mut response = serialize_response(&infer_response, 512 + 64 * texts.len(), memory)?;
        if selected_outputs.iter().any(|output| output.is_binary) {
            append_binary_data(&mut response, binary_data);
        }
        Ok(response)
    }
}

/// Returns the version that made all of `predictions`, if a single version did.
fn find_common_version(predictions: &[VersionedPrediction<'_>]) -> Option<u32> {
    let version = predictions.first()?.version;
    predictions
        .iter()
        .all(|prediction| prediction.version == version)
        .then_some(version)
}

/// Appends `binary_data` to a JSON `response`, and sets the headers of the binary extension.
fn append_binary_data(response: &mut BufferedResponse, binary_data: Vec<u8>) {
    let json_length = response.body().len();
    response.body_mut().extend(binary_data);
    let headers = response.headers_mut();
    headers.insert(JSON_LENGTH_HEADER, json_length.into());
    headers.insert(
        CONTENT_TYPE,
        HeaderValue::from_static("application/octet-stream"),
    );
}

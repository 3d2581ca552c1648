//! `POST /predict`.

use std::borrow::Cow;

use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use termwise_core::model::{Offsets, PredictOptions, Prediction};
use utoipa::ToSchema;

use crate::api_error::{ApiError, ErrorCode};
use crate::http::auth::Principal;
use crate::http::body::{BufferedResponse, RequestBody};
use crate::http::json::{JsonWriter, serialize_response};
use crate::http::memory_budget::RequestMemory;
use crate::http::prediction_executor::{ParsedRequest, Protocol, Texts, build_prediction_router};
use crate::http::serde_helpers::LenientU32;
use crate::http::{App, AppState, AuthenticatedPrincipal};
use crate::json::{JsonRecord, JsonText, parse_json, strip_bom};
use crate::service::{LoadedVersion, ResolvedVersion, VersionedPrediction};
use crate::store::ModelName;

/// The input and the prediction options. Specify exactly one of `text`, `texts`, `record` and
/// `records`.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PredictRequest<'a> {
    /// The text to classify.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    text: Option<JsonText<'a>>,
    /// A batch of texts. `results` lists their predictions in the same order.
    #[serde(borrow)]
    #[schema(value_type = Option<Vec<String>>)]
    texts: Option<Vec<JsonText<'a>>>,
    /// An object keyed by the column names of the training file. Each term then has a `field`.
    record: Option<JsonRecord>,
    /// A batch of records. `results` lists their predictions in the same order.
    records: Option<Vec<JsonRecord>>,
    /// The model's name. Default: `default`.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    model: Option<JsonText<'a>>,
    /// The version number. Default: the active version.
    #[schema(value_type = Option<u32>)]
    version: Option<LenientU32>,
    /// The number of terms to list. Default: 5. 0 omits the explanation and its fields.
    #[schema(value_type = Option<u32>)]
    top_terms: Option<LenientU32>,
    /// The number of probabilities to list. Default: all.
    #[schema(value_type = Option<u32>, minimum = 1)]
    top_labels: Option<LenientU32>,
    /// The label to explain. Default: the predicted label.
    explain: Option<String>,
    /// The decision threshold: for the positive label of a binary model, or for every label of a
    /// multi-label model.
    #[schema(minimum = 0, maximum = 1)]
    threshold: Option<f32>,
    /// A prediction with a lower probability is marked `uncertain`.
    #[schema(minimum = 0, maximum = 1)]
    min_confidence: Option<f32>,
    /// The unit of `spans`. Default: `chars`.
    offsets: Option<Offsets>,
    /// `false` marks the texts as test traffic, which is excluded from metrics, drift detection,
    /// shadow scoring and traffic sampling.
    #[serde(rename = "watch")]
    is_monitored: Option<bool>,
}

/// The version that made the prediction.
#[derive(Serialize, ToSchema)]
pub(super) struct ModelVersionRef<'a> {
    /// The model's name.
    model: &'a str,
    /// The version number. 0 is the built-in starter model.
    version: u32,
    /// Present, and true, when the built-in starter model was used because no model is trained yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    starter: bool,
}

impl<'a> From<&'a LoadedVersion> for ModelVersionRef<'a> {
    fn from(loaded_version: &'a LoadedVersion) -> Self {
        Self {
            model: &loaded_version.name,
            version: loaded_version.version,
            starter: loaded_version.is_starter(),
        }
    }
}

/// The response to `text` or `record`.
#[derive(Serialize, ToSchema)]
struct SingleResponse<'a> {
    #[serde(flatten)]
    version_ref: ModelVersionRef<'a>,
    #[serde(flatten)]
    prediction: Prediction<'a>,
}

/// The response to `texts` or `records`.
#[derive(Serialize, ToSchema)]
struct BatchResponse<'a> {
    #[serde(flatten)]
    version_ref: ModelVersionRef<'a>,
    /// One result per text, in request order.
    results: Vec<BatchResult<'a>>,
}

/// The prediction for one text of a batch.
#[derive(Serialize, ToSchema)]
struct BatchResult<'a> {
    /// The version that predicted this text. Present only while the model has a canary.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    #[serde(flatten)]
    prediction: Prediction<'a>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(
    dead_code,
    reason = "only describes the response in the OpenAPI document"
)]
enum PredictResponse<'a> {
    Single(SingleResponse<'a>),
    Batch(BatchResponse<'a>),
}

/// Classify one or more texts
///
/// The body is parsed as JSON regardless of its content type. A `text/plain` body that is not a
/// JSON object is the text itself. `bias`, the listed contributions and `rest` add up to `score`.
#[utoipa::path(post, path = "/predict",
    operation_id = "predict", tag = "Prediction",
    request_body(content(
        (PredictRequest = "application/json", example = json!({"text": "Free entry, win cash"})),
        (String = "text/plain", example = "Free entry, win cash"),
    )),
    responses(
        (status = 200, description = "The prediction, and the terms that contributed most to it.", body = PredictResponse),
        (status = 404, description = "The model or version does not exist."),
    )
)]
pub async fn predict_texts(
    app: AppState,
    principal: AuthenticatedPrincipal,
    request: Request,
) -> Result<Response, ApiError> {
    handle_prediction(&app, principal.0, request).await
}

#[inline]
pub async fn handle_prediction(
    app: &App,
    principal: Principal,
    request: Request<impl RequestBody>,
) -> Result<Response, ApiError> {
    let content_type = request.headers().get(CONTENT_TYPE);
    let media_type = content_type.and_then(|value| value.as_bytes().get(..10));
    let is_plain_text = media_type.is_some_and(|prefix| prefix.eq_ignore_ascii_case(b"text/plain"));
    let protocol = NativeProtocol {
        is_plain_text,
        can_view_terms: principal.can_view_terms(),
    };
    let body = app.executor.body_reader.read_text(request).await?;
    app.executor
        .execute_request(protocol, principal, body)
        .await
}

struct NativeProtocol {
    is_plain_text: bool,
    can_view_terms: bool,
}

struct NativeOptions {
    predict_options: PredictOptions,
    is_batch: bool,
    is_monitored: bool,
}

impl Protocol for NativeProtocol {
    type Options = NativeOptions;

    #[inline]
    fn parse_request<'a>(
        &'a self,
        body: &'a [u8],
    ) -> Result<ParsedRequest<'a, NativeOptions>, ApiError> {
        let body = strip_bom(body);
        let request = match self.is_plain_text {
            true => parse_plain_text(body)?,
            false => parse_json::<PredictRequest<'_>>(body)?,
        };
        let is_batch = request.texts.is_some() || request.records.is_some();
        let (texts, records) = match (request.text, request.texts, request.record, request.records)
        {
            (Some(text), None, None, None) => (Texts::One(text), Vec::new()),
            (None, Some(texts), None, None) => (Texts::Many(texts), Vec::new()),
            (None, None, Some(record), None) => (Texts::Many(Vec::new()), vec![record]),
            (None, None, None, Some(records)) => (Texts::Many(Vec::new()), records),
            _ => {
                return Err(ErrorCode::InvalidRequest.with_message(
                    "specify exactly one of `text` (a string), `texts` (a list of strings), \
                     `record` (an object) and `records`",
                ));
            }
        };
        let defaults = PredictOptions::default();
        let predict_options = PredictOptions {
            top_terms: match self.can_view_terms {
                true => request.top_terms.map_or(defaults.top_terms, usize::from),
                false => 0,
            },
            top_labels: request.top_labels.map(usize::from),
            explain: request.explain,
            threshold: request.threshold,
            min_confidence: request.min_confidence,
            offsets: request.offsets.unwrap_or(defaults.offsets),
        };
        Ok(ParsedRequest {
            model_name: request
                .model
                .map_or(ModelName::DEFAULT.into(), |name| name.0),
            version: request.version.map(u32::from),
            texts,
            records,
            options: NativeOptions {
                predict_options,
                is_batch,
                is_monitored: request.is_monitored != Some(false),
            },
        })
    }

    #[inline]
    fn write_response(
        request: ParsedRequest<'_, NativeOptions>,
        mut resolved_version: ResolvedVersion<'_>,
        memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError> {
        let ParsedRequest { texts, options, .. } = &request;
        resolved_version.is_monitored = options.is_monitored;
        let router =
            build_prediction_router(resolved_version, &options.predict_options, texts.len())?;
        let version_ref = ModelVersionRef::from(resolved_version.loaded_version);
        let estimated_bytes = 896 + 128 * texts.len();

        if !options.is_batch {
            let VersionedPrediction {
                prediction,
                version,
            } = router.predict(&texts[0].0);
            let version_ref = ModelVersionRef {
                version,
                ..version_ref
            };
            return serialize_response(
                &SingleResponse {
                    version_ref,
                    prediction,
                },
                estimated_bytes,
                memory,
            );
        }

        // This writes a `BatchResponse` incrementally, holding one prediction at a time.
        let has_canary = resolved_version.has_canary();
        let mut writer = JsonWriter::new(memory, estimated_bytes)?;
        writer.write_value(&version_ref)?;
        writer.append_field("results", |writer| {
            writer.write_array(texts.iter(), |writer, text| {
                let VersionedPrediction {
                    prediction,
                    version,
                } = router.predict(&text.0);
                // `BatchResult` uses `serde(flatten)`, which is slow, so it is used only if needed.
                match has_canary {
                    true => writer.write_value(&BatchResult {
                        version: Some(version),
                        prediction,
                    }),
                    false => writer.write_value(&prediction),
                }
            })
        })?;
        Ok(writer.into_response())
    }
}

/// Parses a `text/plain` body: as a request if it is a JSON object, and otherwise as the text.
fn parse_plain_text(body: &[u8]) -> Result<PredictRequest<'_>, ApiError> {
    // Browsers send JSON as `text/plain`, and an unknown field in that JSON must still be an error.
    if body.trim_ascii_start().starts_with(b"{") {
        let parse_result = parse_json(body);
        // A successful parse proves valid syntax, but `JsonText` accepts control characters.
        let is_valid_json = parse_result.is_ok()
            && !body.trim_ascii().iter().any(u8::is_ascii_control)
            || serde_json::from_slice::<IgnoredAny>(body).is_ok();
        if is_valid_json {
            return parse_result;
        }
    }
    let text = str::from_utf8(body).map_err(|error| {
        ErrorCode::InvalidRequest.with_message(format!(
            "the text is not UTF-8 ({error}); specify its charset in Content-Type"
        ))
    })?;
    if text.contains('\0') {
        return Err(ErrorCode::InvalidRequest.with_message(
            "the text contains NUL bytes; if it is UTF-16, send \
             `Content-Type: text/plain; charset=utf-16le`",
        ));
    }
    Ok(PredictRequest {
        text: Some(JsonText(Cow::Borrowed(text))),
        ..PredictRequest::default()
    })
}

//! Handlers that record feedback and report feedback statistics per version.

use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ModelPath;
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::{ExampleInput, LabelSchema, LenientString, Origin};
use crate::http::options::PathParams;
use crate::http::serde_helpers::JsonText;
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::json::{JsonRecord, parse_json};
use crate::service::{FeedbackResponse, FeedbackStats};
use crate::store::ModelName;

/// A text or a record with its ground truth, which is exactly one of `label`, `labels` and `value`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FeedbackRequest<'a> {
    /// The model's name. Default: `default`.
    #[schema(value_type = Option<ModelName>)]
    pub model: Option<ModelName>,
    /// The text.
    #[serde(borrow)]
    #[schema(value_type = Option<String>)]
    pub text: Option<JsonText<'a>>,
    /// An alternative to `text`: an object whose keys are the training file's column names.
    pub record: Option<JsonRecord>,
    /// The correct label, for a single-label model.
    pub label: Option<LenientString>,
    /// The correct labels, for a multi-label model.
    pub labels: Option<Vec<LenientString>>,
    /// The correct value, for a regression model.
    pub value: Option<f64>,
    /// Your ID for the example, such as a ticket number. Default: an ID derived from the text.
    pub id: Option<LenientString>,
    /// Set this to `true` only if the text was sampled regardless of whether the prediction was
    /// correct. Such feedback is used to estimate accuracy in production.
    #[serde(default)]
    #[schema(required = false)]
    pub random_sample: bool,
}

/// Submit the correct label or value for a text
///
/// The feedback is stored as an example for the next training run. The server responds after the
/// write is durable.
#[utoipa::path(post, path = "/feedback",
    operation_id = "give_feedback", tag = "Examples",
    request_body(content = FeedbackRequest,
        example = json!({
            "model": "default", "text": "Free lunch at noon?", "label": "ham", "id": "ticket-1"
        })),
    responses(
        (status = 200, description = "The feedback is stored.", body = FeedbackResponse),
        (status = 404, description = "The model does not exist."),
    )
)]
pub async fn submit_feedback(
    app: AppState,
    principal: AuthenticatedPrincipal,
    request: Request,
) -> Result<Json<FeedbackResponse>, ApiError> {
    let mut body = app.executor.body_reader.read_text(request).await?;
    let FeedbackRequest {
        model,
        text,
        record,
        label,
        labels,
        value,
        id,
        random_sample,
    } = parse_json(&body.bytes)?;
    if label.is_none() && labels.is_none() && value.is_none() {
        return Err(ErrorCode::InvalidRequest
            .with_message("the ground truth is missing; set `label`, `labels` or `value`"));
    }
    let name = model.unwrap_or_default();
    principal.check_model_access(&name)?;
    let active_version = app
        .service
        .models
        .get_version(&name, None)
        .await
        .ok()
        .filter(|active_version| !active_version.is_starter());
    let example_input = ExampleInput {
        id,
        text: text.map(|text| text.0.into_owned()),
        record,
        label,
        labels,
        value,
        random_sample,
        ..ExampleInput::default()
    };
    let text_bytes = example_input.text_bytes();
    let task_version = active_version.clone();
    let snapshot = Arc::clone(&app.service.models.snapshot());
    let validate_and_predict = move || {
        let label_schema = task_version
            .as_ref()
            .map(|active_version| LabelSchema::from_model(&active_version.model));
        let example = example_input.validate(Origin::Feedback, label_schema.as_ref())?;
        let prediction = task_version.map(|active_version| {
            snapshot.predict_without_fallback(&active_version, &example.text)
        });
        Ok::<_, ApiError>((example, prediction))
    };
    let model = active_version
        .as_ref()
        .map(|active_version| &active_version.model);
    let (example, prediction) = app
        .executor
        .run_text_task(&mut body, text_bytes, model, validate_and_predict)
        .await??;
    let versioned_prediction = active_version.as_deref().zip(prediction);
    let response = app
        .admin_services()
        .examples
        .record_feedback(name, example, versioned_prediction)
        .await?;
    app.admin_services()
        .retrainer
        .schedule_check(&response.model);
    Ok(Json(response))
}

/// Get feedback statistics per version
#[utoipa::path(get, path = "/models/{name}/feedback", tag = "Examples", params(ModelPath),
    responses((status = 200, body = FeedbackStats,
        description = "The feedback counts, and the accuracy if there is a random sample."))
)]
pub async fn get_feedback(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<Json<FeedbackStats>, ApiError> {
    Ok(Json(
        app.admin_services()
            .examples
            .compute_feedback_stats(&path.name)
            .await?,
    ))
}

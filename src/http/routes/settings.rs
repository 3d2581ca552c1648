//! Handlers for a model's settings and the monitoring statistics of its active version.

use axum::Json;
use axum::extract::Request;
use termwise_core::message::Message;

use super::ModelPath;
use crate::api_error::{ApiError, ErrorCode};
use crate::http::AppState;
use crate::http::options::PathParams;
use crate::json::parse_json;
use crate::service::MonitoringResponse;
use crate::store::ModelSettings;

/// Get a model's settings
#[utoipa::path(get, path = "/models/{name}/settings", tag = "Models", params(ModelPath),
    responses((status = 200, description = "The settings that have a value.", body = ModelSettings))
)]
pub async fn get_settings(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<Json<ModelSettings>, ApiError> {
    Ok(Json(
        app.admin_services()
            .registry
            .load_manifest_or_not_found(&path.name)
            .await?
            .settings,
    ))
}

/// Replace a model's settings
///
/// Omitted settings are unset. This replica applies the settings before it responds, and other
/// replicas do so within seconds.
#[utoipa::path(put, path = "/models/{name}/settings", tag = "Models", params(ModelPath),
    request_body(content = ModelSettings,
        example = json!({"min_confidence": 0.6, "fallback_label": "review"})),
    responses((status = 200, description = "The settings are stored.", body = ModelSettings))
)]
pub async fn put_settings(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
    request: Request,
) -> Result<Json<ModelSettings>, ApiError> {
    let settings: ModelSettings =
        parse_json(&app.executor.body_reader.read_text(request).await?.bytes)?;
    if !app.settings.keep_examples && settings.collect > Some(0.0) {
        let message = Message::from("this server does not store texts, because ")
            .setting("keep_examples")
            .append(" is false");
        return Err(ErrorCode::InvalidOption
            .with_structured_message(Message::for_option("collect", message)));
    }
    app.admin_services()
        .registry
        .put_settings(&path.name, &settings)
        .await?;
    app.admin_services().retrainer.schedule_check(&path.name);
    Ok(Json(settings))
}

/// Get monitoring statistics for the active version
///
/// Compares the recent traffic on the responding replica with the training baseline.
#[utoipa::path(get, path = "/models/{name}/live",
    operation_id = "get_live_figures", tag = "Models", params(ModelPath),
    responses((status = 200, description = "The monitoring statistics.", body = MonitoringResponse))
)]
pub async fn get_monitoring(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<Json<MonitoringResponse>, ApiError> {
    Ok(Json(
        app.admin_services().get_monitoring_stats(path.name).await?,
    ))
}

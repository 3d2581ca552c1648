//! Handlers for the liveness and readiness probes, the metrics and the OpenAPI document.

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use crate::api_error::{ApiError, ErrorCode};
use crate::http::{AppState, AuthenticatedPrincipal, openapi};

#[derive(Serialize, ToSchema)]
pub struct Health {
    /// The status, which is always `ok`.
    status: &'static str,
    /// The termwise release number.
    release: &'static str,
}

#[derive(Serialize, ToSchema)]
pub struct Readiness {
    /// Whether the server is ready, which is always `true` in a 200 response.
    ready: bool,
    /// The number of models that serve predictions.
    models: usize,
    /// Whether the last poll of the store succeeded. Predictions continue during a store outage.
    store_reachable: bool,
}

/// Check liveness
#[utoipa::path(get, path = "/health", tag = "Operations",
    responses((status = 200, description = "The process is alive.", body = Health))
)]
pub async fn get_health() -> Json<Health> {
    Json(Health {
        status: "ok",
        release: env!("CARGO_PKG_VERSION"),
    })
}

/// Check readiness
///
/// A server with no models is ready, because it must be reachable to receive a training request.
#[utoipa::path(get, path = "/ready",
    operation_id = "get_ready", tag = "Operations",
    responses(
        (status = 200, description = "Every active version is loaded.", body = Readiness),
        (status = 503, description = "A model's active version cannot be loaded."),
    )
)]
pub async fn get_readiness(
    app: AppState,
    principal: AuthenticatedPrincipal,
) -> Result<Json<Readiness>, ApiError> {
    let snapshot = app.service.models.snapshot();
    if let Some(name) = snapshot.find_unavailable_model() {
        let model_description = if app.authenticator.can_view_model(&principal, name) {
            format!("model `{name}`")
        } else {
            "a model".to_owned()
        };
        return Err(ErrorCode::ModelUnavailable.with_message(format!(
            "the active version of {model_description} cannot be loaded; see the server log"
        )));
    }
    Ok(Json(Readiness {
        ready: true,
        models: snapshot.iter_active_versions().count(),
        store_reachable: app.service.models.is_store_reachable(),
    }))
}

/// Get the Prometheus metrics
///
/// The metrics of a model that requires authentication are included only if the client has access
/// to that model.
#[utoipa::path(get, path = "/metrics", tag = "Operations",
    responses((status = 200, description = "The metrics.", body = String,
        content_type = "application/openmetrics-text"))
)]
pub async fn get_metrics(app: AppState, principal: AuthenticatedPrincipal) -> impl IntoResponse {
    let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    (
        [(CONTENT_TYPE, content_type)],
        app.metrics
            .render_metrics(|model| app.authenticator.can_view_model(&principal, model)),
    )
}

/// Get this OpenAPI document
#[utoipa::path(get, path = "/openapi.yaml",
    operation_id = "get_spec", tag = "Operations",
    responses((status = 200, description = "The routes of this server, in OpenAPI 3.1.",
        body = Object, content_type = "application/yaml"))
)]
pub async fn get_openapi_yaml(app: AppState) -> impl IntoResponse {
    let yaml = app
        .openapi_yaml
        .get_or_init(|| openapi::to_yaml(&app.openapi));
    ([(CONTENT_TYPE, "application/yaml")], yaml.clone())
}

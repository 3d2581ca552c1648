//! Handlers that list, get and delete models, and change a model's active version.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ModelPath;
use crate::api_error::ApiError;
use crate::http::options::PathParams;
use crate::http::serde_helpers::LenientU32;
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::json::parse_json;
use crate::service::ModelSummary;

/// A list of models.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct ModelList {
    /// The models, sorted by name.
    pub models: Vec<ModelSummary>,
    /// Whether the built-in starter model serves predictions because no model has been trained.
    pub starter: bool,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ActivateVersionRequest {
    /// The version to activate.
    #[schema(value_type = u32)]
    version: LenientU32,
}

/// List the models
#[utoipa::path(get, path = "/models", tag = "Models",
    responses((status = 200, description = "Every model, with its versions.", body = ModelList))
)]
pub async fn list_models(
    app: AppState,
    principal: AuthenticatedPrincipal,
) -> Result<Json<ModelList>, ApiError> {
    let models = app
        .admin_services()
        .registry
        .list_models(|model| principal.can_access_model(model))
        .await?;
    let is_starter_active = app
        .service
        .models
        .snapshot()
        .iter_active_versions()
        .any(|loaded_version| loaded_version.is_starter());
    Ok(Json(ModelList {
        models,
        starter: is_starter_active,
    }))
}

/// Get a model
#[utoipa::path(get, path = "/models/{name}", tag = "Models", params(ModelPath),
    responses((status = 200, description = "The model, with its versions.", body = ModelSummary))
)]
pub async fn get_model(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<Json<ModelSummary>, ApiError> {
    Ok(Json(
        app.admin_services()
            .registry
            .describe_model(&path.name)
            .await?,
    ))
}

/// Delete a model
///
/// Deletes all versions of the model, including the active version, and its examples and job
/// records.
#[utoipa::path(delete, path = "/models/{name}", tag = "Models", params(ModelPath),
    responses((status = 204, description = "The model is deleted."))
)]
pub async fn delete_model(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<StatusCode, ApiError> {
    app.admin_services()
        .deletion_service
        .delete_model(path.name)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Promote a version
///
/// This replica activates the version before it responds, and other replicas do so within seconds.
#[utoipa::path(put, path = "/models/{name}/active", tag = "Models", params(ModelPath),
    request_body(content = ActivateVersionRequest, example = json!({"version": 1})),
    responses((status = 200, description = "The updated model.", body = ModelSummary))
)]
pub async fn activate_version(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
    request: Request,
) -> Result<Json<ModelSummary>, ApiError> {
    let ActivateVersionRequest { version } =
        parse_json(&app.executor.body_reader.read_text(request).await?.bytes)?;
    let registry = &app.admin_services().registry;
    registry
        .activate_version(&path.name, version.into())
        .await?;
    Ok(Json(registry.describe_model(&path.name).await?))
}

/// Roll back to the previous version
///
/// Reactivates the previously active version and restores its uploaded rows. Each further call
/// rolls back one more activation.
#[utoipa::path(post, path = "/models/{name}/rollback",
    operation_id = "roll_back", tag = "Models", params(ModelPath),
    responses(
        (status = 200, description = "The updated model.", body = ModelSummary),
        (status = 409, description = "No previously active version exists."),
    )
)]
pub async fn roll_back_model(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<Json<ModelSummary>, ApiError> {
    let registry = &app.admin_services().registry;
    registry.roll_back(&path.name).await?;
    Ok(Json(registry.describe_model(&path.name).await?))
}

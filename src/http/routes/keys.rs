//! Handlers that create, list and revoke API keys.
//!
//! An admin key can manage only keys whose models are a subset of its own.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::ModelPath;
use crate::api_error::{ApiError, ErrorCode};
use crate::http::auth::Principal;
use crate::http::options::PathParams;
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::json::parse_json;
use crate::service::{CreateKeyRequest, CreateKeyResponse};
use crate::store::keys::KeyInfo;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct KeyPath {
    /// The key's ID.
    #[param(example = "019b7ec2a1c45f0e9d3b7a61")]
    id: String,
}

/// A list of API keys.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct KeyList {
    /// The keys, oldest first.
    pub keys: Vec<KeyInfo>,
}

/// Create an API key
///
/// Only a hash of the secret is stored. This replica accepts the key immediately, and other
/// replicas accept it within seconds.
#[utoipa::path(post, path = "/keys",
    operation_id = "make_key", tag = "Keys",
    request_body(content = CreateKeyRequest,
        example = json!({"name": "help desk", "role": "teach", "models": ["default"]})),
    responses((status = 201, description = "The key, with its secret.", body = CreateKeyResponse))
)]
pub async fn create_key(
    app: AppState,
    principal: AuthenticatedPrincipal,
    request: Request,
) -> Result<(StatusCode, Json<CreateKeyResponse>), ApiError> {
    let key_request: CreateKeyRequest =
        parse_json(&app.executor.body_reader.read_text(request).await?.bytes)?;
    key_request
        .models
        .iter()
        .try_for_each(|model| principal.check_model_access(model))?;
    if let Principal::Key(creator_key) = &principal.0
        && let Some(creator_rate) = creator_key.info.rate_per_second
        && key_request
            .rate_per_second
            .is_none_or(|rate| rate > creator_rate)
    {
        return Err(ErrorCode::Forbidden.with_message(format!(
            "rate_per_second must be at most {creator_rate}, the rate limit of the requesting key"
        )));
    }
    Ok((
        StatusCode::CREATED,
        Json(app.admin_services().keys.create_key(key_request).await?),
    ))
}

/// List the API keys
#[utoipa::path(get, path = "/keys", tag = "Keys",
    responses((status = 200, description = "The keys, without their secrets.", body = KeyList))
)]
pub async fn list_keys(
    app: AppState,
    principal: AuthenticatedPrincipal,
) -> Result<Json<KeyList>, ApiError> {
    let mut keys = app.admin_services().keys.list_keys().await?;
    keys.retain(|key| {
        key.models
            .iter()
            .all(|model| principal.can_access_model(model))
    });
    Ok(Json(KeyList { keys }))
}

/// Revoke an API key
///
/// Models that require authentication because of this key continue to require it.
#[utoipa::path(delete, path = "/keys/{id}", tag = "Keys", params(KeyPath),
    responses(
        (status = 204, description = "The key is revoked."),
        (status = 404, description = "The key does not exist."),
    )
)]
pub async fn revoke_key(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(path): PathParams<KeyPath>,
) -> Result<StatusCode, ApiError> {
    let keys = &app.admin_services().keys;
    let matched_key = keys
        .list_keys()
        .await?
        .into_iter()
        .find(|key| key.id.to_string() == path.id);
    let key = matched_key.ok_or_else(|| {
        ErrorCode::KeyNotFound.with_message("key not found; GET /keys lists the keys")
    })?;
    if !key
        .models
        .iter()
        .all(|model| principal.can_access_model(model))
    {
        return Err(ErrorCode::Forbidden
            .with_message("the requesting key has no access to some models of the key to revoke"));
    }
    keys.revoke_key(&key).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Allow anonymous access to a model
#[utoipa::path(post, path = "/models/{name}/open",
    operation_id = "reopen_model", tag = "Keys", params(ModelPath),
    responses(
        (status = 204, description = "The model no longer requires authentication."),
        (status = 409, description = "A key with the role `predict` still names the model."),
    )
)]
pub async fn make_model_public(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<StatusCode, ApiError> {
    app.admin_services()
        .keys
        .allow_anonymous_access(&path.name)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

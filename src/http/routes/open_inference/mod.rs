//! The Open Inference Protocol (KServe V2) over REST: health and metadata.

pub mod infer;
mod outputs;
mod request;
mod tensor;

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use self::outputs::OutputKind;
use super::{ModelPath, VersionPath, health};
use crate::api_error::ApiError;
use crate::http::options::PathParams;
use crate::http::{App, AppState, AuthenticatedPrincipal};

const INPUT_TENSOR_NAME: &str = "text";

#[derive(Serialize, ToSchema)]
pub struct ServerMetadata {
    name: &'static str,
    version: &'static str,
    extensions: Vec<&'static str>,
}

#[derive(Serialize, ToSchema)]
pub struct ServerLive {
    live: bool,
}

#[derive(Serialize, ToSchema)]
pub struct ModelReady {
    name: String,
    ready: bool,
}

#[derive(Serialize, ToSchema)]
pub struct ModelMetadata {
    name: String,
    /// The versions that the caller can request, or only the version in the path if there is one.
    versions: Vec<String>,
    platform: &'static str,
    inputs: Vec<TensorMetadata>,
    outputs: Vec<TensorMetadata>,
}

#[derive(Serialize, ToSchema)]
struct TensorMetadata {
    name: &'static str,
    datatype: &'static str,
    /// The tensor's dimensions, where -1 is the number of texts.
    shape: Vec<i64>,
}

/// Describe the server
#[utoipa::path(get, path = "/v2", tag = "Open Inference Protocol",
    responses((status = 200, description = "The server metadata.", body = ServerMetadata))
)]
pub async fn get_server_metadata() -> Json<ServerMetadata> {
    Json(ServerMetadata {
        name: "termwise",
        version: env!("CARGO_PKG_VERSION"),
        extensions: vec!["binary_tensor_data"],
    })
}

/// Check that the server is alive
#[utoipa::path(get, path = "/v2/health/live",
    operation_id = "get_live", tag = "Open Inference Protocol",
    responses((status = 200, description = "The server is alive.", body = ServerLive))
)]
pub async fn get_server_live() -> Json<ServerLive> {
    Json(ServerLive { live: true })
}

/// Check that the server is ready
#[utoipa::path(get, path = "/v2/health/ready", tag = "Open Inference Protocol",
    responses((status = 200, description = "The same response as `/ready`.", body = health::Readiness))
)]
pub async fn get_server_ready(
    app: AppState,
    principal: AuthenticatedPrincipal,
) -> Result<Json<health::Readiness>, ApiError> {
    health::get_readiness(app, principal).await
}

/// Describe a model's tensors
#[utoipa::path(get, path = "/v2/models/{name}", tag = "Open Inference Protocol", params(ModelPath),
    responses((status = 200, description = "The metadata of the active version.", body = ModelMetadata))
)]
pub async fn get_model_metadata(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(path): PathParams<ModelPath>,
) -> Result<Json<ModelMetadata>, ApiError> {
    build_model_metadata(&app, &principal, &path.name, None).await
}

/// Describe a version's tensors
#[utoipa::path(get, path = "/v2/models/{name}/versions/{version}", tag = "Open Inference Protocol",
    params(VersionPath),
    responses((status = 200, description = "The metadata of the version.", body = ModelMetadata))
)]
pub async fn get_version_metadata(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(path): PathParams<VersionPath>,
) -> Result<Json<ModelMetadata>, ApiError> {
    build_model_metadata(&app, &principal, &path.name, Some(path.version)).await
}

/// Check that a model is ready
#[utoipa::path(get, path = "/v2/models/{name}/ready", tag = "Open Inference Protocol", params(ModelPath),
    responses((status = 200, description = "The model is ready.", body = ModelReady))
)]
pub async fn get_model_ready(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
) -> Result<Json<ModelReady>, ApiError> {
    check_model_ready(&app, &path.name, None).await
}

/// Check that a version is ready
#[utoipa::path(get, path = "/v2/models/{name}/versions/{version}/ready", tag = "Open Inference Protocol",
    params(VersionPath),
    responses((status = 200, description = "The version is ready.", body = ModelReady))
)]
pub async fn get_version_ready(
    app: AppState,
    PathParams(path): PathParams<VersionPath>,
) -> Result<Json<ModelReady>, ApiError> {
    check_model_ready(&app, &path.name, Some(path.version)).await
}

async fn check_model_ready(
    app: &App,
    name: &str,
    version: Option<u32>,
) -> Result<Json<ModelReady>, ApiError> {
    let loaded_version = app.service.models.get_version(name, version).await?;
    Ok(Json(ModelReady {
        name: loaded_version.name.to_string(),
        ready: true,
    }))
}

async fn build_model_metadata(
    app: &App,
    principal: &AuthenticatedPrincipal,
    name: &str,
    version: Option<u32>,
) -> Result<Json<ModelMetadata>, ApiError> {
    let loaded_version = app.service.models.get_version(name, version).await?;
    let snapshot = app.service.models.snapshot();
    let mut versions: Vec<_> = snapshot
        .iter_version_numbers(name)
        .filter(|_| version.is_none() && principal.can_pin_version())
        .collect();
    if versions.is_empty() {
        versions.push(loaded_version.version);
    }
    let resolved_version = snapshot.resolve_version(name, version, Some(&loaded_version))?;
    let outputs = OutputKind::list_available(resolved_version)
        .into_iter()
        .map(|output| TensorMetadata {
            name: output.name(),
            datatype: output.datatype(),
            shape: output.compute_shape(-1, &loaded_version.model),
        });
    Ok(Json(ModelMetadata {
        name: loaded_version.name.to_string(),
        versions: versions.iter().map(u32::to_string).collect(),
        platform: "termwise",
        inputs: vec![TensorMetadata {
            name: INPUT_TENSOR_NAME,
            datatype: "BYTES",
            shape: vec![-1],
        }],
        outputs: outputs.collect(),
    }))
}

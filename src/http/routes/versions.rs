//! Handlers that import, get, download and delete a version.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, LOCATION};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use termwise_core::model::LabelTerms;
use utoipa::{IntoParams, ToSchema};

use super::{ModelPath, VersionPath};
use crate::api_error::ApiError;
use crate::http::AppState;
use crate::http::options::{PathParams, RequestOptions, list_option_names};
use crate::http::upload::{self, FileBytes, FileForm};
use crate::service::{ActivationMode, PublishResponse, VersionDetail};
use crate::store::ModelName;

const DEFAULT_TERM_COUNT: u32 = 20;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct ImportOptions {
    /// When to activate the version. `auto` activates it only if the model has no active version.
    #[param(inline)]
    activate: ActivationMode,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct TermsOptions {
    /// The number of positive and of negative terms to return per label. Default: 20.
    count: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct TopTermsResponse {
    model: ModelName,
    version: u32,
    /// One entry per label. A regression model has a single entry.
    labels: Vec<LabelTerms>,
}

/// Import a model file or a weight table
///
/// Send the file as the form field `file` or as the raw body. The file is fully validated before it
/// is stored.
#[utoipa::path(post, path = "/models/{name}/versions", tag = "Models",
    params(ModelPath, ImportOptions),
    request_body(content(
        (inline(FileBytes) = "application/octet-stream", example = json!(
            r#"{"labels": ["ham", "spam"], "weights": {"win cash": {"spam": 2.0}, "lunch": {"spam": -1.0}}}"#
        )),
        (inline(FileForm) = "multipart/form-data"),
    )),
    responses(
        (status = 201, description = "The new version.", body = PublishResponse,
            headers(("Location" = String,
                description = "The version's URL, relative to the request URL."))),
        (status = 422, description = "The file is not a complete, valid model."),
    )
)]
pub async fn import_version(
    app: AppState,
    PathParams(ModelPath { name }): PathParams<ModelPath>,
    request: Request,
) -> Result<impl IntoResponse, ApiError> {
    let upload_request =
        upload::receive_upload(&app, request, &list_option_names::<ImportOptions>()).await?;
    let ImportOptions { activate } = upload_request.options.parse_group()?;
    let task_runner = &app.admin_services().task_runner;
    let response = task_runner
        .import_model(name, activate, upload_request.require_file()?)
        .await?;
    let location = format!("versions/{}", response.version);
    Ok((StatusCode::CREATED, [(LOCATION, location)], Json(response)))
}

/// Get a version and its report
#[utoipa::path(get, path = "/models/{name}/versions/{version}", tag = "Models", params(VersionPath),
    responses((status = 200, description = "The version.", body = VersionDetail))
)]
pub async fn get_version(
    app: AppState,
    PathParams(VersionPath { name, version }): PathParams<VersionPath>,
) -> Result<Json<VersionDetail>, ApiError> {
    Ok(Json(
        app.admin_services()
            .registry
            .get_version_detail(&name, version)
            .await?,
    ))
}

/// Delete a version
#[utoipa::path(delete, path = "/models/{name}/versions/{version}", tag = "Models",
    params(VersionPath),
    responses(
        (status = 204, description = "The version is deleted. Its number is never reused."),
        (status = 409, description = "The version is the active, shadow or canary version, and cannot be deleted."),
    )
)]
pub async fn delete_version(
    app: AppState,
    PathParams(VersionPath { name, version }): PathParams<VersionPath>,
) -> Result<StatusCode, ApiError> {
    app.admin_services()
        .registry
        .delete_version(&name, version)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List a version's highest-weighted terms
#[utoipa::path(get, path = "/models/{name}/versions/{version}/terms", tag = "Models",
    params(VersionPath, TermsOptions),
    responses((status = 200, description = "The positive and negative terms of each label.",
        body = TopTermsResponse))
)]
pub async fn get_terms(
    app: AppState,
    PathParams(VersionPath { name, version }): PathParams<VersionPath>,
    options: RequestOptions,
) -> Result<Json<TopTermsResponse>, ApiError> {
    let params: TermsOptions = options.parse_group()?;
    let term_count = params.count.unwrap_or(DEFAULT_TERM_COUNT) as usize;
    Ok(Json(TopTermsResponse {
        labels: app
            .admin_services()
            .registry
            .get_top_terms(&name, version, term_count)
            .await?,
        model: name,
        version,
    }))
}

/// Download a version's model file
#[utoipa::path(get, path = "/models/{name}/versions/{version}/file",
    operation_id = "get_file", tag = "Models",
    params(VersionPath),
    responses((status = 200, description = "The safetensors file.", body = inline(FileBytes),
        content_type = "application/octet-stream"))
)]
pub async fn download_model_file(
    app: AppState,
    PathParams(VersionPath { name, version }): PathParams<VersionPath>,
) -> Result<impl IntoResponse, ApiError> {
    let file = app
        .admin_services()
        .registry
        .read_model_file(&name, version)
        .await?;
    let content_disposition = format!("attachment; filename=\"{name}-{version}.safetensors\"");
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, content_disposition),
    ];
    Ok((headers, file))
}

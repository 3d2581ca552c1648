//! Handlers that delete an example, rename labels and erase texts.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::api_error::ApiError;
use crate::http::AppState;
use crate::http::options::PathParams;
use crate::http::routes::ModelPath;
use crate::json::parse_json;
use crate::service::{EraseResponse, RenameLabelsResponse};
use crate::store::ModelName;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ExamplePath {
    /// The model's name.
    #[param(inline, example = "default")]
    name: ModelName,
    /// The example's ID.
    #[param(example = "ticket-1")]
    id: String,
}

/// A request to rename labels.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RenameLabelsRequest {
    /// A map from old to new label names. Renaming a label to an existing name merges the two.
    pub rename: BTreeMap<String, String>,
}

/// A request to erase texts.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EraseRequest {
    /// The case-insensitive substring to search for, such as an email address.
    #[schema(min_length = 1, max_length = 1000)]
    pub contains: String,
}

/// Delete an example
///
/// Later versions are not trained on the example. To also remove its text from the store's files,
/// use `/models/{name}/erase`.
#[utoipa::path(delete, path = "/models/{name}/examples/{id}", tag = "Examples", params(ExamplePath),
    responses((status = 204, description = "The example is deleted."))
)]
pub async fn delete_example(
    app: AppState,
    PathParams(path): PathParams<ExamplePath>,
) -> Result<StatusCode, ApiError> {
    app.admin_services()
        .examples
        .delete_example(&path.name, &path.id)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Rename or merge labels
///
/// The examples are updated immediately, and predictions use the new labels from the next version.
/// The promotion gate treats the removal of the old labels as intentional.
#[utoipa::path(post, path = "/models/{name}/labels", tag = "Examples", params(ModelPath),
    request_body(content = RenameLabelsRequest, example = json!({"rename": {"ham": "Ham"}})),
    responses((status = 200, description = "The labels are renamed.", body = RenameLabelsResponse))
)]
pub async fn rename_labels(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
    request: Request,
) -> Result<Json<RenameLabelsResponse>, ApiError> {
    let RenameLabelsRequest {
        rename: label_mapping,
    } = parse_json(&app.executor.body_reader.read_text(request).await?.bytes)?;
    Ok(Json(
        app.admin_services()
            .examples
            .rename_labels(&path.name, label_mapping)
            .await?,
    ))
}

/// Erase texts
///
/// Removes the examples that contain the substring from every file in the store, and redacts their
/// excerpts in reports and jobs. The model's unfinished jobs are cancelled. To complete the
/// erasure, retrain the model and delete the versions that the response lists.
#[utoipa::path(post, path = "/models/{name}/erase", tag = "Examples", params(ModelPath),
    request_body(content = EraseRequest, example = json!({"contains": "someone@example.com"})),
    responses((status = 200, description = "The texts are erased.", body = EraseResponse))
)]
pub async fn erase_texts(
    app: AppState,
    PathParams(path): PathParams<ModelPath>,
    request: Request,
) -> Result<Json<EraseResponse>, ApiError> {
    let EraseRequest {
        contains: substring,
    } = parse_json(&app.executor.body_reader.read_text(request).await?.bytes)?;
    Ok(Json(
        app.admin_services()
            .deletion_service
            .erase_texts(path.name, substring)
            .await?,
    ))
}

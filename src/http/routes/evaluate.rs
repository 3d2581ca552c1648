//! `POST /evaluate`: evaluation of a version on an uploaded corpus.

use axum::Json;
use axum::extract::Request;
use serde::Deserialize;
use termwise_corpus::ReadOptions;
use utoipa::IntoParams;

use super::EXAMPLE_CORPUS;
use crate::api_error::ApiError;
use crate::http::options::list_option_names;
use crate::http::upload::{self, FileBytes, FileForm};
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::store::ModelName;
use crate::worker::protocol::EvaluateResponse;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct EvaluateParams {
    /// The name of the model to evaluate. Default: `default`.
    #[param(inline)]
    model: ModelName,
    /// The version to evaluate. Default: the active version.
    version: Option<u32>,
}

/// Evaluate a model on a corpus
///
/// Upload the corpus as for `/train`. The server reads the columns that the model was trained on,
/// and stores nothing.
#[utoipa::path(post, path = "/evaluate", tag = "Training", params(EvaluateParams, ReadOptions),
    request_body(content(
        (inline(FileBytes) = "application/octet-stream", example = json!(EXAMPLE_CORPUS)),
        (inline(FileForm) = "multipart/form-data"),
    )),
    responses(
        (status = 200, description = "The evaluation metrics.", body = EvaluateResponse),
        (status = 404, description = "The model or version does not exist."),
        (status = 422, description = "The corpus is unreadable or incompatible with the model."),
    )
)]
pub async fn evaluate_model(
    app: AppState,
    principal: AuthenticatedPrincipal,
    request: Request,
) -> Result<Json<EvaluateResponse>, ApiError> {
    let field_names = [
        list_option_names::<EvaluateParams>(),
        list_option_names::<ReadOptions>(),
    ]
    .concat();
    let upload_request = upload::receive_upload(&app, request, &field_names).await?;
    let params: EvaluateParams = upload_request.options.parse_group()?;
    let read_options = upload_request.options.parse_group()?;
    principal.check_model_access(&params.model)?;
    let task_runner = &app.admin_services().task_runner;
    let evaluation = task_runner.evaluate_version(
        params.model,
        params.version,
        upload_request.require_file()?,
        read_options,
    );
    Ok(Json(evaluation.await?))
}

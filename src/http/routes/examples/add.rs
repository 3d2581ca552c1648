//! `POST /models/{name}/examples`: adding and updating examples.

use axum::Json;
use axum::extract::Request;
use serde::Deserialize;
use termwise_corpus::ReadOptions;
use utoipa::IntoParams;

use crate::api_error::ApiError;
use crate::examples::{ExampleInputList, Origin};
use crate::http::AppState;
use crate::http::options::{PathParams, list_option_names};
use crate::http::routes::{EXAMPLE_CORPUS, ModelPath};
use crate::http::upload::{self, FileBytes, FileForm};
use crate::worker::protocol::AddExamplesResponse;

/// A JSON list up to this size is parsed in the server process, without starting a worker.
const MAX_INLINE_BYTES: u64 = 256 << 10;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct AddOptions {
    /// The origin of examples that do not specify one. Default: `upload`.
    #[param(inline)]
    origin: Option<Origin>,
    /// If `false`, the file is read as unlabelled texts. A single-column file is always read as
    /// unlabelled.
    #[serde(rename = "labelled")]
    is_labelled: Option<bool>,
}

/// Add or update examples
///
/// The body is `{"examples": [...]}`, or a file in any format that `/train` accepts. The model is
/// created if it does not exist. To train on the examples, call `/train?source=examples`.
#[utoipa::path(post, path = "/models/{name}/examples", tag = "Examples",
    params(ModelPath, AddOptions, ReadOptions),
    request_body(content(
        (ExampleInputList = "application/json",
            example = json!({"examples": [
                {"id": "ticket-1", "text": "Is lunch free today?", "label": "ham"}
            ]})),
        (inline(FileBytes) = "application/octet-stream", example = json!(EXAMPLE_CORPUS)),
        (inline(FileForm) = "multipart/form-data"),
    )),
    responses(
        (status = 200, description = "The examples are stored.", body = AddExamplesResponse),
        (status = 422, description = "The file cannot be parsed."),
    )
)]
pub async fn add_examples(
    app: AppState,
    PathParams(ModelPath { name }): PathParams<ModelPath>,
    request: Request,
) -> Result<Json<AddExamplesResponse>, ApiError> {
    let field_names = [
        list_option_names::<AddOptions>(),
        list_option_names::<ReadOptions>(),
    ]
    .concat();
    let upload_request = upload::receive_upload(&app, request, &field_names).await?;
    let add_options: AddOptions = upload_request.options.parse_group()?;
    let read_options = upload_request.options.parse_group()?;
    let admin_services = app.admin_services();
    let file = upload_request.require_file()?;
    let origin = add_options.origin.unwrap_or(Origin::Upload);
    let response = if file.size_bytes() <= MAX_INLINE_BYTES
        && let body = file.read_to_vec().await?
        && ExampleInputList::has_json_prefix(&body)
    {
        admin_services
            .examples
            .add_examples(&name, ExampleInputList::parse(&body)?, origin)
            .await?
    } else {
        admin_services
            .task_runner
            .add_examples(
                name.clone(),
                file,
                read_options,
                origin,
                add_options.is_labelled.unwrap_or(true),
            )
            .await?
    };
    admin_services.retrainer.schedule_check(&name);
    Ok(Json(response))
}

//! `POST /worth-labelling`.

use axum::extract::Request;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use termwise_train::{select_diverse_texts, select_for_labelling};
use utoipa::ToSchema;

use crate::api_error::{ApiError, ErrorCode};
use crate::http::body::BufferedResponse;
use crate::http::json::serialize_response;
use crate::http::memory_budget::RequestMemory;
use crate::http::prediction_executor::{ParsedRequest, Protocol, Texts};
use crate::http::serde_helpers::{JsonText, LenientU32};
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::json::parse_json;
use crate::service::{LoadedVersion, ResolvedVersion};
use crate::store::ModelName;

const DEFAULT_SELECTION_COUNT: usize = 20;
/// The maximum memory that tokenization needs per byte of text.
const TOKEN_BYTES_PER_INPUT_BYTE: usize = 50;

/// The unlabelled texts to select from.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SelectionRequest<'a> {
    /// The candidate texts.
    #[serde(borrow)]
    #[schema(value_type = Vec<String>)]
    texts: Vec<JsonText<'a>>,
    /// The number of texts to select. Default: 20.
    #[schema(value_type = Option<u32>)]
    count: Option<LenientU32>,
    /// The model's name. Default: `default`.
    #[schema(value_type = Option<ModelName>)]
    model: Option<ModelName>,
    /// The version number. Default: the active version.
    #[schema(value_type = Option<u32>)]
    version: Option<LenientU32>,
}

#[derive(Serialize, ToSchema)]
struct SelectionResponse<'a> {
    /// The model's name.
    model: &'a str,
    /// The version whose uncertainty determined the selection. Absent if the model has no active
    /// version, in which case the texts are selected for diversity alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    /// The selected texts, most informative first.
    results: Vec<SelectedText<'a>>,
}

#[derive(Serialize, ToSchema)]
struct SelectedText<'a> {
    /// The zero-based index of the text in `texts`.
    index: usize,
    /// The text.
    text: &'a str,
}

/// Select the most informative texts to label
///
/// Active learning: selects the texts whose labels would improve the model most. If the model has
/// no active version, selects a diverse subset.
#[utoipa::path(post, path = "/worth-labelling",
    operation_id = "pick_texts", tag = "Prediction",
    request_body(content = SelectionRequest,
        example = json!({"texts": ["Win cash now", "Is lunch free today?", "See you at dinner"], "count": 1})),
    responses(
        (status = 200, description = "The selected texts.", body = SelectionResponse),
        (status = 404, description = "The version does not exist."),
    )
)]
pub async fn select_texts(
    app: AppState,
    principal: AuthenticatedPrincipal,
    request: Request,
) -> Result<Response, ApiError> {
    let body = app.executor.body_reader.read_text(request).await?;
    app.executor
        .execute_request(SelectionProtocol, principal.0, body)
        .await
}

struct SelectionProtocol;

struct SelectionOptions {
    selection_count: usize,
    body_bytes: usize,
}

impl Protocol for SelectionProtocol {
    type Options = SelectionOptions;

    // Selection uses parallel iterators, which must run on the CPU pool.
    const REQUIRES_CPU_POOL: bool = true;

    fn parse_request<'a>(
        &'a self,
        body: &'a [u8],
    ) -> Result<ParsedRequest<'a, SelectionOptions>, ApiError> {
        let request: SelectionRequest<'_> = parse_json(body)?;
        Ok(ParsedRequest {
            model_name: request.model.unwrap_or_default().to_string().into(),
            version: request.version.map(u32::from),
            texts: Texts::Many(request.texts),
            records: Vec::new(),
            options: SelectionOptions {
                selection_count: request.count.map_or(DEFAULT_SELECTION_COUNT, usize::from),
                body_bytes: body.len(),
            },
        })
    }

    fn write_response(
        request: ParsedRequest<'_, SelectionOptions>,
        version: ResolvedVersion<'_>,
        memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError> {
        // The starter was not trained on the user's labels, so it is used only if it is pinned.
        let is_usable = !version.loaded_version.is_starter() || version.is_pinned;
        write_selection(
            &request,
            is_usable.then_some(version.loaded_version),
            memory,
        )
    }

    fn handle_unresolved_version(
        request: ParsedRequest<'_, SelectionOptions>,
        error: ApiError,
        memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError> {
        if error.code == ErrorCode::ModelNotFound && request.version.is_none() {
            return write_selection(&request, None, memory);
        }
        Err(error)
    }
}

/// Selects texts by the uncertainty of `loaded_version`, or by diversity alone if it is `None`.
fn write_selection(
    request: &ParsedRequest<'_, SelectionOptions>,
    loaded_version: Option<&LoadedVersion>,
    memory: &mut RequestMemory<'_>,
) -> Result<BufferedResponse, ApiError> {
    let texts: Vec<&str> = request.texts.iter().map(|text| &*text.0).collect();
    // Each thread scores one text at a time, and the tokens of recent selections are retained.
    let estimate_memory_bytes = |text: &&str| {
        loaded_version.map_or(text.len() * TOKEN_BYTES_PER_INPUT_BYTE, |loaded_version| {
            loaded_version.model.estimate_memory_bytes(text)
        })
    };
    let max_memory_bytes = texts.iter().map(estimate_memory_bytes).max();
    let thread_count = rayon::current_num_threads().min(texts.len());
    memory.reserve_bytes(
        max_memory_bytes.unwrap_or(0) * (thread_count + 1) + 4 * request.options.body_bytes,
    )?;
    let selection_count = request.options.selection_count.min(texts.len());
    let selected_indices = match loaded_version {
        Some(loaded_version) => {
            select_for_labelling(&loaded_version.model, &texts, selection_count)
        }
        None => select_diverse_texts(&texts, selection_count),
    };
    let to_selected_text = |index| SelectedText {
        index,
        text: texts[index],
    };
    let response = SelectionResponse {
        model: &request.model_name,
        version: loaded_version.map(|loaded_version| loaded_version.version),
        results: selected_indices.into_iter().map(to_selected_text).collect(),
    };
    serialize_response(&response, 128 * selection_count, memory)
}

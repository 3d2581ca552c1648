//! Handlers that list and export examples and count their labels.

use axum::Json;
use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use termwise_core::message::Message;
use termwise_corpus::formula_escape::escape_formula_to_string;
use utoipa::{IntoParams, ToSchema};

use crate::api_error::{ApiError, ErrorCode};
use crate::examples::ExampleInput;
use crate::http::AppState;
use crate::http::options::{PathParams, RequestOptions};
use crate::http::routes::ModelPath;
use crate::service::{ExampleFilter, ExamplePage, LabelCounts};
use crate::store::ModelName;

const DEFAULT_PAGE_SIZE: u32 = 100;
const MAX_PAGE_SIZE: u32 = 10_000;
/// Small enough that encoding a chunk does not block the async runtime.
const ROWS_PER_CHUNK: usize = 256;

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct PaginationParams {
    /// The page size, up to 10,000. Default: 100.
    #[param(minimum = 1, maximum = 10000)]
    limit: Option<u32>,
    /// The pagination cursor: the `next` value of the previous page.
    #[param(pattern = "^[0-9]{1,18}$|^[1-8][0-9]{18}$")]
    next: Option<String>,
    /// If `true`, the response is a single page of randomly sampled examples.
    sample: Option<bool>,
    /// Exports all matching examples as one file in this format, instead of returning a page.
    #[param(inline)]
    format: Option<ExportFormat>,
}

/// The file format of an export.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    /// CSV for spreadsheets. A cell that would be evaluated as a formula is prefixed with an
    /// apostrophe.
    Csv,
    /// JSON Lines, with one example per line. The export is lossless and can be reimported with
    /// its IDs.
    Jsonl,
}

/// List, search or export the examples
#[utoipa::path(get, path = "/models/{name}/examples", tag = "Examples",
    params(ModelPath, ExampleFilter, PaginationParams),
    responses(
        (status = 200, description = "A page of examples, or an export with `format`.", content(
            (ExamplePage = "application/json"),
            (String = "text/csv"),
            (String = "application/x-ndjson"),
        )),
        (status = 413, description = "The examples exceed `examples_memory_mb`."),
    )
)]
pub async fn list_examples(
    app: AppState,
    PathParams(ModelPath { name }): PathParams<ModelPath>,
    options: RequestOptions,
) -> Result<Response, ApiError> {
    let PaginationParams {
        limit,
        next: cursor,
        sample: is_sample,
        format,
    } = options.parse_group()?;
    let limit = limit.unwrap_or(DEFAULT_PAGE_SIZE);
    if !(1..=MAX_PAGE_SIZE).contains(&limit) {
        let message = format!(
            "expected 1 to {MAX_PAGE_SIZE}, got {limit}; use format=jsonl to export all examples"
        );
        return Err(
            ErrorCode::InvalidOption.with_structured_message(Message::for_option("limit", message))
        );
    }
    let filter = options.parse_group()?;
    if let Some(format) = format {
        return export_examples(&app, &name, filter, format).await;
    }
    let matched_examples = app
        .admin_services()
        .examples
        .find_examples(&name, filter)
        .await?;
    let page = if is_sample == Some(true) {
        tokio::task::spawn_blocking(move || matched_examples.into_random_page(limit as usize))
            .await
            .map_err(|join_error| ErrorCode::Internal.with_message(join_error))?
    } else {
        matched_examples.get_page(cursor.as_deref(), limit as usize)?
    };
    Ok(Json(page).into_response())
}

/// Streams the examples that match `filter` as a file attachment.
async fn export_examples(
    app: &AppState,
    name: &ModelName,
    filter: ExampleFilter,
    format: ExportFormat,
) -> Result<Response, ApiError> {
    let matched_examples = app
        .admin_services()
        .examples
        .find_examples(name, filter)
        .await?;
    let columns = matched_examples.collect_columns();
    let (media_type, extension, header_bytes) = match format {
        ExportFormat::Csv => {
            let column_names = ["id"]
                .into_iter()
                .chain(columns.iter().map(String::as_str))
                .chain(["label", "origin", "time"]);
            (
                "text/csv; charset=utf-8",
                "csv",
                encode_csv_rows([column_names.map(str::to_owned).collect()]),
            )
        }
        ExportFormat::Jsonl => ("application/x-ndjson", "jsonl", Vec::new()),
    };
    let chunks = stream::unfold(
        (matched_examples, columns, 0),
        move |(matched_examples, columns, offset)| async move {
            let rows = matched_examples.get_range(offset, ROWS_PER_CHUNK);
            (!rows.is_empty()).then(|| {
                (
                    encode_rows(format, &columns, &rows),
                    (matched_examples, columns, offset + rows.len()),
                )
            })
        },
    );
    // The stream is fused because the compression layer polls it again after it ends.
    let body = stream::iter([header_bytes])
        .chain(chunks.fuse())
        .map(Ok::<_, !>);
    let content_disposition = format!("attachment; filename=\"{name}-examples.{extension}\"");
    let headers = [
        (CONTENT_TYPE, media_type.to_owned()),
        (CONTENT_DISPOSITION, content_disposition),
    ];
    Ok((headers, Body::from_stream(body)).into_response())
}

/// Count the examples per label
#[utoipa::path(get, path = "/models/{name}/labels", tag = "Examples", params(ModelPath),
    responses((status = 200, description = "The example counts.", body = LabelCounts))
)]
pub async fn count_labels(
    app: AppState,
    PathParams(ModelPath { name }): PathParams<ModelPath>,
) -> Result<Json<LabelCounts>, ApiError> {
    Ok(Json(
        app.admin_services().examples.count_labels(&name).await?,
    ))
}

const INFALLIBLE_WRITE: &str = "serializing an example to a `Vec` cannot fail";

fn encode_rows(format: ExportFormat, columns: &[String], rows: &[ExampleInput]) -> Vec<u8> {
    if format == ExportFormat::Csv {
        return encode_csv_rows(rows.iter().map(|row| {
            let mut cells = Vec::from(row.to_cells());
            cells.splice(
                1..2,
                columns.iter().map(|column| row.get_cell(column).to_owned()),
            );
            cells
        }));
    }
    let mut buffer = Vec::new();
    for row in rows {
        serde_json::to_writer(&mut buffer, row).expect(INFALLIBLE_WRITE);
        buffer.push(b'\n');
    }
    buffer
}

fn encode_csv_rows(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer
            .write_record(
                row.into_iter()
                    .map(|cell| escape_formula_to_string(cell.into())),
            )
            .expect(INFALLIBLE_WRITE);
    }
    writer.into_inner().expect(INFALLIBLE_WRITE)
}

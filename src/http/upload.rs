//! Streams an upload to disk, from a multipart form or from the raw request body.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tokio::sync::SemaphorePermit;
use utoipa::ToSchema;

use super::App;
use super::body::map_body_error;
use super::options::{RequestOptions, check_option_name};
use crate::api_error::{ApiError, ErrorCode};
use crate::service::Upload;

/// The maximum form data buffered in memory: one option's value, or bytes outside any field.
const MAX_BUFFERED_BYTES: usize = 8 << 20;

/// The contents of a file. The format is detected from the bytes, regardless of the file name and
/// content type.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub(super) struct FileBytes(
    #[expect(dead_code, reason = "only defines an OpenAPI schema")] Vec<u8>,
);

/// A multipart form with one file.
#[derive(ToSchema)]
#[expect(dead_code, reason = "only defines an OpenAPI schema")]
pub(super) struct FileForm {
    #[schema(inline)]
    file: FileBytes,
}

/// The files and options of an upload request.
pub(super) struct UploadRequest<'a> {
    /// The main file, or `None` if it is missing or empty.
    pub file: Option<Upload>,
    /// The form field `test`, if the route accepts it.
    pub test: Option<Upload>,
    /// The form field `unlabelled`, if the route accepts it.
    pub unlabelled_upload: Option<Upload>,
    /// The options from both the query string and the form.
    pub options: RequestOptions,
    /// Limits the number of concurrent requests that have files on disk.
    pub permit: SemaphorePermit<'a>,
}

/// The files of a request body, by form field name.
#[derive(Default)]
struct UploadedFiles {
    file: Option<Upload>,
    test: Option<Upload>,
    unlabelled_upload: Option<Upload>,
}

/// Saves the files of `request`. `allowed_fields` lists the accepted form fields other than `file`.
pub(super) async fn receive_upload<'a>(
    app: &'a App,
    request: Request,
    allowed_fields: &[String],
) -> Result<UploadRequest<'a>, ApiError> {
    let permit = app.admin_services().uploads.acquire_permit()?;
    let mut options = RequestOptions::from_uri(request.uri())?;
    let content_type = request.headers().get(CONTENT_TYPE);
    let content_type = content_type.and_then(|value| value.to_str().ok());
    let boundary = content_type
        .filter(|value| {
            value
                .to_ascii_lowercase()
                .starts_with("multipart/form-data")
        })
        .map(multer::parse_boundary);
    let chunks = stream_limited_chunks(app, request)?;

    let files = match boundary.transpose().map_err(map_multipart_error)? {
        Some(boundary) => read_form(app, chunks, boundary, allowed_fields, &mut options).await?,
        None => UploadedFiles {
            file: Some(save_upload(app, None, chunks).await?),
            ..UploadedFiles::default()
        },
    };
    let is_non_empty = |upload: &Upload| upload.size_bytes() > 0;
    Ok(UploadRequest {
        file: files.file.filter(is_non_empty),
        test: files.test,
        unlabelled_upload: files.unlabelled_upload.filter(is_non_empty),
        options,
        permit,
    })
}

impl UploadRequest<'_> {
    /// Returns the main file, or an error if it is missing or empty.
    pub fn require_file(&self) -> Result<&Upload, ApiError> {
        self.file.as_ref().ok_or_else(|| {
            ErrorCode::InvalidRequest.with_message(
                "the file is missing or empty; send it as the form field `file` \
                 (curl -F file=@PATH) or as the body (curl --data-binary @PATH)",
            )
        })
    }
}

/// Streams the chunks of the request body. The stream fails if the total size exceeds
/// `max_upload_mb` or a read exceeds the body timeout.
fn stream_limited_chunks(
    app: &App,
    request: Request,
) -> Result<impl Stream<Item = Result<Bytes, ApiError>> + Send + use<>, ApiError> {
    let (max_megabytes, read_timeout) = (app.settings.max_upload_mb, app.settings.body_timeout());
    let check_size = move |byte_count: u64| {
        if byte_count > u64::from(max_megabytes.get()) << 20 {
            return Err(ErrorCode::TooLarge.with_message(format!(
                "the upload exceeds {max_megabytes} MB; compress it with gzip, or increase \
                 max_upload_mb"
            )));
        }
        Ok(byte_count)
    };
    check_size(request.body().size_hint().lower())?;

    let initial_state = (request.into_body().into_data_stream(), 0);
    Ok(stream::try_unfold(
        initial_state,
        move |(mut body, total_bytes)| async move {
            let next_chunk = tokio::time::timeout(read_timeout, body.try_next())
                .await
                .map_err(|_| {
                    ErrorCode::Timeout.with_message(format!(
                        "the upload timed out: no data was received for {} s",
                        read_timeout.as_secs()
                    ))
                })?;
            let Some(chunk) = next_chunk.map_err(map_body_error)? else {
                return Ok(None);
            };
            let total_bytes = check_size(total_bytes + chunk.len() as u64)?;
            Ok(Some((chunk, (body, total_bytes))))
        },
    ))
}

async fn save_upload(
    app: &App,
    file_name: Option<&str>,
    chunks: impl Stream<Item = Result<Bytes, ApiError>>,
) -> Result<Upload, ApiError> {
    let mut chunks = std::pin::pin!(chunks);
    let mut upload = app.admin_services().uploads.create_upload(file_name)?;
    while let Some(chunk) = chunks.try_next().await? {
        upload.write_chunk(&chunk).await?;
    }
    upload.flush().await?;
    Ok(upload)
}

async fn read_form(
    app: &App,
    chunks: impl Stream<Item = Result<Bytes, ApiError>> + Send + 'static,
    boundary: String,
    allowed_fields: &[String],
    options: &mut RequestOptions,
) -> Result<UploadedFiles, ApiError> {
    // multer buffers all input that it has not yielded. If the boundary never occurs, that is the
    // entire body, so the buffered size is limited here.
    let buffered_bytes = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&buffered_bytes);
    let chunks = chunks.map(move |chunk| {
        let chunk = chunk?;
        if counter.fetch_add(chunk.len(), Relaxed) > MAX_BUFFERED_BYTES {
            return Err(ErrorCode::TooLarge.with_message(format!(
                "the form has more than {} MB of non-file data; check its boundary and field names",
                MAX_BUFFERED_BYTES >> 20
            )));
        }
        Ok(chunk)
    });

    let allowed_fields = [&["file".to_owned()], allowed_fields].concat();
    let mut form = multer::Multipart::new(chunks, boundary);
    let mut files = UploadedFiles::default();
    while let Some(field) = form.next_field().await.map_err(map_multipart_error)? {
        let name = field.name().unwrap_or_default().to_owned();
        check_option_name(&name, &allowed_fields)?;
        let destination = match name.as_str() {
            "file" => &mut files.file,
            "test" => &mut files.test,
            "unlabelled" => &mut files.unlabelled_upload,
            _ => {
                options.add_option(name, field.text().await.map_err(map_multipart_error)?)?;
                continue;
            }
        };
        if destination.is_some() {
            return Err(ErrorCode::InvalidOption.with_message(format!("`{name}` is given twice")));
        }
        let file_name = field.file_name().map(str::to_owned);
        let chunks = field
            .map_err(map_multipart_error)
            .inspect(|_| buffered_bytes.store(0, Relaxed));
        *destination = Some(save_upload(app, file_name.as_deref(), chunks).await?);
    }
    Ok(files)
}

/// Returns the [`ApiError`] in the source chain of `error` if the body stream failed, and otherwise
/// reports a malformed form.
fn map_multipart_error(error: multer::Error) -> ApiError {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    let api_error = causes.find_map(|cause| cause.downcast_ref::<ApiError>());
    api_error.cloned().unwrap_or_else(|| {
        ErrorCode::InvalidRequest.with_message(format!("the multipart form is malformed: {error}"))
    })
}

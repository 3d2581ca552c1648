//! `POST /train`: submission of training jobs, and dry runs.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use termwise_core::message::Message;
use termwise_corpus::ReadOptions;
use termwise_train::TrainOptions;
use utoipa::{IntoParams, ToSchema};

use super::EXAMPLE_CORPUS;
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::Origin;
use crate::http::options::{RequestOptions, list_option_names};
use crate::http::upload::{self, FileBytes, UploadRequest};
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::service::{ActivationMode, AdminServices, Job, TrainingRequest};
use crate::store::ModelName;
use crate::store::records::UploadMode;
use crate::worker::protocol::{DryRun, TrainingJobConfig};

#[derive(Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
struct TrainJobParams {
    /// The name of the model to train. Default: `default`.
    #[param(inline)]
    model: ModelName,
    /// When to activate the new version. With `auto`, the promotion gate holds back a candidate
    /// version that is clearly worse than the active version.
    #[param(inline)]
    activate: ActivationMode,
    /// If `true`, the server responds when the job finishes, with the job or its error.
    #[param(example = true)]
    wait: bool,
    /// If `true`, the server only reports how it would parse the corpus.
    dry_run: bool,
    /// Whether the file's rows replace the previously uploaded rows or are added to them. Feedback
    /// is retained in both modes.
    #[param(inline)]
    mode: UploadMode,
    /// The source of the training rows. `examples` uses the stored examples and accepts no file.
    #[param(inline)]
    source: RowSource,
    /// If `false`, the file's rows are neither stored nor quoted. Default: the server's
    /// `keep_examples` setting, which defaults to `true`.
    keep_examples: Option<bool>,
    /// How the file's rows were sampled: `picked` if they were selected for difficulty, or `upload`
    /// if they are representative. Default: inferred from the active version's predictions.
    #[param(inline)]
    origin: Option<Origin>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum RowSource {
    #[default]
    File,
    Examples,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "only defines an OpenAPI schema")]
struct TrainForm {
    /// The training corpus. Omit it with `source=examples`.
    #[schema(value_type = String, format = Binary, required = false)]
    file: FileBytes,
    /// A test set that replaces the automatic split.
    #[schema(value_type = String, format = Binary, required = false)]
    test: FileBytes,
    /// Unlabelled texts for semi-supervised training.
    #[schema(value_type = String, format = Binary, required = false)]
    unlabelled: FileBytes,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum TrainResponse {
    Job(Box<Job>),
    DryRun(Box<DryRun>),
}

/// The validated options of a training request.
struct ParsedOptions {
    job_params: TrainJobParams,
    read_options: ReadOptions,
    train_options: TrainOptions,
}

fn parse_options(options: &RequestOptions) -> Result<ParsedOptions, ApiError> {
    let train_options: TrainOptions = options.parse_group()?;
    train_options.validate()?;
    Ok(ParsedOptions {
        job_params: options.parse_group()?,
        read_options: options.parse_group()?,
        train_options,
    })
}

/// Checks that `job_params.source` is consistent with the upload, and that the source exists.
async fn validate_row_source(
    admin_services: &AdminServices,
    job_params: &TrainJobParams,
    upload_request: &UploadRequest<'_>,
) -> Result<(), ApiError> {
    let reject_option = |option, message| {
        Err(ErrorCode::InvalidOption.with_structured_message(Message::for_option(option, message)))
    };
    match job_params.source {
        RowSource::File => upload_request.require_file().map(drop),
        RowSource::Examples if upload_request.file.is_some() => reject_option(
            "source",
            "`examples` accepts no file; to add a file's rows, use mode=add",
        ),
        RowSource::Examples if job_params.dry_run => reject_option(
            "dry_run",
            "a dry run requires a file, but source=examples accepts none",
        ),
        RowSource::Examples => admin_services
            .registry
            .load_manifest_or_not_found(&job_params.model)
            .await
            .map(drop),
    }
}

/// Train a new version
///
/// Send the corpus as the form field `file` or as the raw body. Options can be query parameters or
/// form fields.
#[utoipa::path(post, path = "/train", tag = "Training",
    params(TrainJobParams, ReadOptions, TrainOptions),
    request_body(content(
        (inline(FileBytes) = "application/octet-stream", example = json!(EXAMPLE_CORPUS)),
        (inline(TrainForm) = "multipart/form-data"),
    )),
    responses(
        (status = 202, description = "The job is queued.", body = Job,
            headers(("Location" = String,
                description = "The job's URL, relative to the request URL."))),
        (status = 200, description = "The finished job (`wait`) or the parsing report (`dry_run`).",
            body = TrainResponse),
        (status = 409, description = "The job was cancelled (only with `wait`)."),
        (status = 422, description = "The corpus cannot be parsed or is unusable for training."),
    )
)]
pub async fn train_model(
    app: AppState,
    principal: AuthenticatedPrincipal,
    query: RequestOptions,
    request: Request,
) -> Result<Response, ApiError> {
    let admin_services = app.admin_services();
    // Validate the query string first, so that an invalid request fails before a large upload.
    let query_params = parse_options(&query)?.job_params;
    if query_params.model != ModelName::default() {
        principal.check_model_access(&query_params.model)?;
    }
    if !query_params.dry_run {
        admin_services.jobs.check_capacity()?;
    }
    let field_names = [
        vec!["test".to_owned(), "unlabelled".to_owned()],
        list_option_names::<TrainJobParams>(),
        list_option_names::<ReadOptions>(),
        list_option_names::<TrainOptions>(),
    ];
    let upload_request = upload::receive_upload(&app, request, &field_names.concat()).await?;
    let ParsedOptions {
        job_params,
        read_options,
        train_options,
    } = parse_options(&upload_request.options)?;

    principal.check_model_access(&job_params.model)?;
    validate_row_source(admin_services, &job_params, &upload_request).await?;
    if job_params.dry_run {
        let dry_run = admin_services.task_runner.execute_dry_run(
            upload_request.require_file()?,
            upload_request.test.as_ref(),
            read_options,
        );
        return Ok(Json(TrainResponse::DryRun(Box::new(dry_run.await?))).into_response());
    }
    let keep_examples = job_params
        .keep_examples
        .unwrap_or(app.settings.keep_examples);
    let training_request = TrainingRequest {
        is_auto_retrain: false,
        model: job_params.model,
        activation_mode: job_params.activate,
        corpus: upload_request.file,
        test: upload_request.test,
        unlabelled_upload: upload_request.unlabelled_upload,
        job_options: TrainingJobConfig {
            mode: job_params.mode,
            keep_examples,
            origin: job_params.origin,
            read_options,
            train_options,
        },
    };
    // The job queue's capacity now limits the number of files on disk.
    drop(upload_request.permit);
    let submitted_job = admin_services
        .jobs
        .submit_job(training_request, job_params.wait)
        .await?;
    // A relative URL stays valid behind a reverse proxy that adds a path prefix.
    let location = [(LOCATION, format!("jobs/{}", submitted_job.id))];
    Ok(if job_params.wait {
        let result = submitted_job
            .into_result()
            .map(Box::new)
            .map(TrainResponse::Job);
        (location, result.map(Json)).into_response()
    } else {
        (StatusCode::ACCEPTED, location, Json(submitted_job)).into_response()
    })
}

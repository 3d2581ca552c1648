//! Handlers that list, get and cancel jobs.

use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::api_error::{ApiError, ErrorCode};
use crate::http::options::{PathParams, RequestOptions};
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::service::Job;
use crate::store::Id;

const DEFAULT_JOB_LIMIT: u32 = 50;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ListJobsParams {
    /// The maximum number of jobs to return. Default: 50.
    limit: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct JobPath {
    /// The job's ID.
    #[param(example = "019b7ec2a1c45f0e9d3b7a61")]
    id: String,
}

impl JobPath {
    async fn load_authorized_job(
        self,
        app: &AppState,
        principal: &AuthenticatedPrincipal,
    ) -> Result<Job, ApiError> {
        let id = Id::try_from(self.id).map_err(|error| {
            ErrorCode::JobNotFound.with_message(format!("job not found: {error}"))
        })?;
        let job = app.admin_services().jobs.get_job(&id).await?;
        match principal.can_access_model(&job.model) {
            true => Ok(job),
            false => {
                Err(ErrorCode::Forbidden.with_message("the key has no access to this job's model"))
            }
        }
    }
}

/// A list of jobs.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct JobList {
    /// The jobs, newest first.
    pub jobs: Vec<Job>,
}

/// List the jobs of all replicas
#[utoipa::path(get, path = "/jobs", tag = "Training", params(ListJobsParams),
    responses((status = 200, description = "The newest jobs.", body = JobList))
)]
pub async fn list_jobs(
    app: AppState,
    principal: AuthenticatedPrincipal,
    options: RequestOptions,
) -> Result<Json<JobList>, ApiError> {
    let params: ListJobsParams = options.parse_group()?;
    let limit = params.limit.unwrap_or(DEFAULT_JOB_LIMIT);
    let jobs = app
        .admin_services()
        .jobs
        .list_jobs(limit as usize, |model| principal.can_access_model(model))
        .await?;
    Ok(Json(JobList { jobs }))
}

/// Get a job
#[utoipa::path(get, path = "/jobs/{id}", tag = "Training", params(JobPath),
    responses((status = 200, description = "The job.", body = Job))
)]
pub async fn get_job(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(path): PathParams<JobPath>,
) -> Result<Json<Job>, ApiError> {
    Ok(Json(path.load_authorized_job(&app, &principal).await?))
}

/// Cancel a job
#[utoipa::path(delete, path = "/jobs/{id}", tag = "Training", params(JobPath),
    responses(
        (status = 200, description = "The job is cancelled and creates no version.", body = Job),
        (status = 409, description = "The job has finished or is saving its version."),
    )
)]
pub async fn cancel_job(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(path): PathParams<JobPath>,
) -> Result<Json<Job>, ApiError> {
    let job = path.load_authorized_job(&app, &principal).await?;
    Ok(Json(app.admin_services().jobs.cancel_job(&job.id).await?))
}

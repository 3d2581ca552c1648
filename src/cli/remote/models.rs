//! Subcommands for a server's models and their versions.

use std::path::Path;

use anyhow::Context;
use reqwest::Method;
use termwise_core::model::Model;

use super::client::{Client, FormFile};
use super::{VersionArgs, VersionTargetArgs, format_timestamp};
use crate::cli::args::validate_output_path;
use crate::cli::output::{self, OutputArgs, TerminalWriter, format_primary_metrics};
use crate::http::ModelList;
use crate::service::{ModelSummary, PublishResponse, VersionDetail, VersionListItem};
use crate::store::ModelName;
use crate::store::records::{TrainingProvenance, VersionSource};

pub async fn list_models(client: &Client, output: &OutputArgs) -> anyhow::Result<()> {
    let model_list: ModelList = client.get_json("models").await?;
    output.print_result(&model_list, |writer| {
        if model_list.models.is_empty() {
            let starter_note = if model_list.starter {
                " The server is using the built-in starter model."
            } else {
                ""
            };
            writer.write_paragraph(format!("There are no models.{starter_note}"));
        }
        let rows = model_list.models.iter().flat_map(|model| {
            model
                .versions
                .iter()
                .map(|version| format_version_row(&model.name, version))
        });
        writer.write_table(
            &[
                "Model",
                "Version",
                "Status",
                "Created (UTC)",
                "Task",
                "Labels",
                "Rows",
                "Metric",
            ],
            rows,
        );
    })
}

fn format_version_row(model: &ModelName, version: &VersionListItem) -> [String; 8] {
    let summary = &version.summary;
    let metric_cell = match summary
        .metrics
        .as_ref()
        .and_then(|metrics| format_primary_metrics(metrics).into_iter().next())
    {
        Some(metric) => format!("{} {}", metric.name, metric.value),
        None if summary.source == VersionSource::Imported => "imported".into(),
        None => String::new(),
    };
    [
        model.to_string(),
        version.version.to_string(),
        format_status(version).into(),
        format_timestamp(summary.created_at),
        summary.task.to_string(),
        summary.labels.len().to_string(),
        summary
            .rows_fitted
            .map_or_else(String::new, |row_count| row_count.to_string()),
        metric_cell,
    ]
}

fn format_status(version: &VersionListItem) -> &'static str {
    match version.summary.rejection_reason {
        _ if version.active => "active",
        Some(_) => "held back",
        None => "inactive",
    }
}

pub async fn show_report(
    client: &Client,
    version_args: &VersionArgs,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let detail: VersionDetail = client
        .get_json(&resolve_version_path(client, version_args).await?)
        .await?;
    let version = &detail.version;
    output::print_warnings(
        version
            .summary
            .rejection_reason
            .iter()
            .filter(|_| !version.active),
    );
    output::print_warnings(
        detail
            .report
            .iter()
            .flat_map(|report| &report.evaluation.warnings),
    );
    output.print_result(&detail, |writer| {
        writer.write_key_values(
            [
                (
                    "Model",
                    format!(
                        "{}, version {} ({})",
                        detail.model,
                        version.version,
                        format_status(version)
                    ),
                ),
                (
                    "Created (UTC)",
                    format_timestamp(version.summary.created_at),
                ),
                ("Terms", version.summary.terms.to_string()),
            ]
            .into_iter()
            .chain(
                version
                    .summary
                    .provenance
                    .iter()
                    .map(|training_data| ("Trained on", format_training_data(training_data))),
            ),
        );
        detail
            .corpus
            .iter()
            .for_each(|summary| writer.write_corpus_summary(summary));
        detail
            .report
            .iter()
            .for_each(|report| writer.write_report(report));
    })
}

fn format_training_data(training_data: &TrainingProvenance) -> String {
    let counts = training_data
        .examples
        .iter()
        .map(|(origin, count)| format!("{count} rows ({origin})"));
    let unlabelled_note = (training_data.unlabelled > 0)
        .then(|| format!("{} unlabelled texts", training_data.unlabelled));
    let file_name = training_data
        .file
        .as_ref()
        .and_then(|file| file.name.as_ref());
    let file_note = file_name.map_or_else(String::new, |name| format!(", with the file {name}"));
    counts.chain(unlabelled_note).collect::<Vec<_>>().join(", ") + &file_note
}

pub async fn promote_version(
    client: &Client,
    name: &ModelName,
    version: u32,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let request = client.build_request(Method::PUT, &format!("models/{name}/active"));
    let model: ModelSummary = client
        .fetch_json(request.body(serde_json::json!({"version": version}).to_string()))
        .await?;
    output.print_result(&model, |writer| {
        write_version_status(writer, name, version, true)
    })
}

pub async fn roll_back_model(
    client: &Client,
    name: &ModelName,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let request = client.build_request(Method::POST, &format!("models/{name}/rollback"));
    let model: ModelSummary = client.fetch_json(request).await?;
    output.print_result(&model, |writer| {
        model
            .active
            .iter()
            .for_each(|&version| write_version_status(writer, name, version, true))
    })
}

pub async fn import_model(
    client: &Client,
    model_path: &Path,
    target: &VersionTargetArgs,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let query = serde_urlencoded::to_string([("activate", target.activate)])?;
    let path = format!("models/{}/versions?{query}", target.model.name);
    let file = FormFile {
        field_name: "file",
        path: model_path,
    };
    let response: PublishResponse = client.upload_files(&path, &[file]).await?;
    output::print_warnings(response.rejection_reason.iter().chain(&response.warnings));
    output.print_result(&response, |writer| {
        write_version_status(
            writer,
            &response.model,
            response.version,
            response.activated,
        )
    })
}

pub async fn download_model(
    client: &Client,
    version_args: &VersionArgs,
    output_path: &Path,
) -> anyhow::Result<()> {
    validate_output_path(output_path, [])?;
    let path = resolve_version_path(client, version_args).await? + "/file";
    let model = Model::from_bytes(
        &client
            .fetch_bytes(client.build_request(Method::GET, &path))
            .await?,
    )?;
    model
        .save(output_path)
        .with_context(|| format!("--out {}", output_path.display()))
}

pub async fn delete_model_or_version(
    client: &Client,
    name: &ModelName,
    version: Option<u32>,
) -> anyhow::Result<()> {
    let version_suffix = version.map_or_else(String::new, |version| format!("/versions/{version}"));
    client
        .fetch_bytes(
            client.build_request(Method::DELETE, &format!("models/{name}{version_suffix}")),
        )
        .await
        .map(drop)
}

pub fn write_version_status(
    writer: &mut TerminalWriter,
    name: &ModelName,
    version: u32,
    is_active: bool,
) {
    writer.write_paragraph(if is_active {
        format!("Version {version} of {name} is now active.")
    } else {
        format!(
            "Version {version} of {name} is saved. To activate it, run: \
             termwise remote promote {version} --model {name}"
        )
    });
}

async fn resolve_version_path(
    client: &Client,
    version_args: &VersionArgs,
) -> anyhow::Result<String> {
    let name = &version_args.model.name;
    let version = match version_args.version {
        Some(version) => version,
        None => {
            let model: ModelSummary = client.get_json(&format!("models/{name}")).await?;
            model.active.with_context(|| {
                format!("model {name} has no active version; specify a version number")
            })?
        }
    };
    Ok(format!("models/{name}/versions/{version}"))
}

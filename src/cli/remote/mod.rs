//! The `termwise remote` command, which trains on a running server and manages its models and jobs.

mod client;
mod examples;
mod jobs;
mod keys;
mod models;
mod monitoring;
mod settings;

use std::path::PathBuf;

use clap::{Args, Subcommand};

use self::client::ConnectionArgs;
use super::output::OutputArgs;
use crate::service::ActivationMode;
use crate::store::{Id, ModelName};

#[derive(Args)]
pub struct RemoteArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Upload a labelled file, train on it and show the job's progress.
    Train(Box<jobs::TrainArgs>),
    /// List the most recent training jobs.
    Jobs,
    /// Cancel a training job.
    Cancel {
        /// The job ID.
        #[arg(value_parser = |id: &str| Id::try_from(id.to_owned()))]
        job: Id,
    },
    /// List every model's versions.
    Models,
    /// Show a version's report.
    Report(VersionArgs),
    /// Activate a version, so that it serves predictions.
    Promote {
        /// The version number.
        version: u32,
        #[command(flatten)]
        model: ModelNameArg,
    },
    /// Reactivate the previously active version.
    Rollback(ModelNameArg),
    /// Show or change a model's settings, such as thresholds, rules and the canary version.
    Settings(settings::SettingsArgs),
    /// Compare the active version's recent traffic with the baseline recorded in training.
    #[command(name = "live")]
    Monitor(ModelNameArg),
    /// List, create or revoke API keys.
    #[command(subcommand)]
    Keys(keys::Command),
    /// Send the correct label or value for a text, or show each version's feedback statistics.
    Feedback(examples::FeedbackArgs),
    /// List, export, add or delete a model's training examples.
    #[command(subcommand)]
    Examples(examples::Command),
    /// Rename a label in the examples, or merge several labels into one.
    Rename {
        /// The labels to rename.
        #[arg(required = true, value_name = "OLD")]
        old_labels: Vec<String>,
        /// The new label.
        #[arg(long = "to", value_name = "LABEL")]
        new_label: String,
        #[command(flatten)]
        model: ModelNameArg,
    },
    /// Erase the examples that contain the given text, and every stored excerpt of them.
    Erase {
        /// The case-insensitive substring to search for, such as an email address.
        #[arg(value_name = "TEXT")]
        substring: String,
        #[command(flatten)]
        model: ModelNameArg,
    },
    /// Add a model file or a weight table as a new version.
    Import {
        /// The path of the model file or weight table.
        file: PathBuf,
        #[command(flatten)]
        target: VersionTargetArgs,
    },
    /// Save a version's model file.
    Download {
        #[command(flatten)]
        version: VersionArgs,
        /// The path of the model file to write.
        #[arg(long = "out", short, value_name = "FILE")]
        output_path: PathBuf,
    },
    /// Delete a version or an entire model.
    Delete {
        /// The version number.
        #[arg(required_unless_present = "all")]
        version: Option<u32>,
        /// Delete the model with all its versions, examples and jobs.
        #[arg(long, conflicts_with = "version")]
        all: bool,
        #[command(flatten)]
        model: ModelNameArg,
    },
}

#[derive(Args)]
pub struct ModelNameArg {
    /// The model's name on the server.
    #[arg(long = "model", short = 'm', default_value = ModelName::DEFAULT, value_parser = |name: &str| ModelName::try_from(name.to_owned()))]
    name: ModelName,
}

#[derive(Args)]
struct VersionArgs {
    /// The version number. Default: the active version.
    version: Option<u32>,
    #[command(flatten)]
    model: ModelNameArg,
}

/// The model that receives a new version, and the activation mode.
#[derive(Args)]
struct VersionTargetArgs {
    #[command(flatten)]
    model: ModelNameArg,
    /// When to activate the new version.
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    activate: ActivationMode,
}

pub fn run_remote_command(args: RemoteArgs) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let (client, output) = (&args.connection.build_client()?, &args.output);
    runtime.block_on(async {
        match args.command {
            Command::Train(args) => jobs::run_train(client, *args, output).await,
            Command::Jobs => jobs::list_jobs(client, output).await,
            Command::Cancel { job } => jobs::cancel_job(client, &job, output).await,
            Command::Models => models::list_models(client, output).await,
            Command::Report(version) => models::show_report(client, &version, output).await,
            Command::Promote { version, model } => {
                models::promote_version(client, &model.name, version, output).await
            }
            Command::Rollback(model) => models::roll_back_model(client, &model.name, output).await,
            Command::Settings(args) => settings::run_settings(client, args, output).await,
            Command::Monitor(model) => {
                monitoring::show_monitoring(client, &model.name, output).await
            }
            Command::Keys(command) => keys::run_keys_command(client, command, output).await,
            Command::Feedback(args) => examples::run_feedback(client, args, output).await,
            Command::Examples(command) => {
                examples::run_examples_command(client, command, output).await
            }
            Command::Rename {
                old_labels,
                new_label,
                model,
            } => examples::rename_labels(client, &model.name, old_labels, new_label, output).await,
            Command::Erase { substring, model } => {
                examples::erase_texts(client, &model.name, substring, output).await
            }
            Command::Import { file, target } => {
                models::import_model(client, &file, &target, output).await
            }
            Command::Download {
                version,
                output_path,
            } => models::download_model(client, &version, &output_path).await,
            Command::Delete { version, model, .. } => {
                models::delete_model_or_version(client, &model.name, version).await
            }
        }
    })
}

fn format_timestamp(time: chrono::DateTime<chrono::Utc>) -> String {
    time.format("%Y-%m-%d %H:%M").to_string()
}

//! Subcommands that start, poll, list and cancel a server's training jobs.

use std::path::PathBuf;

use reqwest::Method;
use termwise_corpus::ReadOptions;
use termwise_train::TrainOptions;

use super::VersionTargetArgs;
use super::client::{Client, FormFile};
use super::models::write_version_status;
use crate::cli::option_flags::OptionFlags;
use crate::cli::output::{self, OutputArgs, TerminalWriter};
use crate::cli::progress::{REDRAW_INTERVAL, TerminalProgress};
use crate::examples::Origin;
use crate::http::JobList;
use crate::service::Job;
use crate::store::Id;
use crate::store::records::UploadMode;
use crate::worker::protocol::DryRun;

#[derive(clap::Args)]
pub struct TrainArgs {
    /// A labelled file.
    #[arg(required_unless_present = "from_examples")]
    corpus: Option<PathBuf>,
    /// Train on the model's stored examples instead of a file.
    #[arg(long, conflicts_with_all = ["corpus", "dry_run"])]
    from_examples: bool,
    /// Whether the file's rows replace the previously uploaded rows or are added to them.
    #[arg(long, default_value = "replace")]
    mode: UploadMode,
    /// Whether to store the file's rows as examples. With `false`, no rows are stored.
    #[arg(long, value_name = "BOOL")]
    keep_examples: Option<bool>,
    /// The origin of the file's rows: `picked` if they were selected for being difficult, or
    /// `upload` if they are a representative sample.
    #[arg(long)]
    origin: Option<Origin>,
    /// A file of unlabelled texts to use in training as well.
    #[arg(long = "unlabelled", value_name = "FILE")]
    unlabelled_path: Option<PathBuf>,
    #[command(flatten)]
    target: VersionTargetArgs,
    /// Evaluate the model on this labelled file instead of on validation rows from the corpus.
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Show how the server parses the corpus, and exit without training.
    #[arg(long)]
    dry_run: bool,
    /// Exit as soon as the job is queued, without waiting for it to finish.
    #[arg(long, conflicts_with = "dry_run")]
    no_wait: bool,
    #[command(flatten, next_help_heading = "Parsing")]
    read_options: OptionFlags<ReadOptions>,
    #[command(flatten, next_help_heading = "Training")]
    options: OptionFlags<TrainOptions>,
}

impl TrainArgs {
    fn build_request_path(&self) -> anyhow::Result<String> {
        let query_parts = [
            serde_urlencoded::to_string((
                ("model", &self.target.model.name),
                ("activate", self.target.activate),
                ("dry_run", self.dry_run),
                ("mode", self.mode),
                ("source", self.from_examples.then_some("examples")),
                ("keep_examples", self.keep_examples),
                ("origin", self.origin),
            ))?,
            serde_urlencoded::to_string(&*self.read_options)?,
            serde_urlencoded::to_string(&*self.options)?,
        ];
        Ok(format!("train?{}", query_parts.join("&")))
    }

    fn list_form_files(&self) -> Vec<FormFile<'_>> {
        [
            ("file", &self.corpus),
            ("test", &self.test),
            ("unlabelled", &self.unlabelled_path),
        ]
        .into_iter()
        .filter_map(|(field_name, path)| {
            Some(FormFile {
                field_name,
                path: path.as_deref()?,
            })
        })
        .collect()
    }
}

pub async fn run_train(
    client: &Client,
    args: TrainArgs,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    args.options.validate()?;
    let path = args.build_request_path()?;
    let files = args.list_form_files();
    if args.dry_run {
        let dry_run: DryRun = client.upload_files(&path, &files).await?;
        let iter_summaries = || [&dry_run.corpus].into_iter().chain(&dry_run.test);
        iter_summaries().for_each(|summary| output::print_read_warnings("", summary));
        return output.print_result(&dry_run, |writer| {
            iter_summaries().for_each(|summary| writer.write_corpus_details(summary))
        });
    }

    let job: Job = client.upload_files(&path, &files).await?;
    if args.no_wait {
        return output.print_result(&job, |writer| write_job_table(writer, [&job]));
    }
    let job = wait_for_job(client, job).await?.into_result()?;
    print_job_result(&job, output)
}

fn print_job_result(job: &Job, output: &OutputArgs) -> anyhow::Result<()> {
    job.corpus
        .iter()
        .for_each(|summary| output::print_read_warnings("", summary));
    job.test
        .iter()
        .for_each(|summary| output::print_read_warnings("--test: ", summary));
    // `job.warnings` starts with the parsing warnings, which were already printed above.
    let file_warning_counts = job
        .corpus
        .iter()
        .chain(&job.test)
        .map(|summary| summary.warning_parts.len());
    output::print_warnings(job.warnings.iter().skip(file_warning_counts.sum()));
    output.print_result(job, |writer| {
        job.corpus
            .iter()
            .for_each(|summary| writer.write_corpus_summary(summary));
        job.metrics
            .iter()
            .for_each(|metrics| writer.write_metrics(metrics));
        job.version.iter().for_each(|&version| {
            write_version_status(writer, &job.model, version, job.is_activated)
        });
    })
}

async fn wait_for_job(client: &Client, mut job: Job) -> anyhow::Result<Job> {
    let progress_bar = TerminalProgress::new();
    while !job.state.is_final() {
        progress_bar.show_progress(&job.stage, job.progress);
        tokio::time::sleep(2 * REDRAW_INTERVAL).await;
        let add_job_context = |error: anyhow::Error| {
            error.context(format!(
                "cannot get the status of job {}, which may still be running",
                job.id
            ))
        };
        job = client
            .get_json(&format!("jobs/{}", job.id))
            .await
            .map_err(add_job_context)?;
    }
    Ok(job)
}

pub async fn list_jobs(client: &Client, output: &OutputArgs) -> anyhow::Result<()> {
    let job_list: JobList = client.get_json("jobs").await?;
    output.print_result(&job_list, |writer| match job_list.jobs[..] {
        [] => writer.write_paragraph("There are no jobs."),
        _ => write_job_table(writer, &job_list.jobs),
    })
}

pub async fn cancel_job(client: &Client, id: &Id, output: &OutputArgs) -> anyhow::Result<()> {
    let job: Job = client
        .fetch_json(client.build_request(Method::DELETE, &format!("jobs/{id}")))
        .await?;
    output.print_result(&job, |writer| write_job_table(writer, [&job]))
}

fn write_job_table<'j>(writer: &mut TerminalWriter, jobs: impl IntoIterator<Item = &'j Job>) {
    let format_row = |job: &Job| {
        let detail = match (&job.error, job.version) {
            (Some(error), _) => error.message.clone(),
            (_, Some(version)) => format!(
                "version {version}{}",
                if job.is_activated {
                    ""
                } else {
                    ", not activated"
                }
            ),
            _ if job.state.is_final() => String::new(),
            _ => format!("{}, {:.0}%", job.stage, job.progress * 100.0),
        };
        [
            job.id.to_string(),
            job.model.to_string(),
            super::format_timestamp(job.created_at),
            job.state.to_string(),
            detail,
        ]
    };
    writer.write_table(
        &["Job", "Model", "Started (UTC)", "State", "Detail"],
        jobs.into_iter().map(format_row),
    );
}

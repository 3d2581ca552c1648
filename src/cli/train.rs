//! The `termwise train` command.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use serde::Serialize;
use termwise_corpus::Summary;
use termwise_train::report::Report;
use termwise_train::{Control, TrainOptions};

use super::args::{EncoderArg, ReadArgs, ThreadArgs, validate_output_path};
use super::output::{self, OutputArgs};
use super::progress;
use crate::cli::option_flags::OptionFlags;

#[derive(Args)]
pub struct TrainArgs {
    /// A labelled file, a directory with one subdirectory per class, or - for standard input.
    corpus: PathBuf,
    /// The path of the model file to write.
    #[arg(
        long = "out",
        short,
        value_name = "FILE",
        required_unless_present = "dry_run"
    )]
    output_path: Option<PathBuf>,
    /// Evaluate the model on this labelled file instead of on validation rows from the corpus.
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// A file of unlabelled texts to use in training as well.
    #[arg(long = "unlabelled", value_name = "FILE")]
    unlabelled_path: Option<PathBuf>,
    #[command(flatten)]
    encoder: EncoderArg,
    /// Show how the corpus is parsed, and exit without training.
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    read_args: ReadArgs,
    #[command(flatten, next_help_heading = "Training")]
    options: OptionFlags<TrainOptions>,
}

#[derive(Serialize)]
struct TrainOutput<'a> {
    corpus: &'a Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<&'a Summary>,
    #[serde(flatten)]
    report: Option<&'a Report>,
}

pub fn run_train_command(args: TrainArgs) -> anyhow::Result<()> {
    args.options.validate()?;
    let output_path = args.output_path.as_deref().filter(|_| !args.dry_run);
    if let Some(output_path) = output_path {
        validate_output_path(
            output_path,
            args.test
                .iter()
                .chain(&args.unlabelled_path)
                .chain([&args.corpus])
                .map(PathBuf::as_path),
        )?;
    }
    args.threads.init_thread_pool()?;
    let mut training_set = args.read_args.read_training_set(&args.corpus)?;
    if let Some(path) = &args.test {
        let read_result = args.read_args.read_file(path, |reader, source| {
            training_set.load_test_file(source, reader)
        });
        read_result.context("--test")?;
    }
    if let Some(test_summary) = training_set.test_summary() {
        output::print_read_warnings("--test: ", test_summary);
    }
    let limits = args.read_args.limits.to_limits();
    if let Some(path) = args.unlabelled_path.as_ref().filter(|_| !args.dry_run) {
        training_set
            .add_unlabelled(path.into(), &limits)
            .context("--unlabelled")?;
    }
    let mut result = TrainOutput {
        corpus: training_set.summary(),
        test: training_set.test_summary(),
        report: None,
    };
    let Some(output_path) = output_path else {
        return args.output.print_result(&result, |writer| {
            [result.corpus]
                .into_iter()
                .chain(result.test)
                .for_each(|summary| writer.write_corpus_details(summary));
        });
    };

    let control =
        Control::with_memory_limit(limits.memory_bytes).with_encoder(args.encoder.encoder);
    let training_output = progress::run_with_progress_handle(&control, |control| {
        training_set.train(&args.options, control)
    })?;
    training_output
        .model
        .save(output_path)
        .with_context(|| format!("--out {}", output_path.display()))?;
    output::print_warnings(&training_output.report.evaluation.warnings);
    result.report = Some(&training_output.report);
    args.output.print_result(&result, |writer| {
        writer.write_corpus_summary(training_set.summary());
        writer.write_report(&training_output.report);
        writer.write_paragraph(format!(
            "Saved {}, with {} terms.",
            output_path.display(),
            training_output.model.term_count()
        ));
    })
}

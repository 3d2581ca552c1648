//! The `termwise compare` command.

use std::path::PathBuf;

use clap::Args;
use termwise_train::{Comparison, TrainOptions, compare};

use super::args::{ReadArgs, ThreadArgs};
use super::output::{OutputArgs, format_primary_metrics};
use super::progress;
use crate::cli::option_flags::OptionFlags;

#[derive(Args)]
pub struct CompareArgs {
    /// A labelled file, a directory with one subdirectory per class, or - for standard input.
    corpus: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    read_args: ReadArgs,
    #[command(flatten, next_help_heading = "Training")]
    options: OptionFlags<TrainOptions>,
}

pub fn run_compare_command(args: CompareArgs) -> anyhow::Result<()> {
    args.options.validate()?;
    args.threads.init_thread_pool()?;
    let training_set = args.read_args.read_training_set(&args.corpus)?;
    let results = progress::run_with_progress(|control| {
        compare(training_set.corpus(), &args.options, control)
    })?;
    args.output.print_result(&results, |writer| {
        writer.write_corpus_summary(training_set.summary());
        let metrics = results
            .first()
            .map(|best_result| format_primary_metrics(&best_result.metrics))
            .unwrap_or_default();
        let metric_names = metrics.iter().map(|metric| metric.name);
        let header: Vec<_> = ["Algorithm"]
            .into_iter()
            .chain(metric_names)
            .chain(["Seconds", "Penalty", "Features"])
            .collect();
        writer.write_table(&header, results.iter().map(format_comparison_row));
    })
}

fn format_comparison_row(result: &Comparison) -> Vec<String> {
    let mut cells = vec![result.algorithm.to_string()];
    cells.extend(
        format_primary_metrics(&result.metrics)
            .into_iter()
            .map(|metric| metric.value),
    );
    cells.extend([
        format!("{:.2}", result.seconds),
        result.penalty.to_string(),
        result.feature_config.clone(),
    ]);
    cells
}

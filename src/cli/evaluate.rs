//! The `termwise evaluate` command.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use serde::Serialize;
use termwise_corpus::Summary;
use termwise_train::report::{Evaluation, OperatingPoint, ThresholdKind};

use super::args::{ModelFile, ReadArgs, ThreadArgs};
use super::output::{self, OutputArgs, describe_operating_point, get_threshold_flag};

#[derive(Args)]
pub struct EvaluateArgs {
    #[command(flatten)]
    model: ModelFile,
    /// A labelled file, a directory with one subdirectory per class, or - for standard input.
    corpus: PathBuf,
    /// Also report precision and recall at this decision threshold, such as one that the training
    /// report recommends.
    #[arg(long, value_name = "PROBABILITY", conflicts_with = "min_confidence")]
    threshold: Option<f64>,
    /// Also report precision and coverage for the predictions with at least this confidence.
    #[arg(long, value_name = "PROBABILITY")]
    min_confidence: Option<f64>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    read_args: ReadArgs,
}

#[derive(Serialize)]
struct EvaluateOutput {
    corpus: Summary,
    #[serde(flatten)]
    evaluation: Evaluation,
    #[serde(skip_serializing_if = "Option::is_none")]
    operating_point: Option<OperatingPoint>,
}

pub fn run_evaluate_command(args: EvaluateArgs) -> anyhow::Result<()> {
    args.threads.init_thread_pool()?;
    let model = args.model.load_model()?;
    let test_set = args.read_args.read_file(&args.corpus, |reader, source| {
        reader.test_set(source, &model)
    })?;
    let corpus = test_set.summary().clone();
    output::print_read_warnings("", &corpus);
    let evaluation = test_set.evaluate(&model)?;
    let threshold = args
        .threshold
        .map(|value| (ThresholdKind::Threshold, value));
    let requested_threshold = threshold.or(args
        .min_confidence
        .map(|value| (ThresholdKind::MinConfidence, value)));
    let result = EvaluateOutput {
        corpus,
        operating_point: requested_threshold
            .map(|(threshold_kind, value)| find_operating_point(&evaluation, threshold_kind, value))
            .transpose()?,
        evaluation,
    };
    output::print_warnings(&result.evaluation.warnings);
    args.output.print_result(&result, |writer| {
        writer.write_corpus_summary(&result.corpus);
        writer.write_evaluation(&result.evaluation);
        if let Some(point) = &result.operating_point {
            writer.write_paragraph(describe_operating_point(point));
        }
    })
}

fn find_operating_point(
    evaluation: &Evaluation,
    threshold_kind: ThresholdKind,
    value: f64,
) -> anyhow::Result<OperatingPoint> {
    let flag = get_threshold_flag(threshold_kind);
    let curve = evaluation
        .threshold_curve
        .iter()
        .filter(|point| point.setting == threshold_kind);
    let compute_distance = |point: &OperatingPoint| (point.threshold - value).abs();
    let nearest_point = curve
        .min_by(|a, b| compute_distance(a).total_cmp(&compute_distance(b)))
        .with_context(|| {
            format!("{flag} does not apply to this model's task or number of labels")
        })?;
    ensure!(
        compute_distance(nearest_point) < 1e-9,
        "{flag}: {value} is not on the threshold curve, which has steps of 0.01 and covers only the range of the predicted probabilities; the nearest value is {}",
        nearest_point.threshold
    );
    Ok(nearest_point.clone())
}

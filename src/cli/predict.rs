//! The `termwise predict` command.

use std::io::{IsTerminal, Write};

use clap::Args;
use termwise_core::model::{Offsets, PredictOptions};

use super::args::{ModelFile, RecordArgs, ThreadArgs};
use super::option_flags::build_enum_parser;
use super::output::format_explanation;
use super::predict_stdin;
use crate::json::{JsonRecord, parse_json};

#[derive(Args)]
pub struct PredictArgs {
    #[command(flatten)]
    model: ModelFile,
    /// The texts to classify. Default: each line of standard input.
    #[arg(conflicts_with = "fields")]
    texts: Vec<String>,
    #[command(flatten)]
    record: RecordArgs,
    /// Parse each text or input line as a JSON object keyed by the training file's column names.
    #[arg(long, conflicts_with = "fields")]
    records: bool,
    /// The number of terms in the explanation. 0 disables the explanation, which is faster.
    #[arg(long, value_name = "COUNT", default_value_t = PredictOptions::default().top_terms)]
    top_terms: usize,
    /// The number of labels whose probabilities are listed. Default: all in JSON, 5 on a terminal.
    #[arg(long, value_name = "COUNT")]
    top_labels: Option<usize>,
    /// The label to explain. Default: the predicted label.
    #[arg(long, value_name = "LABEL")]
    explain: Option<String>,
    #[command(flatten)]
    thresholds: ThresholdArgs,
    /// The unit of span offsets in JSON output: Unicode code points, UTF-16 code units or UTF-8
    /// bytes.
    #[arg(long, value_name = "UNIT", default_value = "chars", value_parser = build_enum_parser::<Offsets>())]
    offsets: Offsets,
    /// Print JSON even if standard output is a terminal.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadArgs,
}

#[derive(Args)]
pub struct ThresholdArgs {
    /// The decision threshold for the positive label of a binary model, or for every label of a
    /// multi-label model.
    #[arg(long, value_name = "PROBABILITY")]
    threshold: Option<f32>,
    /// Mark predictions with a confidence below this value as uncertain.
    #[arg(long, value_name = "PROBABILITY")]
    min_confidence: Option<f32>,
}

impl ThresholdArgs {
    pub fn to_predict_options(&self) -> PredictOptions {
        PredictOptions {
            threshold: self.threshold,
            min_confidence: self.min_confidence,
            ..PredictOptions::default()
        }
    }
}

pub fn run_predict_command(args: PredictArgs) -> anyhow::Result<()> {
    let model = args.model.load_model()?;
    let use_json = args.json || !std::io::stdout().is_terminal();
    let predictor = model.predictor(&PredictOptions {
        top_terms: args.top_terms,
        top_labels: args.top_labels.or((!use_json).then_some(5)),
        explain: args.explain,
        offsets: if use_json {
            args.offsets
        } else {
            Offsets::Bytes
        },
        ..args.thresholds.to_predict_options()
    })?;
    let write_prediction = |text: &str, output: &mut Vec<u8>| {
        let encoded_record = args.records.then(|| {
            let JsonRecord(cells) = parse_json(text.as_bytes()).map_err(std::io::Error::other)?;
            model.record(&cells).map_err(std::io::Error::other)
        });
        let encoded_record = encoded_record.transpose()?;
        let text = encoded_record.as_deref().unwrap_or(text);
        let prediction = predictor.predict(text);
        if use_json {
            serde_json::to_writer(&mut *output, &prediction)?;
        } else {
            output.extend(format_explanation(text, &prediction).as_bytes());
        }
        output.write_all(b"\n")
    };
    let record = (!args.record.fields.is_empty())
        .then(|| model.record(&args.record.fields))
        .transpose()?;
    if args.texts.is_empty() && record.is_none() {
        if std::io::stdin().is_terminal() {
            eprintln!("Type a text and press Enter. Press Ctrl-D to exit.");
        }
        return Ok(predict_stdin::predict_lines(
            args.threads.thread_count(),
            &write_prediction,
        )?);
    }
    let mut output = Vec::new();
    args.texts
        .iter()
        .chain(&record)
        .try_for_each(|text| write_prediction(text, &mut output))?;
    Ok(std::io::stdout().write_all(&output)?)
}

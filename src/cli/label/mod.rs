//! `termwise label` and `termwise pick`, which copy rows of a file and append prediction columns.

mod csv;
mod json_lines;
mod output_target;
mod parquet;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use rayon::prelude::*;
use termwise_core::bulk::Labeller;
use termwise_core::message::Message;
use termwise_core::model::{Model, PredictOptions};
use termwise_core::text::StringArena;
use termwise_corpus::{
    ChunkedReader, Projection, ReadOptions, RowChunk, UnlabelledFile, UnlabelledRow,
};
use termwise_train::{select_diverse_texts, select_for_labelling};

use super::args::{LimitArgs, ModelFile, ThreadArgs, load_model, validate_output_path};
use super::output;
use super::predict::ThresholdArgs;
use super::progress::TerminalProgress;
use output_target::{OutputFormat, OutputStream, OutputTarget};
use parquet::ColumnType;
use writer::{PredictedRow, PredictionColumns, RowWriter};

const ROWS_PER_BATCH: usize = 16 << 10;

#[derive(Args)]
pub struct LabelArgs {
    #[command(flatten)]
    model: ModelFile,
    #[command(flatten)]
    thresholds: ThresholdArgs,
    #[command(flatten)]
    files: FileArgs,
}

#[derive(Args)]
pub struct PickArgs {
    /// A model file, used to select the most uncertain rows. Without one, a diverse sample is
    /// selected.
    #[arg(long, short, value_name = "FILE")]
    model: Option<PathBuf>,
    /// The number of rows to select.
    #[arg(long, short = 'n', default_value_t = 100)]
    count: usize,
    #[command(flatten)]
    files: FileArgs,
}

#[derive(Args)]
struct FileArgs {
    /// A file in any format that `train` reads, or with one text per line. Use - for standard
    /// input.
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    output_target: OutputTarget,
    /// The text column, by name or 1-based number. Several comma-separated columns are
    /// concatenated. Default: the model's text columns.
    #[arg(long, value_name = "COLUMN")]
    text_column: Option<String>,
    /// Whether a CSV file or a sheet has a header row. Default: detected from the first rows.
    #[arg(long, value_name = "BOOL")]
    header: Option<bool>,
    /// The sheet of a workbook, by name or 1-based number.
    #[arg(long)]
    sheet: Option<String>,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

struct StreamedInput {
    chunk_reader: ChunkedReader,
    /// The inferred type of the records, if JSON Lines is converted to Parquet.
    record_type: Option<ColumnType>,
}

pub fn run_label(args: LabelArgs) -> anyhow::Result<()> {
    let file_args = &args.files;
    let format = file_args.prepare_run(Some(args.model.path()))?;
    let model = args.model.load_model()?;
    let predictor = Labeller::new(&model, &args.thresholds.to_predict_options())?;
    let progress_bar = TerminalProgress::with_hidden(file_args.output_target.is_terminal());
    let StreamedInput {
        mut chunk_reader,
        record_type,
    } = file_args.open_chunk_reader(&model, format, &progress_bar)?;
    let (first_chunk, prediction_columns) = (
        chunk_reader.head(),
        PredictionColumns::from_model(Some(&model)),
    );
    let mut reported_warnings = Vec::new();
    let mut report_new_warnings = |warnings: &[Message]| {
        for warning in warnings.iter().map(output::format_with_flags) {
            if !reported_warnings.contains(&warning) {
                progress_bar
                    .suspend(|| output::print_warnings([reported_warnings.push_mut(warning)]));
            }
        }
    };
    report_new_warnings(first_chunk.warnings());
    file_args.output_target.write_output(|output| {
        let mut writer: Box<dyn RowWriter> =
            match (format, chunk_reader.parquet_path(), record_type) {
                (OutputFormat::Parquet, Some(path), _) => Box::new(parquet::ColumnAppender::new(
                    output,
                    path,
                    prediction_columns,
                )?),
                (OutputFormat::Parquet, _, Some(record_type)) => {
                    Box::new(parquet::ParquetRowWriter::for_records(
                        output,
                        record_type,
                        prediction_columns,
                    )?)
                }
                _ => file_args.create_writer(output, format, &first_chunk, prediction_columns)?,
            };
        let (mut pending_chunk, mut row_count) = (file_args.read_next_chunk(&mut chunk_reader)?, 0);
        while let Some(chunk) = pending_chunk {
            report_new_warnings(chunk.warnings());
            let (next_chunk, write_result) = rayon::join(
                || file_args.read_next_chunk(&mut chunk_reader),
                || write_rows(&mut *writer, Some(&predictor), chunk.rows()),
            );
            row_count += write_result?;
            progress_bar.show_row_count(row_count, chunk.progress);
            pending_chunk = next_chunk?;
        }
        writer.finish()
    })
}

pub fn run_pick(args: PickArgs) -> anyhow::Result<()> {
    let file_args = &args.files;
    let format = file_args.prepare_run(args.model.as_deref())?;
    let model = args.model.as_deref().map(load_model).transpose()?;
    let columns = model
        .as_ref()
        .and_then(|model| model.header().columns.as_ref());
    let input = UnlabelledFile::read_with_columns(
        &file_args.file,
        &file_args.to_read_options(),
        columns,
        &file_args.limits.to_limits(),
    )
    .with_context(|| file_args.input_name())?;
    output::print_warnings(input.warnings().iter().map(output::format_with_flags));
    let rows: Vec<_> = input.rows().collect();
    let texts: Vec<_> = rows.iter().map(|row| &*row.text).collect();
    let selected_indices = match &model {
        Some(model) => select_for_labelling(model, &texts, args.count),
        None => select_diverse_texts(&texts, args.count),
    };
    let predictor = model
        .as_ref()
        .map(|model| Labeller::new(model, &PredictOptions::default()));
    let predictor = predictor.transpose()?;
    file_args.output_target.write_output(|output| {
        let mut writer = file_args.create_writer(
            output,
            format,
            &input,
            PredictionColumns::from_model(model.as_ref()),
        )?;
        let selected_rows = selected_indices
            .into_iter()
            .map(|index| rows[index].clone());
        write_rows(&mut *writer, predictor.as_ref(), selected_rows)?;
        writer.finish()
    })
}

/// Predicts and writes `rows` in batches, and returns the number of rows.
fn write_rows<'t>(
    writer: &mut dyn RowWriter,
    predictor: Option<&Labeller>,
    mut rows: impl Iterator<Item = UnlabelledRow<'t>>,
) -> anyhow::Result<u64> {
    let mut row_count = 0;
    loop {
        let batch: Vec<_> = rows.by_ref().take(ROWS_PER_BATCH).collect();
        if batch.is_empty() {
            return Ok(row_count);
        }
        let predicted_rows = batch.into_par_iter().map(|row| {
            let prediction = predictor.map(|predictor| predictor.answer(&row.text));
            PredictedRow { row, prediction }
        });
        let predicted_rows: Vec<_> = predicted_rows.collect();
        writer.write_rows(&predicted_rows)?;
        row_count += predicted_rows.len() as u64;
    }
}

impl FileArgs {
    /// Validates the output options before any work starts, applies the resource limits, and
    /// returns the output format.
    fn prepare_run(&self, model_path: Option<&Path>) -> anyhow::Result<OutputFormat> {
        if let Some(output_path) = &self.output_target.output_path {
            validate_output_path(
                output_path,
                model_path.into_iter().chain([self.file.as_path()]),
            )?;
        }
        self.limits.enforce_memory_limit();
        self.threads.init_thread_pool()?;
        self.output_target.resolve_format()
    }

    fn input_name(&self) -> String {
        self.file.display().to_string()
    }

    fn to_read_options(&self) -> ReadOptions {
        ReadOptions {
            text_column: self.text_column.clone(),
            header: self.header,
            sheet: self.sheet.clone(),
            ..ReadOptions::default()
        }
    }

    fn open_chunk_reader(
        &self,
        model: &Model,
        format: OutputFormat,
        progress_bar: &TerminalProgress,
    ) -> anyhow::Result<StreamedInput> {
        let projection = match format {
            OutputFormat::Csv | OutputFormat::Tsv => Projection::Cells,
            OutputFormat::Jsonl => Projection::Records,
            OutputFormat::Parquet => Projection::TextOnly,
        };
        let mut record_type: Option<ColumnType> = None;
        let mut scan_records = |records: &StringArena, fraction| {
            progress_bar.show_progress("reading", fraction);
            if format == OutputFormat::Parquet {
                record_type
                    .get_or_insert_default()
                    .widen_for_records(records);
            }
        };
        let (columns, limits) = (model.header().columns.as_ref(), self.limits.to_limits());
        let chunk_reader = ChunkedReader::open(
            &self.file,
            &self.to_read_options(),
            columns,
            &limits,
            projection,
            &mut scan_records,
        );
        Ok(StreamedInput {
            chunk_reader: chunk_reader.with_context(|| self.input_name())?,
            record_type,
        })
    }

    fn read_next_chunk(
        &self,
        chunk_reader: &mut ChunkedReader,
    ) -> anyhow::Result<Option<RowChunk>> {
        chunk_reader.next_chunk().with_context(|| self.input_name())
    }

    fn create_writer<'o>(
        &self,
        output: OutputStream<'o>,
        format: OutputFormat,
        input: &UnlabelledFile,
        prediction_columns: PredictionColumns,
    ) -> anyhow::Result<Box<dyn RowWriter + 'o>> {
        Ok(match format {
            OutputFormat::Csv | OutputFormat::Tsv => Box::new(csv::CsvWriter::new(
                output,
                &self.output_target,
                format,
                input,
                prediction_columns,
            )?),
            OutputFormat::Jsonl => Box::new(json_lines::JsonLinesWriter::new(
                output,
                input,
                prediction_columns,
            )),
            OutputFormat::Parquet => Box::new(parquet::ParquetRowWriter::for_cells(
                output,
                input,
                prediction_columns,
            )?),
        })
    }
}

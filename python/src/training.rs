//! Training and evaluation. Both return their report as the JSON that the CLI prints with `--json`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use termwise::corpus::{CorpusError, FileSource, Summary};
use termwise::files::FileReader;
use termwise::train::{Control, TrainOptions};

use crate::errors::{convert_corpus_error, convert_train_error, to_value_error};
use crate::options::KeywordArgs;
use crate::scorer::Scorer;
use crate::threads::run_interruptibly;

#[derive(FromPyObject)]
pub enum InputFile {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

impl InputFile {
    /// Calls `read` on this file. `argument_name` identifies the file in error messages.
    fn read_with<T>(
        &self,
        argument_name: &str,
        read: impl FnOnce(FileSource) -> Result<T, CorpusError>,
    ) -> PyResult<T> {
        let source = match self {
            Self::Bytes(bytes) => FileSource::Bytes(bytes),
            Self::Path(path) => FileSource::Path(path),
        };
        read(source).map_err(|error| convert_corpus_error(error, source, argument_name))
    }
}

#[derive(Serialize)]
struct ReportOutput<'a, R> {
    corpus: &'a Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<&'a Summary>,
    #[serde(flatten)]
    report: R,
}

fn serialize_report(
    corpus: &Summary,
    test: Option<&Summary>,
    report: impl Serialize,
) -> PyResult<String> {
    serde_json::to_string(&ReportOutput {
        corpus,
        test,
        report,
    })
    .map_err(to_value_error)
}

/// Trains a model, and returns it with its JSON report.
#[pyfunction]
pub fn train(
    py: Python,
    data: InputFile,
    test: Option<InputFile>,
    unlabelled: Option<InputFile>,
    mut options: KeywordArgs,
) -> PyResult<(Scorer, String)> {
    let thread_count = options.take_thread_count()?;
    let limits = options.take_limits()?;
    let read_options = options.take_read_options()?;
    let encoder = options.take_value("encoder")?.unwrap_or_default();
    let train_options: TrainOptions = options.deserialize_remaining()?;
    train_options.validate().map_err(convert_train_error)?;
    let control = &Control::with_memory_limit(limits.memory_bytes).with_encoder(encoder);
    let reader = FileReader {
        options: &read_options,
        limits: &limits,
        control,
    };
    let (model, report_json) = run_interruptibly(py, thread_count, control, || {
        let mut training_set = data.read_with("data", |source| reader.training_set(source))?;
        if let Some(file) = &test {
            file.read_with("test", |source| training_set.load_test_file(source, reader))?;
        }
        if let Some(file) = &unlabelled {
            file.read_with("unlabelled", |source| {
                training_set.add_unlabelled(source, &limits)
            })?;
        }
        let training_output = training_set
            .train(&train_options, control)
            .map_err(convert_train_error)?;
        let report_json = serialize_report(
            training_set.summary(),
            training_set.test_summary(),
            training_output.report,
        )?;
        Ok((training_output.model, report_json))
    })?;
    Ok((Scorer::new(py, model), report_json))
}

/// Evaluates the model of `scorer` on `data`, and returns the JSON report.
#[pyfunction]
pub fn evaluate(
    py: Python,
    scorer: &Scorer,
    data: InputFile,
    mut options: KeywordArgs,
) -> PyResult<String> {
    let thread_count = options.take_thread_count()?;
    let limits = options.take_limits()?;
    let read_options = options.take_read_options()?;
    options.reject_remaining()?;
    let control = &Control::default();
    let reader = FileReader {
        options: &read_options,
        limits: &limits,
        control,
    };
    run_interruptibly(py, thread_count, control, || {
        let test_set = data.read_with("data", |source| reader.test_set(source, &scorer.model))?;
        let evaluation = test_set
            .evaluate(&scorer.model)
            .map_err(convert_train_error)?;
        serialize_report(test_set.summary(), None, evaluation)
    })
}

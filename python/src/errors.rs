//! Converts `termwise` errors to built-in Python exceptions with the same messages.

use std::fmt::Display;
use std::path::Path;

use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use termwise::corpus::{CorpusError, FileSource};
use termwise::model::ModelError;
use termwise::train::TrainError;

pub fn to_value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// Passes `errno` to `OSError`, which then selects a subclass such as `FileNotFoundError`.
pub fn convert_io_error(error: std::io::Error, path: &Path) -> PyErr {
    let Some(errno) = error.raw_os_error().filter(|_| cfg!(unix)) else {
        return std::io::Error::new(error.kind(), format!("{}: {error}", path.display())).into();
    };
    let message = error
        .to_string()
        .replace(&format!(" (os error {errno})"), "");
    PyOSError::new_err((errno, message, path.as_os_str().to_owned()))
}

pub fn convert_model_error(error: ModelError, path: &Path) -> PyErr {
    match error {
        ModelError::Io(error) => convert_io_error(error, path),
        error => to_value_error(format!("{}: {error}", path.display())),
    }
}

/// `argument_name` identifies the input in the message if `source` has no path.
pub fn convert_corpus_error(error: CorpusError, source: FileSource, argument_name: &str) -> PyErr {
    match (error, source) {
        (CorpusError::Io(error), FileSource::Path(path)) => convert_io_error(error, path),
        (error @ CorpusError::OutOfMemory(_), _) => PyMemoryError::new_err(error.to_string()),
        (error, FileSource::Path(path)) => to_value_error(format!("{}: {error}", path.display())),
        (error, FileSource::Bytes(_)) => to_value_error(format!("{argument_name}: {error}")),
    }
}

pub fn convert_train_error(error: TrainError) -> PyErr {
    match error {
        TrainError::TooLarge { .. } => PyMemoryError::new_err(error.to_string()),
        error => to_value_error(error),
    }
}

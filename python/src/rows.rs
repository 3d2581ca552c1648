//! Converts Python texts and records to model inputs.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyList, PyString};
use serde_json::Value;
use termwise::Model;
use termwise::model::OptionError;

use crate::errors::to_value_error;
use crate::json::{flatten_value, to_json};

/// A batch of input rows.
pub enum Rows<'py> {
    /// A list of texts or records.
    Items(Bound<'py, PyList>),
    /// A table, as the name and the values of each column.
    Columns(Vec<(String, Bound<'py, PyList>)>),
}

impl<'py> FromPyObject<'_, 'py> for Rows<'py> {
    type Error = PyErr;

    fn extract(rows: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(items) = rows.cast::<PyList>() {
            return Ok(Self::Items(items.to_owned()));
        }
        let columns = rows.cast::<PyDict>()?.items().into_iter();
        columns
            .map(|column| column.extract())
            .collect::<PyResult<_>>()
            .map(Self::Columns)
    }
}

/// The model input for one row. A plain text is borrowed from its Python string without a copy.
pub enum InputText {
    Borrowed(PyBackedStr),
    Owned(String),
}

impl InputText {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Owned(text) => text,
        }
    }
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Items(items) => items.len(),
            Self::Columns(columns) => columns.first().map_or(0, |(_, cells)| cells.len()),
        }
    }

    fn get_json(&self, row_index: usize) -> PyResult<Value> {
        match self {
            Self::Items(items) => to_json(&items.get_item(row_index)?),
            Self::Columns(columns) => columns
                .iter()
                .map(|(name, cells)| Ok((name.clone(), to_json(&cells.get_item(row_index)?)?)))
                .collect(),
        }
    }

    /// Returns `None` if the row is null, or is a record whose input columns are all null.
    pub fn get_input_text(&self, row_index: usize, model: &Model) -> PyResult<Option<InputText>> {
        if let Self::Items(items) = self
            && let Ok(text) = items.get_item(row_index)?.cast_into::<PyString>()
            // A lone surrogate cannot be encoded as UTF-8. `get_json` converts it lossily.
            && let Ok(text) = PyBackedStr::try_from(text)
        {
            return Ok(Some(InputText::Borrowed(text)));
        }
        let text = match self.get_json(row_index)? {
            Value::Null => None,
            Value::String(text) => Some(text),
            record @ Value::Object(_) => encode_record(record, model)
                .map_err(|error| to_value_error(format!("row {row_index}: {error}")))?,
            value => {
                return Err(PyTypeError::new_err(format!(
                    "row {row_index} is {:.60}; expected a str, a dict of column names and values, or None",
                    value.to_string()
                )));
            }
        };
        Ok(text.map(InputText::Owned))
    }
}

/// Encodes `record` with [`Model::record`]. Returns `None` if all its input columns are null.
fn encode_record(record: Value, model: &Model) -> Result<Option<String>, OptionError> {
    let mut nullable_cells = Vec::new();
    flatten_value(String::new(), record, &mut nullable_cells);
    let mut cells = Vec::new();
    let mut all_inputs_null = true;
    for (name, value) in &nullable_cells {
        all_inputs_null &= value.is_none() || !model.reads_column(name);
        cells.push((name.as_str(), value.as_deref().unwrap_or_default()));
        if value.is_none() {
            // A null nested record is equivalent to a null in each of its fields.
            let is_nested_field = |column: &&str| {
                column
                    .strip_prefix(name)
                    .is_some_and(|suffix| suffix.starts_with('.'))
            };
            let nested_columns = model.columns().into_iter().filter(is_nested_field);
            cells.extend(nested_columns.map(|column| (column, "")));
        }
    }
    let encoded_record = model.record(&cells)?;
    Ok((!all_inputs_null).then_some(encoded_record))
}

/// Returns the name and string value of each field of `record`. Term spans index these strings.
#[pyfunction]
pub fn flatten_record(record: &Bound<PyAny>) -> PyResult<Vec<(String, Option<String>)>> {
    let mut cells = Vec::new();
    flatten_value(String::new(), to_json(record)?, &mut cells);
    Ok(cells)
}

/// Encodes `rows` as JSON Lines, so that in-memory data is parsed exactly like a file.
#[pyfunction]
pub fn encode_json_lines(py: Python, rows: Rows) -> PyResult<Vec<u8>> {
    let mut buffer = Vec::new();
    for row_index in 0..rows.len() {
        py.check_signals()?;
        serde_json::to_writer(&mut buffer, &rows.get_json(row_index)?).map_err(to_value_error)?;
        buffer.push(b'\n');
    }
    Ok(buffer)
}

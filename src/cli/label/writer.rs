//! The interface and the helpers that all output formats share.

use std::borrow::Cow;
use std::io::Write;

use hashbrown::HashSet;
use rayon::prelude::*;
use serde_json::Value;
use termwise_core::bulk::{BatchPrediction, Predicted, column_names, widen_to_f64};
use termwise_core::model::{Model, Task};
use termwise_corpus::{UnlabelledFile, UnlabelledRow};

/// The number of rows that one parallel task encodes.
pub const ROWS_PER_TASK: usize = 256;

pub struct PredictedRow<'a> {
    pub row: UnlabelledRow<'a>,
    /// `None` if `pick` runs without a model.
    pub prediction: Option<BatchPrediction<'a>>,
}

pub trait RowWriter: Send {
    fn write_rows(&mut self, rows: &[PredictedRow]) -> anyhow::Result<()>;

    fn finish(&mut self) -> anyhow::Result<()> {
        Ok(())
    }
}

/// The columns that a model appends. They replace input columns that have the same names.
#[derive(Clone, Copy)]
pub struct PredictionColumns {
    /// `None` without a model, in which case no columns are appended.
    pub task: Option<Task>,
}

impl PredictionColumns {
    pub fn from_model(model: Option<&Model>) -> Self {
        Self {
            task: model.map(Model::task),
        }
    }

    pub fn names(self) -> &'static [&'static str] {
        self.task.map_or(&[], column_names)
    }

    pub fn replaces_column(self, name: &str) -> bool {
        self.names().contains(&name)
    }
}

/// Returns one value for each of the [`PredictionColumns`].
pub fn to_prediction_values(prediction: &Option<BatchPrediction>) -> impl Iterator<Item = Value> {
    let values = prediction.as_ref().map(|prediction| {
        let (predicted_value, probability) = match &prediction.predicted {
            Predicted::Label(label, probability) => {
                (Value::from(*label), Some(widen_to_f64(*probability).into()))
            }
            Predicted::Labels(labels) => (labels.as_slice().into(), None),
            Predicted::Value(value) => (widen_to_f64(*value).into(), None),
        };
        [
            Some(predicted_value),
            probability,
            Some(prediction.uncertain.into()),
        ]
    });
    values.into_iter().flatten().flatten()
}

/// The input columns that are copied to the output.
pub struct RetainedColumns {
    pub names: Vec<String>,
    is_retained: Vec<bool>,
}

impl RetainedColumns {
    pub fn new(input: &UnlabelledFile, prediction_columns: PredictionColumns) -> Self {
        let mut names = input.column_names();
        let is_retained = names
            .iter()
            .map(|name| !prediction_columns.replaces_column(name))
            .collect();
        names.retain(|name| !prediction_columns.replaces_column(name));
        Self { names, is_retained }
    }

    /// Makes the names usable as keys by adding the column number to empty and duplicate names.
    pub fn with_distinct_names(mut self) -> Self {
        let mut used_names = HashSet::new();
        for (column_number, name) in (1..).zip(&mut self.names) {
            if name.is_empty() {
                *name = format!("column {column_number}");
            }
            while !used_names.insert(name.clone()) {
                *name = format!("{name} {column_number}");
            }
        }
        self
    }

    pub fn select_cells<'t>(&self, row: &UnlabelledRow<'t>) -> impl Iterator<Item = Cow<'t, str>> {
        let cells = row.cells().into_iter().zip(&self.is_retained);
        cells.filter_map(|(cell, &is_retained)| is_retained.then_some(cell))
    }

    /// Returns the retained cells as JSON strings, with null for a blank cell.
    pub fn select_values(&self, row: &UnlabelledRow) -> impl Iterator<Item = Value> {
        self.select_cells(row)
            .map(|cell| (!cell.is_empty()).then_some(cell).into())
    }
}

/// Encodes chunks of `rows` in parallel, and writes the results in order.
pub fn write_in_order(
    output: &mut dyn Write,
    rows: &[PredictedRow],
    encode_rows: impl Fn(&[PredictedRow]) -> anyhow::Result<Vec<u8>> + Send + Sync,
) -> anyhow::Result<()> {
    let chunks: Vec<_> = rows.par_chunks(ROWS_PER_TASK).map(encode_rows).collect();
    chunks
        .into_iter()
        .try_for_each(|chunk| Ok(output.write_all(&chunk?)?))
}

//! The `Scorer` class, which runs batch prediction on Python rows.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use hashbrown::HashMap;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyString};
use rayon::prelude::*;
use termwise::Model;
use termwise::bulk::{Labeller, Predicted, column_names, widen_to_f64};
use termwise::model::{PredictOptions, Task};

use crate::errors::{convert_io_error, convert_model_error, to_value_error};
use crate::options::KeywordArgs;
use crate::rows::{InputText, Rows};
use crate::threads::{build_thread_pool, validate_thread_count};

/// The fixed cost of a row. Costs are estimates in bytes of text: a row costs this constant, plus
/// the length of its text, plus one per label.
const BASE_COST_PER_ROW: usize = 16;
/// Below this batch cost, releasing and reacquiring the GIL takes longer than the predictions.
const MIN_COST_TO_RELEASE_GIL: usize = 2 << 10;
/// Below this batch cost, starting a thread pool takes longer than the predictions.
const MIN_COST_TO_PARALLELIZE: usize = 128 << 10;
/// A batch ends at this cost, which takes tens of milliseconds. Signals such as Ctrl-C are checked
/// between batches.
const TARGET_BATCH_COST: usize = 4 << 20;

#[pyclass(frozen, module = "termwise._native")]
pub struct Scorer {
    pub model: Model,
    /// One Python string per label, shared by all predictions to avoid an allocation per row.
    interned_labels: HashMap<String, Py<PyString>>,
}

impl Scorer {
    pub fn new(py: Python, model: Model) -> Self {
        let intern_label = |label: &String| (label.clone(), PyString::new(py, label).unbind());
        let interned_labels = model.labels().iter().map(intern_label).collect();
        Self {
            model,
            interned_labels,
        }
    }

    /// Calls `predict_text` on each non-null row, and passes the results to `on_result` in input
    /// order, with `None` for a null row. The GIL is released for all but the smallest batches.
    fn predict_in_batches<T: Send>(
        &self,
        py: Python,
        rows: &Rows,
        threads: Option<i64>,
        predict_text: impl Fn(&str) -> T + Sync,
        mut on_result: impl FnMut(Option<T>) -> PyResult<()>,
    ) -> PyResult<()> {
        let thread_count = threads.map(validate_thread_count).transpose()?;
        let predict_row =
            |text: &Option<InputText>| text.as_ref().map(|text| predict_text(text.as_str()));
        let cost_per_row = BASE_COST_PER_ROW + self.interned_labels.len();
        let (mut row_indices, mut cached_pool) = (0..rows.len(), None);
        while !row_indices.is_empty() {
            let (mut texts, mut batch_cost) = (Vec::new(), 0);
            while batch_cost < TARGET_BATCH_COST
                && let Some(row_index) = row_indices.next()
            {
                let text = texts.push_mut(rows.get_input_text(row_index, &self.model)?);
                batch_cost += cost_per_row + text.as_ref().map_or(0, |text| text.as_str().len());
            }
            if batch_cost < MIN_COST_TO_RELEASE_GIL {
                texts.iter().map(predict_row).try_for_each(&mut on_result)?;
                continue;
            }
            let is_sequential =
                batch_cost < MIN_COST_TO_PARALLELIZE || thread_count == Some(NonZeroUsize::MIN);
            let results: Vec<_> = if is_sequential {
                py.detach(|| texts.iter().map(predict_row).collect())
            } else {
                let pool = match &mut cached_pool {
                    Some(pool) => pool,
                    empty_slot => empty_slot.insert(build_thread_pool(thread_count)?),
                };
                py.detach(|| pool.install(|| texts.par_iter().map(predict_row).collect()))
            };
            results.into_iter().try_for_each(&mut on_result)?;
            py.check_signals()?;
        }
        Ok(())
    }

    fn convert_prediction<'py>(
        &self,
        py: Python<'py>,
        predicted_target: &Predicted,
    ) -> PyResult<Bound<'py, PyAny>> {
        match predicted_target {
            Predicted::Label(label, _) => (&self.interned_labels[*label]).into_bound_py_any(py),
            Predicted::Labels(labels) => {
                PyList::new(py, labels.iter().map(|&label| &self.interned_labels[label]))?
                    .into_bound_py_any(py)
            }
            Predicted::Value(value) => widen_to_f64(*value).into_bound_py_any(py),
        }
    }

    fn build_labeller(
        &self,
        threshold: Option<f32>,
        min_confidence: Option<f32>,
    ) -> PyResult<Labeller<'_>> {
        let options = PredictOptions {
            threshold,
            min_confidence,
            ..Default::default()
        };
        Labeller::new(&self.model, &options).map_err(to_value_error)
    }
}

#[pymethods]
impl Scorer {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        let model = py.detach(|| Model::load(&path));
        Ok(Self::new(
            py,
            model.map_err(|error| convert_model_error(error, &path))?,
        ))
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> PyResult<Self> {
        let model = py.detach(|| Model::from_bytes(data));
        Ok(Self::new(py, model.map_err(to_value_error)?))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.model.save(&path))
            .map_err(|error| convert_io_error(error, &path))
    }

    fn to_bytes(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.model.to_bytes())
    }

    fn task(&self) -> String {
        self.model.task().to_string()
    }

    fn labels(&self) -> &[String] {
        self.model.labels()
    }

    fn positive_label(&self) -> Option<&str> {
        self.model.positive_label()
    }

    fn columns(&self) -> Vec<&str> {
        self.model.columns()
    }

    fn reads_column(&self, name: &str) -> bool {
        self.model.reads_column(name)
    }

    fn serialize_top_terms(&self, py: Python, count: usize) -> PyResult<String> {
        serde_json::to_string(&py.detach(|| self.model.top_terms(count))).map_err(to_value_error)
    }

    /// Returns the predicted label, labels or value of each row.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        threshold: Option<f32>,
        threads: Option<i64>,
    ) -> PyResult<Bound<'py, PyList>> {
        let labeller = self.build_labeller(threshold, None)?;
        let predictions = PyList::empty(py);
        let predict_text = |text: &str| labeller.answer(text).predicted;
        self.predict_in_batches(py, &rows, threads, predict_text, |predicted_target| {
            predictions.append(
                predicted_target
                    .map(|predicted_target| self.convert_prediction(py, &predicted_target))
                    .transpose()?,
            )
        })?;
        Ok(predictions)
    }

    /// Returns the columns that `termwise label` adds, as a dict of lists.
    fn predict_columns<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        threshold: Option<f32>,
        min_confidence: Option<f32>,
        threads: Option<i64>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let labeller = self.build_labeller(threshold, min_confidence)?;
        let predicted_column = PyList::empty(py);
        let probability_column = PyList::empty(py);
        let uncertain_column = PyList::empty(py);
        let predict_text = |text: &str| {
            let prediction = labeller.answer(text);
            match prediction.predicted {
                Predicted::Label(_, probability) => (prediction, Some(widen_to_f64(probability))),
                _ => (prediction, None),
            }
        };
        self.predict_in_batches(py, &rows, threads, predict_text, |row_result| {
            let (prediction, probability) = row_result.unzip();
            let predicted_object = prediction
                .as_ref()
                .map(|prediction| self.convert_prediction(py, &prediction.predicted));
            predicted_column.append(predicted_object.transpose()?)?;
            probability_column.append(probability.flatten())?;
            uncertain_column.append(prediction.map(|prediction| prediction.uncertain))
        })?;
        let task = self.model.task();
        let probability_column = (task == Task::Classification).then_some(probability_column);
        let columns = [
            Some(predicted_column),
            probability_column,
            Some(uncertain_column),
        ]
        .into_iter()
        .flatten();
        let columns_by_name = PyDict::new(py);
        for (name, column) in column_names(task).iter().zip(columns) {
            columns_by_name.set_item(name, column)?;
        }
        Ok(columns_by_name)
    }

    /// Returns a dict of label to probability for each row.
    fn predict_probabilities<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        top_labels: Option<usize>,
        threads: Option<i64>,
    ) -> PyResult<Bound<'py, PyList>> {
        if self.model.task() == Task::Regression {
            return Err(to_value_error("a regression model has no probabilities"));
        }
        let options = PredictOptions {
            top_terms: 0,
            top_labels,
            ..Default::default()
        };
        let predictor = self.model.predictor(&options).map_err(to_value_error)?;
        let predict_text = |text: &str| -> Vec<_> {
            let probabilities = predictor.predict(text).probabilities.into_iter();
            probabilities
                .map(|(label, probability)| {
                    (&self.interned_labels[label], widen_to_f64(probability))
                })
                .collect()
        };
        let results = PyList::empty(py);
        self.predict_in_batches(py, &rows, threads, predict_text, |probabilities| {
            results.append(
                probabilities
                    .map(|entries| entries.into_py_dict(py))
                    .transpose()?,
            )
        })?;
        Ok(results)
    }

    /// Returns the prediction and explanation of each row, in the server's JSON format.
    fn explain<'py>(
        &self,
        py: Python<'py>,
        rows: Rows,
        mut options: KeywordArgs,
    ) -> PyResult<Bound<'py, PyList>> {
        let threads = options.take_value("threads")?;
        let defaults = PredictOptions::default();
        let predict_options = PredictOptions {
            top_terms: options
                .take_value("top_terms")?
                .unwrap_or(defaults.top_terms),
            top_labels: options.take_value("top_labels")?,
            explain: options.take_value("label")?,
            threshold: options.take_value("threshold")?,
            min_confidence: options.take_value("min_confidence")?,
            ..defaults
        };
        let predictor = self
            .model
            .predictor(&predict_options)
            .map_err(to_value_error)?;
        let predict_text = |text: &str| serde_json::to_string(&predictor.predict(text));
        let results = PyList::empty(py);
        self.predict_in_batches(py, &rows, threads, predict_text, |prediction_json| {
            results.append(prediction_json.transpose().map_err(to_value_error)?)
        })?;
        Ok(results)
    }
}

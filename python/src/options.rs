//! Converts Python keyword arguments to the option structs of the `termwise` crate.

use std::num::NonZeroUsize;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use termwise::corpus::{Limits, ReadOptions};

use crate::errors::to_value_error;
use crate::json::to_json;
use crate::threads::validate_thread_count;

/// The keyword arguments that have not been consumed yet. Each `take_*` method removes its keys.
pub struct KeywordArgs(Map<String, Value>);

impl<'py> FromPyObject<'_, 'py> for KeywordArgs {
    type Error = PyErr;

    fn extract(kwargs: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let mut arguments = Map::deserialize(to_json(&kwargs)?).map_err(to_value_error)?;
        arguments.retain(|_, value| !value.is_null());
        Ok(Self(arguments))
    }
}

impl KeywordArgs {
    pub fn take_value<T: DeserializeOwned>(&mut self, name: &str) -> PyResult<Option<T>> {
        let value = self.0.remove(name).map(T::deserialize).transpose();
        value.map_err(|error| to_value_error(format!("{name}: {error}")))
    }

    pub fn take_thread_count(&mut self) -> PyResult<Option<NonZeroUsize>> {
        self.take_value("threads")?
            .map(validate_thread_count)
            .transpose()
    }

    pub fn take_read_options(&mut self) -> PyResult<ReadOptions> {
        let default_options =
            serde_json::to_value(ReadOptions::default()).map_err(to_value_error)?;
        let (read_arguments, remaining_arguments) = std::mem::take(&mut self.0)
            .into_iter()
            .partition(|(name, _)| default_options.get(name).is_some());
        self.0 = remaining_arguments;
        Self(read_arguments).deserialize_remaining()
    }

    pub fn take_limits(&mut self) -> PyResult<Limits> {
        let defaults = Limits::default();
        let mut take_byte_limit = |name, default_bytes: u64| {
            let megabytes = self.take_value::<u32>(name)?;
            Ok::<_, PyErr>(megabytes.map_or(default_bytes, |megabytes| u64::from(megabytes) << 20))
        };
        Ok(Limits {
            inflated_bytes: take_byte_limit("max_inflated_mb", defaults.inflated_bytes)?,
            row_bytes: take_byte_limit("max_row_mb", defaults.row_bytes as u64)? as usize,
            memory_bytes: take_byte_limit("training_memory_mb", defaults.memory_bytes)?,
            labels: self.take_value("max_labels")?.unwrap_or(defaults.labels),
        })
    }

    /// Deserializes all remaining arguments as a `T`. An unknown name raises `TypeError`.
    pub fn deserialize_remaining<T: DeserializeOwned>(self) -> PyResult<T> {
        serde_path_to_error::deserialize(self.0).map_err(|error| {
            match error.inner().to_string().starts_with("unknown field") {
                true => build_unknown_option_error(error.path()),
                false => to_value_error(error),
            }
        })
    }

    /// Raises `TypeError` if any argument remains.
    pub fn reject_remaining(self) -> PyResult<()> {
        self.0
            .keys()
            .next()
            .map_or(Ok(()), |name| Err(build_unknown_option_error(name)))
    }
}

fn build_unknown_option_error(name: impl std::fmt::Display) -> PyErr {
    PyTypeError::new_err(format!("unknown option `{name}`"))
}

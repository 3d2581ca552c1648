//! Converts Python values to the JSON that an HTTP client would send for them.

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};
use serde_json::Value;

/// Bounds the recursion, because a list can contain itself.
const MAX_NESTING_DEPTH: usize = 32;

/// `None`, `NaN`, and pandas's `NA` and `NaT` become null. A type with no JSON equivalent, such as
/// a date, is converted with `str`.
pub fn to_json(value: &Bound<PyAny>) -> PyResult<Value> {
    convert_at_depth(value, 0)
}

fn convert_at_depth(value: &Bound<PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MAX_NESTING_DEPTH {
        return Err(PyValueError::new_err(format!(
            "a value exceeds the maximum nesting depth of {MAX_NESTING_DEPTH}"
        )));
    }
    let py = value.py();
    let convert_child = |value: &Bound<PyAny>| convert_at_depth(value, depth + 1);
    let convert_to_string =
        |value: &Bound<PyAny>| Ok::<_, PyErr>(value.str()?.to_string_lossy().into_owned());
    Ok(if let Ok(string) = value.cast::<PyString>() {
        string.to_string_lossy().into()
    } else if value.is_none() {
        Value::Null
    } else if let Ok(boolean) = value.cast::<PyBool>() {
        boolean.is_true().into()
    } else if value.is_instance_of::<PyInt>() {
        match value.extract::<i64>() {
            Ok(number) => number.into(),
            Err(_) => convert_to_string(value)?.into(),
        }
    } else if let Ok(number) = value.cast::<PyFloat>() {
        number.value().into()
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        String::from_utf8_lossy(bytes.as_bytes()).into()
    } else if let Ok(fields) = value.cast::<PyDict>() {
        let fields = fields.items().into_iter().map(|field| {
            Ok((
                convert_to_string(&field.get_item(0)?)?,
                convert_child(&field.get_item(1)?)?,
            ))
        });
        fields.collect::<PyResult<_>>()?
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value
            .try_iter()?
            .map(|item| convert_child(&item?))
            .collect::<PyResult<_>>()?
    } else if value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>() {
        // Sort for determinism: hash randomization changes a set's order between Python processes.
        let mut items = value
            .try_iter()?
            .map(|item| convert_child(&item?))
            .collect::<PyResult<Vec<_>>>()?;
        items.sort_by_cached_key(Value::to_string);
        items.into()
    } else if value.hasattr(intern!(py, "tolist"))? {
        convert_child(&value.call_method0(intern!(py, "tolist"))?)?
    } else if value.hasattr(intern!(py, "as_py"))? {
        convert_child(&value.call_method0(intern!(py, "as_py"))?)?
    } else if ["NAType", "NaTType"].contains(&value.get_type().name()?.to_str()?) {
        Value::Null
    } else {
        convert_to_string(value)?.into()
    })
}

/// Appends the leaves of `value` to `cells`, keyed by dot-separated path. Null becomes `None`.
pub fn flatten_value(path: String, value: Value, cells: &mut Vec<(String, Option<String>)>) {
    match value {
        Value::Object(fields) => {
            for (field_name, value) in fields {
                let field_path = if path.is_empty() {
                    field_name
                } else {
                    format!("{path}.{field_name}")
                };
                flatten_value(field_path, value, cells);
            }
        }
        Value::Array(items) => {
            let items: Vec<_> = items.into_iter().filter_map(format_scalar).collect();
            cells.push((path, Some(items.join(" "))));
        }
        value => cells.push((path, format_scalar(value))),
    }
}

fn format_scalar(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Bool(boolean) => Some(boolean.to_string()),
        // pandas stores an integer column that has nulls as floats, so 3.0 must be formatted as
        // the category `3`.
        Value::Number(number) if number.is_f64() => {
            number.as_f64().map(|number| number.to_string())
        }
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

//! The `termwise._native` extension module, which converts between Python values and the types of
//! the `termwise` crate. The public API is the Python package in `termwise/`.

#![forbid(unsafe_code)]

mod errors;
mod json;
mod options;
mod rows;
mod scorer;
mod threads;
mod training;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::rows::{encode_json_lines, flatten_record};
    #[pymodule_export]
    use crate::scorer::Scorer;
    #[pymodule_export]
    use crate::training::{evaluate, train};
}

//! Errors from loading a model and from validating prediction options.

use crate::message::Message;

/// An error from loading a model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file is truncated or was modified.
    #[error("the model file is corrupt: {0}")]
    Corrupt(String),
    /// The file requires a newer release.
    #[error(
        "the model has {component} version {found}, but this build supports \
         versions 1 to {supported}; upgrade termwise"
    )]
    Unsupported {
        /// The name of the versioned component: `format` or `analyzer`.
        component: &'static str,
        /// The version in the file.
        found: u32,
        /// The highest version that this build supports.
        supported: u32,
    },
    /// The bytes are not a model file, and do not parse as a weight table.
    #[error("the input is neither a complete model file nor a JSON weight table: {0}")]
    Unrecognized(String),
    /// The contents parse, but fail validation.
    #[error("invalid model: {0}")]
    Invalid(String),
}

/// Returns [`ModelError::Invalid`] with a formatted message if the condition is false.
macro_rules! ensure_valid {
    ($condition:expr, $($message:tt)+) => {
        let is_valid: bool = $condition;
        if !is_valid {
            return Err($crate::model::error::ModelError::Invalid(format!($($message)+)));
        }
    };
}
pub(super) use ensure_valid;

/// A prediction option that is out of range or does not apply to the model.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub struct OptionError {
    /// The option's name, as a request field.
    pub option: &'static str,
    /// A description of why the value is invalid.
    pub problem: String,
}

impl OptionError {
    /// Creates an error for the invalid value of `option`.
    #[doc(hidden)]
    pub fn new(option: &'static str, problem: String) -> Self {
        Self { option, problem }
    }

    /// Returns the error as a [`Message`], in which the option name is a separate part.
    pub fn message(&self) -> Message {
        Message::for_option(self.option, self.problem.as_str())
    }
}

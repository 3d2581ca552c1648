//! The server's error type and its stable error codes.

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use termwise_core::message::Message;
use termwise_core::model::OptionError;
use termwise_core::user_text::{Redact, Redaction};
use termwise_corpus::{Column, CorpusError};
use termwise_train::TrainError;
use utoipa::ToSchema;

use crate::store::StoreError;

/// A stable, machine-readable identifier for the cause of an [`ApiError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    /// The body or path is malformed.
    InvalidRequest,
    /// An option is unknown or out of range.
    InvalidOption,
    /// The bearer token is missing or invalid.
    Unauthorized,
    /// The API key lacks permission for the route, model or version.
    Forbidden,
    /// The API key exceeded its rate limit.
    RateLimited,
    /// The API key does not exist.
    KeyNotFound,
    /// The model cannot be made public while a `predict` key names it.
    #[serde(rename = "model_closed")]
    ModelRequiresKey,
    /// The route does not exist.
    NotFound,
    /// The model does not exist or has no active version.
    ModelNotFound,
    /// The version does not exist.
    VersionNotFound,
    /// The job does not exist.
    JobNotFound,
    /// The example does not exist.
    ExampleNotFound,
    /// The route does not support the HTTP method.
    MethodNotAllowed,
    /// Reading the request body timed out.
    Timeout,
    /// The active version cannot be deleted.
    VersionActive,
    /// The model has no previous version to roll back to.
    NoEarlierVersion,
    /// The job can no longer be cancelled.
    JobFinished,
    /// The job was cancelled.
    Cancelled,
    /// A stored file is missing or corrupt.
    #[serde(rename = "store_damaged")]
    StoreCorrupt,
    /// The request exceeds a size limit.
    TooLarge,
    /// The corpus exceeds a size limit.
    CorpusTooLarge,
    /// A row exceeds the length limit.
    RowTooLong,
    /// The number of distinct labels exceeds the limit.
    TooManyLabels,
    /// The operation exceeds the memory limit.
    MemoryLimit,
    /// The corpus has no training rows.
    EmptyCorpus,
    /// The corpus format is not supported.
    UnsupportedFormat,
    /// The corpus has a syntax error.
    MalformedCorpus,
    /// Schema inference found several interpretations of the corpus, or none.
    AmbiguousCorpus,
    /// The corpus was parsed, but no model can be trained on it.
    UnusableCorpus,
    /// An imported file is not a valid model.
    InvalidModel,
    /// A queue is full.
    Overloaded,
    /// The connection limit is reached.
    TooManyConnections,
    /// The version exists but cannot be loaded.
    ModelUnavailable,
    /// The store is unreachable.
    StoreUnavailable,
    /// The job's process was stopped or crashed.
    Interrupted,
    /// A write failed because the disk is full.
    DiskFull,
    /// An uploaded file could not be read back.
    IoError,
    /// An internal error. Unknown codes also deserialize to this variant.
    #[serde(other)]
    Internal,
}

/// An error, with its cause and remedy.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    /// A stable, machine-readable error code, such as `model_not_found`.
    #[schema(value_type = String, example = "model_not_found")]
    pub code: ErrorCode,
    /// A human-readable description of the cause and the remedy.
    pub message: String,
    /// The option or request field that caused the error, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    /// The `message` split into parts, so that a client can substitute its own names for options
    /// and settings. Present only if the message names one.
    #[serde(default, skip_serializing_if = "Message::is_plain_text")]
    pub parts: Message,
    /// The candidate columns, if the corpus is ambiguous.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Column>,
}

impl std::fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl ErrorCode {
    /// Creates an error with this code and a plain-text `message`.
    #[cold]
    pub fn with_message(self, message: impl ToString) -> ApiError {
        self.with_structured_message(message.to_string().into())
    }

    /// Creates an error with this code and a `message` that may name options.
    #[cold]
    pub fn with_structured_message(self, message: Message) -> ApiError {
        let message = message.map_text(|text| truncate_middle(text.to_owned()));
        ApiError {
            code: self,
            message: message.to_string(),
            option: message.first_option().map(str::to_owned),
            parts: message,
            candidates: Vec::new(),
        }
    }
}

/// Bounds the length of `message`, which may quote a value of any size. Both ends are retained,
/// because the prefix names the field and the suffix states the remedy.
fn truncate_middle(mut message: String) -> String {
    const RETAINED_BYTES_PER_END: usize = 400;
    if message.len() > 2 * RETAINED_BYTES_PER_END {
        let start = message.floor_char_boundary(RETAINED_BYTES_PER_END);
        let end = message.ceil_char_boundary(message.len() - RETAINED_BYTES_PER_END);
        message.replace_range(start..end, "…");
    }
    message
}

impl ApiError {
    /// Returns the message as a [`Message`], which keeps option names separate from the text.
    pub fn to_structured_message(&self) -> Message {
        // A deserialized error has no parts if its message is plain text.
        if self.parts.parts().is_empty() {
            self.message.as_str().into()
        } else {
            self.parts.clone()
        }
    }

    /// Prepends `context` to the message.
    pub fn with_context(self, context: &str) -> Self {
        let message = Message::from(context).append(self.to_structured_message());
        Self {
            candidates: self.candidates,
            ..self.code.with_structured_message(message)
        }
    }

    /// Creates the error for a model `name` that does not exist.
    pub fn model_not_found(name: &str) -> Self {
        ErrorCode::ModelNotFound.with_message(format!(
            "there is no model `{name:.64}`; check the name, or train it with POST /train"
        ))
    }

    /// Creates the error for a `version` that model `name` does not have.
    pub fn version_not_found(name: &str, version: u32) -> Self {
        ErrorCode::VersionNotFound.with_message(format!(
            "model `{name}` has no version {version}; GET /models/{name} lists its versions"
        ))
    }
}

impl Redact for ApiError {
    fn redact(&mut self, redaction: Redaction) -> bool {
        let Self {
            message,
            parts,
            candidates,
            code: _,
            option: _,
        } = self;
        let are_parts_changed = parts.redact(redaction);
        if are_parts_changed {
            *message = parts.to_string();
        }
        are_parts_changed | redaction.erase_if_matching(message) | candidates.redact(redaction)
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Full(_) => ErrorCode::DiskFull,
            StoreError::Unavailable(_) | StoreError::ConditionalWriteUnsupported => {
                ErrorCode::StoreUnavailable
            }
            StoreError::Corrupt { .. } | StoreError::UnknownFormat(_) => ErrorCode::StoreCorrupt,
        }
        .with_message(error)
    }
}

impl From<TrainError> for ApiError {
    fn from(error: TrainError) -> Self {
        match error {
            TrainError::InvalidOption { .. } => ErrorCode::InvalidOption,
            TrainError::UnusableCorpus(_) => ErrorCode::UnusableCorpus,
            TrainError::TooLarge { .. } => ErrorCode::MemoryLimit,
            TrainError::Cancelled => ErrorCode::Cancelled,
            _ => ErrorCode::Internal,
        }
        .with_structured_message(error.message())
    }
}

impl From<CorpusError> for ApiError {
    fn from(error: CorpusError) -> Self {
        let code = ErrorCode::deserialize(StrDeserializer::<Error>::new(error.code()));
        Self {
            candidates: error.candidates().to_vec(),
            ..code
                .unwrap_or(ErrorCode::Internal)
                .with_structured_message(error.message())
        }
    }
}

impl From<OptionError> for ApiError {
    fn from(error: OptionError) -> Self {
        ErrorCode::InvalidOption.with_structured_message(error.message())
    }
}

/// An error from downloading or loading an encoder.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EncoderError {
    /// The encoder's files are not available locally, and could not be downloaded.
    #[error("{0}")]
    Unavailable(String),
    /// The encoder's files are corrupt, or describe an unsupported architecture.
    #[error("{0}")]
    Invalid(String),
}

impl EncoderError {
    pub(super) fn invalid_file(file: &str, cause: impl std::fmt::Display) -> Self {
        Self::Invalid(format!("cannot load {file}: {cause}"))
    }
}

use termwise_core::message::Message;

/// An error from training or evaluation.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.message())]
#[non_exhaustive]
pub enum TrainError {
    /// An option is out of range, or does not apply to the corpus.
    InvalidOption {
        /// The name of the option's form field.
        option: &'static str,
        /// The reason why the value is invalid.
        problem: String,
    },
    /// The corpus is invalid for training, or incompatible with the model under evaluation.
    UnusableCorpus(String),
    /// A lower bound on the run's memory use exceeds the memory limit.
    TooLarge {
        /// The minimum memory required, in bytes.
        needed: u64,
        /// The memory limit, in bytes.
        limit: u64,
    },
    /// The run was cancelled through [`Control::cancel`](crate::Control::cancel).
    Cancelled,
}

impl TrainError {
    /// Returns the cause and the remedy as a structured message, in which option and setting names
    /// are separate parts.
    pub fn message(&self) -> Message {
        match self {
            Self::InvalidOption { option, problem } => {
                Message::for_option(option, problem.as_str())
            }
            Self::UnusableCorpus(problem) => problem.as_str().into(),
            Self::TooLarge {
                needed: required_bytes,
                limit,
            } => Message::from(format!(
                "training this corpus requires at least {} MB, but the memory limit is {} MB; \
                 use fewer rows, or raise ",
                required_bytes >> 20,
                limit >> 20
            ))
            .setting("training_memory_mb"),
            Self::Cancelled => "training was cancelled".into(),
        }
    }

    pub(super) fn invalid_option(option: &'static str, problem: impl ToString) -> Self {
        Self::InvalidOption {
            option,
            problem: problem.to_string(),
        }
    }
}

//! Text classification that explains every prediction.
//!
//! This library re-exports the stable API of the workspace's crates.
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | none | [`Model`]: loading, prediction and explanation |
//! | `train` | The modules `corpus`, `files`, `pretrained` and `train`: reading files, training and evaluation |
//! | `download` | Downloading an encoder from the Hugging Face Hub |
//! | `server` (default) | The `termwise` binary, which includes the server |

#![warn(missing_docs)]

pub use termwise_core::user_text::UserText;
pub use termwise_core::{Corpus, Model, bulk, message};

/// The sparse linear model, its predictions and its explanations.
pub mod model {
    pub use termwise_core::model::{
        LabelTerms, Model, ModelError, Offsets, OptionError, PredictOptions, Prediction, Predictor,
        Task, Term, TermFrequency, UncertaintyReason, WeightedTerm,
    };
}

/// Tokenization, with offsets into the original text.
pub mod text {
    pub use termwise_core::text::{StringArena, Tokens, fingerprint, words};
}

/// Reads labelled files into a [`Corpus`].
#[cfg(feature = "train")]
pub mod corpus {
    pub use termwise_core::corpus::{Corpus, Targets};
    pub use termwise_corpus::{
        Column, CorpusError, FileSource, Format, Limits, ReadOptions, SampleRow, Skipped, Summary,
        TaskChoice, read, read_bytes,
    };
}

#[cfg(feature = "train")]
pub mod files;

#[cfg(feature = "train")]
pub use termwise_train::pretrained;

/// Trains and evaluates models. Start at [`train`](train::train).
#[cfg(feature = "train")]
pub mod train {
    pub use termwise_train::{
        Algorithm, Comparison, Control, Pretrained, TrainError, TrainOptions, TrainingOutput,
        compare, evaluate, report, select_diverse_texts, select_for_labelling, train,
        train_with_unlabelled,
    };
}

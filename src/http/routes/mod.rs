//! Route handlers. Each module also defines its request and response types.

pub mod active_learning;
pub mod evaluate;
pub mod examples;
pub mod feedback;
pub mod health;
pub mod hugging_face;
pub mod jobs;
pub mod keys;
pub mod models;
pub mod open_inference;
pub mod predict;
pub mod settings;
pub mod train;
pub mod versions;

use serde::Deserialize;
use utoipa::IntoParams;

use crate::store::ModelName;

/// The OpenAPI example body for routes that accept a corpus.
const EXAMPLE_CORPUS: &str = "text,label
Win cash now,spam
Free entry to win a prize,spam
Claim your free cash prize,spam
You win a free holiday,spam
Free prize: claim now,spam
See you at lunch,ham
Are you home for dinner?,ham
Call me when you are home,ham
Lunch at noon works for me,ham
I will be late for dinner,ham
";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct ModelPath {
    /// The model's name.
    #[param(inline, example = "default")]
    name: ModelName,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct VersionPath {
    /// The model's name.
    #[param(inline, example = "default")]
    name: ModelName,
    /// The version number.
    #[param(example = 1)]
    version: u32,
}

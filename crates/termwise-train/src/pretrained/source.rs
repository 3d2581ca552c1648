//! Resolves an encoder's name or path to a local directory.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::EncoderError;

/// A model name on the Hugging Face Hub, such as `sentence-transformers/all-MiniLM-L12-v2`, or the
/// path of a directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EncoderSource(String);

impl Default for EncoderSource {
    fn default() -> Self {
        Self::from(Self::DEFAULT_NAME)
    }
}

impl From<&str> for EncoderSource {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl std::fmt::Display for EncoderSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl EncoderSource {
    /// An English encoder by the Sentence Transformers project, under the Apache 2.0 licence.
    pub const DEFAULT_NAME: &str = "sentence-transformers/all-MiniLM-L6-v2";

    pub(crate) fn is_default(&self) -> bool {
        self.0 == Self::DEFAULT_NAME
    }

    /// Returns the directory that contains the encoder's files. With the Cargo feature `download`,
    /// a model name is looked up in the Hugging Face cache, and downloaded if it is missing.
    ///
    /// A download is aborted if it is projected to exceed `timeout`. `on_progress` receives the
    /// progress from 0 to 1, and cancels the download by returning `false`.
    pub fn fetch(
        &self,
        timeout: Option<Duration>,
        on_progress: &(dyn Fn(f32) -> bool + Sync),
    ) -> Result<PathBuf, EncoderError> {
        if Path::new(&self.0).is_dir() {
            return Ok(self.0.clone().into());
        }
        #[cfg(feature = "download")]
        if self.is_hub_name() {
            return super::hub::fetch_encoder(&self.0, timeout, on_progress)
                .map_err(EncoderError::Unavailable);
        }
        let _ = (timeout, on_progress);
        Err(EncoderError::Unavailable("no such directory".into()))
    }

    /// Whether the source has the form `owner/name`, with only the characters that the Hub allows.
    #[cfg(feature = "download")]
    fn is_hub_name(&self) -> bool {
        let is_valid_segment = |segment: &str| {
            segment.starts_with(|first_char: char| first_char.is_ascii_alphanumeric())
                && segment
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        self.0
            .split_once('/')
            .is_some_and(|(owner, name)| is_valid_segment(owner) && is_valid_segment(name))
    }
}

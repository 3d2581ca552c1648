//! The server's configuration. In order of precedence, its sources are command-line flags,
//! environment variables, the configuration file and the defaults.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{Config, ConfigError, File, FileFormat, Source};
use serde::{Deserialize, Deserializer, Serialize};
use termwise_corpus::Limits;
use termwise_train::pretrained::EncoderSource;

use crate::memory;
use crate::store::StoreLocation;

/// The example configuration file defines the defaults, so the two cannot diverge.
const DEFAULT_CONFIG: &str = include_str!("../../config/termwise.toml");
const ENV_PREFIX: &str = "TERMWISE_";

/// The server's settings. `config/termwise.toml` documents each one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServerConfig {
    pub listen: String,
    pub store: StoreLocation,
    #[serde(deserialize_with = "deserialize_non_empty")]
    pub model: Option<PathBuf>,
    pub starter: bool,
    #[serde(deserialize_with = "deserialize_non_empty")]
    pub admin_token: Option<String>,
    #[serde(deserialize_with = "deserialize_non_empty")]
    admin_token_file: Option<PathBuf>,
    #[serde(deserialize_with = "deserialize_non_empty")]
    pub prediction_key: Option<String>,
    pub cors_origins: Vec<String>,
    #[serde(deserialize_with = "deserialize_non_empty")]
    pub notify_url: Option<String>,
    #[serde(deserialize_with = "deserialize_non_empty")]
    pub notify_secret: Option<String>,
    pub log_format: LogFormat,
    pub log_level: LogLevel,
    pub max_connections: NonZeroU32,
    pub header_timeout_seconds: NonZeroU32,
    body_timeout_seconds: NonZeroU32,
    pub idle_timeout_seconds: NonZeroU32,
    pub drain_seconds: u32,
    pub max_request_mb: NonZeroU16,
    pub max_texts: NonZeroU32,
    pub max_text_mb: NonZeroU16,
    pub batch_memory_mb: NonZeroU16,
    pinned_memory_mb: u32,
    pub encoder: EncoderSource,
    pub training_threads: u16,
    training_memory_mb: u32,
    pub worker_prefix: Vec<String>,
    pub max_queued_jobs: u16,
    pub keep_examples: bool,
    examples_memory_mb: u32,
    pub max_collected: NonZeroU32,
    #[serde(deserialize_with = "deserialize_non_empty")]
    #[serde(rename = "upload_folder")]
    pub upload_directory: Option<PathBuf>,
    pub max_upload_mb: NonZeroU32,
    max_inflated_mb: NonZeroU32,
    max_row_mb: NonZeroU16,
    max_labels: NonZeroU32,
}

/// The result of [`ServerConfig::load`].
pub struct LoadedConfig {
    pub config: ServerConfig,
    /// The `TERMWISE_*` environment variables that match no setting. They are not errors, because
    /// the environment is shared: Kubernetes sets `TERMWISE_PORT` for a service named termwise.
    pub unknown_variables: Vec<String>,
}

/// The format of log lines.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    /// Human-readable text.
    Text,
    /// One JSON object per line.
    Json,
}

/// The minimum severity of logged events.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    /// Errors that require operator action.
    Error,
    /// This level adds errors that may be transient.
    Warn,
    /// This level adds jobs and version changes.
    Info,
    /// This level adds each request.
    Debug,
}

fn deserialize_non_empty<'de, D: Deserializer<'de>, T: From<String>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    // A secret that was read from a file often ends in a newline, which is invalid in a header.
    let value = String::deserialize(deserializer)?.trim().to_owned();
    Ok((!value.is_empty()).then(|| value.into()))
}

fn is_similar_key(key: &str, known_key: &str) -> bool {
    strsim::osa_distance(key, known_key) <= known_key.len() / 4
}

impl ServerConfig {
    /// Merges the configuration sources. `flags` serializes to the keys that were set on the
    /// command line.
    ///
    /// An environment variable whose name is similar to a setting's is an error, because a misspelt
    /// `TERMWISE_PREDICTION_KEY` would leave predictions unauthenticated.
    pub fn load(file: Option<&Path>, flags: &impl Serialize) -> Result<LoadedConfig, ConfigError> {
        let defaults = File::from_str(DEFAULT_CONFIG, FileFormat::Toml);
        let default_values = defaults.collect()?;
        let mut builder = Config::builder().add_source(defaults);
        if let Some(file) = file {
            builder = builder.add_source(File::from(file).format(FileFormat::Toml));
        }

        let mut unknown_variables = Vec::new();
        for (variable, value) in std::env::vars_os() {
            let (variable, value) = (variable.to_string_lossy(), value.to_string_lossy());
            let Some(key) = variable.strip_prefix(ENV_PREFIX).map(str::to_lowercase) else {
                continue;
            };
            if key == "cors_origins" || key == "worker_prefix" {
                let items = value
                    .split(',')
                    .map(str::trim)
                    .filter(|item| !item.is_empty());
                builder = builder.set_override(key, items.collect::<Vec<_>>())?;
            } else if default_values.contains_key(&key) {
                builder = builder.set_override(key, value.as_ref())?;
            } else if let Some(suggested_key) = default_values
                .keys()
                .find(|known_key| is_similar_key(&key, known_key))
            {
                let suggested_key = suggested_key.to_uppercase();
                let message = format!(
                    "{variable} is not a known setting; did you mean {ENV_PREFIX}{suggested_key}?"
                );
                return Err(ConfigError::Message(message));
            } else if key != "config" && key != "server" {
                unknown_variables.push(variable.into_owned());
            }
        }
        for (key, value) in Config::try_from(flags)?.collect()? {
            if value.kind != config::ValueKind::Nil {
                builder = builder.set_override(key, value)?;
            }
        }

        let settings: Self = builder.build()?.try_deserialize()?;
        if settings.batch_memory_mb <= settings.max_request_mb {
            return Err(ConfigError::Message(format!(
                "batch_memory_mb must be larger than max_request_mb ({}), but is {}",
                settings.max_request_mb, settings.batch_memory_mb
            )));
        }
        Ok(LoadedConfig {
            config: settings,
            unknown_variables,
        })
    }

    /// The file that contains the admin token when `admin_token` is not set.
    pub fn admin_token_file(&self) -> PathBuf {
        match (&self.admin_token_file, &self.store) {
            (Some(file), _) => file.clone(),
            (None, StoreLocation::Directory(directory)) => directory.join("admin-token"),
            (None, StoreLocation::S3 { .. }) => "termwise-admin-token".into(),
        }
    }

    /// The total timeout for a JSON request body, and the idle timeout for an upload.
    pub fn body_timeout(&self) -> Duration {
        Duration::from_secs(self.body_timeout_seconds.get().into())
    }

    pub(super) fn inactive_version_limit_bytes(&self) -> u64 {
        u64::from(self.pinned_memory_mb) << 20
    }

    pub(super) fn example_cache_limit_bytes(&self) -> u64 {
        match self.examples_memory_mb {
            0 => memory::get_available_bytes() / 8,
            megabytes => u64::from(megabytes) << 20,
        }
    }

    pub(super) fn job_limits(&self) -> Limits {
        self.corpus_limits(memory::get_available_bytes() / 2)
    }

    /// A synchronous task can run concurrently with a job, and the sum of their memory limits must
    /// leave memory for predictions.
    pub(super) fn synchronous_task_limits(&self) -> Limits {
        self.corpus_limits(memory::get_available_bytes() / 4)
    }

    fn corpus_limits(&self, default_memory_bytes: u64) -> Limits {
        Limits {
            inflated_bytes: u64::from(self.max_inflated_mb.get()) << 20,
            row_bytes: usize::from(self.max_row_mb.get()) << 20,
            labels: self.max_labels.get() as usize,
            memory_bytes: match self.training_memory_mb {
                0 => default_memory_bytes,
                megabytes => u64::from(megabytes) << 20,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worker_memory_limits_reserve_memory_for_predictions() {
        let defaults =
            Config::builder().add_source(File::from_str(DEFAULT_CONFIG, FileFormat::Toml));
        let settings: ServerConfig = defaults.build().unwrap().try_deserialize().unwrap();
        let total_bytes =
            settings.job_limits().memory_bytes + settings.synchronous_task_limits().memory_bytes;
        assert!(total_bytes <= memory::get_available_bytes() * 3 / 4);
    }
}

//! Argument groups that several commands share.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use termwise::files::{FileReader, TrainingSet};
use termwise_core::model::Model;
use termwise_corpus::{CorpusError, FileSource, Limits, ReadOptions};
use termwise_train::Control;
use termwise_train::pretrained::EncoderSource;

use super::{output, progress};
use crate::cli::option_flags::OptionFlags;
use crate::memory;

#[derive(Args)]
pub struct ModelFile {
    /// The path of a model file or of a JSON weight table.
    #[arg(long, short, value_name = "FILE")]
    model: PathBuf,
}

pub fn load_model(path: &Path) -> anyhow::Result<Model> {
    Model::load(path).with_context(|| format!("--model {}", path.display()))
}

impl ModelFile {
    pub fn load_model(&self) -> anyhow::Result<Model> {
        load_model(&self.model)
    }

    pub fn path(&self) -> &Path {
        &self.model
    }
}

#[derive(Args)]
pub struct EncoderArg {
    /// The pretrained encoder: a Hugging Face model name or a local directory.
    #[arg(long, value_name = "NAME", env = "TERMWISE_ENCODER", default_value = EncoderSource::DEFAULT_NAME)]
    pub encoder: EncoderSource,
}

#[derive(Args)]
pub struct ThreadArgs {
    /// The number of worker threads. Default: one per CPU core.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl ThreadArgs {
    pub fn thread_count(&self) -> usize {
        let get_core_count = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads.map_or_else(get_core_count, usize::from)
    }

    /// Initializes the global Rayon thread pool, on which parsing and training run.
    pub fn init_thread_pool(&self) -> anyhow::Result<()> {
        let pool_builder = rayon::ThreadPoolBuilder::new().num_threads(self.thread_count());
        pool_builder.build_global().context("--threads")
    }
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// The maximum size of an input file after decompression, in megabytes.
    #[arg(long, value_name = "MB", default_value_t = Limits::default().inflated_bytes >> 20)]
    max_inflated_mb: u64,
    /// The maximum size of one row, in megabytes.
    #[arg(long, value_name = "MB", default_value_t = Limits::default().row_bytes >> 20)]
    max_row_mb: usize,
    /// The maximum number of distinct labels.
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().labels)]
    max_labels: usize,
    /// The memory limit in megabytes. Default: 75% of the memory of the machine or container.
    #[arg(long, value_name = "MB")]
    training_memory_mb: Option<NonZeroU32>,
}

impl LimitArgs {
    pub fn to_limits(&self) -> Limits {
        let inflated_bytes = self.max_inflated_mb.saturating_mul(1 << 20);
        Limits {
            inflated_bytes,
            row_bytes: self.max_row_mb.saturating_mul(1 << 20),
            labels: self.max_labels,
            memory_bytes: match self.training_memory_mb {
                Some(megabytes) => u64::from(megabytes.get()) << 20,
                None => memory::get_available_bytes() / 4 * 3,
            },
        }
    }

    /// Starts a monitor thread that terminates the process when it reaches the memory limit.
    pub fn enforce_memory_limit(&self) {
        memory::enforce_limit(self.to_limits().memory_bytes, |message| {
            output::print_error(&anyhow::anyhow!(output::format_with_flags(&message)));
        });
    }
}

#[derive(Args)]
pub struct ReadArgs {
    #[command(flatten, next_help_heading = "Parsing")]
    pub options: OptionFlags<ReadOptions>,
    #[command(flatten)]
    pub limits: LimitArgs,
}

impl ReadArgs {
    /// Calls `read` on the file at `path`, with the memory limit enforced and a progress bar.
    pub fn read_file<T>(
        &self,
        path: &Path,
        read: impl FnOnce(FileReader, FileSource) -> Result<T, CorpusError>,
    ) -> anyhow::Result<T> {
        self.limits.enforce_memory_limit();
        let read_with_control = |control: &Control| {
            let reader = FileReader {
                options: &self.options,
                limits: &self.limits.to_limits(),
                control,
            };
            read(reader, path.into())
        };
        progress::run_with_progress(read_with_control).with_context(|| path.display().to_string())
    }

    pub fn read_training_set(&self, path: &Path) -> anyhow::Result<TrainingSet> {
        let training_set = self.read_file(path, |reader, source| reader.training_set(source))?;
        output::print_read_warnings("", training_set.summary());
        Ok(training_set)
    }
}

/// The `--field` flags, which together specify one record.
#[derive(Args)]
pub struct RecordArgs {
    /// A column name from the training file and its value, instead of a text. Repeat the flag for
    /// each column.
    #[arg(long = "field", value_name = "NAME=VALUE", value_parser = parse_name_value, group = "input")]
    pub fields: Vec<(String, String)>,
}

fn parse_name_value(argument: &str) -> Result<(String, String), &'static str> {
    let (name, value) = argument
        .split_once('=')
        .ok_or("expected NAME=VALUE, such as subject=Hello")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Rejects an `output_path` that cannot be written or that would overwrite one of `input_paths`.
/// Commands call this first, so that they fail before any slow operation.
pub fn validate_output_path<'p>(
    output_path: &Path,
    input_paths: impl IntoIterator<Item = &'p Path>,
) -> anyhow::Result<()> {
    let display_path = output_path.display();
    let directory = output_path
        .parent()
        .filter(|directory| !directory.as_os_str().is_empty());
    ensure!(
        directory.is_none_or(Path::is_dir),
        "--out {display_path}: the parent directory does not exist"
    );
    ensure!(
        !output_path.is_dir(),
        "--out {display_path}: expected a file path, but found a directory"
    );
    let is_output_path = |input_path: &Path| {
        input_path.canonicalize().is_ok_and(|input_path| {
            output_path
                .canonicalize()
                .is_ok_and(|output_path| output_path == input_path)
        })
    };
    ensure!(
        !input_paths.into_iter().any(is_output_path),
        "--out {display_path}: the output file is also an input; specify a different path"
    );
    Ok(())
}

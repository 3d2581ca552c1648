//! The output destination and format.

use std::fs::File;
use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::{Args, ValueEnum};
use flate2::Compression;
use flate2::write::GzEncoder;
use termwise_core::atomic_file::AtomicFile;

/// Extensions of formats that cannot be written. They are rejected instead of defaulting to CSV.
const UNSUPPORTED_EXTENSIONS: [&str; 14] = [
    "json", "xlsx", "xls", "ods", "arrow", "feather", "avro", "orc", "zip", "tar", "tgz", "zst",
    "bz2", "xz",
];

pub type OutputStream<'o> = &'o mut (dyn Write + Send);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum OutputFormat {
    Csv,
    Tsv,
    Jsonl,
    Parquet,
}

#[derive(Args)]
pub struct OutputTarget {
    /// The output file, with the extension .csv, .tsv, .jsonl or .parquet. Append .gz to compress
    /// a text format. Default: standard output.
    #[arg(long = "out", short = 'o', value_name = "FILE")]
    pub output_path: Option<PathBuf>,
    /// The output format. Default: determined by the extension of --out, or else CSV.
    #[arg(long)]
    format: Option<OutputFormat>,
    /// In CSV and TSV, prefix an apostrophe to cells that a spreadsheet would evaluate as formulas.
    /// Use `false` if only programs read the file.
    #[arg(long, value_name = "BOOL", default_value_t = true, action = clap::ArgAction::Set)]
    pub escape_formulas: bool,
}

impl OutputTarget {
    pub fn is_terminal(&self) -> bool {
        self.output_path.is_none() && std::io::stdout().is_terminal()
    }

    fn lowercase_file_name(&self) -> String {
        let file_name = self.output_path.as_deref().and_then(Path::file_name);
        file_name
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
    }

    pub fn resolve_format(&self) -> anyhow::Result<OutputFormat> {
        let file_name = self.lowercase_file_name();
        let uncompressed_name = file_name.trim_suffix(".gz");
        let format = match (
            self.format,
            uncompressed_name
                .rsplit_once('.')
                .map_or("", |(_, extension)| extension),
        ) {
            (Some(format), _) => format,
            (_, "tsv") => OutputFormat::Tsv,
            (_, "jsonl" | "ndjson") => OutputFormat::Jsonl,
            (_, "parquet" | "pq") => OutputFormat::Parquet,
            (_, extension) if UNSUPPORTED_EXTENSIONS.contains(&extension) => bail!(
                "--out: .{extension} cannot be written; use the extension .csv, .tsv, .jsonl or \
                 .parquet, or specify --format"
            ),
            _ => OutputFormat::Csv,
        };
        if format == OutputFormat::Parquet {
            ensure!(
                uncompressed_name == file_name,
                "--out: Parquet is already compressed; remove the .gz extension"
            );
            ensure!(
                !self.is_terminal(),
                "--format: Parquet cannot be written to a terminal; specify --out"
            );
        }
        Ok(format)
    }

    /// Opens the output and calls `write_contents`. A regular file is replaced atomically, and only
    /// on success.
    pub fn write_output(
        &self,
        write_contents: impl FnOnce(OutputStream) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Some(path) = &self.output_path else {
            return self.write_buffered(&mut std::io::stdout(), write_contents);
        };
        let format_context = || format!("--out {}", path.display());

        // A pipe or a device cannot be replaced by a rename, and /dev/stdout must not be.
        if path.metadata().is_ok_and(|metadata| !metadata.is_file())
            || path.starts_with("/dev/fd")
            || path == "/dev/stdout"
        {
            let file = File::create(path).with_context(format_context)?;
            return self.write_buffered(
                &mut ErrorContextWriter {
                    file: &file,
                    context: format_context(),
                },
                write_contents,
            );
        }
        let atomic_file = AtomicFile::create(path).with_context(format_context)?;
        self.write_buffered(
            &mut ErrorContextWriter {
                file: atomic_file.file(),
                context: format_context(),
            },
            write_contents,
        )?;
        atomic_file.commit().with_context(format_context)
    }

    fn write_buffered(
        &self,
        output: OutputStream,
        write_contents: impl FnOnce(OutputStream) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut output = BufWriter::with_capacity(256 << 10, output);
        if self.lowercase_file_name().ends_with(".gz") {
            let mut compressor = GzEncoder::new(&mut output, Compression::new(3));
            write_contents(&mut compressor)?;
            compressor.finish()?;
        } else {
            write_contents(&mut output)?;
        }
        Ok(output.flush()?)
    }
}

/// Prefixes write errors, such as a full disk, with `context`, which identifies the file.
struct ErrorContextWriter<'f> {
    file: &'f File,
    context: String,
}

impl Write for ErrorContextWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let add_context = |error: std::io::Error| {
            std::io::Error::new(error.kind(), format!("{}: {error}", self.context))
        };
        self.file.write(bytes).map_err(add_context)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}

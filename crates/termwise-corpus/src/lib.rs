//! Parses a file into labelled rows.
//!
//! Every format is first read into a `Table` of cells. `schema_inference` then detects the header,
//! the text columns and the label columns, `targets` parses the labels, and `corpus_builder` uses
//! or skips each row. The same rows therefore produce the same corpus in every format.

#![warn(missing_docs)]

mod chunked_reader;
mod column_role;
mod corpus_builder;
mod error;
mod formats;
mod input_columns;
mod number_parsing;
mod options;
mod redaction;
mod resource_tracker;
mod row_reader;
mod row_scan;
mod schema_inference;
mod skipped_rows;

mod annotation_exports;
pub mod formula_escape;
mod line_to_row_map;
mod source;
mod summary;
mod table;
mod targets;
mod unlabelled;
mod warnings;

use std::path::Path;

pub use termwise_core::corpus::{Corpus, Targets};
use termwise_core::model::Columns;
use termwise_core::text::PackedRecord;

pub use chunked_reader::{ChunkedReader, Projection, RowChunk};
pub use corpus_builder::LabelledFile;
pub use error::CorpusError;
use formats::{ContentKind, TableReader};
pub use line_to_row_map::LineToRowMap;
pub use options::{Limits, ReadOptions, TaskChoice};
use resource_tracker::ResourceTracker;
pub use source::FileSource;
pub use summary::{Column, Format, SampleRow, Skipped, Summary};
pub use unlabelled::{UnlabelledFile, UnlabelledRow};

/// Reads a labelled file, or a directory with one subdirectory per class. The path `-` means
/// standard input.
///
/// `on_progress` receives the fraction read so far, and cancels the read by returning `false`.
/// Parsing runs on the current rayon thread pool. If `options.field_columns` is set, each text is a
/// [record](termwise_core::Model::record).
pub fn read(
    path: &Path,
    options: &ReadOptions,
    limits: &Limits,
    on_progress: &(dyn Fn(f32) -> bool + Sync),
) -> Result<(Corpus, Summary), CorpusError> {
    let file = read_file(path, options, None, limits, on_progress)?;
    Ok(into_corpus_and_summary(file))
}

/// Reads a corpus as [`read`] does, and also returns the unlabelled texts and the test split.
///
/// Columns that `options` does not specify default to `expected_columns`, if the file has them.
pub fn read_file<'s>(
    source: impl Into<FileSource<'s>>,
    options: &ReadOptions,
    expected_columns: Option<&Columns>,
    limits: &Limits,
    on_progress: &(dyn Fn(f32) -> bool + Sync),
) -> Result<LabelledFile, CorpusError> {
    let tracker = ResourceTracker::new(limits, on_progress);
    let table =
        TableReader::new(ContentKind::Labelled, options, &tracker).read_source(source.into())?;
    corpus_builder::build_labelled_file(table, options, expected_columns, &tracker)
}

/// Reads a labelled file that is already in memory.
///
/// ```
/// use termwise_corpus::{Limits, ReadOptions, read_bytes};
///
/// let file = "id;Message;Category\n1;Where is my parcel?;shipping\n2;Refund me;billing\n";
/// let (corpus, summary) = read_bytes(file, &ReadOptions::default(), &Limits::default())?;
/// assert_eq!(corpus.texts.get(1), "Refund me");
/// assert_eq!(summary.label_column, "Category");
/// # Ok::<(), termwise_corpus::CorpusError>(())
/// ```
pub fn read_bytes(
    bytes: impl Into<Vec<u8>>,
    options: &ReadOptions,
    limits: &Limits,
) -> Result<(Corpus, Summary), CorpusError> {
    let file = read_file(
        FileSource::Bytes(&bytes.into()),
        options,
        None,
        limits,
        &|_| true,
    )?;
    Ok(into_corpus_and_summary(file))
}

/// Unpacks records that have no categorical fields, so that the caller receives printable texts.
fn into_corpus_and_summary(
    LabelledFile {
        mut corpus,
        summary,
        columns,
        ..
    }: LabelledFile,
) -> (Corpus, Summary) {
    if columns.has_records() && columns.fields.is_empty() {
        corpus.texts = corpus
            .texts
            .iter()
            .map(|text| PackedRecord::parse(text).text)
            .collect();
    }
    (corpus, summary)
}

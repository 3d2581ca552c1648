//! The state that all worker tasks share, and helpers that read uploaded files.

use std::sync::Arc;

use termwise::files::FileReader;
use termwise_core::model::{Columns, Task};
use termwise_core::text::StringArena;
use termwise_corpus::{CorpusError, LabelledFile, Limits, ReadOptions, UnlabelledFile};
use termwise_train::Control;
use termwise_train::checksum::{FileDigest, copy_and_hash};

use super::protocol::UploadOnDisk;
use crate::api_error::ApiError;
use crate::store::Store;
use crate::store::records::UploadedFile;

pub struct WorkerContext {
    pub store: Store,
    pub limits: Limits,
    pub training_control: Arc<Control>,
}

pub struct UnlabelledTexts {
    pub texts: StringArena,
    /// The number of columns in the file.
    pub column_count: usize,
}

impl WorkerContext {
    pub fn create_reader<'a>(&'a self, options: &'a ReadOptions) -> FileReader<'a> {
        FileReader {
            options,
            limits: &self.limits,
            control: &self.training_control,
        }
    }

    pub fn read_corpus(
        &self,
        file: &UploadOnDisk,
        options: &ReadOptions,
        columns: Option<&Columns>,
    ) -> Result<LabelledFile, ApiError> {
        Ok(self
            .create_reader(options)
            .read_labelled_file((&file.path).into(), columns)?)
    }

    /// Reads a test file with the `task` and `columns` of the training corpus.
    pub fn read_test_corpus(
        &self,
        file: &UploadOnDisk,
        options: &ReadOptions,
        task: Task,
        columns: Option<&Columns>,
    ) -> Result<LabelledFile, ApiError> {
        let result = self
            .create_reader(options)
            .read_for_task((&file.path).into(), task, columns);
        result.map_err(|error| ApiError::from(error).with_context("in the test file: "))
    }

    pub fn read_unlabelled_texts(
        &self,
        file: &UploadOnDisk,
        options: &ReadOptions,
        columns: Option<&Columns>,
    ) -> Result<UnlabelledTexts, CorpusError> {
        let input = UnlabelledFile::read_with_columns(&file.path, options, columns, &self.limits)?;
        Ok(UnlabelledTexts {
            texts: input.collect_texts(),
            column_count: input.column_names().len(),
        })
    }
}

impl UploadOnDisk {
    pub fn compute_metadata(&self) -> Result<UploadedFile, CorpusError> {
        let file = std::fs::File::open(&self.path)?;
        let FileDigest { sha256, size_bytes } =
            copy_and_hash(file, std::io::sink(), |_| Ok::<_, CorpusError>(()))?;
        Ok(UploadedFile {
            name: self.name.clone(),
            bytes: size_bytes,
            sha256,
        })
    }
}

//! Reads a job's uploaded files, merges their rows with the model's examples, and stores the rows.

use std::sync::Arc;

use hashbrown::HashSet;
use termwise_core::model::Columns;
use termwise_core::text::StringArena;
use termwise_core::user_text::{Redact, Redaction};
use termwise_corpus::{Corpus, LabelledFile, LineToRowMap, Summary, UnlabelledFile};

use super::context::WorkerContext;
use super::ipc::send_event;
use super::protocol::{DryRun, TrainingTask, WorkerEvent};
use super::training_data::{TrainingData, merge_uploaded_rows};
use crate::api_error::ApiError;
use crate::examples::{
    Example, ExampleEdit, ExampleReader, ExampleSet, Origin, Timestamp, build_examples, write_edits,
};
use crate::promotion_gate::{ActiveVersion, mark_biased_rows};
use crate::store::records::{TrainingProvenance, UploadMode};
use crate::store::{Id, ModelManifest, ModelName, SegmentKind, StoreError};

/// The inputs of a training job, after its uploaded rows have been stored.
pub struct JobInputs {
    pub training_data: TrainingData,
    pub test_corpus: Option<Corpus>,
    pub test_line_to_row_map: LineToRowMap,
    pub summary: Option<Summary>,
    pub columns: Option<Columns>,
    pub provenance: TrainingProvenance,
    pub upload_id: Option<Id>,
    pub active_version: Option<ActiveVersion>,
}

impl WorkerContext {
    pub async fn load_job_inputs(
        &self,
        training_task: &TrainingTask,
        manifest: &ModelManifest,
    ) -> Result<JobInputs, ApiError> {
        let (store, name, job_options) = (
            &self.store,
            &training_task.model,
            &training_task.job_options,
        );
        let snapshot_time = Timestamp::now();
        let reader = ExampleReader::load(store, name, manifest.active_upload_id()).await?;
        let previous_examples = reader.resolve_examples();
        let active_version = self
            .load_active_version(name, manifest, &previous_examples)
            .await?;

        let base_version = active_version
            .as_ref()
            .filter(|_| !training_task.is_replace_mode());
        let active_columns = base_version
            .and_then(|active_version| active_version.history.as_ref()?.columns.clone());
        let mut read_options = job_options.read_options.clone();
        read_options.task = read_options
            .task
            .or(base_version.map(|active_version| active_version.model.task().into()));
        let (file, file_metadata) = rayon::join(
            || {
                training_task
                    .corpus
                    .as_ref()
                    .map(|file| self.read_corpus(file, &read_options, active_columns.as_ref()))
                    .transpose()
            },
            || {
                training_task
                    .corpus
                    .as_ref()
                    .map(|file| file.compute_metadata())
                    .transpose()
            },
        );
        let (mut file, file_metadata) = (file?, file_metadata?);
        let embedded_test = file.as_mut().and_then(|file| file.test.take());
        let unlabelled_texts = self.read_unlabelled_upload(training_task, file.as_ref())?;
        let task = file
            .as_ref()
            .map(|file| file.summary.task)
            .or(read_options.explicit_task());
        let file_columns = file.as_ref().map(|file| file.columns.clone());
        let texts: Vec<_> = file
            .iter()
            .map(|file| &file.unlabelled_texts)
            .chain([&unlabelled_texts])
            .collect();
        let new_rows = build_examples(
            file.as_ref(),
            &texts,
            job_options.origin.unwrap_or(Origin::Upload),
        );
        let mut summary = file.map(|file| file.summary);

        let has_new_rows = !new_rows.is_empty();
        let rows = merge_uploaded_rows(
            new_rows,
            if training_task.is_replace_mode() {
                UploadMode::Replace
            } else {
                UploadMode::Add
            },
            &reader,
            &previous_examples,
        );
        drop(previous_examples);
        let is_declared_iid = |example: &Example| {
            job_options.origin.is_some() && example.line > 0 && example.timestamp > snapshot_time
        };
        let mut training_data = TrainingData::new(
            &reader.resolve_with_uploads(rows.iter()),
            task,
            is_declared_iid,
        )?;
        drop(reader);
        let columns = training_data.resolve_columns(
            active_columns,
            file_columns,
            &job_options.read_options,
        )?;
        if let Some(active_version) = &active_version {
            mark_biased_rows(
                active_version,
                &training_data.corpus,
                &training_data.fingerprints,
                &training_data.is_undecided,
                &mut training_data.is_biased,
            );
        }
        let corpus_task = training_data.corpus.targets.task();
        let test_file = training_task
            .test
            .as_ref()
            .map(|test| {
                self.read_test_corpus(
                    test,
                    &job_options.read_options,
                    corpus_task,
                    columns.as_ref(),
                )
            })
            .transpose()?;
        let (test_corpus, test_line_to_row_map, mut test_summary) = test_file
            .or(embedded_test.map(|test| *test))
            .map(|test| (Some(test.corpus), test.line_to_row_map, Some(test.summary)))
            .unwrap_or_default();
        if !job_options.keep_examples {
            summary.redact(Redaction::All);
            test_summary.redact(Redaction::All);
        }
        if let Some(corpus) = summary.clone() {
            send_event(&WorkerEvent::<()>::CorpusRead(Box::new(DryRun {
                corpus,
                test: test_summary,
            })));
        }

        let upload_id = match has_new_rows {
            true if job_options.keep_examples => {
                Some(self.store_rows(training_task, rows, &training_data).await?)
            }
            _ if training_task.is_replace_mode() => None,
            _ => manifest.active_upload_id().cloned(),
        };
        let provenance = TrainingProvenance {
            mode: file_metadata.as_ref().map(|_| job_options.mode),
            file: file_metadata,
            examples: training_data.count_by_origin(),
            unlabelled: training_data.unlabelled_texts.len(),
            as_of: snapshot_time.to_datetime(),
            are_rows_stored: job_options.keep_examples || training_task.corpus.is_none(),
        };
        Ok(JobInputs {
            training_data,
            test_corpus,
            test_line_to_row_map,
            summary,
            columns,
            provenance,
            upload_id,
            active_version,
        })
    }

    /// Returns `None` if the model has no active version, or if that version is corrupt.
    async fn load_active_version(
        &self,
        name: &ModelName,
        manifest: &ModelManifest,
        examples: &ExampleSet,
    ) -> Result<Option<ActiveVersion>, StoreError> {
        let Some((version, id)) = manifest.active_version_and_id() else {
            return Ok(None);
        };
        match ActiveVersion::load(&self.store, name, version, id, examples).await {
            // Training is how users recover from a corrupt version, so it must not fail here. The
            // promotion gate reports the corruption.
            Err(StoreError::Corrupt { .. }) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Reads the form's `unlabelled` file, using the columns of `corpus` if the file has them.
    fn read_unlabelled_upload(
        &self,
        training_task: &TrainingTask,
        corpus: Option<&LabelledFile>,
    ) -> Result<StringArena, ApiError> {
        let Some(file) = &training_task.unlabelled_upload else {
            return Ok(StringArena::default());
        };
        UnlabelledFile::read_texts(
            &file.path,
            corpus.map(|corpus| &corpus.columns),
            &self.limits,
        )
        .map_err(|error| ApiError::from(error).with_context("in the unlabelled file: "))
    }

    /// Stores `rows` as the job's upload, and returns its id. Selection-biased rows are stored with
    /// the origin `picked`.
    async fn store_rows(
        &self,
        training_task: &TrainingTask,
        rows: Vec<Arc<Example>>,
        training_data: &TrainingData,
    ) -> Result<Id, ApiError> {
        let biased_fingerprints: HashSet<_> = training_data
            .fingerprints
            .iter()
            .zip(&training_data.is_biased)
            .filter(|(_, is_biased)| **is_biased)
            .map(|(&fingerprint, _)| fingerprint)
            .collect();
        let edits = rows.into_iter().map(|mut row| {
            if biased_fingerprints.contains(&row.fingerprint) && row.origin == Origin::Upload {
                Arc::make_mut(&mut row).origin = Origin::ActiveLearning;
            }
            ExampleEdit::Put(row)
        });
        write_edits(
            &self.store,
            &training_task.model,
            (
                SegmentKind::Uploads(Some(&training_task.id)),
                &training_task.id,
            ),
            edits,
        )
        .await?;
        Ok(training_task.id.clone())
    }
}

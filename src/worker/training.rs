//! The training task: trains a model on the job's inputs, and writes the new version's files.

use termwise_core::text::{StringArena, fingerprint};
use termwise_core::user_text::{Redact, Redaction};
use termwise_train::{TrainingInput, run_training_pipeline};

use super::context::WorkerContext;
use super::gate_check::PendingPromotion;
use super::load_inputs::JobInputs;
use super::protocol::{BaseUploadId, StoredVersion, TrainingTask};
use super::training_data::{RowKey, TrainingData};
use crate::api_error::ApiError;
use crate::examples::Example;
use crate::promotion_gate::{CandidateData, CandidateVersion, Fingerprints};
use crate::store::VersionFile;
use crate::store::records::{TrainingRecord, VersionSource, VersionSummary};

pub struct TrainedVersion {
    /// The result to send to the server.
    pub stored_version: StoredVersion,
    /// The state that the worker retains to handle gate requests.
    pub pending_promotion: PendingPromotion,
}

impl WorkerContext {
    pub async fn train_version(
        &self,
        training_task: TrainingTask,
    ) -> Result<TrainedVersion, ApiError> {
        let (store, name, id) = (&self.store, &training_task.model, &training_task.id);
        self.training_control.set_progress("reading", 0.0);
        let manifest = store.read_manifest(name).await?;
        let JobInputs {
            test_line_to_row_map,
            training_data,
            test_corpus,
            summary,
            columns,
            provenance,
            upload_id,
            active_version,
        } = self
            .load_job_inputs(&training_task, &manifest)
            .await
            .map_err(|mut api_error| {
                if !training_task.job_options.keep_examples {
                    api_error.redact(Redaction::All);
                }
                api_error
            })?;
        let history = active_version
            .as_ref()
            .and_then(|active_version| active_version.history.as_ref());
        let options = match history {
            Some(history) if !training_task.is_replace_mode() => training_task
                .job_options
                .train_options
                .merge_with_defaults(&history.options)
                .map_err(|error| {
                    ApiError::from(error)
                        .with_context("combined with the active version's options, ")
                })?,
            _ => training_task.job_options.train_options.clone(),
        };
        let TrainingData {
            corpus,
            ids,
            fingerprints,
            is_biased,
            mut warnings,
            unlabelled_texts,
            ..
        } = training_data;
        let training_input = TrainingInput {
            corpus: &corpus,
            unlabelled_texts: &unlabelled_texts,
            test_corpus: test_corpus.as_ref(),
            is_biased: &is_biased,
            ids: &ids,
            columns,
        };
        let (training_output, validation_results) =
            run_training_pipeline(training_input, &options, &self.training_control)?;

        let (model_bytes, mut report) = (training_output.model.to_bytes(), training_output.report);
        report.evaluation.warnings.append(&mut warnings);
        report
            .evaluation
            .assign_spreadsheet_rows(|line, id| match id {
                Some(id) => training_data
                    .sheet_rows
                    .get(&RowKey {
                        line,
                        id_hash: Example::hash_id(id),
                    })
                    .copied(),
                None => test_line_to_row_map.find_row_number(line),
            });
        if !training_task.job_options.keep_examples {
            report.evaluation.redact(Redaction::All);
        }
        let stored_version = StoredVersion {
            summary: VersionSummary {
                source: VersionSource::Trained,
                job: Some(id.clone()),
                rows_fitted: Some(report.training_row_count),
                provenance: Some(provenance),
                metrics: Some(report.evaluation.metrics.clone()),
                ..VersionSummary::from_model(&training_output.model, model_bytes.len())
            },
            warnings: report.evaluation.warnings.clone(),
            pretrained_usage: report.pretrained.clone(),
            upload_id,
            base_upload: (!training_task.is_replace_mode()).then(|| BaseUploadId {
                upload_id: manifest.active_upload_id().cloned(),
            }),
        };
        let candidate = CandidateVersion::new(
            training_output.model,
            CandidateData {
                corpus,
                test_corpus,
                row_fingerprints: fingerprints,
            },
            &is_biased,
            validation_results,
        );
        let training_record = TrainingRecord {
            options,
            corpus: summary,
            report,
        };
        self.write_version_files(
            &training_task,
            model_bytes,
            &candidate,
            &training_record,
            &unlabelled_texts,
        )
        .await?;
        Ok(TrainedVersion {
            stored_version,
            pending_promotion: PendingPromotion {
                is_add_mode: !training_task.is_replace_mode(),
                name: training_task.model,
                candidate,
                active_version,
            },
        })
    }

    async fn write_version_files(
        &self,
        training_task: &TrainingTask,
        model_bytes: Vec<u8>,
        candidate: &CandidateVersion,
        training_record: &TrainingRecord,
        unlabelled_texts: &StringArena,
    ) -> Result<(), ApiError> {
        let (store, name, id) = (&self.store, &training_task.model, &training_task.id);
        store
            .write_version_file(name, id, VersionFile::Model, model_bytes.into())
            .await?;
        store
            .write_version_file(
                name,
                id,
                VersionFile::TrainingFingerprints,
                candidate.training_fingerprints.to_bytes(),
            )
            .await?;
        if !unlabelled_texts.is_empty() {
            let used_unlabelled_texts = training_record
                .report
                .pretrained
                .iter()
                .any(|usage| usage.unlabelled > 0);
            let distillation_fingerprints: Fingerprints = unlabelled_texts
                .iter()
                .filter(|_| used_unlabelled_texts)
                .map(fingerprint)
                .collect();
            store
                .write_version_file(
                    name,
                    id,
                    VersionFile::UnlabelledFingerprints,
                    distillation_fingerprints.to_bytes(),
                )
                .await?;
        }
        store
            .write_version_json(
                name,
                id,
                VersionFile::ValidationRecord,
                &candidate.validation,
            )
            .await?;
        Ok(store
            .write_version_json(name, id, VersionFile::Report, training_record)
            .await?)
    }
}

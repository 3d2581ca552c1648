//! The dry-run, evaluation and import tasks, whose results are returned in the same HTTP request.

use termwise_core::model::Model;
use termwise_corpus::ReadOptions;
use termwise_train::compute_fingerprints;

use super::context::WorkerContext;
use super::protocol::{DryRun, EvaluateResponse, UploadOnDisk};
use crate::api_error::{ApiError, ErrorCode};
use crate::promotion_gate::Fingerprints;
use crate::starter;
use crate::store::records::{TrainingRecord, VersionSource, VersionSummary};
use crate::store::{Id, ModelName, VersionFile};

impl WorkerContext {
    pub fn execute_dry_run(
        &self,
        corpus: &UploadOnDisk,
        test: Option<&UploadOnDisk>,
        options: &ReadOptions,
    ) -> Result<DryRun, ApiError> {
        let file = self.read_corpus(corpus, options, None)?;
        let test = test
            .map(|test| {
                self.read_test_corpus(test, options, file.summary.task, Some(&file.columns))
            })
            .transpose()?;
        Ok(DryRun {
            test: test
                .or(file.test.map(|test| *test))
                .map(|test| test.summary),
            corpus: file.summary,
        })
    }

    /// Evaluates a version on `corpus`, which is read with the model's task and columns. The
    /// version's training rows would only measure memorization, so they are excluded unless the
    /// corpus has no other rows.
    pub async fn evaluate_version(
        &self,
        name: ModelName,
        version: u32,
        id: Option<Id>,
        corpus: &UploadOnDisk,
        options: ReadOptions,
    ) -> Result<EvaluateResponse, ApiError> {
        let store = &self.store;
        let model = match &id {
            Some(id) => store.read_model(&name, id).await?,
            None => starter::train_model()?,
        };
        let (mut columns, mut training_fingerprints) =
            (model.header().columns.clone(), Fingerprints::default());
        if let Some(id) = &id {
            let summary: VersionSummary = store
                .read_version_json(&name, id, VersionFile::Summary)
                .await?;
            if summary.source == VersionSource::Trained {
                let training_record: TrainingRecord = store
                    .read_version_json(&name, id, VersionFile::Report)
                    .await?;
                columns = training_record.resolve_columns(&model);
                training_fingerprints = store
                    .read_version_file(
                        &name,
                        id,
                        VersionFile::TrainingFingerprints,
                        Fingerprints::from_bytes,
                    )
                    .await?;
            }
        }
        let file = self.create_reader(&options).read_for_task(
            (&corpus.path).into(),
            model.task(),
            columns.as_ref(),
        )?;
        let fingerprints = compute_fingerprints(&file.corpus);
        let unseen_rows: Vec<_> = (0..fingerprints.len())
            .filter(|&row| !training_fingerprints.contains(fingerprints[row]))
            .collect();
        let (total_count, seen_count) =
            (fingerprints.len(), fingerprints.len() - unseen_rows.len());
        let mut evaluation = match seen_count > 0 && seen_count < total_count {
            true => termwise_train::evaluate(&model, &file.corpus.select_rows(&unseen_rows))?,
            false => termwise_train::evaluate(&model, &file.corpus)?,
        };
        evaluation.assign_spreadsheet_rows(|line, _| file.line_to_row_map.find_row_number(line));
        let effect_clause = if seen_count < total_count {
            "so the metrics exclude those rows"
        } else {
            "so the metrics are optimistically biased"
        };
        evaluation.warnings.extend((seen_count > 0).then(|| {
            format!(
                "Version {version} was trained on {seen_count} of these {total_count} rows, \
                 {effect_clause}."
            )
        }));
        Ok(EvaluateResponse {
            model: name,
            version,
            corpus: file.summary,
            evaluation,
        })
    }

    /// Fully validates a model file or a weight table, and stores it under `id`.
    pub async fn import_model(
        &self,
        name: &ModelName,
        id: &Id,
        file: &UploadOnDisk,
    ) -> Result<VersionSummary, ApiError> {
        let model = Model::load(&file.path).map_err(|error| {
            ErrorCode::InvalidModel
                .with_message(format!("cannot import the uploaded file: {error}"))
        })?;
        let bytes = model.to_bytes();
        let summary = VersionSummary::from_model(&model, bytes.len());
        self.store
            .write_version_file(name, id, VersionFile::Model, bytes.into())
            .await?;
        Ok(summary)
    }
}

//! The active version and its stored training history.

use hashbrown::{HashMap, HashSet};
use termwise_core::model::{Columns, Model, labels};
use termwise_train::TrainOptions;
use termwise_train::report::{EvaluationMethod, Metrics};

use super::validation_record::{Fingerprints, ValidationRecord};
use crate::examples::{ExampleSet, LabelRenames};
use crate::store::records::{TrainingRecord, VersionSource, VersionSummary};
use crate::store::{Id, ModelName, Store, StoreError, VersionFile};

pub struct ActiveVersion {
    pub name: ModelName,
    pub version: u32,
    pub id: Id,
    pub model: Model,
    /// The training history, or `None` for an imported version.
    pub history: Option<TrainingHistory>,
    /// The label renames that were declared after this version's snapshot of the examples.
    pub renames: LabelRenames,
}

pub struct TrainingHistory {
    pub options: TrainOptions,
    pub columns: Option<Columns>,
    pub training_fingerprints: Fingerprints,
    /// The number of validation rows per label.
    pub support: HashMap<String, usize>,
    /// The validation record, or `None` for a version of store format 1.
    pub validation: Option<ValidationRecord>,
    /// The reported metrics, or `None` if they are from a test file, which may overlap the training
    /// rows.
    reported_metrics: Option<Metrics>,
    /// The training examples, or `None` unless all the version's training rows were stored.
    pub retained_examples: Option<RetainedExamples>,
}

/// The rows of a version that are still among the model's examples. Any other row was deleted
/// deliberately.
pub struct RetainedExamples {
    /// The texts of the version's validation rows, by fingerprint.
    pub texts: HashMap<u64, Box<str>>,
    /// The normalized labels that occur in at least one example.
    pub labels: HashSet<String>,
}

impl TrainingHistory {
    /// The version's metrics on the validation rows of its own corpus.
    pub fn metrics(&self) -> Option<&Metrics> {
        self.validation
            .as_ref()
            .map(|record| &record.metrics)
            .or(self.reported_metrics.as_ref())
    }
}

impl ActiveVersion {
    /// Reads the version from `store`. `examples` are the model's examples while it is active.
    pub async fn load(
        store: &Store,
        name: &ModelName,
        version: u32,
        id: &Id,
        examples: &ExampleSet,
    ) -> Result<Self, StoreError> {
        let summary: VersionSummary = store
            .read_version_json(name, id, VersionFile::Summary)
            .await?;
        let model = store.read_model(name, id).await?;
        let snapshot_time = summary
            .provenance
            .as_ref()
            .map_or(summary.created_at, |provenance| provenance.as_of);
        let mut history = None;
        if summary.source == VersionSource::Trained {
            let training_record: TrainingRecord = store
                .read_version_json(name, id, VersionFile::Report)
                .await?;
            let record: Option<ValidationRecord> = match summary.provenance {
                Some(_) => Some(
                    store
                        .read_version_json(name, id, VersionFile::ValidationRecord)
                        .await?,
                ),
                None => None,
            };
            let are_rows_stored = summary
                .provenance
                .is_some_and(|provenance| provenance.are_rows_stored);
            let classes = training_record.report.evaluation.classes.iter();
            history = Some(TrainingHistory {
                columns: training_record.resolve_columns(&model),
                training_fingerprints: store
                    .read_version_file(
                        name,
                        id,
                        VersionFile::TrainingFingerprints,
                        Fingerprints::from_bytes,
                    )
                    .await?,
                support: classes
                    .map(|class| (class.label.clone(), class.support))
                    .collect(),
                reported_metrics: summary
                    .metrics
                    .filter(|_| training_record.report.method != EvaluationMethod::TestFile),
                retained_examples: record
                    .as_ref()
                    .filter(|_| are_rows_stored)
                    .map(|record| RetainedExamples::new(record, examples)),
                options: training_record.options,
                validation: record,
            });
        }
        let renames = examples
            .renames_since(snapshot_time.into())
            .cloned()
            .unwrap_or_default();
        Ok(Self {
            name: name.clone(),
            version,
            id: id.clone(),
            model,
            history,
            renames,
        })
    }
}

impl RetainedExamples {
    fn new(record: &ValidationRecord, examples: &ExampleSet) -> Self {
        let validation_fingerprints: HashSet<_> = record
            .validation_rows
            .iter()
            .map(|row| row.fingerprint)
            .collect();
        let iter_labelled = || {
            examples.entries.iter().filter_map(|resolved_example| {
                Some((&resolved_example.example, resolved_example.target()?))
            })
        };
        let distinct_labels: HashSet<_> = iter_labelled()
            .flat_map(|(_, target)| target.labels())
            .collect();
        Self {
            texts: iter_labelled()
                .filter(|(example, _)| validation_fingerprints.contains(&example.fingerprint))
                .map(|(example, _)| (example.fingerprint, example.text.clone()))
                .collect(),
            labels: distinct_labels
                .into_iter()
                .map(|label| labels::normalize_label(label))
                .collect(),
        }
    }
}

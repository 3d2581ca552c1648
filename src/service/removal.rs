//! Taking texts, or a whole model, out of everything that the store holds.

use std::sync::Arc;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Job;
use super::examples::ExampleService;
use super::jobs::JobQueue;
use super::registry::ModelRegistry;
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::matching::Redactor;
use crate::examples::{
    ErasureRecord, ExampleEdit, list_all_segments, purge_erased_examples, with_segment_edits,
};
use crate::promotion_gate::Fingerprints;
use crate::store::records::{TrainingRecord, VersionSource, VersionSummary};
use crate::store::{Id, ModelName, StoreError, VersionFile};
use termwise_core::text::PackedRecord;

pub struct DeletionService {
    pub(super) registry: Arc<ModelRegistry>,
    pub(super) jobs: Arc<JobQueue>,
    pub(super) examples: Arc<ExampleService>,
}

/// The result of an erasure, including the versions that may still contain the data.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct EraseResponse {
    /// The number of erased examples, including those that only inactive versions had.
    pub erased: usize,
    /// The versions that were trained on the erased texts. Their model files contain words from
    /// those texts until the versions are deleted.
    pub versions: Vec<u32>,
    /// The versions that could not be checked, because their training rows are not stored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked_versions: Vec<u32>,
    /// The model's unfinished jobs, which were cancelled because they could have stored the texts
    /// again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cancelled_jobs: Vec<Id>,
}

/// The examples that hold the words.
#[derive(Default)]
struct Matches {
    keys: HashSet<u64>,
    numbers: HashSet<u64>,
}

/// Runs to its end even if the caller leaves, since half of it would be worse than none.
async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::spawn(work)
        .await
        .map_err(|panic| ErrorCode::Internal.with_message(panic))?
}

impl DeletionService {
    /// Deletes a model: its versions, its examples and its jobs' records.
    pub async fn delete_model(self: &Arc<Self>, name: ModelName) -> Result<(), ApiError> {
        let this = Arc::clone(self);
        to_the_end(async move {
            let cancelled = this.jobs.cancel_model_jobs(&name).await?;
            let buried = this.registry.write_tombstone(&name).await;
            // Waits for a write of collected texts that is under way, and drops the rest.
            this.examples.flush_sampled_texts().await;
            let has_records = match &buried {
                // A model whose jobs all failed has nothing but their records.
                Err(failure) if failure.code == ErrorCode::ModelNotFound => {
                    this.purge_model(&name).await? || !cancelled.is_empty()
                }
                Err(_) => false,
                Ok(()) => this.purge_model(&name).await?,
            };
            if has_records { Ok(()) } else { buried }
        })
        .await
    }

    /// Removes what is left of a deleted model. Says whether it had jobs.
    pub(super) async fn purge_model(&self, name: &ModelName) -> Result<bool, ApiError> {
        let store = &self.registry.store;
        self.examples.cache.invalidate(name).await;
        let records = self.jobs.list_finished_records(name).await?;
        for (id, _) in &records {
            store.remove_job(id).await?;
        }
        store.purge_model_files(name).await?;
        Ok(!records.is_empty())
    }

    /// Removes the examples whose texts hold `needle`, and every quote of such a text.
    pub async fn erase_texts(
        self: &Arc<Self>,
        name: ModelName,
        needle: String,
    ) -> Result<EraseResponse, ApiError> {
        let this = Arc::clone(self);
        to_the_end(async move {
            let mut redactor = Redactor::new(&needle)?;
            if let Err(failure) = this.registry.load_manifest_or_not_found(&name).await
                && (failure.code != ErrorCode::ModelNotFound
                    || this.jobs.list_finished_records(&name).await?.is_empty())
            {
                return Err(failure);
            }
            this.examples.flush_sampled_texts().await;
            let (matches, cancelled_jobs) = this.erase_examples(&name, &mut redactor).await?;
            let store = &this.registry.store;
            for (id, record) in this.jobs.list_finished_records(&name).await? {
                match serde_json::from_value::<Job>(record) {
                    Ok(mut job) => {
                        if redactor.redact(&mut job) {
                            store.write_finished_job(&id, &job).await?;
                        }
                    }
                    // A record that cannot be parsed can be neither redacted nor served.
                    Err(_) => store.remove_job(&id).await?,
                }
            }
            let (mut versions, mut unchecked_versions) = (Vec::new(), Vec::new());
            for (version, id) in store.read_manifest(&name).await?.versions {
                match this
                    .erase_from_version(&name, &id, (&redactor, &needle), &matches)
                    .await
                {
                    Ok(Some(false)) => {}
                    Ok(None) => unchecked_versions.push(version),
                    // What cannot be read cannot be cleared either, so it has to be deleted.
                    Ok(Some(true)) | Err(StoreError::Corrupt { .. }) => versions.push(version),
                    Err(error) => return Err(error.into()),
                }
            }
            this.registry.mark_erased(&name, &versions).await?;
            this.jobs.remove_orphan_files(&name).await?;
            store.remove_temp_files().await;
            tracing::info!(model = %name, examples = matches.numbers.len(), "erased");
            Ok(EraseResponse {
                erased: matches.numbers.len(),
                versions,
                unchecked_versions,
                cancelled_jobs,
            })
        })
        .await
    }

    async fn erase_examples(
        &self,
        name: &ModelName,
        redactor: &mut Redactor,
    ) -> Result<(Matches, Vec<Id>), ApiError> {
        let store = &self.registry.store;
        let (mut matches, mut cancelled) =
            (Matches::default(), self.jobs.cancel_model_jobs(name).await?);
        loop {
            let versions = store.read_manifest(name).await?.versions;
            let mut is_whole = true;
            for segment in list_all_segments(store, name).await? {
                let matcher = redactor.matcher.clone();
                let find = move |edits: Vec<ExampleEdit>| {
                    let examples = edits.iter().filter_map(ExampleEdit::as_example);
                    examples
                        .filter(|example| example.matches(&matcher))
                        .cloned()
                        .collect::<Vec<_>>()
                };
                let found = with_segment_edits(store, &segment, find).await?;
                is_whole &= found.is_some();
                for example in found.into_iter().flatten() {
                    redactor.add_erased_text(PackedRecord::parse(&example.text).text);
                    matches.keys.insert(example.fingerprint);
                    matches.numbers.insert(example.id_hash());
                }
            }
            if !matches.keys.is_empty() {
                ErasureRecord::record(store, name, &matches.keys).await?;
            }
            // A job that began meanwhile may have read them. Any later one cannot.
            cancelled.extend(self.jobs.cancel_model_jobs(name).await?);
            if is_whole && store.read_manifest(name).await?.versions == versions {
                break;
            }
        }
        purge_erased_examples(store, name).await?;
        self.examples.cache.invalidate(name).await;
        Ok((matches, cancelled))
    }

    /// Says whether the version was fitted on such a text, if that can be told.
    async fn erase_from_version(
        &self,
        name: &ModelName,
        id: &Id,
        (redactor, needle): (&Redactor, &str),
        matches: &Matches,
    ) -> Result<Option<bool>, StoreError> {
        let store = &self.registry.store;
        let mut summary: VersionSummary = store
            .read_version_json(name, id, VersionFile::Summary)
            .await?;
        let mut was_fitted = false;
        if summary.source == VersionSource::Trained {
            if redactor.redact(&mut summary) {
                store
                    .write_version_json(name, id, VersionFile::Summary, &summary)
                    .await?;
            }
            let mut record: TrainingRecord = store
                .read_version_json(name, id, VersionFile::Report)
                .await?;
            if redactor.redact(&mut record) {
                store
                    .write_version_json(name, id, VersionFile::Report, &record)
                    .await?;
            }
            let had_unlabelled = summary
                .provenance
                .iter()
                .any(|trained| trained.unlabelled > 0);
            for part in [VersionFile::TrainingFingerprints]
                .into_iter()
                .chain(had_unlabelled.then_some(VersionFile::UnlabelledFingerprints))
            {
                let fitted = store
                    .read_version_file(name, id, part, Fingerprints::from_bytes)
                    .await?;
                was_fitted |= matches.keys.iter().any(|&key| fitted.contains(key));
            }
        }
        // Its rows may be gone from the store, or never have been there. Then only its words can tell.
        let is_kept = summary
            .provenance
            .is_some_and(|trained| trained.are_rows_stored);
        let is_settled = was_fitted || is_kept && !matches.keys.is_empty();
        let holds_words =
            !is_settled && store.read_model(name, id).await?.predict(needle).coverage == 1.0;
        Ok((was_fitted || holds_words || is_kept).then_some(was_fitted || holds_words))
    }
}

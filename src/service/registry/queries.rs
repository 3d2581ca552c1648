//! What the store has of each model.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::{ModelSummary, VersionDetail, VersionListItem};
use crate::api_error::{ApiError, ErrorCode};
use crate::service::serving::ModelCache;
use crate::service::webhook::WebhookNotifier;
use crate::store::records::{TrainingRecord, VersionSource};
use crate::store::{Id, ModelManifest, ModelName, Store, VersionFile};
use termwise_core::model::{LabelTerms, Model};
use termwise_train::adjust_for_base_rates;

pub const MAX_CONCURRENT_READS: usize = 16;

/// The models in the store.
pub struct ModelRegistry {
    pub store: Store,
    /// The models that this process serves.
    pub models: Arc<ModelCache>,
    pub notifier: WebhookNotifier,
}

pub(super) fn get_version_id<'h>(
    head: &'h ModelManifest,
    name: &ModelName,
    version: u32,
) -> Result<&'h Id, ApiError> {
    let id = head.versions.get(&version);
    id.ok_or_else(|| ApiError::version_not_found(name, version))
}

impl ModelRegistry {
    /// The wanted ones of the models that have a version or an example, by name.
    pub async fn list_models(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<ModelSummary>, ApiError> {
        let mut names = self.store.list_model_names().await?;
        names.retain(|name| is_wanted(name));
        names.sort();
        let mut models = Vec::new();
        for name in &names {
            match self.describe_model(name).await {
                Err(failure) if failure.code == ErrorCode::ModelNotFound => {}
                model => models.push(model?),
            }
        }
        Ok(models)
    }

    /// One model and its versions.
    pub async fn describe_model(&self, name: &ModelName) -> Result<ModelSummary, ApiError> {
        let head = &self.load_manifest_or_not_found(name).await?;
        let numbers: Vec<u32> = head.versions.keys().copied().collect();
        let versions = stream::iter(numbers)
            .map(|version| self.listed(name, head, version))
            .buffered(MAX_CONCURRENT_READS)
            .filter(|version| {
                // A version that was deleted meanwhile, or is damaged, must not hide the others.
                let damaged =
                    matches!(version, Err(failure) if failure.code == ErrorCode::StoreCorrupt);
                std::future::ready(!damaged)
            });
        Ok(ModelSummary {
            name: name.clone(),
            active: head.active,
            versions: versions.try_collect().await?,
            requires_authentication: self.models.snapshot().keys.requires_authentication(name),
            corruption: head.corruption.clone(),
        })
    }

    /// One version with its report.
    pub async fn get_version_detail(
        &self,
        name: &ModelName,
        version: u32,
    ) -> Result<VersionDetail, ApiError> {
        let head = self.load_manifest_or_not_found(name).await?;
        let mut detail = VersionDetail {
            model: name.clone(),
            version: self.listed(name, &head, version).await?,
            options: None,
            corpus: None,
            report: None,
        };
        if detail.version.summary.source == VersionSource::Trained {
            let id = get_version_id(&head, name, version)?;
            let mut training: TrainingRecord = self
                .store
                .read_version_json(name, id, VersionFile::Report)
                .await?;
            if let Some(given) = head
                .settings
                .base_rates
                .as_ref()
                .filter(|given| !given.is_empty())
            {
                self.models.refresh_model(&self.store, name).await?;
                let model = &self.models.get_version(name, Some(version)).await?.model;
                if let Ok(base_rates) = model.compute_base_rates(given) {
                    adjust_for_base_rates(&mut training.report.evaluation, model, &base_rates);
                }
            }
            detail.options = Some(training.options);
            detail.corpus = training.corpus;
            detail.report = Some(training.report);
        }
        Ok(detail)
    }

    /// A version's model file, checked so that a damaged one is not passed on as a backup.
    pub async fn read_model_file(&self, name: &ModelName, version: u32) -> Result<Bytes, ApiError> {
        let head = self.load_manifest_or_not_found(name).await?;
        let id = get_version_id(&head, name, version)?;
        let checked = |bytes: Bytes| Model::from_bytes(&bytes).map(|_| bytes.clone());
        Ok(self
            .store
            .read_version_file(name, id, VersionFile::Model, checked)
            .await?)
    }

    /// The `count` heaviest terms for and against each label.
    pub async fn get_top_terms(
        &self,
        name: &ModelName,
        version: u32,
        count: usize,
    ) -> Result<Vec<LabelTerms>, ApiError> {
        self.models.refresh_model(&self.store, name).await?;
        let loaded = self.models.get_version(name, Some(version)).await?;
        tokio::task::spawn_blocking(move || loaded.model.top_terms(count))
            .await
            .map_err(|panic| ErrorCode::Internal.with_message(panic))
    }

    /// The number and the files of a version, or of the active one. The starter has no files.
    pub async fn locate_version(
        &self,
        name: &ModelName,
        version: Option<u32>,
    ) -> Result<(u32, Option<Id>), ApiError> {
        self.models.refresh_model(&self.store, name).await?;
        let snapshot = self.models.snapshot().clone();
        if let Some(version) = version.filter(|&version| snapshot.requires_load(name, version)) {
            return Ok((version, snapshot.get_version_id(name, version).cloned()));
        }
        let loaded = snapshot.find_version(name, version)?;
        Ok((loaded.version, loaded.id.clone()))
    }

    /// The state of a model that has a version or an example.
    pub async fn load_manifest_or_not_found(
        &self,
        name: &ModelName,
    ) -> Result<ModelManifest, ApiError> {
        let head = self.store.read_manifest(name).await?;
        let has_versions = !head.versions.is_empty() || head.corruption.is_some();
        if has_versions || !head.deleted && !self.store.list_edit_segments(name).await?.is_empty() {
            return Ok(head);
        }
        Err(ApiError::model_not_found(name))
    }

    async fn listed(
        &self,
        name: &ModelName,
        head: &ModelManifest,
        version: u32,
    ) -> Result<VersionListItem, ApiError> {
        let id = get_version_id(head, name, version)?;
        Ok(VersionListItem {
            version,
            active: head.active == Some(version),
            summary: self
                .store
                .read_version_json(name, id, VersionFile::Summary)
                .await?,
        })
    }
}

//! Changing which version answers, and deleting versions. Each change is one log entry.

use super::ModelRegistry;
use super::queries::get_version_id;
use crate::api_error::{ApiError, ErrorCode};
use crate::store::{Id, ModelManifest, ModelName, StoreError};

impl ModelRegistry {
    /// Makes `version` the one that answers.
    pub async fn activate_version(&self, name: &ModelName, version: u32) -> Result<(), ApiError> {
        self.switch(name, |head| {
            get_version_id(head, name, version)?;
            head.activate(version);
            head.auto_retrained.remove(&version);
            Ok(())
        })
        .await
    }

    /// Goes back to the version that was live before this one.
    pub async fn roll_back(&self, name: &ModelName) -> Result<(), ApiError> {
        self.switch(name, |head| {
            head.roll_back().map(drop).ok_or_else(|| {
                ErrorCode::NoEarlierVersion.with_message(format!(
"`{name}` has no earlier version to roll back to: no previously active version exists"
                ))
            })
        })
        .await
    }

    async fn switch(
        &self,
        name: &ModelName,
        choose: impl Fn(&mut ModelManifest) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        loop {
            let mut head = self.load_manifest_or_not_found(name).await?;
            choose(&mut head)?;
            // From the store, not from memory: this is the file that the other replicas will read.
            if let Some((_, id)) = head.active_version_and_id() {
                self.store.read_model(name, id).await?;
            }
            if self.store.append_manifest(name, &mut head).await? {
                self.refresh_serving(name).await;
                return Ok(());
            }
        }
    }

    /// Logs that these versions were fitted on erased texts.
    pub async fn mark_erased(&self, name: &ModelName, versions: &[u32]) -> Result<(), ApiError> {
        loop {
            let mut head = self.store.read_manifest(name).await?;
            let unmarked = |version: &&u32| {
                head.versions.contains_key(version) && !head.with_erased_texts.contains(version)
            };
            let unmarked: Vec<_> = versions.iter().filter(unmarked).collect();
            head.with_erased_texts.extend(unmarked.iter().copied());
            if unmarked.is_empty()
                || head.corruption.is_some()
                || self.store.append_manifest(name, &mut head).await?
            {
                self.refresh_serving(name).await;
                return Ok(());
            }
        }
    }

    /// Deletes an inactive version.
    pub async fn delete_version(&self, name: &ModelName, version: u32) -> Result<(), ApiError> {
        self.remove(name, |head| {
            get_version_id(head, name, version)?;
            if head.active == Some(version) {
                return Err(ErrorCode::VersionActive.with_message(format!(
                    "version {version} of `{name}` is active; activate another first, or delete the whole model"
                )));
            }
            if let Some(setting) = head.settings.find_experiment_setting(version) {
                return Err(ErrorCode::VersionActive.with_message(format!(
"version {version} of `{name}` is the model's {setting}; remove `{setting}` from the model's settings first"
                )));
            }
            Ok(head.remove_version(version))
        })
        .await
    }

    /// Deletes all of a model's versions, and logs that the rest of it is to go.
    pub async fn write_tombstone(&self, name: &ModelName) -> Result<(), ApiError> {
        self.remove(name, |head| {
            let before = std::mem::replace(head, head.to_tombstone());
            Ok(before.versions.into_values().collect())
        })
        .await
    }

    /// `change` returns the ids of the files that it may have made needless.
    async fn remove(
        &self,
        name: &ModelName,
        change: impl Fn(&mut ModelManifest) -> Result<Vec<Id>, ApiError>,
    ) -> Result<(), ApiError> {
        let mut has_made_room = false;
        loop {
            let mut head = self.load_manifest_or_not_found(name).await?;
            let needless = change(&mut head)?;
            match self.store.append_manifest(name, &mut head).await {
                Ok(false) => {}
                Ok(true) => {
                    self.refresh_serving(name).await;
                    self.remove_unreferenced_files(name, &needless, &head).await;
                    return Ok(());
                }
                // On a full disk the files have to go first, or there is no room to log their going.
                Err(StoreError::Full(_)) if !std::mem::replace(&mut has_made_room, true) => {
                    self.remove_unreferenced_files(name, &needless, &head).await;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Serves a change that has been logged. If the store fails just now, the next poll does it.
    pub(super) async fn refresh_serving(&self, name: &ModelName) {
        if let Err(error) = self.models.refresh_model(&self.store, name).await {
            tracing::warn!(model = %name, %error, "cannot reload the model; the next poll will retry");
        }
    }

    /// Removes files that `head` does not name. If that fails, a sweep does it.
    pub async fn remove_unreferenced_files(
        &self,
        name: &ModelName,
        ids: &[Id],
        head: &ModelManifest,
    ) {
        for id in ids {
            if let Err(error) = self.store.remove_unreferenced_files(name, id, head).await {
                tracing::warn!(model = %name, %error, "cannot remove unused files");
            }
        }
    }
}

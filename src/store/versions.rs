//! The files of a version. They are written first and logged afterwards, so a crash can leave
//! files that nothing names, but never a version without its files.

use bytes::Bytes;
use object_store::ObjectStoreExt;
use object_store::path::Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::objects::to_json;
use super::{Id, ModelManifest, ModelName, SegmentKind, Store, StoreError};
use crate::memory::EagerPurgeGuard;
use termwise_core::model::Model;

/// One of a version's files.
#[derive(Clone, Copy, Debug)]
pub enum VersionFile {
    /// The model file.
    Model,
    /// What a list of versions shows.
    Summary,
    /// How the corpus was read, and the full report.
    Report,
    /// The fingerprints of the rows that the model was fitted on.
    TrainingFingerprints,
    /// Those of the unlabelled texts that it was taught on, if it was offered any.
    UnlabelledFingerprints,
    /// What the gate needs to know of its held-out rows.
    ValidationRecord,
}

impl VersionFile {
    fn path(self, name: &ModelName, id: &Id) -> Path {
        let extension = match self {
            Self::Model => "safetensors",
            Self::Summary => "summary.json",
            Self::Report => "report.json",
            Self::TrainingFingerprints => "rows",
            Self::UnlabelledFingerprints => "unlabelled",
            Self::ValidationRecord => "measured.json",
        };
        format!("{}/versions/{id}.{extension}", name.path()).into()
    }
}

impl Store {
    /// Writes one file of a version. Once it is logged, only an erasure does this.
    pub async fn write_version_file(
        &self,
        name: &ModelName,
        id: &Id,
        part: VersionFile,
        bytes: Bytes,
    ) -> Result<(), StoreError> {
        self.put(&part.path(name, id), bytes).await
    }

    /// [`write_part`](Self::write_part), as JSON.
    pub async fn write_version_json(
        &self,
        name: &ModelName,
        id: &Id,
        part: VersionFile,
        value: &impl Serialize,
    ) -> Result<(), StoreError> {
        self.write_version_file(name, id, part, to_json(value))
            .await
    }

    /// Reads one file of a version, and decodes it on a thread that may block.
    pub async fn read_version_file<T: Send + 'static, E: ToString + 'static>(
        &self,
        name: &ModelName,
        id: &Id,
        part: VersionFile,
        decode: fn(Bytes) -> Result<T, E>,
    ) -> Result<T, StoreError> {
        let path = part.path(name, id);
        let bytes = self.get(&path).await?;
        let bytes = bytes.ok_or_else(|| StoreError::damaged(&path, "the file is missing"))?;
        tokio::task::spawn_blocking(move || decode(bytes).map_err(|error| error.to_string()))
            .await
            .unwrap_or_else(|panic| Err(panic.to_string()))
            .map_err(|problem| StoreError::damaged(&path, problem))
    }

    pub async fn read_version_json<T: DeserializeOwned + Send + 'static>(
        &self,
        name: &ModelName,
        id: &Id,
        part: VersionFile,
    ) -> Result<T, StoreError> {
        let decode = |bytes: Bytes| serde_json::from_slice(&bytes);
        self.read_version_file(name, id, part, decode).await
    }

    /// A version's model, validated in full.
    pub async fn read_model(&self, name: &ModelName, id: &Id) -> Result<Model, StoreError> {
        let decode = |bytes: Bytes| {
            // A model that is laid out in used memory holds on to all the pages around it.
            let _thrift = EagerPurgeGuard::new();
            Model::from_bytes(&bytes)
        };
        self.read_version_file(name, id, VersionFile::Model, decode)
            .await
    }

    /// Removes the files of a version that the log does not name.
    pub(super) async fn remove_parts(&self, name: &ModelName, id: &Id) -> Result<(), StoreError> {
        for part in [
            VersionFile::Model,
            VersionFile::Report,
            VersionFile::TrainingFingerprints,
            VersionFile::UnlabelledFingerprints,
            VersionFile::ValidationRecord,
            VersionFile::Summary,
        ] {
            self.remove(&part.path(name, id)).await?;
        }
        Ok(())
    }

    /// Whether the model file is there.
    pub async fn has_model_file(&self, name: &ModelName, id: &Id) -> Result<bool, StoreError> {
        match self.objects.head(&VersionFile::Model.path(name, id)).await {
            Ok(_) => Ok(true),
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Adds the versions that only a damaged entry named: whole ones, made after those that `head` has.
    pub(super) async fn recover_versions(
        &self,
        name: &ModelName,
        head: &mut ModelManifest,
    ) -> Result<(), StoreError> {
        let newest = head.versions.values().max().cloned();
        for id in self.list_orphan_files(name, head).await?.into_keys() {
            if Some(&id) > newest.as_ref()
                && self
                    .get(&VersionFile::Summary.path(name, &id))
                    .await?
                    .is_some()
            {
                let has_rows = !self
                    .list_segments(name, SegmentKind::Uploads(Some(&id)))
                    .await?
                    .is_empty();
                head.add_version(id.clone(), has_rows.then_some(id));
            }
        }
        Ok(())
    }
}

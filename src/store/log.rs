//! Each model's numbered log. An entry holds the model's whole state, and is written create-only
//! on top of the one it was derived from, so racing writers are put in order and none is lost.

use chrono::{DateTime, Utc};
use futures_util::{StreamExt, stream};
use object_store::path::Path;
use serde::{Deserialize, Serialize};

use super::head::MOST_EARLIER;
use super::{Id, ModelManifest, ModelName, Store, StoreChange, StoreError};

/// Stands where format 1 has a map. A release of that format quotes it in its error.
const NOTICE: &str = "this store is now in format 2; upgrade termwise";

#[derive(Serialize)]
struct NewEntry<'a> {
    /// Tells this write from an equal one by another process.
    write: &'a Id,
    written_at: DateTime<Utc>,
    versions: &'static str,
    head: &'a ModelManifest,
}

#[derive(Deserialize)]
struct Entry {
    write: Id,
    /// In format 1, the head's fields are the entry's own.
    head: Option<ModelManifest>,
}

fn log_folder(name: &ModelName) -> String {
    format!("{}/log", name.path())
}

fn entry_path(name: &ModelName, sequence: u64) -> Path {
    format!("{}/{sequence:010}.json", log_folder(name)).into()
}

impl Store {
    /// Every model that has any file.
    pub async fn list_model_names(&self) -> Result<Vec<ModelName>, StoreError> {
        let folders = self.list("models").await?.common_prefixes;
        let names = folders
            .iter()
            .filter_map(|folder| ModelName::from_folder(folder.filename()?));
        Ok(names.collect())
    }

    /// The model's current state.
    pub async fn read_manifest(&self, name: &ModelName) -> Result<ModelManifest, StoreError> {
        let stems = self.list_json(&log_folder(name)).await?;
        let mut numbers: Vec<u64> = stems.iter().filter_map(|stem| stem.parse().ok()).collect();
        numbers.sort_unstable();
        let logged = self.newest_readable(name, &numbers).await?;
        // Last, since a deletion writes this before it removes the log.
        let retired = self.retired_head(name).await?;
        Ok(if retired.sequence >= logged.sequence {
            retired
        } else {
            logged
        })
    }

    async fn newest_readable(
        &self,
        name: &ModelName,
        numbers: &[u64],
    ) -> Result<ModelManifest, StoreError> {
        let (mut head, mut damage) = (ModelManifest::default(), None);
        let mut earlier = numbers;
        while let Some((&sequence, before)) = earlier.split_last() {
            earlier = before;
            match self.entry(name, sequence).await {
                Ok((read, is_format_1)) => {
                    head = read;
                    if is_format_1 {
                        head.deleted = head.versions.is_empty();
                        head.replay(self.actives(name, earlier).await.into_iter());
                    }
                    break;
                }
                Err(error @ StoreError::Corrupt { .. }) => {
                    damage = damage.or(Some(error.to_string()))
                }
                Err(error) => return Err(error),
            }
        }
        if damage.is_some() {
            self.recover_versions(name, &mut head).await?;
        }
        let sequence = numbers.last().copied().unwrap_or(0);
        Ok(ModelManifest {
            sequence,
            corruption: damage,
            ..head
        })
    }

    /// An entry's head, and whether it is in format 1.
    async fn entry(
        &self,
        name: &ModelName,
        sequence: u64,
    ) -> Result<(ModelManifest, bool), StoreError> {
        let path = entry_path(name, sequence);
        let bytes = self.get(&path).await?;
        let bytes = bytes.ok_or_else(|| StoreError::damaged(&path, "the file is missing"))?;
        let damaged = |error| StoreError::damaged(&path, error);
        let Entry { write, head } = serde_json::from_slice(&bytes).map_err(damaged)?;
        let is_format_1 = head.is_none();
        let head = head
            .map_or_else(|| serde_json::from_slice(&bytes), Ok)
            .map_err(damaged)?;
        Ok((
            ModelManifest {
                write: Some(write),
                ..head
            },
            is_format_1,
        ))
    }

    /// The active version of each of the last of these entries.
    async fn actives(&self, name: &ModelName, numbers: &[u64]) -> Vec<u32> {
        let recent = numbers[numbers.len().saturating_sub(MOST_EARLIER)..].to_vec();
        let entries = stream::iter(recent).map(|sequence| self.entry(name, sequence));
        let entries: Vec<_> = entries.buffered(16).collect().await;
        entries
            .into_iter()
            .filter_map(|entry| entry.ok()?.0.active)
            .collect()
    }

    /// Whether the log has grown past `head`. One small read, however long the log is.
    pub async fn has_newer_entry(
        &self,
        name: &ModelName,
        head: &ModelManifest,
    ) -> Result<bool, StoreError> {
        Ok(self
            .get(&entry_path(name, head.sequence + 1))
            .await?
            .is_some())
    }

    /// Whether the log still has the entry that `head` was read from.
    pub async fn has_manifest_entry(
        &self,
        name: &ModelName,
        head: &ModelManifest,
    ) -> Result<bool, StoreError> {
        match self.entry(name, head.sequence).await {
            Ok((found, _)) => Ok(found.write == head.write),
            Err(StoreError::Corrupt { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Appends `head`, which the caller got from [`head`](Self::head) and changed. `false` means
    /// that another writer came first: read the state again and decide anew.
    pub async fn append_manifest(
        &self,
        name: &ModelName,
        head: &mut ModelManifest,
    ) -> Result<bool, StoreError> {
        if head.sequence == 0 {
            self.mark_format().await?;
        }
        let write = Id::generate();
        (head.sequence, head.corruption) = (head.sequence + 1, None);
        self.announce(StoreChange::Model {
            hash: ModelName::hash_name(name),
            sequence: head.sequence,
        })
        .await?;
        let path = entry_path(name, head.sequence);
        let entry = NewEntry {
            write: &write,
            written_at: Utc::now(),
            versions: NOTICE,
            head,
        };
        if !self.create_json(&path, &entry).await? {
            return Ok(false);
        }
        head.write = Some(write);
        // The number was free only because the model has been deleted meanwhile, with its log.
        if self
            .retired_head(name)
            .await
            .is_ok_and(|retired| retired.sequence >= head.sequence)
        {
            self.remove(&path).await?;
            return Ok(false);
        }
        Ok(true)
    }
}

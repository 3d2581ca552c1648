//! Removing a deleted model's files. Only its counters stay, under a hash of its name.

use futures_util::TryStreamExt;
use object_store::path::Path;
use serde::{Deserialize, Serialize};

use super::leftovers::is_staged;
use super::objects::to_json;
use super::{ModelManifest, ModelName, Store, StoreError, StoreLocation};

const FOLDER: &str = "retired";

#[derive(Default, Serialize, Deserialize)]
struct Counters {
    sequence: u64,
    last_version: u32,
}

fn path(hash: u128) -> Path {
    format!("{FOLDER}/{hash:032x}.json").into()
}

impl Store {
    /// The empty state from which a model of this name starts.
    pub(super) async fn retired_head(&self, name: &ModelName) -> Result<ModelManifest, StoreError> {
        let Counters {
            sequence,
            last_version,
        } = self.counters(ModelName::hash_name(name)).await?;
        let mut head = ModelManifest::default();
        (head.sequence, head.last_version) = (sequence, last_version);
        Ok(head)
    }

    /// How far the log of a deleted model had come; 0 if there was none.
    pub async fn read_tombstone_sequence(&self, hash: u128) -> Result<u64, StoreError> {
        Ok(self.counters(hash).await?.sequence)
    }

    async fn counters(&self, hash: u128) -> Result<Counters, StoreError> {
        match self.get_json(&path(hash)).await {
            Err(StoreError::Corrupt { .. }) => Ok(Counters::default()),
            read => Ok(read?.unwrap_or_default()),
        }
    }

    pub async fn has_deleted_models(&self) -> Result<bool, StoreError> {
        Ok(!self.list_json(FOLDER).await?.is_empty())
    }

    /// Removes every file of a model whose log ends in a tombstone.
    pub async fn purge_model_files(&self, name: &ModelName) -> Result<(), StoreError> {
        let folder = Path::from(name.path());
        let listed = self
            .objects
            .list(Some(&folder))
            .map_ok(|file| file.location);
        let files: Vec<_> = listed.try_collect().await?;
        let head = self.read_manifest(name).await?;
        if !head.deleted {
            return Ok(());
        }
        // The log goes last, so that a crash leaves the tombstone, from which a sweep goes on.
        let (log, others): (Vec<_>, Vec<_>) =
            (files.into_iter()).partition(|file| file.prefix_matches(&folder.clone().join("log")));
        self.remove_all(others).await?;
        let counters = Counters {
            sequence: head.sequence,
            last_version: head.last_version,
        };
        self.put(&path(ModelName::hash_name(name)), to_json(&counters))
            .await?;
        self.remove_all(log).await?;
        if let StoreLocation::Directory(root) = &*self.location {
            remove_empty_folders(&root.join(name.path()));
        }
        Ok(())
    }
}

/// A folder that a new model of the name has begun to fill stays.
fn remove_empty_folders(folder: &std::path::Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.path() {
            inner if inner.is_dir() => remove_empty_folders(&inner),
            file if is_staged(&file) => drop(std::fs::remove_file(file)),
            _ => {}
        }
    }
    let _ = std::fs::remove_dir(folder);
}

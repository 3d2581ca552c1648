//! Files that a killed process was writing, or had written and not yet logged.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, Utc};

use super::objects::id_of;
use super::{Id, ModelManifest, ModelName, SegmentKind, Store, StoreError, StoreLocation};

/// A file that is being written was changed more lately than this.
const STAGED_FOR: Duration = Duration::from_secs(15);

/// In a folder, object_store writes `NAME#NUMBER` and then renames it. Its lists leave those out.
pub(super) fn is_staged(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.rsplit_once('#')
        .is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

impl Store {
    /// The ids that have files and that `head` does not name, each with the time of its newest file.
    pub async fn list_orphan_files(
        &self,
        name: &ModelName,
        head: &ModelManifest,
    ) -> Result<BTreeMap<Id, DateTime<Utc>>, StoreError> {
        let mut unlogged = BTreeMap::new();
        for (folder, logged) in [("versions", &head.versions), ("uploads", &head.uploads)] {
            for file in self
                .list(&format!("{}/{folder}", name.path()))
                .await?
                .objects
            {
                if let Some(id) =
                    id_of(&file.location).filter(|id| !logged.values().any(|known| known == id))
                {
                    let newest = unlogged.entry(id).or_insert(file.last_modified);
                    *newest = file.last_modified.max(*newest);
                }
            }
        }
        Ok(unlogged)
    }

    /// Removes the files under `id`, as far as `head` does not name them.
    pub async fn remove_unreferenced_files(
        &self,
        name: &ModelName,
        id: &Id,
        head: &ModelManifest,
    ) -> Result<(), StoreError> {
        if !head.versions.values().any(|known| known == id) {
            self.remove_parts(name, id).await?;
        }
        if !head.uploads.values().any(|known| known == id) {
            let segments = self
                .list_segments(name, SegmentKind::Uploads(Some(id)))
                .await?;
            self.remove_segments(segments).await?;
        }
        Ok(())
    }

    /// Removes the files that writers left half written.
    pub async fn remove_temp_files(&self) {
        if let StoreLocation::Directory(root) = &*self.location {
            let folders = ["models", "jobs", "keys", "retired"].map(|folder| root.join(folder));
            let sweep = move || folders.iter().for_each(|folder| remove_staged_in(folder));
            let _ = tokio::task::spawn_blocking(sweep).await;
        }
    }
}

fn remove_staged_in(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_staged_in(&entry.path());
        } else if is_staged(&entry.path()) && age().is_some_and(|age| age > STAGED_FOR) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

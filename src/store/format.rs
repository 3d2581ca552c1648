//! The layout's version, and the upgrade from format 1.

use object_store::path::Path;
use serde::{Deserialize, Serialize};

use super::objects::to_json;
use super::{Store, StoreError};

const FORMAT: u32 = 2;
const MARKER: &str = "format.json";

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u32,
}

impl Store {
    pub(super) async fn check_format(&self) -> Result<(), StoreError> {
        let (path, marker) = (Path::from(MARKER), Marker { format: FORMAT });
        match self.get_json(&path).await? {
            Some(Marker { format: FORMAT }) => {}
            Some(Marker { format: 1 }) => {
                // Format 1 can be read as it is, so a full disk need not stop predictions.
                if let Err(error) = self.upgrade().await {
                    tracing::warn!(%error, "cannot upgrade the store to format {FORMAT}; using format 1");
                }
            }
            Some(Marker { format }) => return Err(StoreError::UnknownFormat(format)),
            None => self.mark_format().await?,
        }
        // Some S3 servers ignore the condition, and racing writers would then lose versions.
        if self.is_bucket() && self.create(&path, to_json(&marker)).await.is_ok() {
            return Err(StoreError::ConditionalWriteUnsupported);
        }
        Ok(())
    }

    /// False for a store that was emptied, or is not mounted.
    pub async fn has_format_marker(&self) -> Result<bool, StoreError> {
        Ok(self.get(&MARKER.into()).await?.is_some())
    }

    /// Writes the marker, unless there is one.
    pub(super) async fn mark_format(&self) -> Result<(), StoreError> {
        if !self.has_format_marker().await? {
            self.create_json(&MARKER.into(), &Marker { format: FORMAT })
                .await?;
        }
        Ok(())
    }

    /// Restates each model's head as a new entry. A replica of format 1 that is still running cannot
    /// read that, and so cannot write after it.
    async fn upgrade(&self) -> Result<(), StoreError> {
        for name in self.list_model_names().await? {
            loop {
                let mut head = self.read_manifest(&name).await?;
                let is_due = head.sequence > 0 && head.corruption.is_none();
                if !is_due || self.append_manifest(&name, &mut head).await? {
                    break;
                }
            }
        }
        self.put(&MARKER.into(), to_json(&Marker { format: FORMAT }))
            .await?;
        tracing::info!("upgraded the store to format {FORMAT}");
        Ok(())
    }
}

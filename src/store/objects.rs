//! The few operations on objects that everything else is built from.

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{Error, ListResult, ObjectStoreExt, PutMode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Id, Store, StoreError};

pub(super) fn to_json(value: &impl Serialize) -> Bytes {
    serde_json::to_vec(value)
        .expect("a store record should serialize to JSON")
        .into()
}

/// The id with which a file's name starts.
pub(super) fn id_of(path: &Path) -> Option<Id> {
    let (id, _) = path.filename()?.split_once('.')?;
    id.to_owned().try_into().ok()
}

impl Store {
    pub(super) async fn get(&self, path: &Path) -> Result<Option<Bytes>, StoreError> {
        match self.objects.get(path).await {
            Ok(object) => Ok(Some(object.bytes().await?)),
            Err(Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub(super) async fn get_json<T: DeserializeOwned>(
        &self,
        path: &Path,
    ) -> Result<Option<T>, StoreError> {
        let bytes = self.get(path).await?;
        let parsed = bytes.map(|bytes| serde_json::from_slice(&bytes));
        parsed
            .transpose()
            .map_err(|error| StoreError::damaged(path, error))
    }

    pub(super) async fn put(&self, path: &Path, bytes: Bytes) -> Result<(), StoreError> {
        self.objects.put(path, bytes.into()).await?;
        Ok(())
    }

    /// Writes `value` unless another writer got there first, and says whether it stands.
    pub(super) async fn create_json(
        &self,
        path: &Path,
        value: &impl Serialize,
    ) -> Result<bool, StoreError> {
        let bytes = to_json(value);
        let Err(error) = self.create(path, bytes.clone()).await else {
            return Ok(true);
        };
        // No error tells what stands. A write whose answer was lost ends in a timeout, or in a retry
        // that runs into it, and S3's 409 reads as `AlreadyExists` though nothing was written.
        match self.get(path).await {
            Ok(Some(standing)) => Ok(standing == bytes),
            Ok(None) | Err(_) => Err(error.into()),
        }
    }

    pub(super) async fn create(&self, path: &Path, bytes: Bytes) -> Result<(), Error> {
        let options = PutMode::Create.into();
        self.objects.put_opts(path, bytes.into(), options).await?;
        Ok(())
    }

    pub(super) async fn remove(&self, path: &Path) -> Result<(), StoreError> {
        match self.objects.delete(path).await {
            Ok(()) | Err(Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    pub(super) async fn remove_all(&self, paths: Vec<Path>) -> Result<(), StoreError> {
        let removals = stream::iter(paths).map(|path| async move { self.remove(&path).await });
        removals.buffered(16).try_collect().await
    }

    pub(super) async fn list(&self, folder: &str) -> Result<ListResult, StoreError> {
        let folder = Path::from(folder);
        Ok(self.objects.list_with_delimiter(Some(&folder)).await?)
    }

    /// The names of the JSON files in `folder`, without the extension.
    pub(super) async fn list_json(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let objects = self.list(folder).await?.objects;
        let stems = objects
            .iter()
            .filter_map(|object| object.location.filename()?.strip_suffix(".json"));
        Ok(stems.map(str::to_owned).collect())
    }
}

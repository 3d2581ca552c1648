//! Keys, a file each, and a marker for each model that is closed. No file ever changes, so a listing tells all.

use chrono::{DateTime, Utc};
use object_store::path::Path;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::objects::to_json;
use super::{Id, ModelName, Store, StoreChange, StoreError};

const FOLDER: &str = "keys";
const CLOSED: &str = "closed-";
/// Among a key's models, it stands for all of them.
pub const ALL_MODELS: &str = "*";

/// The permissions of an API key on its models. Each role includes the preceding roles.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum KeyRole {
    /// Request predictions from the active version.
    Predict,
    /// Also send feedback and examples.
    #[serde(rename = "teach")]
    #[value(name = "teach")]
    Feedback,
    /// Perform all operations.
    Admin,
}

impl std::fmt::Display for KeyRole {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// An API key's metadata, without its secret.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct KeyInfo {
    /// The key's id, which is used to revoke it.
    pub id: Id,
    /// A name that identifies the key's owner or purpose.
    pub name: String,
    pub role: KeyRole,
    /// The models that the key can access. `*` matches all models.
    pub models: Vec<String>,
    /// Whether predictions for this key include explanation terms.
    pub explain: bool,
    /// The key's rate limit, in requests per second per replica.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate_per_second: Option<f64>,
    /// When the key was created.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: DateTime<Utc>,
}

impl KeyInfo {
    /// With `*` for a name: whether it covers every model.
    pub fn can_access_model(&self, model: &str) -> bool {
        self.models
            .iter()
            .any(|own| own == model || own == ALL_MODELS)
    }

    /// The models that answer only to keys because of it.
    pub fn iter_protected_models(&self) -> impl Iterator<Item = &str> {
        let named = self.models.iter().map(String::as_str);
        named.filter(|&model| self.role == KeyRole::Predict && model != ALL_MODELS)
    }
}

#[derive(Serialize, Deserialize)]
pub struct StoredKey {
    pub info: KeyInfo,
    /// The SHA-256 of the secret, which is too random to be guessed from it.
    pub hash: [u8; 32],
}

fn path(file: &str) -> Path {
    format!("{FOLDER}/{file}.json").into()
}

fn marker(model: &str) -> String {
    format!("{CLOSED}{:032x}", ModelName::hash_name(model))
}

/// The hash of the name of the model that a file closes, if it is a marker.
pub fn parse_protected_model_hash(file: &str) -> Option<u128> {
    u128::from_str_radix(file.strip_prefix(CLOSED)?, 16).ok()
}

impl Store {
    /// The keys' ids and the markers, in order.
    pub async fn list_key_files(&self) -> Result<Vec<String>, StoreError> {
        let mut files = self.list_json(FOLDER).await?;
        files.sort_unstable();
        Ok(files)
    }

    pub async fn read_key(&self, file: &str) -> Result<Option<StoredKey>, StoreError> {
        self.get_json(&path(file)).await
    }

    pub async fn add_key(&self, key: &StoredKey) -> Result<(), StoreError> {
        self.mark_format().await?;
        self.set_key_file(key.info.id.to_string(), Some(to_json(key)))
            .await?;
        self.close_models(&key.info).await
    }

    pub async fn remove_key(&self, key: &KeyInfo) -> Result<(), StoreError> {
        self.close_models(key).await?;
        self.set_key_file(key.id.to_string(), None).await
    }

    /// The markers outlast the key, so that neither revoking it nor damage to it opens a model.
    async fn close_models(&self, key: &KeyInfo) -> Result<(), StoreError> {
        let files = self.list_key_files().await?;
        for marker in key
            .iter_protected_models()
            .map(marker)
            .filter(|marker| !files.contains(marker))
        {
            self.set_key_file(marker, Some("{}".into())).await?;
        }
        Ok(())
    }

    pub async fn allow_anonymous_access(&self, model: &ModelName) -> Result<(), StoreError> {
        self.set_key_file(marker(model), None).await
    }

    async fn set_key_file(
        &self,
        file: String,
        contents: Option<bytes::Bytes>,
    ) -> Result<(), StoreError> {
        let path = path(&file);
        self.announce(StoreChange::Key {
            file,
            exists: contents.is_some(),
        })
        .await?;
        match contents {
            Some(contents) => self.put(&path, contents).await,
            None => self.remove(&path).await,
        }
    }
}

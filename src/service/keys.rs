//! Making, listing and revoking keys.

use std::sync::Arc;

use chrono::Utc;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::registry::ModelRegistry;
use super::secrets;
use super::serving::{KEY_PREFIX, hash_secret};
use crate::api_error::{ApiError, ErrorCode};
use crate::store::keys::{ALL_MODELS, KeyInfo, KeyRole, StoredKey};
use crate::store::{Id, ModelName};
use termwise_core::message::Message;
use termwise_train::checksum::encode_hex;

const MOST_KEYS: usize = 10_000;
const MOST_MODELS: usize = 1000;
const LONGEST_NAME: usize = 200;

/// The parameters of a new API key.
#[derive(Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct CreateKeyRequest {
    /// A name that identifies the key's owner or purpose.
    #[schema(min_length = 1, max_length = 200)]
    pub name: String,
    /// The key's permissions.
    #[arg(long)]
    pub role: KeyRole,
    /// The models that the key can access. `*` matches all models. A model that a `predict` key
    /// lists by name requires an API key for predictions from then on.
    #[arg(long, required = true, value_delimiter = ',')]
    #[schema(min_items = 1, max_items = 1000)]
    pub models: Vec<String>,
    /// Whether predictions for this key include explanation terms. Default: `true`.
    #[arg(long, value_name = "BOOL")]
    pub explain: Option<bool>,
    /// The rate limit, in requests per second per replica. Default: unlimited.
    #[arg(long, value_name = "NUMBER")]
    #[schema(minimum = 0.001, maximum = 1000000)]
    pub rate_per_second: Option<f64>,
}

/// A newly created API key.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct CreateKeyResponse {
    /// The secret, to send as a bearer token. It cannot be retrieved later.
    pub key: String,
    #[serde(flatten)]
    pub info: KeyInfo,
}

pub struct ApiKeyService {
    pub(super) registry: Arc<ModelRegistry>,
}

impl CreateKeyRequest {
    fn check(&self) -> Result<(), ApiError> {
        let invalid = |option, problem: String| {
            Err(ErrorCode::InvalidOption
                .with_structured_message(Message::for_option(option, problem)))
        };
        if self.name.trim().is_empty() || self.name.chars().count() > LONGEST_NAME {
            return invalid(
                "name",
                format!(
                    "expected 1 to {LONGEST_NAME} characters, not all whitespace; got {}",
                    self.name.chars().count()
                ),
            );
        }
        if !(1..=MOST_MODELS).contains(&self.models.len()) {
            return invalid(
                "models",
                format!(
                    "expected 1 to {MOST_MODELS} models, or \"*\" for all; got {}",
                    self.models.len()
                ),
            );
        }
        for model in self.models.iter().filter(|&model| model != ALL_MODELS) {
            if let Err(problem) = ModelName::try_from(model.clone()) {
                return invalid("models", format!("{model:?}: {problem}"));
            }
        }
        if self.role == KeyRole::Admin && self.explain == Some(false) {
            return invalid(
                "explain",
                "an admin key can download the model, so its explanations cannot be disabled"
                    .into(),
            );
        }
        match self.rate_per_second {
            Some(rate) if !(0.001..=1e6).contains(&rate) => invalid(
                "rate_per_second",
                format!("expected a rate from 0.001 to 1,000,000; got {rate}"),
            ),
            _ => Ok(()),
        }
    }
}

impl ApiKeyService {
    /// The keys as the store has them now, oldest first.
    pub async fn list_keys(&self) -> Result<Vec<KeyInfo>, ApiError> {
        self.take_up().await?;
        let mut keys: Vec<_> = self
            .registry
            .models
            .snapshot()
            .keys
            .keys()
            .map(|key| key.info.clone())
            .collect();
        keys.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(keys)
    }

    pub async fn create_key(&self, new: CreateKeyRequest) -> Result<CreateKeyResponse, ApiError> {
        new.check()?;
        if self.list_keys().await?.len() >= MOST_KEYS {
            return Err(ErrorCode::TooLarge.with_message(format!(
                "the limit of {MOST_KEYS} keys has been reached; revoke unused keys"
            )));
        }
        let CreateKeyRequest {
            name,
            role,
            models,
            explain,
            rate_per_second,
        } = new;
        let info = KeyInfo {
            id: Id::generate(),
            name,
            role,
            models,
            explain: explain.unwrap_or(true),
            rate_per_second,
            created_at: Utc::now(),
        };
        let key = format!(
            "{KEY_PREFIX}{}",
            encode_hex(&secrets::generate_random_bytes())
        );
        let stored = StoredKey {
            info,
            hash: hash_secret(&key),
        };
        self.registry.store.add_key(&stored).await?;
        self.take_up().await?;
        tracing::info!(key = %stored.info.id, %role, "key created");
        Ok(CreateKeyResponse {
            key,
            info: stored.info,
        })
    }

    pub async fn revoke_key(&self, key: &KeyInfo) -> Result<(), ApiError> {
        self.registry.store.remove_key(key).await?;
        tracing::info!(key = %key.id, "key revoked");
        self.take_up().await
    }

    /// Lets a model answer callers with no key again.
    pub async fn allow_anonymous_access(&self, model: &ModelName) -> Result<(), ApiError> {
        if let Some(key) = self
            .list_keys()
            .await?
            .iter()
            .find(|key| key.iter_protected_models().any(|closed| closed == &**model))
        {
            return Err(ErrorCode::ModelRequiresKey.with_message(format!(
                "the predict key {} lists model `{model}`; revoke it first",
                key.id
            )));
        }
        self.registry.store.allow_anonymous_access(model).await?;
        self.take_up().await
    }

    async fn take_up(&self) -> Result<(), ApiError> {
        Ok(self.registry.models.sync_keys(&self.registry.store).await?)
    }
}

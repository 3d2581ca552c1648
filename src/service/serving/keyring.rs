//! The API keys in memory, and the set of models that require a key.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use hashbrown::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use crate::store::keys::{KeyInfo, StoredKey, parse_protected_model_hash};
use crate::store::{ModelName, Store, StoreError};

/// Distinguishes a revoked key from a token that is intended for another service.
pub const KEY_PREFIX: &str = "twk_";

pub struct ApiKey {
    pub info: KeyInfo,
    hash: [u8; 32],
    limiter: Option<DefaultDirectRateLimiter>,
}

impl ApiKey {
    fn new(StoredKey { info, hash }: StoredKey) -> Self {
        // The burst size is the number of requests that the key may send in one second.
        let build_quota = |rate: f64| {
            Some(
                Quota::with_period(Duration::try_from_secs_f64(rate.recip()).ok()?)?
                    .allow_burst(NonZeroU32::new(rate.ceil() as u32)?),
            )
        };
        Self {
            limiter: info
                .rate_per_second
                .and_then(build_quota)
                .map(RateLimiter::direct),
            info,
            hash,
        }
    }

    /// Counts a request and returns true, or returns false if the key has exceeded its rate limit.
    pub fn check_rate_limit(&self) -> bool {
        self.limiter
            .as_ref()
            .is_none_or(|limiter| limiter.check().is_ok())
    }
}

#[derive(Default)]
pub struct Keyring {
    /// The directory listing that this keyring was loaded from.
    pub(super) files: Vec<String>,
    by_hash: HashMap<[u8; 32], Arc<ApiKey>>,
    protected_models: HashSet<u128>,
}

pub fn hash_secret(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

impl Keyring {
    pub fn find_key(&self, secret: &str) -> Option<&Arc<ApiKey>> {
        self.by_hash.get(&hash_secret(secret))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Arc<ApiKey>> {
        self.by_hash.values()
    }

    #[inline]
    pub fn requires_authentication(&self, model: &str) -> bool {
        !self.protected_models.is_empty()
            && self.protected_models.contains(&ModelName::hash_name(model))
    }

    /// Returns a new keyring if the key files have changed. An unchanged key keeps the state of its
    /// rate limiter.
    pub(super) async fn reload_if_changed(
        &self,
        store: &Store,
    ) -> Result<Option<Self>, StoreError> {
        let files = store.list_key_files().await?;
        // A missing store is not a revocation: the cached keys stay valid, like the cached models.
        if files == self.files || !store.has_format_marker().await? {
            return Ok(None);
        }
        let keys_by_id: HashMap<_, _> = self
            .keys()
            .map(|key| (key.info.id.to_string(), key))
            .collect();
        let mut keyring = Self {
            protected_models: files
                .iter()
                .filter_map(|file| parse_protected_model_hash(file))
                .collect(),
            ..Self::default()
        };
        for file in files
            .iter()
            .filter(|file| parse_protected_model_hash(file).is_none())
        {
            let key = match keys_by_id.get(file) {
                Some(&key) => Arc::clone(key),
                None => match store.read_key(file).await {
                    Ok(Some(stored_key)) => Arc::new(ApiKey::new(stored_key)),
                    Ok(None) => continue,
                    Err(error @ StoreError::Corrupt { .. }) => {
                        tracing::error!(%error, "skipping a corrupt key file");
                        continue;
                    }
                    Err(error) => return Err(error),
                },
            };
            keyring
                .protected_models
                .extend(key.info.iter_protected_models().map(ModelName::hash_name));
            keyring.by_hash.insert(key.hash, key);
        }
        Ok(Some(Self { files, ..keyring }))
    }
}

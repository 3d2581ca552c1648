//! Checks a caller's access to a model, and finds or loads the requested version.

use std::sync::Arc;

use arc_swap::Guard;

use crate::api_error::ApiError;
use crate::http::auth::Principal;
use crate::service::{LoadedVersion, ModelCache, ResolvedVersion, ServingSnapshot};

/// The caller and the snapshot of one request. Resolving twice gives the same version, so an
/// activation cannot split a request that changes threads.
pub(super) struct VersionResolver {
    principal: Principal,
    snapshot: Guard<Arc<ServingSnapshot>>,
    /// The inactive version that [`load_version`](Self::load_version) fetched.
    fetched_version: Option<Arc<LoadedVersion>>,
}

impl VersionResolver {
    #[inline]
    pub fn new(principal: Principal, models: &ModelCache) -> Self {
        Self {
            principal,
            snapshot: models.snapshot(),
            fetched_version: None,
        }
    }

    /// Returns whether [`load_version`](Self::load_version) must run before the version resolves.
    #[inline]
    pub fn requires_load(&self, name: &str, version: Option<u32>) -> bool {
        version.is_some_and(|version| self.snapshot.requires_load(name, version))
    }

    /// Fetches an inactive version from the LRU cache or the store, if the caller may use it.
    pub async fn load_version(
        &mut self,
        models: &ModelCache,
        name: &str,
        version: Option<u32>,
    ) -> Result<(), ApiError> {
        self.principal
            .check_prediction_access(&self.snapshot, name, version)?;
        self.release_snapshot_guard();
        self.fetched_version = Some(models.get_version(name, version).await?);
        // Keys and settings may have changed during the load.
        self.snapshot = models.snapshot();
        Ok(())
    }

    /// Checks the caller's access, and returns the version with its model's settings.
    #[inline]
    pub fn resolve_version(
        &self,
        name: &str,
        version: Option<u32>,
    ) -> Result<ResolvedVersion<'_>, ApiError> {
        self.principal
            .check_prediction_access(&self.snapshot, name, version)?;
        self.snapshot
            .resolve_version(name, version, self.fetched_version.as_deref())
    }

    /// Keeps the snapshot by reference count instead. Call this before waiting: a thread has few
    /// fast `arc_swap` guard slots, and other requests slow down while those are occupied.
    pub fn release_snapshot_guard(&mut self) {
        self.snapshot = Guard::from_inner(Arc::clone(&self.snapshot));
    }
}

//! Runs the promotion gate on a trained version, against the active version that the server names.

use super::protocol::GateRequest;
use crate::api_error::ApiError;
use crate::examples::ExampleReader;
use crate::promotion_gate::{self, ActiveVersion, CandidateVersion, GateDecision};
use crate::store::{ModelName, Store, StoreError};

/// A trained version that awaits the promotion gate's decision.
pub struct PendingPromotion {
    pub name: ModelName,
    pub candidate: CandidateVersion,
    /// Whether the candidate's corpus was meant to include all the active version's rows.
    pub is_add_mode: bool,
    pub active_version: Option<ActiveVersion>,
}

impl PendingPromotion {
    /// Reloads the active version if another replica has changed it since the job began.
    pub async fn evaluate_promotion(
        &mut self,
        store: &Store,
        GateRequest {
            version,
            id,
            upload_id,
        }: GateRequest,
    ) -> Result<GateDecision, ApiError> {
        let load_active = async {
            let reader = ExampleReader::load(store, &self.name, upload_id.as_ref()).await?;
            ActiveVersion::load(store, &self.name, version, &id, &reader.resolve_examples()).await
        };
        let active_version = match self
            .active_version
            .take()
            .filter(|active_version| active_version.id == id)
        {
            Some(active_version) => Ok(active_version),
            None => load_active.await,
        };
        match active_version {
            Ok(active_version) => Ok(promotion_gate::evaluate_promotion(
                self.active_version.insert(active_version),
                &self.candidate,
                self.is_add_mode,
            )),
            Err(corruption @ StoreError::Corrupt { .. }) => Ok(GateDecision {
                rejection_reason: Some(format!(
                    "the new version cannot be compared with version {version}: {corruption}"
                )),
                warning: None,
            }),
            Err(error) => Err(error.into()),
        }
    }
}

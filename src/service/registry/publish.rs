//! Saving a new version. One log entry numbers it and activates it, so a crash does both or neither.

use chrono::Utc;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::ModelRegistry;
use crate::api_error::{ApiError, ErrorCode};
use crate::promotion_gate::GateDecision;
use crate::service::worker_client::WorkerProcess;
use crate::store::records::VersionSummary;
use crate::store::{Id, ModelManifest, ModelName, VersionFile};
use crate::worker::protocol::{BaseUploadId, GateRequest};

/// When to activate a new version.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum ActivationMode {
    /// Activate if the model has no active version, or if a trained version passes the promotion
    /// gate.
    #[default]
    Auto,
    /// Activate without running the promotion gate.
    Always,
    /// Save the version without activating it.
    Never,
}

/// The result of saving a new version.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PublishResponse {
    /// The model's name.
    pub model: ModelName,
    /// The new version's number.
    pub version: u32,
    /// Whether the new version was activated.
    pub activated: bool,
    /// Why the promotion gate held the version back, and how to activate it anyway.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "held_back")]
    pub rejection_reason: Option<String>,
    /// The promotion gate's warnings, whether or not it held the version back, and the settings that
    /// are incompatible with the new version.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A model whose files are stored, and that is not yet a version.
pub struct PendingVersion {
    pub id: Id,
    pub name: ModelName,
    pub activation_mode: ActivationMode,
    pub summary: VersionSummary,
    pub upload_id: Option<Id>,
    pub base_upload: Option<BaseUploadId>,
    /// `retrain_after` asked for it.
    pub is_auto_retrain: bool,
}

impl PendingVersion {
    pub fn from_import(
        id: Id,
        name: ModelName,
        activate: ActivationMode,
        summary: VersionSummary,
    ) -> Self {
        Self {
            id,
            name,
            activation_mode: activate,
            summary,
            upload_id: None,
            base_upload: None,
            is_auto_retrain: false,
        }
    }

    /// What the gate says of replacing the active version. `trainer` is the worker that made the draft.
    async fn ruling(
        &self,
        head: &ModelManifest,
        trainer: Option<&mut WorkerProcess>,
    ) -> Result<GateDecision, ApiError> {
        let Some((version, id)) = head
            .active_version_and_id()
            .filter(|_| self.activation_mode == ActivationMode::Auto)
        else {
            return Ok(GateDecision::default());
        };
        let uploads = head.active_upload_id().cloned();
        let objection = match trainer {
            None => format!(
                "an imported model has no validation metrics to compare with version {version}"
            ),
            Some(_)
                if self
                    .base_upload
                    .as_ref()
                    .is_some_and(|base| base.upload_id != uploads) =>
            {
                format!(
                    "version {version} was activated during training, and the new version was not \
                     trained on that version's rows. Submit the training job again"
                )
            }
            Some(trainer) => {
                trainer
                    .send_request(&GateRequest {
                        version,
                        id: id.clone(),
                        upload_id: uploads,
                    })
                    .await?;
                return trainer.receive_result(drop).await;
            }
        };
        Ok(GateDecision {
            rejection_reason: Some(objection),
            warning: None,
        })
    }
}

pub fn format_promotion_hint(reason: &str, name: &ModelName, version: u32) -> String {
    format!(
        "Version {version} was held back: {reason}. To activate it anyway, \
         PUT /models/{name}/active with {{\"version\": {version}}}."
    )
}

impl ModelRegistry {
    /// Logs `draft` as the next version. The gate is asked again if another writer comes first.
    pub async fn publish_version(
        &self,
        mut draft: PendingVersion,
        mut trainer: Option<&mut WorkerProcess>,
    ) -> Result<PublishResponse, ApiError> {
        let (store, name, id) = (&self.store, &draft.name.clone(), &draft.id.clone());
        let (version, activated, ruling) = loop {
            let mut head = store.read_manifest(name).await?;
            let ruling = draft.ruling(&head, trainer.as_deref_mut()).await?;
            (draft.summary.created_at, draft.summary.rejection_reason) =
                (Utc::now(), ruling.rejection_reason.clone());
            store
                .write_version_json(name, id, VersionFile::Summary, &draft.summary)
                .await?;
            let shares_deleted_rows = draft.upload_id.as_ref().is_some_and(|rows| {
                rows != id && !head.uploads.values().any(|known| known == rows)
            });
            if shares_deleted_rows || !store.has_model_file(name, id).await? {
                return Err(ErrorCode::Interrupted.with_message(
                    "files of the new version were removed before it was saved; try again",
                ));
            }
            // An import has no rows of its own, and takes none away.
            let uploads = match trainer {
                Some(_) => draft.upload_id.clone(),
                None => head.active_upload_id().cloned(),
            };
            let version = head.add_version(id.clone(), uploads);
            let activated =
                draft.activation_mode != ActivationMode::Never && ruling.rejection_reason.is_none();
            if activated {
                head.activate(version);
            }
            head.auto_retrained
                .extend(draft.is_auto_retrain.then_some(version));
            let needless = head.prune_auto_retrained();
            if store.append_manifest(name, &mut head).await? {
                self.remove_unreferenced_files(name, &needless, &head).await;
                break (version, activated, ruling);
            }
        };
        // Its memory is free before the server takes that of the model.
        if let Some(trainer) = trainer {
            trainer.kill().await;
        }
        self.refresh_serving(name).await;
        if ruling.rejection_reason.is_some() {
            self.notifier
                .send_event("version.held_back", name, json!({"version": version}));
        }
        let dormant = self
            .describe_inapplicable_settings(name)
            .filter(|_| activated);
        Ok(PublishResponse {
            rejection_reason: ruling
                .rejection_reason
                .map(|why| format_promotion_hint(&why, name, version)),
            warnings: ruling.warning.into_iter().chain(dormant).collect(),
            model: draft.name,
            version,
            activated,
        })
    }
}

//! Changing a model's settings.

use super::ModelRegistry;
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::find_label_within_one_edit;
use crate::examples::validate_label;
use crate::store::{ModelName, ModelSettings};
use termwise_core::message::Message;
use termwise_core::model::Model;

/// Every entry of the model's log holds them.
const MOST_BYTES: usize = 1 << 20;

impl ModelRegistry {
    /// Replaces the settings, if all of them fit the live version.
    pub async fn put_settings(
        &self,
        name: &ModelName,
        settings: &ModelSettings,
    ) -> Result<(), ApiError> {
        loop {
            let mut head = self.load_manifest_or_not_found(name).await?;
            self.models.refresh_model(&self.store, name).await?;
            let live = self.models.get_version(name, None).await?;
            if head.corruption.is_some() || live.is_starter() {
                return Err(ErrorCode::ModelUnavailable.with_message(format!(
"model `{name}` has no active version; activate one with PUT /models/{name}/active")));
            }
            check(settings, &live.model)?;
            head.settings = settings.clone();
            let policy = self
                .models
                .build_policy(&self.store, name, &head, &live)
                .await;
            // One that lies dormant already must not stand in the way of another change.
            let before = self.models.snapshot().get_policy(name).cloned();
            let is_new = |misfit: &&Message| {
                before
                    .as_ref()
                    .is_none_or(|before| !before.incompatibilities.contains(misfit))
            };
            if let Some(misfit) = policy.incompatibilities.iter().find(is_new) {
                return Err(ErrorCode::InvalidOption.with_structured_message(misfit.clone()));
            }
            if self.store.append_manifest(name, &mut head).await? {
                self.refresh_serving(name).await;
                return Ok(());
            }
        }
    }

    /// A warning of the settings that the live version leaves dormant.
    pub(super) fn describe_inapplicable_settings(&self, name: &ModelName) -> Option<String> {
        let misfits: Vec<_> = self
            .models
            .snapshot()
            .get_policy(name)?
            .incompatibilities
            .iter()
            .map(Message::to_string)
            .collect();
        (!misfits.is_empty()).then(|| {
            format!(
                "These settings are incompatible with the new version, and are not applied: {}.",
                misfits.join("; ")
            )
        })
    }
}

fn check(settings: &ModelSettings, live: &Model) -> Result<(), ApiError> {
    let invalid = |option, problem: String| {
        Err(ErrorCode::InvalidOption.with_structured_message(Message::for_option(option, problem)))
    };
    if serde_json::to_vec(settings).is_ok_and(|json| json.len() > MOST_BYTES) {
        return Err(ErrorCode::TooLarge.with_message(format!(
            "the settings exceed the limit of {} MB",
            MOST_BYTES >> 20
        )));
    }
    for (option, share) in [
        ("collect", settings.collect),
        ("canary", settings.canary.map(|canary| canary.fraction)),
    ] {
        if let Some(share) = share.filter(|share| !(0.0..=1.0).contains(share)) {
            return invalid(
                option,
                format!("expected a fraction from 0 to 1; got {share}"),
            );
        }
    }
    if settings.retrain_after == Some(0) {
        return invalid(
            "retrain_after",
            "expected at least 1; got 0. Omit the setting to disable automatic retraining".into(),
        );
    }
    let fallback = settings
        .fallback_label
        .as_deref()
        .map(|label| validate_label("fallback_label", label))
        .transpose()?;
    match fallback
        .as_ref()
        .and_then(|label| Some((label, find_label_within_one_edit(label, live.labels())?)))
    {
        Some((label, meant)) => invalid(
            "fallback_label",
            format!("the model has no label {label:?}; did you mean {meant:?}?"),
        ),
        None => Ok(()),
    }
}

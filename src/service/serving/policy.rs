//! A model's settings in compiled form: rules, thresholds, canary, shadow and traffic sampling.

use std::cell::RefCell;
use std::sync::Arc;

use termwise_core::message::Message;
use termwise_core::model::{CustomFeatures, FeatureSpec, Model, SpecKind};
use termwise_core::text::{PackedRecord, Tokens};

use super::shadow::{ShadowExperiment, ShadowQueue};
use super::traffic_sampling::SampleQueue;
use super::version_settings::VersionSettings;
use super::{LoadedVersion, ModelCache};
use crate::store::ModelSettings;

pub struct ServingPolicy {
    pub settings: ModelSettings,
    rules: CustomFeatures,
    pub active_settings: VersionSettings,
    pub canary: Option<ExperimentVersion>,
    pub shadow: Option<Arc<ShadowExperiment>>,
    pub(super) shadow_queue: Arc<ShadowQueue>,
    pub(super) sample_queue: Arc<SampleQueue>,
    /// One reason for each setting that cannot be applied.
    pub incompatibilities: Vec<Message>,
    /// Whether the store failed to provide the canary or the shadow, so that a retry may succeed.
    pub(super) has_load_failure: bool,
}

/// A canary or shadow version, which is evaluated alongside the active version.
pub struct ExperimentVersion {
    pub loaded_version: Arc<LoadedVersion>,
    pub version_settings: VersionSettings,
}

/// A loaded canary or shadow version, or the reason why it is unavailable.
pub(super) type ExperimentLoadResult = Result<Arc<LoadedVersion>, String>;

/// The results of loading the versions that the settings specify.
pub(super) struct ExperimentVersions {
    pub shadow: Option<ExperimentLoadResult>,
    pub canary: Option<ExperimentLoadResult>,
    pub has_load_failure: bool,
}

pub(super) struct RuleMatch<'p> {
    pub rule_name: &'p str,
    pub label_index: usize,
}

impl ServingPolicy {
    /// Compiles `settings` for `active_version`. The shadow keeps its counters from the current
    /// policy in `models` if neither the shadow version nor the active version has changed.
    pub(super) fn new(
        settings: ModelSettings,
        active_version: &LoadedVersion,
        experiment_versions: ExperimentVersions,
        models: &ModelCache,
    ) -> Self {
        let version_settings = VersionSettings::new(&settings, &active_version.model);
        let mut incompatibilities = version_settings.incompatibilities.clone();
        let rules = compile_rules(&settings).unwrap_or_else(|reason| {
            incompatibilities.push(Message::for_option("rules", reason));
            CustomFeatures::default()
        });
        let mut build_experiment = |option, load_result: Option<ExperimentLoadResult>| {
            let compatible_version = load_result?.and_then(|loaded_version| {
                find_incompatibility(&loaded_version.model, &active_version.model)
                    .map_or(Ok(loaded_version), Err)
            });
            let loaded_version = compatible_version
                .map_err(|reason| incompatibilities.push(Message::for_option(option, reason)))
                .ok()?;
            let version_settings = VersionSettings::new(&settings, &loaded_version.model);
            let add_version_context = |incompatibility: &Message| {
                Message::for_option(
                    option,
                    format!("on version {}, {incompatibility}", loaded_version.version),
                )
            };
            if option == "canary" {
                incompatibilities.extend(
                    version_settings
                        .incompatibilities
                        .iter()
                        .map(add_version_context),
                );
            }
            Some(ExperimentVersion {
                loaded_version,
                version_settings,
            })
        };
        let canary = build_experiment("canary", experiment_versions.canary);
        let shadow = build_experiment("shadow", experiment_versions.shadow).map(|experiment| {
            let snapshot = models.snapshot();
            let previous_shadow = snapshot
                .get_policy(&active_version.name)
                .and_then(|policy| policy.shadow.as_deref());
            Arc::new(ShadowExperiment::new(
                experiment,
                active_version.version,
                previous_shadow,
            ))
        });
        Self {
            settings,
            rules,
            active_settings: version_settings,
            canary,
            shadow,
            shadow_queue: Arc::clone(&models.shadow_queue),
            sample_queue: Arc::clone(&models.sample_queue),
            incompatibilities,
            has_load_failure: experiment_versions.has_load_failure,
        }
    }

    pub(super) fn iter_experiment_versions(&self) -> impl Iterator<Item = &Arc<LoadedVersion>> {
        self.canary
            .iter()
            .chain(self.shadow.as_ref().map(|shadow| &shadow.experiment))
            .map(|experiment| &experiment.loaded_version)
    }

    pub fn pattern_count(&self) -> usize {
        self.rules.pattern_count()
    }

    /// Finds the first applicable rule that matches `text` before any cleaning.
    pub(super) fn find_matching_rule(
        &self,
        text: &str,
        version_settings: &VersionSettings,
    ) -> Option<RuleMatch<'_>> {
        const MAX_REUSED_BUFFER_BYTES: usize = 64 << 10;
        thread_local! {
            static TOKENS: RefCell<Tokens> = RefCell::default();
        }
        if self.rules.is_empty() {
            return None;
        }
        let (text, mut tokens) = (PackedRecord::parse(text).text, TOKENS.take());
        self.rules.tokenize_if_needed(text, &mut tokens);
        let mut applicable_rules = version_settings
            .rule_labels
            .iter()
            .enumerate()
            .filter_map(|(rule, label)| Some((rule, (*label)?)));
        let matched_rule = applicable_rules.find(|&(rule, _)| {
            self.rules
                .find_matches(rule, text, &tokens)
                .next()
                .is_some()
        });
        if text.len() <= MAX_REUSED_BUFFER_BYTES {
            TOKENS.set(tokens);
        }
        matched_rule.map(|(rule, label_index)| RuleMatch {
            rule_name: &self.settings.rules()[rule].name,
            label_index,
        })
    }
}

fn compile_rules(settings: &ModelSettings) -> Result<CustomFeatures, String> {
    let mut specs = Vec::new();
    for rule in settings.rules() {
        if rule.words.as_ref().is_some_and(|words| !words.is_empty()) == rule.pattern.is_some() {
            return Err(format!("{:?} needs either `words` or `pattern`", rule.name));
        }
        let words = rule.words.clone().filter(|words| !words.is_empty());
        specs.push(FeatureSpec::new(
            rule.name.clone(),
            words,
            rule.pattern.clone(),
        ));
    }
    CustomFeatures::compile_as(&specs, SpecKind::Rule)
}

/// Returns the reason why `candidate` cannot be a canary or a shadow for `active`, if there is one.
fn find_incompatibility(candidate: &Model, active_version: &Model) -> Option<String> {
    let has_records = |model: &Model| model.input_columns().has_records();
    if candidate.task() != active_version.task() {
        Some(format!(
            "its task is {}, and the active version's is {}",
            candidate.task(),
            active_version.task()
        ))
    } else if (has_records(candidate) || has_records(active_version))
        && candidate.columns() != active_version.columns()
    {
        Some(format!(
            "its columns are {:?}, and the active version's are {:?}",
            candidate.columns(),
            active_version.columns()
        ))
    } else {
        None
    }
}

//! Applies the gate's rules. Any one rule can reject the candidate, so a weak comparison never
//! overrides a strong one.

use serde::{Deserialize, Serialize};
use termwise_core::model::Task;
use termwise_train::quoted_list;

use super::comparison::VersionComparison;
use super::context::GateContext;
use super::{ActiveVersion, CandidateVersion};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct GateDecision {
    /// Why the candidate is held back, or `None` if it may be promoted. Callers embed the reason in
    /// a sentence, so it starts in lower case and has no final full stop.
    #[serde(rename = "objection")]
    pub rejection_reason: Option<String>,
    pub warning: Option<String>,
}

/// Decides whether `candidate` may replace `active`. `is_add_mode` means that the candidate's
/// corpus was meant to extend the active version's training rows.
pub fn evaluate_promotion(
    active_version: &ActiveVersion,
    candidate: &CandidateVersion,
    is_add_mode: bool,
) -> GateDecision {
    let (task, active_task, version) = (
        candidate.model.task(),
        active_version.model.task(),
        active_version.version,
    );
    if task != active_task {
        return GateDecision {
            rejection_reason: Some(format!(
                "the new version's task is {task}; expected {active_task}, as in version {version}"
            )),
            warning: None,
        };
    }
    let comparison = VersionComparison::new(active_version, candidate);
    let context = GateContext {
        active_version,
        candidate,
        comparison: &comparison,
        task,
        active_version_number: version,
    };
    let missing_labels = context.find_missing_labels();
    let rules = [
        GateContext::check_target_scale,
        GateContext::check_swapped_labels,
        GateContext::check_beats_baseline,
        GateContext::check_shuffled_labels,
        GateContext::check_dropped_rows,
        GateContext::check_distribution_shift,
        GateContext::check_loss_regression,
        GateContext::check_label_recall,
    ];
    let quoted_missing_labels =
        (!missing_labels.labels.is_empty()).then(|| quoted_list(missing_labels.labels.iter()));
    let has_no_common_label = task != Task::Regression
        && !candidate
            .model
            .labels()
            .iter()
            .any(|label| comparison.active_labels.contains(label));
    let rejection_reason = match &quoted_missing_labels {
        _ if has_no_common_label => Some(format!(
            "the new version shares no label with version {version}"
        )),
        Some(quoted_labels) if !missing_labels.is_exempt => Some(format!(
            "the new corpus has no rows for {quoted_labels}, which version {version} predicts. \
             {}. If labels were renamed or merged, declare that first with POST /models/{}/labels",
            context.format_add_mode_hint(),
            active_version.name
        )),
        _ => rules
            .iter()
            .find_map(|rule| rule(&context))
            .or_else(|| context.check_unstored_rows().filter(|_| is_add_mode)),
    };
    let warning = quoted_missing_labels.map(|quoted_labels| {
        format!("Unlike version {version}, the new version cannot predict {quoted_labels}.")
    });
    GateDecision {
        rejection_reason,
        warning,
    }
}

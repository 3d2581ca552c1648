//! Builds the report section on transfer learning.

use super::pretrained_resources::{PretrainedResources, SkipReason};
use crate::distillation::SampleCounts;
use crate::report::{PretrainedComponent, PretrainedUse};

/// The transfer learning methods that the final model uses.
pub struct PretrainedUsage {
    pub embeddings: Option<EmbeddingSummary>,
    pub distillation: Option<DistillationSummary>,
}

pub struct EmbeddingSummary {
    /// The increase in validation score from the token embeddings, if it was measured.
    pub gain: Option<f64>,
}

pub struct DistillationSummary {
    /// Whether the teacher uses the encoder. The value is `false` for self-training.
    pub has_encoder: bool,
    pub sample_counts: SampleCounts,
    /// The increase in validation score from distillation, if it was measured.
    pub gain: Option<f64>,
}

impl PretrainedUsage {
    pub fn build_report(
        &self,
        resources: &Result<PretrainedResources, SkipReason>,
    ) -> PretrainedUse {
        let encoder_distillation = self
            .distillation
            .as_ref()
            .filter(|distillation| distillation.has_encoder);
        let component = match (encoder_distillation, &self.embeddings) {
            (Some(_), _) => PretrainedComponent::Encoder,
            (None, Some(_)) => PretrainedComponent::Words,
            (None, None) => PretrainedComponent::None,
        };
        let mut sentences = Vec::new();
        match (resources, &self.embeddings) {
            (Err(reason), _) => sentences.push(format!("Transfer learning was skipped: {reason}.")),
            (Ok(PretrainedResources { name, .. }), Some(embeddings)) => sentences.push(format!(
                "The model uses the token embeddings of {name}{}.",
                format_gain(embeddings.gain)
            )),
            (Ok(PretrainedResources { name, .. }), None) if encoder_distillation.is_none() => {
                sentences.push(format!(
                    "Transfer learning was skipped: {name} did not improve the validation score."
                ))
            }
            _ => {}
        }
        sentences.extend(
            self.distillation
                .as_ref()
                .map(DistillationSummary::format_note),
        );
        let sample_counts = self
            .distillation
            .as_ref()
            .map(|distillation| distillation.sample_counts)
            .unwrap_or_default();
        let gains = [
            self.embeddings
                .as_ref()
                .and_then(|embeddings| embeddings.gain),
            encoder_distillation.and_then(|distillation| distillation.gain),
        ];
        PretrainedUse {
            component,
            encoder: resources
                .as_ref()
                .ok()
                .filter(|_| component != PretrainedComponent::None)
                .map(|resources| resources.name.clone()),
            gain: gains.into_iter().flatten().reduce(|a, b| a + b),
            label_names: sample_counts.label_names,
            unlabelled: sample_counts.unlabelled_count,
            augmented_count: sample_counts.augmented_count,
            note: sentences.join(" "),
        }
    }
}

impl DistillationSummary {
    fn format_note(&self) -> String {
        let sample_descriptions: Vec<_> = [
            (self.sample_counts.label_names, "label name"),
            (self.sample_counts.unlabelled_count, "unlabelled text"),
            (self.sample_counts.augmented_count, "augmented text"),
        ]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .map(|(count, kind)| format!("{count} {kind}{}", if count == 1 { "" } else { "s" }))
        .collect();
        let method = if self.has_encoder {
            "Distillation from the encoder"
        } else {
            "Self-training"
        };
        format!(
            "{method} used {}{}.",
            sample_descriptions.join(", "),
            format_gain(self.gain)
        )
    }
}

fn format_gain(gain: Option<f64>) -> String {
    gain.map_or_else(String::new, |gain| {
        format!(" ({:+.1} points on validation rows)", 100.0 * gain)
    })
}

//! Terminal output for one prediction: the text with its contributing terms highlighted, the
//! probability bars and the term contributions.

use console::{Alignment, Style, measure_text_width, pad_str, style};
use termwise_core::model::{Prediction, Term, UncertaintyReason};
use termwise_core::text::PackedRecord;

use super::{format_percent, sanitize_text};

const BAR_WIDTH: f32 = 24.0;

/// Formats `prediction` for a terminal. Its spans must be byte offsets into `text`.
pub fn format_explanation(text: &str, prediction: &Prediction) -> String {
    let terms = prediction.terms.as_deref().unwrap_or_default();
    let mut lines = vec![format_prediction(prediction)];
    lines.extend(format_highlighted_input(text, terms));
    lines.extend(format_probability_bars(prediction));
    if !terms.is_empty() {
        lines.push(format_term_contributions(prediction, terms));
    }
    lines.join("\n") + "\n"
}

/// Returns one line for a plain text, or one line per field for a record.
fn format_highlighted_input(text: &str, terms: &[Term]) -> Vec<String> {
    let record = PackedRecord::parse(text);
    let mut lines = Vec::new();
    lines.extend(
        record
            .is_plain()
            .then(|| format!("  {}", highlight_terms(text, terms.iter()))),
    );
    for (name, value) in record.cells() {
        let field_terms = terms
            .iter()
            .filter(|term| term.field.as_deref() == Some(name));
        lines.push(format!(
            "  {}: {}",
            sanitize_text(name),
            highlight_terms(value, field_terms)
        ));
    }
    lines
}

fn format_probability_bars(prediction: &Prediction) -> Vec<String> {
    let labels: Vec<_> = prediction
        .probabilities
        .iter()
        .map(|(label, _)| sanitize_text(label))
        .collect();
    let label_width = labels
        .iter()
        .map(|label| measure_text_width(label))
        .max()
        .unwrap_or(0);
    labels
        .iter()
        .zip(&prediction.probabilities)
        .map(|(label, &(_, probability))| {
            let bar = style("█".repeat((probability * BAR_WIDTH).round() as usize)).cyan();
            let label = pad_str(label, label_width, Alignment::Left, None);
            format!("  {label} {:>6} {bar}", format_percent(probability.into()))
        })
        .collect()
}

fn format_term_contributions(prediction: &Prediction, terms: &[Term]) -> String {
    let format_term = |term: &Term| {
        format!(
            "{} {:+.2}",
            select_contribution_style(term.contribution).apply_to(sanitize_text(&term.term)),
            term.contribution
        )
    };
    let label_suffix = prediction
        .explained
        .or(prediction.label)
        .map_or_else(String::new, |label| {
            format!(" for {}", sanitize_text(label))
        });
    format!(
        "  Top terms{label_suffix}: {}",
        terms.iter().map(format_term).collect::<Vec<_>>().join(", ")
    )
}

fn format_prediction(prediction: &Prediction) -> String {
    let predicted_text = match (prediction.label, &prediction.labels, prediction.value) {
        (Some(label), ..) => sanitize_text(label),
        (_, Some(labels), _) if !labels.is_empty() => sanitize_text(&labels.join(", ")),
        (.., Some(value)) => value.to_string(),
        _ => "(no label)".into(),
    };
    let format_reason = |reason: UncertaintyReason| {
        format!(" (uncertain: {})", reason.to_string().replace('_', " "))
    };
    let uncertainty_note = prediction.reason.map(format_reason).unwrap_or_default();
    format!(
        "{}{}",
        style(predicted_text).bold(),
        style(uncertainty_note).yellow()
    )
}

fn highlight_terms<'t>(text: &str, terms: impl DoubleEndedIterator<Item = &'t Term>) -> String {
    // `terms` is sorted by descending magnitude. Iterating in reverse ensures that the larger
    // contribution determines the colour where spans overlap.
    let mut byte_contributions = vec![None; text.len()];
    for term in terms.rev() {
        for &[start, end] in &term.spans {
            byte_contributions[start..end].fill(Some(term.contribution));
        }
    }
    let mut start = 0;
    let style_segment = |segment: &[Option<f32>]| {
        let segment_text = sanitize_text(&text[start..start + segment.len()]);
        start += segment.len();
        match segment[0] {
            Some(contribution) => select_contribution_style(contribution)
                .underlined()
                .apply_to(segment_text)
                .to_string(),
            None => segment_text,
        }
    };
    byte_contributions
        .chunk_by(|a, b| a == b)
        .map(style_segment)
        .collect()
}

fn select_contribution_style(contribution: f32) -> Style {
    if contribution >= 0.0 {
        Style::new().green()
    } else {
        Style::new().red()
    }
}

//! The `termwise remote live` subcommand, which shows the traffic statistics of the active version.

use super::client::Client;
use crate::cli::output::{self, OutputArgs, TerminalWriter, format_percent};
use crate::service::{MonitoringResponse, TrafficSummary};
use crate::store::ModelName;

const MAX_DISPLAYED_LABELS: usize = 15;

pub async fn show_monitoring(
    client: &Client,
    name: &ModelName,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let monitoring: MonitoringResponse = client.get_json(&format!("models/{name}/live")).await?;
    output::print_warnings(
        monitoring
            .inapplicable_settings
            .iter()
            .map(|reason| format!("A setting is not applied: {reason}.")),
    );
    output::print_warnings(monitoring.drift.iter().map(|drift| {
        format!(
            "Drift was detected in {}: observed {:.3}, expected {:.3}.",
            drift.signal, drift.observed_value, drift.expected_value
        )
    }));
    output.print_result(&monitoring, |writer| {
        writer.write_paragraph(format!(
            "Version {} has served {} predictions on this replica.",
            monitoring.version, monitoring.texts
        ));
        write_traffic_table(writer, &monitoring);
        if let Some(feedback) = &monitoring.feedback
            && let Some(accuracy) = feedback.accuracy
        {
            writer.write_paragraph(format!(
                "Its accuracy is {} on a random sample of {} texts.",
                format_percent(accuracy),
                feedback.random_sample
            ));
        }
        if let Some(canary) = &monitoring.canary {
            writer.write_paragraph(format!(
                "The canary, version {}, has served {} predictions.",
                canary.version, canary.texts
            ));
        }
        write_shadow_comparison(writer, &monitoring);
    })
}

fn write_traffic_table(writer: &mut TerminalWriter, monitoring: &MonitoringResponse) {
    let format_row = |name: &str, format_metric: &dyn Fn(&TrafficSummary) -> Option<String>| {
        let [recent_cell, expected_cell] =
            [&monitoring.recent_traffic, &monitoring.expected_traffic]
                .map(|traffic| traffic.as_ref().and_then(format_metric).unwrap_or_default());
        [name.to_owned(), recent_cell, expected_cell]
    };
    let mut rows = vec![
        format_row("Confidence", &|traffic| {
            traffic.confidence.map(format_percent)
        }),
        format_row("Mean value", &|traffic| {
            traffic.value.map(|value| format!("{value:.4}"))
        }),
        format_row("Uncertain", &|traffic| {
            Some(format_percent(traffic.uncertain_fraction))
        }),
    ];
    let mut label_fractions: Vec<_> = monitoring
        .recent_traffic
        .iter()
        .flat_map(|recent_traffic| &recent_traffic.labels)
        .collect();
    label_fractions.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    for (label, _) in label_fractions.into_iter().take(MAX_DISPLAYED_LABELS) {
        rows.push(format_row(label, &|traffic| {
            Some(format_percent(
                traffic.labels.get(label).copied().unwrap_or(0.0),
            ))
        }));
    }
    rows.retain(|[_, recent_cell, expected_cell]| {
        !recent_cell.is_empty() || !expected_cell.is_empty()
    });
    writer.write_table(&["", "Recent", "Expected"], rows);
}

fn write_shadow_comparison(writer: &mut TerminalWriter, monitoring: &MonitoringResponse) {
    let Some(shadow) = &monitoring.shadow else {
        return;
    };
    writer.write_paragraph(format!(
        "The shadow, version {}, disagreed with the active version on {} of {} texts.",
        shadow.version, shadow.disagreement_count, shadow.compared_count
    ));
    let disagreement_rows = shadow.disagreements.iter().map(|disagreement| {
        [
            disagreement.active_prediction.clone(),
            disagreement.shadow.clone(),
            disagreement.count.to_string(),
        ]
    });
    writer.write_table(&["Active", "Shadow", "Texts"], disagreement_rows);
}

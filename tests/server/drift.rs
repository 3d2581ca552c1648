//! Monitoring metrics, and notifications about traffic that differs from the training distribution.

use serde_json::json;

use crate::support::corpora::{TICKET_LABELS, generate_rows, generate_ticket_csv};
use crate::support::{ServerBuilder, WebhookReceiver};

fn generate_texts(labels: &[&str], text_count: usize, seed: u64) -> impl Iterator<Item = String> {
    generate_rows(labels, text_count, seed)
        .into_iter()
        .map(|row| row.text)
}

#[test]
fn out_of_distribution_traffic_is_reported_as_drift_and_in_distribution_traffic_is_not() {
    let receiver = WebhookReceiver::start(0);
    let server = ServerBuilder::default()
        .with_setting("notify_url", receiver.url())
        .start();
    server.train_model(&generate_ticket_csv(1500, 1), "");
    for seed in 2..22 {
        server.predict_batch(generate_texts(TICKET_LABELS, 250, seed));
        assert_eq!(server.get_monitoring_report()["drift"], json!([]));
    }
    let report = server.get_monitoring_report();
    assert_eq!(report["texts"], 5000);
    for metric_pointer in ["/confidence", "/labels/billing", "/uncertain"] {
        let [recent_value, expected_value] = ["recent", "expected"].map(|section| {
            report[section]
                .pointer(metric_pointer)
                .unwrap()
                .as_f64()
                .unwrap()
        });
        assert!(
            (recent_value - expected_value).abs() < 0.05,
            "metric_pointer={metric_pointer}, report={report}"
        );
    }

    let replace_every_fifth_text = |(index, text)| {
        if index % 5 == 0 {
            format!("das Wetter bleibt morgen trocken {index}")
        } else {
            text
        }
    };
    server.predict_batch(
        generate_texts(TICKET_LABELS, 500, 30)
            .enumerate()
            .map(replace_every_fifth_text),
    );
    assert_eq!(server.get_monitoring_report()["drifting"], true);
    assert_eq!(
        receiver.wait_for_event("model.drifted")["drift"][0]["signal"],
        "off_topic"
    );
    let series = r#"termwise_drift{model="default",version="1",signal="off_topic"}"#;
    assert_eq!(server.get_metric(series), Some(1.0));
    assert_eq!(
        server.get_metric(r#"termwise_prediction_confidence_count{model="default",version="1"}"#),
        Some(5500.0)
    );

    server.predict_batch(generate_texts(TICKET_LABELS, 1000, 31));
    assert_eq!(server.get_metric(series), Some(0.0));
}

#[test]
fn label_distribution_shift_is_drift_unless_base_rates_declare_it() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(1500, 1), "");
    server.predict_batch(generate_texts(&["billing"], 500, 2));
    assert_eq!(
        server.get_monitoring_report()["drift"][0]["signal"],
        "labels"
    );

    server
        .put_settings(json!({"base_rates": {"billing": 0.98}}))
        .expect_status(200);
    server.predict_batch(generate_texts(&["billing"], 500, 3));
    assert_eq!(server.get_monitoring_report()["drifting"], false);
}

//! Shadow and canary deployments.

use serde_json::json;

use crate::support::{ServerBuilder, TestServer, wait_until};

/// Starts a server on which version 1 is active. Version 2 differs only in assigning the term
/// `mother` a positive spam weight.
fn start_with_two_versions() -> TestServer {
    let server = ServerBuilder::default().start_with_spam_model();
    server.import_model(
        "default",
        crate::support::SPAM_MODEL_JSON.replace("-1.0", "1.0"),
    );
    server.activate_version(1).expect_status(200);
    server
}

#[test]
fn shadow_version_counts_disagreements_without_changing_responses() {
    let server = start_with_two_versions();
    let baseline_prediction = server.predict_text("mother");
    server
        .put_settings(json!({"shadow": {"version": 2}}))
        .expect_status(200);
    assert_eq!(server.predict_text("mother"), baseline_prediction);
    server
        .post_json("/predict", json!({"text": "mother", "watch": false}))
        .expect_status(200);
    server
        .post_json("/predict", json!({"text": "viagra", "threshold": 0.999}))
        .expect_status(200);
    server.predict_batch(["mother", "work", "viagra"].map(String::from));
    let shadow_stats = wait_until("the shadow version has compared 4 predictions", || {
        Some(server.get_monitoring_report()["shadow"].take())
            .filter(|shadow_stats| shadow_stats["compared"] == 4)
    });
    assert_eq!(
        shadow_stats["disagreements"],
        json!([{"live": "ham", "shadow": "spam", "count": 2}])
    );
    assert_eq!(
        server.get_metric(r#"termwise_shadow_disagreements_total{model="default",version="2"}"#),
        Some(2.0)
    );
}

#[test]
fn canary_receives_a_deterministic_fraction_of_the_texts() {
    let server = start_with_two_versions();
    server
        .put_settings(json!({"canary": {"version": 2, "share": 0.1}}))
        .expect_status(200);
    let generate_texts = || (0..2000).map(|index| format!("mother {index}"));
    let predictions = server.predict_batch(generate_texts());
    let (canary_predictions, _): (Vec<_>, Vec<_>) = generate_texts()
        .zip(&predictions)
        .partition(|(_, prediction)| prediction["version"] == 2);
    assert!(
        (150..250).contains(&canary_predictions.len()),
        "canary_count={}",
        canary_predictions.len()
    );
    assert!(
        canary_predictions
            .iter()
            .all(|(_, prediction)| prediction["label"] == "spam")
    );
    assert_eq!(
        server.get_monitoring_report()["canary"]["texts"],
        canary_predictions.len()
    );

    let (text, other_replica) = (&canary_predictions[0].0, server.builder.start());
    assert_eq!(other_replica.predict_batch(generate_texts()), predictions);
    assert_eq!(other_replica.predict_text(text)["version"], 2);
    assert_eq!(
        other_replica
            .post_json("/hf/default", json!({"inputs": text}))
            .expect_status(200)[0][0]["label"],
        "spam"
    );
    assert_eq!(
        other_replica
            .post_json("/predict", json!({"text": text, "version": 1}))
            .expect_status(200)["label"],
        "ham"
    );

    assert_eq!(server.delete("/models/default/versions/2").status, 409);
    server.activate_version(2).expect_status(200);
    assert_eq!(
        server.get("/models/default/settings").expect_status(200),
        json!({})
    );
}

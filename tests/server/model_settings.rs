//! Per-model settings: thresholds, rules, base rates, traffic sampling and automatic retraining.

use serde_json::{Value, json};

use crate::support::corpora::{
    BILLING_TEXT, Row, TICKET_LABELS, build_constant_model, format_csv, generate_difficult_rows,
    generate_rows, generate_ticket_csv,
};
use crate::support::{ServerBuilder, wait_until};

#[test]
fn thresholds_and_fallback_label_apply_to_all_requests_unless_overridden() {
    let server = ServerBuilder::default().start_with_spam_model();
    let settings = json!({"min_confidence": 0.8, "fallback_label": "review"});
    server.put_settings(settings.clone()).expect_status(200);
    let server = server.kill_and_restart();
    assert_eq!(
        server.get("/models/default/settings").expect_status(200),
        settings
    );
    let prediction = server.predict_text("work");
    assert_eq!(
        (&prediction["label"], &prediction["uncertain"]),
        (&json!("review"), &json!(true))
    );
    assert_eq!(server.predict_text("nigeria")["label"], "spam");
    let override_response =
        server.post_json("/predict", json!({"text": "work", "min_confidence": 0.5}));
    assert_eq!(override_response.expect_status(200)["label"], "ham");

    server
        .put_settings(json!({"threshold": 0.99}))
        .expect_status(200);
    assert_eq!(server.predict_text("nigeria")["label"], "ham");
    assert_eq!(
        server.predict_text("work")["label"],
        "ham",
        "PUT should unset the settings that its body omits"
    );
}

#[test]
fn first_matching_rule_sets_the_label_on_every_protocol() {
    let server = ServerBuilder::default().start_with_spam_model();
    let text = "Viagra for Head Office, order A-123";
    let baseline_prediction = server.predict_text(text);
    let rules = json!([
        {"name": "ours", "words": ["head office", "c++"], "label": "ham"},
        {"name": "orders", "pattern": "A-\\d+", "label": "spam"},
    ]);
    server
        .put_settings(json!({"rules": rules}))
        .expect_status(200);
    let rule_prediction = server.predict_text(text);
    assert_eq!(
        (&rule_prediction["label"], &rule_prediction["rule"]),
        (&json!("ham"), &json!("ours"))
    );
    assert_eq!(
        rule_prediction["probabilities"],
        baseline_prediction["probabilities"]
    );
    assert_eq!(server.predict_text("mother A-1")["rule"], "orders");
    assert_eq!(server.predict_text("I know C++.")["rule"], "ours");
    assert_eq!(
        server.predict_text("viagra overhead offices").get("rule"),
        None
    );

    assert_eq!(
        server
            .post_json("/hf/default", json!({"inputs": text}))
            .expect_status(200)[0][0]["label"],
        "ham"
    );
    let infer_request =
        json!({"inputs": [{"name": "text", "datatype": "BYTES", "shape": [1], "data": [text]}]});
    assert_eq!(
        server
            .post_json("/v2/models/default/infer", infer_request)
            .expect_status(200)["outputs"][0]["data"],
        json!(["ham"])
    );
}

#[test]
fn invalid_setting_is_rejected_with_the_cause_and_changes_nothing() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    let valid_settings = json!({"min_confidence": 0.5});
    server
        .put_settings(valid_settings.clone())
        .expect_status(200);
    let build_rule_settings = |extra_fields: Value| {
        let mut rule = json!({"name": "r", "label": "login"});
        rule.as_object_mut()
            .unwrap()
            .extend(extra_fields.as_object().unwrap().clone());
        json!({"rules": [rule]})
    };
    for (settings, expected_fragment) in [
        (json!({"min_confidense": 0.5}), "min_confidense"),
        (json!({"min_confidence": 70}), "min_confidence"),
        (json!({"threshold": 0.5}), "threshold"),
        (json!({"fallback_label": "biling"}), "billing"),
        (json!({"base_rates": {"spam": 0.1}}), "spam"),
        (
            json!({"base_rates": {"billing": 0.7, "login": 0.7}}),
            "base_rates",
        ),
        (
            build_rule_settings(json!({"words": ["a"], "label": "refund"})),
            "refund",
        ),
        (build_rule_settings(json!({"pattern": "("})), "rules"),
        (build_rule_settings(json!({})), "words"),
        (json!({"retrain_after": 0}), "retrain_after"),
        (json!({"collect": 2}), "collect"),
        (json!({"shadow": {"version": 9}}), "9"),
        (
            json!({"canary": {"version": 1, "share": 0.1}}),
            "is the active version",
        ),
    ] {
        let response = server.put_settings(settings.clone());
        assert!(
            (400..500).contains(&response.status) && response.text().contains(expected_fragment),
            "settings={settings}, body={}",
            response.text()
        );
    }
    assert_eq!(
        server.get("/models/default/settings").expect_status(200),
        valid_settings
    );
}

#[test]
fn setting_is_inactive_while_the_active_version_is_incompatible() {
    let server = ServerBuilder::default().start_with_spam_model();
    server
        .put_settings(json!({"rules": [{"name": "x", "words": ["x"], "label": "ham"}]}))
        .expect_status(200);
    let import_result = server
        .post(
            "/models/default/versions?activate=always",
            build_constant_model(3),
        )
        .expect_status(201);
    assert!(
        import_result["warnings"].to_string().contains("ham"),
        "import_result={import_result}"
    );
    assert_eq!(server.predict_text("x")["value"], 3.5);
    assert!(
        server.get_monitoring_report()["dormant"][0]
            .as_str()
            .unwrap()
            .contains("rules")
    );
    let mut settings = server.get("/models/default/settings").expect_status(200);
    settings["retrain_after"] = 5.into();
    server.put_settings(settings).expect_status(200);
    server.activate_version(1).expect_status(200);
    assert_eq!(server.predict_text("x")["rule"], "x");
}

#[test]
fn base_rates_make_the_recommended_threshold_reach_its_precision_on_a_rare_class() {
    let server = ServerBuilder::default().start();
    let labels = ["ham", "spam"];
    // Every third text has its label-specific words removed.
    let generate_ambiguous_rows = |row_count, seed| {
        let mut rows = generate_difficult_rows(&labels, row_count, seed);
        for Row { text, .. } in rows.iter_mut().step_by(3) {
            *text = text.splitn(3, ' ').last().unwrap().to_owned();
        }
        rows
    };
    server.train_model(&format_csv(&generate_ambiguous_rows(6000, 1)), "");
    let is_sampled = |(index, row): &(usize, Row)| row.label == "ham" || index % 200 == 1;
    let traffic: Vec<_> = generate_ambiguous_rows(40_000, 2)
        .into_iter()
        .enumerate()
        .filter(is_sampled)
        .map(|(_, row)| row)
        .collect();
    let predict_traffic = || server.predict_batch(traffic.iter().map(|row| row.text.clone()));
    let compute_mean_spam_probability = || {
        predict_traffic()
            .iter()
            .map(|prediction| prediction["probabilities"]["spam"].as_f64().unwrap())
            .sum::<f64>()
            / traffic.len() as f64
    };
    assert!(
        compute_mean_spam_probability() > 0.05,
        "mean_spam_probability={}",
        compute_mean_spam_probability()
    );
    let (baseline_prediction, baseline_version_json) = (
        server.predict_text(&traffic[0].text),
        server.get("/models/default/versions/1").text(),
    );
    assert!(baseline_version_json.contains(r#""assumed_share":0.5"#));

    server
        .put_settings(json!({"base_rates": {"spam": 0.01}}))
        .expect_status(200);
    assert!(
        (compute_mean_spam_probability() - 0.01).abs() < 0.004,
        "mean_spam_probability={}",
        compute_mean_spam_probability()
    );
    assert_ne!(
        server.predict_text(&traffic[0].text)["bias"],
        baseline_prediction["bias"]
    );
    let version = server.get("/models/default/versions/1").expect_status(200);
    let recommendation = &version["report"]["thresholds"][0];
    assert_eq!(recommendation["assumed_share"], 0.01, "version={version}");
    server
        .put_settings(
            json!({"base_rates": {"spam": 0.01}, "threshold": recommendation["threshold"]}),
        )
        .expect_status(200);
    let spam_prediction_outcomes: Vec<_> = predict_traffic()
        .iter()
        .zip(&traffic)
        .filter(|(prediction, _)| prediction["label"] == "spam")
        .map(|(_, row)| row.label == "spam")
        .collect();
    let precision = spam_prediction_outcomes
        .iter()
        .filter(|&&is_correct| is_correct)
        .count() as f64
        / spam_prediction_outcomes.len() as f64;
    assert!(
        precision >= recommendation["target_precision"].as_f64().unwrap() - 0.03,
        "precision={precision}, recommendation={recommendation}"
    );
}

#[test]
fn collected_texts_are_bounded_erasable_and_count_as_a_random_sample_when_labelled() {
    let server = ServerBuilder::default()
        .with_setting("max_collected", 100)
        .start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    server
        .put_settings(json!({"collect": 1}))
        .expect_status(200);
    let traffic = generate_rows(TICKET_LABELS, 500, 2);
    server.predict_batch(traffic.iter().map(|row| row.text.clone()));
    let count_collected_texts = || {
        server.list_examples("labelled=false&limit=1000")["total"]
            .as_u64()
            .unwrap()
    };
    wait_until("100 texts are collected", || {
        (count_collected_texts() == 100).then_some(())
    });

    let last_text = &traffic.last().unwrap().text;
    server
        .post_json("/models/default/erase", json!({"contains": last_text}))
        .expect_status(200);
    assert_eq!(count_collected_texts(), 99);
    for file_path in crate::support::list_files(&server.builder.resolve_path("termwise-store"), "")
    {
        assert!(!String::from_utf8_lossy(&std::fs::read(file_path).unwrap()).contains(last_text));
    }

    for Row { text, label } in &traffic[400..430] {
        server.send_feedback(text, label);
    }
    let feedback_stats = server.get_monitoring_report()["feedback"].take();
    assert_eq!(
        (
            &feedback_stats["random_sample"],
            &feedback_stats["accuracy"]
        ),
        (&json!(30), &json!(1.0))
    );
}

#[test]
fn retrain_after_starts_exactly_one_job_across_replicas() {
    let builder = ServerBuilder::default();
    let replicas = [builder.start(), builder.start()];
    replicas[0].train_model(&generate_ticket_csv(90, 1), "");
    replicas[0]
        .put_settings(json!({"retrain_after": 10}))
        .expect_status(200);
    crate::replicas::wait_for_active_version(&replicas, 1);
    for (index, Row { text, label }) in generate_rows(TICKET_LABELS, 10, 2).iter().enumerate() {
        assert_eq!(replicas[0].list_versions(), [1]);
        replicas[index % 2].send_feedback(text, label);
    }
    wait_until("version 2 is active", || {
        (replicas[1].predict_text(BILLING_TEXT)["version"] == 2).then_some(())
    });
    assert_eq!(
        replicas[0].get("/jobs").expect_status(200)["jobs"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn feedback_accuracy_reflects_rules_and_swapped_label_names() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    let rules = json!([{"name": "r", "words": ["lawyer"], "label": "login"}]);
    server
        .put_settings(json!({"rules": rules, "fallback_label": "review"}))
        .expect_status(200);
    assert_eq!(
        server.send_feedback(&format!("lawyer {BILLING_TEXT}"), "login")["agreed"],
        true
    );

    let swap_request = json!({"rename": {"billing": "shipping", "shipping": "billing"}});
    server
        .post_json("/models/default/labels", swap_request.clone())
        .expect_status(200);
    assert_eq!(
        server.get("/models/default/labels").expect_status(200)["renamed"],
        swap_request["rename"]
    );
    let example =
        json!({"id": "a", "text": BILLING_TEXT, "label": "shipping", "random_sample": true});
    server
        .post_json("/models/default/examples", json!({"examples": [example]}))
        .expect_status(200);
    assert_eq!(
        server.list_examples("id=a")["examples"][0]["label"],
        "shipping"
    );
    assert_eq!(server.get_monitoring_report()["feedback"]["accuracy"], 1.0);
}

#[test]
fn collect_is_rejected_when_keep_examples_is_false() {
    let server = ServerBuilder::default()
        .with_setting("keep_examples", false)
        .start_with_spam_model();
    server.put_settings(json!({"collect": 0.1})).assert_error(
        400,
        "invalid_option",
        "keep_examples",
    );
}

#[test]
fn examples_with_different_columns_from_the_model_can_be_labelled() {
    let server = ServerBuilder::default().start();
    server.train_model(&generate_ticket_csv(90, 1), "");
    server
        .post(
            "/models/default/examples?labelled=false",
            "subject,body\nRefund,Please pay me back today\nParcel,Where is my box now\n",
        )
        .expect_status(200);
    let mut example = server.list_examples("labelled=false")["examples"][0].take();
    example["label"] = "billing".into();
    server
        .post_json("/models/default/examples", json!({"examples": [example]}))
        .expect_status(200);
    assert_eq!(server.list_examples("labelled=false")["total"], 1);
}

//! Webhook notifications to `notify_url`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};

use crate::support::corpora::{
    TICKET_LABELS, add_label_noise, format_csv, generate_rows, generate_ticket_csv,
};
use crate::support::{ServerBuilder, WebhookReceiver, WebhookRequest, wait_until};

#[test]
fn webhook_is_signed_and_retried_until_it_is_accepted() {
    let receiver = WebhookReceiver::start(2);
    let server = ServerBuilder::default()
        .with_setting("notify_url", receiver.url())
        .start();
    let job = server.train_model(&generate_ticket_csv(90, 1), "");
    let requests = wait_until("the third delivery attempt is received", || {
        Some(receiver.list_requests()).filter(|requests| requests.len() == 3)
    });

    let secret =
        std::fs::read_to_string(server.builder.resolve_path("termwise-store/notify-secret"))
            .unwrap();
    let signing_key = BASE64_STANDARD
        .decode(secret.trim().strip_prefix("whsec_").unwrap())
        .unwrap();
    for WebhookRequest { headers, body } in &requests {
        let get_header = |name: &str| headers[name].to_str().unwrap();
        let signed_content = format!(
            "{}.{}.{body}",
            get_header("webhook-id"),
            get_header("webhook-timestamp")
        );
        let signature = Hmac::<sha2::Sha256>::new_from_slice(&signing_key)
            .unwrap()
            .chain_update(signed_content)
            .finalize();
        assert_eq!(
            get_header("webhook-signature"),
            format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes()))
        );
        assert_eq!(headers["webhook-id"], requests[0].headers["webhook-id"]);
    }
    let job_event = receiver.wait_for_event("job.ended");
    assert_eq!(
        (
            &job_event["job"],
            &job_event["state"],
            &job_event["version"]
        ),
        (&job["id"], &job["state"], &job["version"])
    );
}

#[test]
fn rejected_version_and_failed_job_events_contain_no_text_or_labels() {
    let receiver = WebhookReceiver::start(0);
    let server = ServerBuilder::default()
        .with_setting("notify_url", receiver.url())
        .start();
    server.train_model(&generate_ticket_csv(300, 1), "");
    server.train_model(
        &format_csv(&add_label_noise(generate_rows(TICKET_LABELS, 300, 2), 1.0)),
        "",
    );
    assert_eq!(receiver.wait_for_event("version.held_back")["version"], 2);
    server.post(
        "/train?wait=true&model=other",
        "text,label\nwordabc,billing\nwordcde,billing\n",
    );

    let requests = wait_until("four webhook requests are received", || {
        Some(receiver.list_requests()).filter(|requests| requests.len() == 4)
    });
    assert!(
        requests
            .iter()
            .any(|request| request.body.contains("failed"))
    );
    for WebhookRequest { body, .. } in requests {
        assert!(
            !TICKET_LABELS
                .iter()
                .chain(&["word"])
                .any(|word| body.contains(word)),
            "body={body}"
        );
    }
}

#[test]
fn invalid_notify_url_is_rejected_without_being_logged() {
    let error_output = ServerBuilder::default()
        .with_setting("notify_url", "hooks/s3cret")
        .expect_startup_failure();
    assert!(
        error_output.contains("notify_url") && !error_output.contains("s3cret"),
        "error_output={error_output}"
    );
}

//! Posts events to `notify_url`, signed according to the Standard Webhooks specification. Payloads
//! never contain users' texts or labels.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::Utc;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Url;
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::sync::Semaphore;

use super::{ServerConfig, secrets};
use crate::store::{Id, ModelName};

/// The delay before each delivery attempt, including the first.
const RETRY_DELAYS_SECONDS: [u64; 9] = [0, 1, 2, 5, 15, 60, 300, 900, 1800];
const MAX_PENDING_DELIVERIES: u32 = 1000;
const SECRET_PREFIX: &str = "whsec_";

#[derive(Clone, Default)]
pub struct WebhookNotifier(Option<Arc<WebhookSender>>);

struct WebhookSender {
    url: Url,
    client: reqwest::Client,
    signer: Hmac<Sha256>,
    delivery_permits: Arc<Semaphore>,
}

impl WebhookNotifier {
    pub fn new(settings: &ServerConfig) -> Result<Self, String> {
        let Some(url) = &settings.notify_url else {
            return Ok(Self(None));
        };
        // The URL often contains a secret, so error messages never include it.
        let url = Url::parse(url)
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or("notify_url must start with http:// or https://")?;
        let secret = settings
            .notify_secret
            .clone()
            .map_or_else(|| load_or_generate_secret(settings), Ok)?;
        let key = match secret.strip_prefix(SECRET_PREFIX) {
            Some(base64_key) => BASE64_STANDARD.decode(base64_key).map_err(|_| {
                format!("notify_secret must be base64 after the prefix {SECRET_PREFIX}")
            })?,
            None => secret.into_bytes(),
        };
        let builder = reqwest::Client::builder()
            .timeout(Duration::from_secs(10))
            .redirect(reqwest::redirect::Policy::none());
        // Plain HTTP must work on a machine that has no CA certificates.
        let builder = if url.scheme() == "http" {
            builder.tls_certs_only([])
        } else {
            builder
        };
        Ok(Self(Some(Arc::new(WebhookSender {
            url,
            client: builder
                .build()
                .map_err(|error| format!("cannot create an HTTP client for notify_url: {error}"))?,
            signer: Hmac::new_from_slice(&key).expect("HMAC should accept a key of any length"),
            delivery_permits: Arc::new(Semaphore::new(MAX_PENDING_DELIVERIES as usize)),
        }))))
    }

    /// Delivers the event in the background, with retries. `details` must be a JSON object that
    /// contains only numbers, ids and names that termwise defines.
    pub fn send_event(&self, event: &'static str, model: &ModelName, mut details: Value) {
        let Some(sender) = self.0.clone() else {
            return;
        };
        let Ok(permit) = Arc::clone(&sender.delivery_permits).try_acquire_owned() else {
            return tracing::warn!(
                event,
                "webhook event dropped: {MAX_PENDING_DELIVERIES} deliveries are already pending"
            );
        };
        details["model"] = json!(model);
        let body = json!({"type": event, "timestamp": Utc::now(), "data": details}).to_string();
        tokio::spawn(async move {
            let (id, mut result) = (Id::generate().to_string(), Ok(()));
            for delay_seconds in RETRY_DELAYS_SECONDS {
                tokio::time::sleep(Duration::from_secs(delay_seconds)).await;
                result = sender.post_event(&id, &body).await;
                if result.is_ok() {
                    break;
                }
            }
            if let Err(error) = result {
                tracing::error!(event, error, "webhook delivery failed after all retries");
            }
            drop(permit);
        });
    }

    /// Waits up to 2 seconds for the pending deliveries, before shutdown.
    pub async fn flush_pending(&self) {
        if let Some(sender) = &self.0 {
            let _ = tokio::time::timeout(
                Duration::from_secs(2),
                sender.delivery_permits.acquire_many(MAX_PENDING_DELIVERIES),
            )
            .await;
        }
    }
}

fn load_or_generate_secret(settings: &ServerConfig) -> Result<String, String> {
    let secret_path = settings.admin_token_file().with_file_name("notify-secret");
    let secret = secrets::load_or_create_secret(&secret_path, |random_bytes| {
        format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(random_bytes))
    });
    tracing::info!(
        "notifications are signed with the secret in {}",
        secret_path.display()
    );
    secret.map_err(|error| {
        format!(
            "cannot read or create the webhook secret {}: {error}",
            secret_path.display()
        )
    })
}

impl WebhookSender {
    async fn post_event(&self, id: &str, body: &str) -> Result<(), String> {
        let timestamp = Utc::now().timestamp();
        let signature = self
            .signer
            .clone()
            .chain_update(format!("{id}.{timestamp}.{body}"))
            .finalize()
            .into_bytes();
        let request = (self.client.post(self.url.clone()))
            .header("content-type", "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature)),
            );
        let status = request
            .body(body.to_owned())
            .send()
            .await
            .map_err(|error| error.without_url().to_string())?
            .status();
        status
            .is_success()
            .then_some(())
            .ok_or_else(|| format!("the webhook endpoint returned status {status}; expected 2xx"))
    }
}

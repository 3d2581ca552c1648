//! The HTTP client for a server's admin routes.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::multipart::{Form, Part};
use reqwest::{Body, Method, RequestBuilder, StatusCode, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::AsyncReadExt;

use crate::cli::progress::TerminalProgress;
use crate::http::ErrorBody;

const TOKEN_ENV_VAR: &str = "TERMWISE_ADMIN_TOKEN";
/// The token file that `termwise serve` creates with the default configuration, relative to the
/// working directory.
const LOCAL_TOKEN_FILE: &str = "termwise-store/admin-token";

#[derive(clap::Args)]
pub struct ConnectionArgs {
    /// The server's URL.
    #[arg(long, global = true, value_name = "URL", env = "TERMWISE_SERVER", default_value = "http://127.0.0.1:8080", value_parser = parse_server_url)]
    server: Url,
    /// A file that contains the admin token or an API key. Default: the value of
    /// TERMWISE_ADMIN_TOKEN or, for a local server, the file termwise-store/admin-token.
    #[arg(long, global = true, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

/// Defaults the scheme to `http`, so that a `--listen` address is accepted.
fn parse_server_url(address: &str) -> anyhow::Result<Url> {
    let scheme = if address.contains("://") {
        ""
    } else {
        "http://"
    };
    Ok(format!("{scheme}{}/", address.trim_end_matches('/')).parse()?)
}

impl ConnectionArgs {
    pub fn build_client(&self) -> anyhow::Result<Client> {
        let builder = reqwest::Client::builder()
            .connect_timeout(Duration::from_secs(10))
            .redirect(reqwest::redirect::Policy::none());
        let builder = if self.is_local() {
            builder.no_proxy()
        } else {
            builder
        };
        // Skip loading root certificates, so that plain HTTP works on a machine that has none.
        let builder = if self.server.scheme() == "http" {
            builder.tls_certs_only([])
        } else {
            builder
        };
        Ok(Client {
            http_client: builder.build()?,
            server_url: self.server.clone(),
            token: self.load_token()?.trim().to_owned(),
        })
    }

    fn is_local(&self) -> bool {
        let host = self
            .server
            .host_str()
            .unwrap_or_default()
            .trim_matches(['[', ']']);
        host == "localhost"
            || host
                .parse()
                .is_ok_and(|address: IpAddr| address.is_loopback())
    }

    fn load_token(&self) -> anyhow::Result<String> {
        if let Some(file) = &self.token_file {
            return std::fs::read_to_string(file)
                .with_context(|| format!("--token-file {}", file.display()));
        }
        let env_token = std::env::var(TOKEN_ENV_VAR)
            .ok()
            .filter(|token| !token.is_empty());
        let read_token_file = || {
            std::fs::read_to_string(LOCAL_TOKEN_FILE)
                .ok()
                .filter(|_| self.is_local())
        };
        env_token.or_else(read_token_file).with_context(|| {
            format!("no admin token was found; set {TOKEN_ENV_VAR} or --token-file")
        })
    }
}

/// A file to send as one field of a multipart form.
pub struct FormFile<'a> {
    pub field_name: &'static str,
    pub path: &'a Path,
}

pub struct Client {
    http_client: reqwest::Client,
    server_url: Url,
    token: String,
}

impl Client {
    pub fn build_request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http_client
            .request(method, format!("{}{path}", self.server_url))
            .bearer_auth(&self.token)
    }

    pub async fn get_json<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.fetch_json(
            self.build_request(Method::GET, path)
                .timeout(Duration::from_secs(60)),
        )
        .await
    }

    /// Posts `files` as a multipart form, and shows the upload progress of each file.
    pub async fn upload_files<T: DeserializeOwned>(
        &self,
        path: &str,
        files: &[FormFile<'_>],
    ) -> anyhow::Result<T> {
        let progress_bar = Arc::new(TerminalProgress::new());
        let mut form = Form::new();
        for file in files {
            let part = build_file_part(file.path, Arc::clone(&progress_bar))
                .await
                .with_context(|| file.path.display().to_string())?;
            let file_name = file.path.file_name().unwrap_or_default().to_string_lossy();
            form = form.part(file.field_name, part.file_name(file_name.into_owned()));
        }
        let request = self.build_request(Method::POST, path);
        self.fetch_json(if files.is_empty() {
            request
        } else {
            request.multipart(form)
        })
        .await
    }

    pub async fn post_json<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        let body = serde_json::to_vec(body)?;
        self.fetch_json(self.build_request(Method::POST, path).body(body))
            .await
    }

    pub async fn fetch_json<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> anyhow::Result<T> {
        let body = self.fetch_bytes(request).await?;
        serde_json::from_slice(&body).with_context(|| {
            format!(
                "--server {}: the response body is not a valid termwise API response",
                self.server_url
            )
        })
    }

    /// Sends `request` and returns the response body. An error status becomes an `Err`.
    pub async fn fetch_bytes(&self, request: RequestBuilder) -> anyhow::Result<bytes::Bytes> {
        let body = self.send_request(request).await?.bytes().await;
        body.map_err(|error| self.map_transport_error(error))
    }

    /// Converts `error` to the message of its root cause. Discarding the `io::Error` prevents
    /// `is_broken_pipe` from mistaking a closed connection for a closed standard output.
    pub fn map_transport_error(&self, error: reqwest::Error) -> anyhow::Error {
        anyhow!(
            "--server {}: {}",
            self.server_url,
            anyhow::Error::new(error).root_cause()
        )
    }

    /// Sends `request` and returns the response with its body unread. An error status becomes an
    /// `Err`.
    pub async fn send_request(&self, request: RequestBuilder) -> anyhow::Result<reqwest::Response> {
        let response = request
            .send()
            .await
            .map_err(|error| self.map_transport_error(error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = response
            .bytes()
            .await
            .map_err(|error| self.map_transport_error(error))?;
        ensure!(
            status != StatusCode::UNAUTHORIZED,
            "the server rejected the admin token; check {TOKEN_ENV_VAR} or --token-file"
        );
        match serde_json::from_slice::<ErrorBody>(&body) {
            Ok(error_body) => Err(error_body.error.into()),
            Err(_) => bail!(
                "--server {}: the server returned HTTP status {status}",
                self.server_url
            ),
        }
    }
}

async fn build_file_part(path: &Path, progress_bar: Arc<TerminalProgress>) -> anyhow::Result<Part> {
    let metadata = tokio::fs::metadata(path).await?;
    ensure!(
        metadata.is_file(),
        "only a regular file can be uploaded; for a directory or a pipe, run `termwise train` and import the model"
    );
    let file_size = metadata.len();
    let initial_state = (
        tokio::fs::File::open(path).await?.take(file_size),
        progress_bar,
    );
    let chunks = futures_util::stream::try_unfold(
        initial_state,
        move |(mut file, progress_bar)| async move {
            let mut chunk = Vec::with_capacity(256 << 10);
            let bytes_read = file.read_buf(&mut chunk).await?;
            progress_bar.show_progress(
                "uploading",
                1.0 - file.limit() as f32 / file_size.max(1) as f32,
            );
            std::io::Result::Ok((bytes_read > 0).then_some((chunk, (file, progress_bar))))
        },
    );
    Ok(Part::stream_with_length(
        Body::wrap_stream(chunks),
        file_size,
    ))
}

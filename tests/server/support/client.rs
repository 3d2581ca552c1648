//! An HTTP client, with helpers for the API calls that most tests make.

use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use super::{DEFAULT_TIMEOUT, wait_until};

#[derive(Clone)]
pub struct Client {
    pub address: String,
    agent: ureq::Agent,
    headers: Vec<(String, String)>,
}

pub struct ApiKey {
    /// A client that authenticates with the key.
    pub client: Client,
    /// The URL path of the key, `/keys/{id}`.
    pub path: String,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// Asserts the status code, and returns the JSON body, or null if the body is empty.
    #[track_caller]
    pub fn expect_status(&self, expected_status: u16) -> Value {
        assert_eq!(self.status, expected_status, "body={}", self.text());
        if self.body.is_empty() {
            return Value::Null;
        }
        assert_eq!(self.header("content-type"), Some("application/json"));
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Asserts the status code and the error `code`, and that the error message contains
    /// `expected_fragment`.
    #[track_caller]
    pub fn assert_error(&self, status: u16, code: &str, expected_fragment: &str) {
        let error = &self.expect_status(status)["error"];
        assert_eq!(error["code"], code, "error={error}");
        let message = error["message"].as_str().unwrap();
        assert!(
            message.contains(expected_fragment),
            "expected `{expected_fragment}` in the error message: {message}"
        );
    }
}

impl Client {
    pub fn new(address: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(DEFAULT_TIMEOUT));
        Self {
            address: address.to_owned(),
            agent: config.build().into(),
            headers: Vec::new(),
        }
    }

    /// Returns a client with no credentials or other headers, and a separate connection pool.
    pub fn without_token(&self) -> Self {
        Self::new(&self.address)
    }

    /// Returns a client with the same headers and a separate connection pool.
    pub fn with_new_connections(&self) -> Self {
        Self {
            headers: self.headers.clone(),
            ..self.without_token()
        }
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {token}"))
    }

    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client
            .headers
            .retain(|(existing_name, _)| existing_name != name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn try_send_request(
        &self,
        method: &str,
        path: &str,
        body: &[u8],
    ) -> Result<Response, ureq::Error> {
        let uri = format!("http://{}{path}", self.address);
        let mut request = Request::builder().method(method).uri(uri);
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let response = match method {
            "POST" | "PUT" => self.agent.run(request.body(body)?),
            _ => self.agent.run(request.body(())?),
        };
        let (parts, mut body) = response?.into_parts();
        Ok(Response {
            status: parts.status.as_u16(),
            headers: parts.headers,
            body: body.with_config().limit(u64::MAX).read_to_vec()?,
        })
    }

    pub fn send_request(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.try_send_request(method, path, body.as_ref()).unwrap()
    }

    pub fn get(&self, path: &str) -> Response {
        self.send_request("GET", path, "")
    }

    pub fn delete(&self, path: &str) -> Response {
        self.send_request("DELETE", path, "")
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.send_request("POST", path, body)
    }

    pub fn post_json(&self, path: &str, body: Value) -> Response {
        self.post(path, body.to_string())
    }

    pub fn post_form(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        let mut body = String::new();
        for (name, value) in fields {
            body += &format!(
                "--cut-here\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
            );
        }
        self.with_header("content-type", "multipart/form-data; boundary=cut-here")
            .post(path, body + "--cut-here--\r\n")
    }

    #[track_caller]
    pub fn predict_text(&self, text: &str) -> Value {
        self.post_json("/predict", json!({"text": text}))
            .expect_status(200)
    }

    /// Trains without hyperparameter search, and returns the finished job. `options` is appended to
    /// the query string.
    #[track_caller]
    pub fn train_model(&self, corpus: &str, options: &str) -> Value {
        let path = format!("/train?wait=true&search=false&{options}");
        self.post(&path, corpus).expect_status(200)
    }

    /// Queues a training job and returns its URL path.
    #[track_caller]
    pub fn submit_job(&self, corpus: &str) -> String {
        let response = self.post("/train", corpus);
        response.expect_status(202);
        format!("/{}", response.header("location").unwrap())
    }

    /// Waits until the job at `job_path` is in `expected_state`, and returns the job.
    #[track_caller]
    pub fn wait_for_job_state(&self, expected_state: &str, job_path: &str) -> Value {
        wait_until(&format!("the job's state is `{expected_state}`"), || {
            let job = self.get(job_path).expect_status(200);
            let is_unfinished = job["state"] == "queued" || job["state"] == "running";
            assert!(
                is_unfinished || job["state"] == expected_state,
                "expected state `{expected_state}`, but the job finished as: {job}"
            );
            (job["state"] == expected_state).then_some(job)
        })
    }

    /// Imports and activates a model, and returns its version number.
    #[track_caller]
    pub fn import_model(&self, model_name: &str, model_file: impl AsRef<[u8]>) -> u64 {
        let response = self.post(
            &format!("/models/{model_name}/versions?activate=always"),
            model_file,
        );
        response.expect_status(201)["version"].as_u64().unwrap()
    }

    /// Trains on the stored examples, and returns the finished job.
    #[track_caller]
    pub fn retrain_model(&self) -> Value {
        self.post("/train?wait=true&source=examples", "")
            .expect_status(200)
    }

    #[track_caller]
    pub fn send_feedback(&self, text: &str, label: &str) -> Value {
        self.post_json("/feedback", json!({"text": text, "label": label}))
            .expect_status(200)
    }

    /// Returns one page of the examples of the model `default`.
    #[track_caller]
    pub fn list_examples(&self, query: &str) -> Value {
        self.get(&format!("/models/default/examples?{query}"))
            .expect_status(200)
    }

    /// Replaces the settings of the model `default`.
    pub fn put_settings(&self, settings: Value) -> Response {
        self.send_request("PUT", "/models/default/settings", settings.to_string())
    }

    #[track_caller]
    pub fn get_monitoring_report(&self) -> Value {
        self.get("/models/default/live").expect_status(200)
    }

    /// Creates an API key from `request`, whose `name` field is set here.
    #[track_caller]
    pub fn create_key(&self, mut request: Value) -> ApiKey {
        request["name"] = "a team".into();
        let created_key = self.post_json("/keys", request).expect_status(201);
        let [secret, id] = ["key", "id"].map(|field| created_key[field].as_str().unwrap());
        ApiKey {
            client: self.with_token(secret),
            path: format!("/keys/{id}"),
        }
    }

    #[track_caller]
    pub fn predict_batch(&self, texts: impl IntoIterator<Item = String>) -> Vec<Value> {
        let request = json!({"texts": Vec::from_iter(texts)});
        serde_json::from_value(
            self.post_json("/predict", request).expect_status(200)["results"].take(),
        )
        .unwrap()
    }

    pub fn activate_version(&self, version: u64) -> Response {
        let body = json!({"version": version}).to_string();
        self.send_request("PUT", "/models/default/active", body)
    }

    /// Returns the version numbers of the model `default`.
    #[track_caller]
    pub fn list_versions(&self) -> Vec<u64> {
        let model = self.get("/models/default").expect_status(200);
        let versions = model["versions"].as_array().unwrap().iter();
        versions
            .map(|version| version["version"].as_u64().unwrap())
            .collect()
    }

    /// Returns the value of a Prometheus series. `series` is the metric name with its labels.
    pub fn get_metric(&self, series: &str) -> Option<f64> {
        let metrics = self.get("/metrics").text();
        let mut lines = metrics.lines();
        lines.find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }
}

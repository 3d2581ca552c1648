//! Checks `openapi.yaml` against the running server.

use serde_json::Value;

use crate::support::{Client, Response, ServerBuilder};

pub struct Operation {
    pub method: String,
    /// The URL path, with each parameter replaced by its example value.
    pub example_path: String,
    spec: Value,
}

#[derive(Default)]
struct ExampleBody<'a> {
    media_type: &'a str,
    body: String,
}

impl Operation {
    /// Sends the operation's first example body to `path`.
    pub fn send_example(&self, client: &Client, path: &str) -> Response {
        let ExampleBody { media_type, body } =
            self.iter_example_bodies().next().unwrap_or_default();
        client
            .with_header("content-type", media_type)
            .send_request(&self.method, path, body)
    }

    fn iter_example_bodies(&self) -> impl Iterator<Item = ExampleBody<'_>> {
        let bodies = self.spec["requestBody"]["content"]
            .as_object()
            .into_iter()
            .flatten();
        bodies.filter_map(|(media_type, body)| {
            Some(ExampleBody {
                media_type,
                body: to_plain_string(body.get("example")?),
            })
        })
    }
}

pub fn list_operations(server: &Client) -> Vec<Operation> {
    let spec: Value = yaml_serde::from_str(&server.get("/openapi.yaml").text()).unwrap();
    let mut operations = Vec::new();
    for (path, path_item) in spec["paths"].as_object().unwrap() {
        for (method, spec) in path_item.as_object().unwrap() {
            let mut example_path = path.clone();
            for parameter in spec["parameters"].as_array().into_iter().flatten() {
                let (name, example) = (
                    to_plain_string(&parameter["name"]),
                    to_plain_string(&parameter["example"]),
                );
                example_path = example_path.replace(&format!("{{{name}}}"), &example);
            }
            operations.push(Operation {
                method: method.to_uppercase(),
                example_path,
                spec: spec.clone(),
            });
        }
    }
    assert!(operations.len() > 20);
    operations
}

fn to_plain_string(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

#[test]
fn committed_specification_matches_the_served_one() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");
    let served_yaml = ServerBuilder::default().start().get("/openapi.yaml").text();
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &served_yaml).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == served_yaml,
        "openapi.yaml differs from the served specification; run `UPDATE_OPENAPI=1 cargo test --test server openapi::`"
    );

    let spec: Value = yaml_serde::from_str(&served_yaml).unwrap();
    for reference in served_yaml.split("'#/").skip(1) {
        let pointer = format!("/{}", reference.split('\'').next().unwrap());
        assert!(spec.pointer(&pointer).is_some(), "{pointer} is not defined");
    }
}

#[test]
fn example_request_of_every_route_succeeds() {
    let server = ServerBuilder::default()
        .with_pausable_jobs()
        .start_with_spam_model();
    let mut operations = list_operations(&server);
    // DELETE operations run last, and the one that deletes the whole model is the very last.
    operations.sort_by_key(|operation| {
        (
            operation.method == "DELETE",
            operation.example_path == "/models/default",
        )
    });

    for operation in &operations {
        let Operation { method, spec, .. } = operation;
        let mut example_path = operation.example_path.clone();
        if example_path.starts_with("/jobs/") {
            example_path = server.submit_paused_job();
        } else if example_path.starts_with("/keys/") {
            example_path = server
                .create_key(serde_json::json!({"role": "teach", "models": ["*"]}))
                .path;
        } else if example_path == "/train" {
            example_path += "?wait=true";
        } else if method == "DELETE" || example_path.ends_with("/rollback") {
            server.import_model("default", crate::support::SPAM_MODEL_JSON);
        }
        let mut responses: Vec<_> = operation
            .iter_example_bodies()
            .map(|ExampleBody { media_type, body }| {
                server.with_header("content-type", media_type).send_request(
                    method,
                    &example_path,
                    body,
                )
            })
            .collect();
        if spec.get("requestBody").is_none() {
            responses.push(server.send_request(method, &example_path, ""));
        }

        assert!(
            !responses.is_empty(),
            "{method} {example_path} has no example"
        );
        for response in responses {
            let is_documented = spec["responses"].get(response.status.to_string()).is_some();
            assert!(
                response.status < 300 && is_documented,
                "method={method}, example_path={example_path}, body={}",
                response.text()
            );
        }
        if example_path.starts_with("/jobs/") {
            server.delete(&example_path).expect_status(200);
            server.resume_jobs();
        }
    }
}

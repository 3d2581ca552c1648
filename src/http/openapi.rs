//! The OpenAPI document. Handlers annotate their own operations, and this module adds the security
//! schemes, form fields and error responses that operations share.

use serde_json::{Map, Value, json};
use utoipa::OpenApi as _;
use utoipa::openapi::OpenApi;
use utoipa::openapi::security::SecurityRequirement;

use super::auth::RequiredRole;
use super::error::{self, ErrorBody, FlatErrorBody};
use crate::store::keys::KeyRole;

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "termwise", license(name = "MIT", identifier = "MIT")),
    components(schemas(ErrorBody, FlatErrorBody)),
    tags(
        (name = "Prediction", description = "Classify texts and explain the predictions."),
        (name = "Training", description = "Train and evaluate versions, and manage jobs."),
        (name = "Examples", description = "Manage a model's training examples and feedback."),
        (name = "Models", description = "Manage models, their versions and their settings."),
        (name = "Keys", description = "Manage API keys and access to models."),
        (name = "Hugging Face", description = "Predict with the text-classification protocol."),
        (name = "Open Inference Protocol", description = "Predict with the KServe V2 REST API."),
        (name = "Operations", description = "Get health checks, metrics and this document."),
    )
)]
struct BaseDocument;

pub(super) fn build_base_document() -> OpenApi {
    BaseDocument::openapi()
}

/// Adds the security requirements for `required_role` to every operation in `group`.
pub(super) fn add_security_requirements(required_role: RequiredRole, group: &mut OpenApi) {
    let build_requirement = |name| SecurityRequirement::new(name, [""; 0]);
    let alternatives = match required_role {
        None => return,
        Some(KeyRole::Predict) => vec![
            SecurityRequirement::default(),
            build_requirement("predictionKey"),
        ],
        Some(_) => vec![build_requirement("adminToken")],
    };
    for path_item in group.paths.paths.values_mut() {
        let operations = [
            &mut path_item.get,
            &mut path_item.post,
            &mut path_item.put,
            &mut path_item.delete,
        ];
        for operation in operations.into_iter().flatten() {
            operation.security = Some(alternatives.clone());
            operation.extensions = Some([("x-role", json!(required_role))].into_iter().collect());
        }
    }
}

/// Builds the complete document as JSON. This runs on demand, so that it does not delay startup.
pub(super) fn to_json(spec: &OpenApi) -> Value {
    let mut spec = json!(spec);
    spec["components"]["securitySchemes"] = json!({
        "adminToken": {
            "type": "http",
            "scheme": "bearer",
            "description": "The admin token, or an API key with the route's `x-role`.",
        },
        "predictionKey": {
            "type": "http",
            "scheme": "bearer",
            "description": "Any API key, `prediction_key` or the admin token. A token is needed \
                only if the model requires authentication or `prediction_key` is set.",
        },
    });
    // utoipa cannot express that exactly one of several fields is required.
    spec["components"]["schemas"]["PredictRequest"]["oneOf"] = json!([
        {"required": ["text"], "properties": {"text": {"type": "string"}}},
        {"required": ["texts"], "properties": {"texts": {"type": "array"}}},
        {"required": ["record"], "properties": {"record": {"type": "object", "additionalProperties": true}}},
        {"required": ["records"], "properties": {"records": {"type": "array"}}},
    ]);
    merge_response_schemas(&mut spec["components"]["schemas"]);
    for (path, path_item) in iter_members_mut(&mut spec["paths"]) {
        for (_, operation) in iter_members_mut(path_item) {
            add_form_fields(operation);
            add_error_responses(path, operation);
        }
    }
    widen_unsigned_formats(&mut spec);
    spec
}

/// Merges the single and batch response schemas into one object schema. With a union, every
/// generated client would have to discriminate the variants before it could read `label`.
fn merge_response_schemas(schemas: &mut Value) {
    let mut properties = Map::new();
    for schema in [
        &schemas["ModelVersionRef"],
        &schemas["Prediction"],
        &schemas["BatchResponse"]["allOf"][1],
    ] {
        properties.extend(
            schema["properties"]
                .as_object()
                .cloned()
                .unwrap_or_default(),
        );
    }
    schemas["PredictResponse"] = json!({
        "type": "object",
        "description": "The prediction for `text` or `record`. For `texts` or `records`, `results` \
            contains one prediction per input.",
        "required": ["model", "version"],
        "properties": properties,
    });
}

pub(super) fn to_yaml(spec: &OpenApi) -> String {
    yaml_serde::to_string(&to_json(spec)).expect("JSON is always valid YAML")
}

fn iter_members_mut(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flat_map(Map::iter_mut)
}

/// Declares `u32` values as `int64`. utoipa emits `int32`, which covers only half of their range.
fn widen_unsigned_formats(value: &mut Value) {
    if value["format"] == "int32" && value["minimum"].is_number() {
        value["format"] = "int64".into();
        value["maximum"] = u32::MAX.into();
    }
    match value {
        Value::Object(members) => members.values_mut().for_each(widen_unsigned_formats),
        Value::Array(items) => items.iter_mut().for_each(widen_unsigned_formats),
        _ => {}
    }
}

/// Adds the query parameters of an upload `operation` to its multipart form as fields.
fn add_form_fields(operation: &mut Value) {
    let parameters = operation.get("parameters").and_then(Value::as_array);
    let parameters = parameters.cloned().unwrap_or_default();
    let Some(form) = operation.pointer_mut("/requestBody/content/multipart~1form-data/schema")
    else {
        return;
    };
    for option in parameters.iter().filter(|option| option["in"] == "query") {
        if let Some(name) = option["name"].as_str() {
            form["properties"][name] = option["schema"].clone();
        }
    }
    form["additionalProperties"] = false.into();
}

/// An error response that is documented for every operation to which it applies.
struct CommonError {
    status: &'static str,
    is_applicable: bool,
    description: &'static str,
}

/// Lists the errors that the path parameters, body and security requirements of `operation` imply.
fn list_common_errors(path: &str, operation: &Value) -> impl Iterator<Item = CommonError> + use<> {
    let requires_auth = operation.get("security").is_some();
    let has_body = operation.get("requestBody").is_some();
    let requires_admin = operation.pointer("/security/0/adminToken").is_some();
    let common_errors = [
        CommonError {
            status: "400",
            is_applicable: true,
            description: "A field or option is unknown or malformed.",
        },
        CommonError {
            status: "401",
            is_applicable: requires_auth,
            description: "The bearer token is missing or invalid.",
        },
        CommonError {
            status: "403",
            is_applicable: requires_auth,
            description: "The key has no access to this route, model or version.",
        },
        CommonError {
            status: "404",
            is_applicable: path.contains('{'),
            description: "The resource that the path names does not exist.",
        },
        CommonError {
            status: "408",
            is_applicable: has_body,
            description: "Reading the request body timed out.",
        },
        CommonError {
            status: "409",
            is_applicable: requires_admin,
            description: "A file in the store is corrupt.",
        },
        CommonError {
            status: "413",
            is_applicable: has_body,
            description: "The request exceeds a size limit.",
        },
        CommonError {
            status: "429",
            is_applicable: requires_auth,
            description: "A queue is full, or the key exceeded its rate limit. \
                `Retry-After` gives the retry delay in seconds.",
        },
        CommonError {
            status: "503",
            is_applicable: true,
            description: "The server or its store is unavailable. \
                `Retry-After` gives the retry delay in seconds.",
        },
        CommonError {
            status: "507",
            is_applicable: requires_admin,
            description: "The disk is full.",
        },
    ];
    common_errors
        .into_iter()
        .filter(|error| error.is_applicable)
}

/// Adds the common errors to `operation`, and sets the body schema of all its error responses.
fn add_error_responses(path: &str, operation: &mut Value) {
    let common_errors = list_common_errors(path, operation);
    let schema_name = if error::uses_flat_errors(path) {
        "FlatErrorBody"
    } else {
        "ErrorBody"
    };
    let schema_reference = format!("#/components/schemas/{schema_name}");
    let content = json!({"application/json": {"schema": {"$ref": schema_reference}}});

    let Some(responses) = operation["responses"].as_object_mut() else {
        return;
    };
    for error in common_errors {
        responses
            .entry(error.status)
            .or_insert(json!({"description": error.description}));
    }
    responses.sort_keys();
    for (_, response) in responses
        .iter_mut()
        .filter(|(status, _)| status.as_str() >= "400")
    {
        response["content"] = content.clone();
    }
}

//! The console at `/` and Swagger UI at `/docs`: static files that call the public API.

use std::borrow::Cow;
use std::sync::Arc;

use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use rust_embed::Embed;
use serde_json::{Value, json};

use super::options::PathParams;
use super::{App, AppState, openapi};
use crate::api_error::{ApiError, ErrorCode};

/// Trusted Types with no policy make the browser reject every conversion of a string to markup.
const CONSOLE_CSP: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
/// Swagger UI generates markup and inline styles. Cross-origin resources remain blocked.
const SWAGGER_UI_CSP: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "src/http/console/assets"]
struct Assets;

pub(super) fn build_router() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(async || serve_asset("index.html", CONSOLE_CSP)))
        .route(
            "/docs",
            get(async || serve_asset("docs.html", SWAGGER_UI_CSP)),
        )
        .route("/console/server.json", get(get_server_info))
        .route("/console/caller.json", get(get_principal_info))
        .route("/console/openapi.json", get(get_openapi_json))
        .route(
            "/console/swagger/{file}",
            get(async |PathParams(file_name): PathParams<String>| serve_swagger_file(&file_name)),
        )
        .route(
            "/console/{*file}",
            get(async |PathParams(file_name): PathParams<String>| {
                serve_asset(&file_name, CONSOLE_CSP)
            }),
        )
}

fn build_security_headers(policy: &'static str) -> [(HeaderName, &'static str); 4] {
    [
        (CONTENT_SECURITY_POLICY, policy),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        // Revalidation prevents mixing cached JavaScript modules from different releases.
        (CACHE_CONTROL, "no-cache"),
    ]
}

fn build_file_response(
    media_type: &str,
    bytes: Cow<'static, [u8]>,
    policy: &'static str,
) -> Response {
    let media_type = [(CONTENT_TYPE, format!("{media_type}; charset=utf-8"))];
    (build_security_headers(policy), media_type, bytes).into_response()
}

fn make_file_not_found_error() -> ApiError {
    ErrorCode::NotFound.with_message("console asset not found")
}

fn serve_asset(name: &str, policy: &'static str) -> Result<Response, ApiError> {
    let asset = Assets::get(name).ok_or_else(make_file_not_found_error)?;
    Ok(build_file_response(
        asset.metadata.mimetype(),
        asset.data,
        policy,
    ))
}

fn serve_swagger_file(name: &str) -> Result<Response, ApiError> {
    let is_allowed = ["swagger-ui.css", "swagger-ui-bundle.js"].contains(&name);
    let swagger_file = is_allowed.then(|| utoipa_swagger_ui::serve(name, Arc::default()).ok()?);
    let swagger_file = swagger_file
        .flatten()
        .ok_or_else(make_file_not_found_error)?;
    Ok(build_file_response(
        &swagger_file.content_type,
        swagger_file.bytes.into_owned().into(),
        CONSOLE_CSP,
    ))
}

/// Returns the server properties that the console needs before sign-in. The route is public,
/// because any client could infer both values from a 401 or 404 response.
async fn get_server_info(app: AppState) -> impl IntoResponse {
    let server_info = json!({
        "has_admin_routes": app.service.admin_services.is_some(),
        "needs_prediction_key": app.settings.prediction_key.is_some(),
    });
    (build_security_headers(CONSOLE_CSP), Json(server_info))
}

/// Returns the client's role and the active versions that it may use. The handler reads only the
/// in-memory snapshot, so the console can poll it.
async fn get_principal_info(
    app: AppState,
    request_headers: HeaderMap,
) -> Result<impl IntoResponse, ApiError> {
    let principal = app.authenticator.authorize(None, &request_headers)?;
    let snapshot = app.service.models.snapshot();
    let accessible_versions = snapshot.iter_active_versions().filter(|active_version| {
        principal.can_access_model(&active_version.name)
            && app
                .authenticator
                .can_view_model(&principal, &active_version.name)
    });
    let models = accessible_versions.map(|active_version| {
        let columns = active_version.model.input_columns();
        json!({
            "name": active_version.name,
            "version": active_version.version,
            "closed": snapshot.keys.requires_authentication(&active_version.name),
            "columns": Vec::from_iter(columns.names().filter(|_| columns.has_records())),
            "field_columns": columns.fields,
        })
    });
    Ok((
        build_security_headers(CONSOLE_CSP),
        Json(json!({"role": principal.role(), "models": Vec::from_iter(models)})),
    ))
}

/// Returns the OpenAPI document as JSON, because browsers have no YAML parser.
async fn get_openapi_json(app: AppState) -> Json<Value> {
    Json(openapi::to_json(&app.openapi))
}

#[test]
fn the_console_escapes_formulas_with_the_same_patterns() {
    use termwise_corpus::formula_escape::{FORMULA_PATTERN, NUMBER_PATTERN};
    let source = include_str!("assets/lib/csv.js");
    for pattern in [FORMULA_PATTERN, NUMBER_PATTERN] {
        assert!(
            source.contains(&format!(" = /{pattern}/;")),
            "csv.js does not contain the pattern {pattern}"
        );
    }
}

//! The route table. One registration defines a route's handler, guard and OpenAPI operation.

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, MatchedPath, RawPathParams, Request, State};
use axum::http::Method;
use axum::http::request::Parts;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use tower_http::decompression::RequestDecompressionLayer;
use utoipa::openapi::path::{Operation, ParameterIn};
use utoipa::openapi::{OpenApi, Paths, RefOr};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::{Authenticator, Principal, RequiredRole};
use super::options::RequestOptions;
use super::routes::{
    active_learning, evaluate, examples, feedback, health, hugging_face, jobs, keys, models,
    open_inference, predict, settings, train, versions,
};
use super::{App, console, openapi};
use crate::api_error::{ApiError, ErrorCode};
use crate::store::keys::KeyRole;

type Routes = OpenApiRouter<Arc<App>>;

fn build_public_routes() -> Routes {
    Routes::default()
        .routes(routes!(health::get_health))
        .routes(routes!(health::get_readiness))
        .routes(routes!(health::get_metrics))
        .routes(routes!(health::get_openapi_yaml))
        .routes(routes!(open_inference::get_server_live))
        .routes(routes!(open_inference::get_server_ready))
}

fn build_prediction_routes() -> Routes {
    Routes::default()
        .routes(routes!(predict::predict_texts))
        .routes(routes!(active_learning::select_texts))
        .routes(routes!(hugging_face::classify_text))
        .routes(routes!(open_inference::get_server_metadata))
        .routes(routes!(open_inference::get_model_metadata))
        .routes(routes!(open_inference::get_version_metadata))
        .routes(routes!(open_inference::get_model_ready))
        .routes(routes!(open_inference::get_version_ready))
        .routes(routes!(open_inference::infer::infer_with_model))
        .routes(routes!(open_inference::infer::infer_with_version))
}

fn build_feedback_routes() -> Routes {
    Routes::default()
        .routes(routes!(feedback::submit_feedback))
        .routes(routes!(examples::add::add_examples))
}

fn build_admin_routes() -> Routes {
    Routes::default()
        .routes(routes!(train::train_model))
        .routes(routes!(evaluate::evaluate_model))
        .routes(routes!(jobs::list_jobs))
        .routes(routes!(jobs::get_job, jobs::cancel_job))
        .routes(routes!(models::list_models))
        .routes(routes!(models::get_model, models::delete_model))
        .routes(routes!(models::activate_version))
        .routes(routes!(models::roll_back_model))
        .routes(routes!(settings::get_settings, settings::put_settings))
        .routes(routes!(settings::get_monitoring))
        .routes(routes!(keys::create_key, keys::list_keys))
        .routes(routes!(keys::revoke_key))
        .routes(routes!(keys::make_model_public))
        .routes(routes!(feedback::get_feedback))
        .routes(routes!(examples::list::list_examples))
        .routes(routes!(examples::list::count_labels))
        .routes(routes!(examples::change::delete_example))
        .routes(routes!(examples::change::rename_labels))
        .routes(routes!(examples::change::erase_texts))
        .routes(routes!(versions::import_version))
        .routes(routes!(versions::get_version, versions::delete_version))
        .routes(routes!(versions::get_terms))
        .routes(routes!(versions::download_model_file))
}

pub(super) fn build_router(
    authenticator: &Arc<Authenticator>,
    has_admin_routes: bool,
) -> (Router<Arc<App>>, OpenApi) {
    let mut groups = vec![
        (Some(KeyRole::Predict), build_prediction_routes()),
        (None, build_public_routes()),
    ];
    if has_admin_routes {
        groups.extend([
            (Some(KeyRole::Admin), build_admin_routes()),
            (Some(KeyRole::Feedback), build_feedback_routes()),
        ]);
    }

    let mut all_routes = Routes::with_openapi(openapi::build_base_document());
    for (required_role, mut group) in groups {
        openapi::add_security_requirements(required_role, group.get_openapi_mut());
        let guard = RouteGuard {
            required_role,
            authenticator: Arc::clone(authenticator),
            paths: group.get_openapi().paths.clone(),
        };
        all_routes = all_routes
            .merge(group.route_layer(from_fn_with_state(Arc::new(guard), apply_route_guard)));
    }
    let (router, openapi) = all_routes.split_for_parts();
    let router = router
        .merge(console::build_router())
        .fallback(handle_not_found)
        .method_not_allowed_fallback(handle_method_not_allowed)
        // Size limits apply to the decompressed bytes. Handlers reject unsupported encodings.
        .layer(RequestDecompressionLayer::new().pass_through_unaccepted(true));
    (router, openapi)
}

/// Authorizes and validates the requests for a group of routes that require the same role.
struct RouteGuard {
    required_role: RequiredRole,
    authenticator: Arc<Authenticator>,
    paths: Paths,
}

impl RouteGuard {
    /// Checks the bearer token, access to the model in the path, and the query parameter names. A
    /// handler that reads the model name from elsewhere must check access to that model itself.
    async fn check_request(
        &self,
        route: &MatchedPath,
        request: &mut Parts,
    ) -> Result<Principal, ApiError> {
        let principal = self
            .authenticator
            .authorize(self.required_role, &request.headers)?;
        // Public routes ignore unknown parameters. Monitoring tools add their own, and a failed
        // probe would take the server out of service.
        let Some(role) = self.required_role else {
            return Ok(principal);
        };
        let path_params = RawPathParams::from_request_parts(request, &()).await;
        let path_params = path_params
            .map_err(|rejection| ErrorCode::InvalidRequest.with_message(rejection.body_text()))?;
        let get_path_param = |param_name| {
            path_params
                .iter()
                .find(|(name, _)| *name == param_name)
                .map(|(_, value)| value)
        };
        match (get_path_param("name"), role) {
            (Some(model), KeyRole::Predict) => {
                let version = get_path_param("version").and_then(|version| version.parse().ok());
                principal.check_prediction_access(
                    &self.authenticator.models.snapshot(),
                    model,
                    version,
                )?;
            }
            (Some(model), _) => principal.check_model_access(model)?,
            (None, _) => {}
        }
        self.check_query_parameters(route, request)?;
        Ok(principal)
    }

    /// Rejects query parameters that the route's OpenAPI operation does not declare.
    fn check_query_parameters(&self, route: &MatchedPath, request: &Parts) -> Result<(), ApiError> {
        let path_item = self.paths.paths.get(route.as_str());
        let operation = path_item.and_then(|path_item| match request.method {
            Method::POST => path_item.post.as_ref(),
            Method::PUT => path_item.put.as_ref(),
            Method::DELETE => path_item.delete.as_ref(),
            _ => path_item.get.as_ref(),
        });
        let allowed_names: Vec<&str> = operation.into_iter().flat_map(list_query_options).collect();
        RequestOptions::from_uri(&request.uri)?.reject_unknown(&allowed_names)
    }
}

fn list_query_options(operation: &Operation) -> impl Iterator<Item = &str> {
    let parameters = operation.parameters.iter().flatten();
    parameters.filter_map(|parameter| match parameter {
        RefOr::T(definition) if definition.parameter_in == ParameterIn::Query => {
            Some(definition.name.as_str())
        }
        _ => None,
    })
}

async fn apply_route_guard(
    State(guard): State<Arc<RouteGuard>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Response {
    let (mut request_parts, body) = request.into_parts();
    let mut response = match guard.check_request(&route, &mut request_parts).await {
        Ok(principal) => {
            request_parts.extensions.insert(principal);
            next.run(Request::from_parts(request_parts, body)).await
        }
        Err(api_error) => api_error.into_response(),
    };
    response.extensions_mut().insert(route);
    response
}

async fn handle_not_found() -> ApiError {
    ErrorCode::NotFound.with_message("route not found; /openapi.yaml lists this server's routes")
}

async fn handle_method_not_allowed() -> ApiError {
    ErrorCode::MethodNotAllowed
        .with_message("this route does not support the request method; see the Allow header")
}

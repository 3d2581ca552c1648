//! The HTTP layer: connections, authentication, routes and error responses. The other server
//! modules are independent of HTTP.
//!
//! A request passes through `listener`, `connection`, `middleware`, `dispatch` and `router` to a
//! handler in `routes`.

mod auth;
mod body;
mod charset;
mod compression;
mod connection;
mod console;
mod cors;
mod cpu_pool;
mod dispatch;
mod error;
mod json;
mod listener;
mod memory_budget;
mod metrics;
mod metrics_encoding;
mod middleware;
mod model_metrics;
mod openapi;
mod options;
mod prediction_executor;
mod router;
mod routes;
mod serde_helpers;
mod upload;

use std::sync::{Arc, OnceLock};

use axum::http::HeaderName;

pub use auth::Authenticator;
pub use error::ErrorBody;
pub use listener::serve;
pub use routes::examples::change::{EraseRequest, RenameLabelsRequest};
pub use routes::examples::list::ExportFormat;
pub use routes::feedback::FeedbackRequest;
pub use routes::jobs::JobList;
pub use routes::keys::KeyList;
pub use routes::models::ModelList;

use crate::service::{AdminServices, ServerConfig, Service};

const REQUEST_ID_HEADER: HeaderName = HeaderName::from_static("x-request-id");

/// The state that all handlers share.
struct App {
    service: Service,
    settings: ServerConfig,
    authenticator: Arc<Authenticator>,
    executor: Arc<prediction_executor::PredictionExecutor>,
    metrics: Arc<metrics::Telemetry>,
    openapi: utoipa::openapi::OpenApi,
    openapi_yaml: OnceLock<String>,
}

/// Extracts the principal that the route guard authenticated.
type AuthenticatedPrincipal = axum::Extension<auth::Principal>;
type AppState = axum::extract::State<Arc<App>>;

impl App {
    fn admin_services(&self) -> &AdminServices {
        let admin_services = self.service.admin_services.as_ref();
        admin_services.expect("admin routes are only registered when there is a store")
    }
}

/// The HTTP server for a [`Service`]. Pass it to [`serve`] to accept connections.
pub struct Server {
    app: Arc<App>,
    dispatcher: dispatch::Dispatcher,
    predict_stats: Arc<metrics::RouteStats>,
    request_ids: middleware::RequestIdGenerator,
}

impl Server {
    /// Builds the routes for `service`.
    ///
    /// # Errors
    ///
    /// Returns a message if `settings.cors_origins` contains an invalid origin.
    pub fn new(
        service: Service,
        settings: ServerConfig,
        authenticator: Authenticator,
    ) -> Result<Self, String> {
        let authenticator = Arc::new(authenticator);
        let (router, openapi) =
            router::build_router(&authenticator, service.admin_services.is_some());
        let cors = cors::build_cors(&settings.cors_origins)?;
        let app = Arc::new(App {
            executor: Arc::new(prediction_executor::PredictionExecutor::new(
                Arc::clone(&service.models),
                &settings,
            )),
            metrics: Arc::new(metrics::Telemetry::new(
                &service,
                openapi.paths.paths.keys(),
            )),
            service,
            settings,
            authenticator,
            openapi,
            openapi_yaml: OnceLock::new(),
        });
        Ok(Self {
            dispatcher: dispatch::Dispatcher {
                router: router.with_state(Arc::clone(&app)),
                app: Arc::clone(&app),
                cors,
            },
            predict_stats: Arc::clone(app.metrics.get_route_stats(Some(dispatch::PREDICT_PATH))),
            request_ids: middleware::RequestIdGenerator::new(),
            app,
        })
    }
}

//! Cross-origin resource sharing (CORS).

use std::future::ready;

use axum::http::header::{LOCATION, ORIGIN, RETRY_AFTER};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Uri};
use axum::response::Response;
use futures_util::FutureExt;
use tower::{Layer, ServiceExt, service_fn};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::REQUEST_ID_HEADER;
use super::routes::open_inference;

/// Precomputed CORS response headers. `CorsLayer` costs a tenth of a prediction's latency, so it is
/// called once per origin at startup, and afterwards only for preflight requests.
pub(super) struct Cors {
    layer: CorsLayer,
    headers_by_origin: Vec<(HeaderValue, HeaderList)>,
    default_headers: HeaderList,
}

type HeaderList = Vec<(HeaderName, HeaderValue)>;

impl Cors {
    fn new(layer: CorsLayer, origins: Vec<HeaderValue>) -> Self {
        let compute_headers = |origin: Option<&HeaderValue>| {
            let mut request = Request::new(());
            request
                .headers_mut()
                .extend(origin.map(|origin| (ORIGIN, origin.clone())));
            let response = call_layer(&layer, request);
            response
                .headers()
                .iter()
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect()
        };
        let headers_by_origin = origins
            .iter()
            .map(|origin| (origin.clone(), compute_headers(Some(origin))));
        Self {
            headers_by_origin: headers_by_origin.collect(),
            default_headers: compute_headers(None),
            layer,
        }
    }

    pub fn handle_preflight<B>(&self, request: Request<B>) -> Response {
        call_layer(&self.layer, request)
    }

    /// Returns the CORS headers for the response to a request with `request_headers`.
    pub fn get_response_headers(&self, request_headers: &HeaderMap) -> &HeaderList {
        let origin = request_headers.get(ORIGIN);
        let entry = self
            .headers_by_origin
            .iter()
            .find(|(allowed_origin, _)| Some(allowed_origin) == origin);
        entry.map_or(&self.default_headers, |(_, headers)| headers)
    }
}

/// Passes `request` through `layer` to an inner service that returns an empty response.
fn call_layer<B>(layer: &CorsLayer, request: Request<B>) -> Response {
    let empty_service = service_fn(|_| ready(Ok::<_, !>(Response::default())));
    let response = layer.layer(empty_service).oneshot(request).now_or_never();
    let Ok(response) =
        response.expect("a CORS layer with a static origin list completes synchronously");
    response
}

/// Builds the CORS policy that allows `origins`. Returns `None` if `origins` is empty.
pub(super) fn build_cors(origins: &[String]) -> Result<Option<Cors>, String> {
    if origins.is_empty() {
        return Ok(None);
    }
    let (allow_origin, allowed_origins) = if origins.iter().any(|origin| origin == "*") {
        (AllowOrigin::any(), Vec::new())
    } else {
        let allowed_origins: Vec<_> = origins
            .iter()
            .map(|origin| normalize_origin(origin))
            .collect::<Result<_, _>>()?;
        (AllowOrigin::list(allowed_origins.clone()), allowed_origins)
    };
    let json_length_header = HeaderName::from_static(open_inference::infer::JSON_LENGTH_HEADER);
    let cors = CorsLayer::new()
        .allow_origin(allow_origin)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        // Clients add custom headers. Allowing them is safe, because none is a credential that a
        // browser attaches automatically.
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([LOCATION, RETRY_AFTER, REQUEST_ID_HEADER, json_length_header])
        .max_age(std::time::Duration::from_secs(3600));
    Ok(Some(Cors::new(cors, allowed_origins)))
}

/// Converts `origin` to lowercase and removes a trailing slash and a default port.
fn normalize_origin(origin: &str) -> Result<HeaderValue, String> {
    let normalized_origin = origin.to_lowercase().parse::<Uri>().ok().and_then(|uri| {
        let (scheme, host) = (uri.scheme_str()?, uri.host()?);
        let text = match (scheme, uri.port_u16()) {
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        };
        let is_bare_origin = uri.path() == "/" && !host.contains('*');
        text.try_into().ok().filter(|_| is_bare_origin)
    });
    normalized_origin.ok_or_else(|| {
        format!("cors_origins: `{origin}` is not an origin such as https://app.example.com, or *")
    })
}

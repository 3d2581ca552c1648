//! An in-process HTTP server that mocks an external service.

use axum::Router;
use tokio::runtime::Runtime;

/// Serves a router on a free loopback port until the value is dropped.
pub struct MockServer {
    pub url: String,
    _runtime: Runtime,
}

impl MockServer {
    pub fn start(router: Router) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self {
            url,
            _runtime: runtime,
        }
    }
}

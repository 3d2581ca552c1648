//! The accept loop, the connection limit and graceful shutdown.

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};

use super::Server;

/// The maximum number of connections above `max_connections` that are accepted in order to send a
/// 503 response. Further connections wait in the listen backlog.
const MAX_CONCURRENT_REJECTIONS: usize = 256;

/// Serves connections until `shutdown` resolves, then waits up to `drain_seconds` for in-flight
/// requests to finish.
pub async fn serve(listener: TcpListener, server: Server, shutdown: impl Future<Output = ()>) {
    let server = Arc::new(server);
    let drain_signal = watch::Sender::new(false);
    tokio::select! {
        () = accept_connections(&listener, &server, &drain_signal) => {}
        () = shutdown => {}
    }
    drop(listener);
    tracing::info!("shutting down");

    drain_signal.send_replace(true);
    let drain_future = async {
        server.app.service.shut_down().await;
        drain_signal.closed().await;
    };
    let drain_timeout = Duration::from_secs(server.app.settings.drain_seconds.into());
    if tokio::time::timeout(drain_timeout, drain_future)
        .await
        .is_err()
    {
        let connection_count = drain_signal.receiver_count();
        tracing::warn!(
            connections = connection_count,
            "the drain deadline (drain_seconds) expired; closing the remaining connections"
        );
    }
}

async fn accept_connections(
    listener: &TcpListener,
    server: &Arc<Server>,
    drain_signal: &watch::Sender<bool>,
) {
    let max_connections =
        resolve_connection_limit(server.app.settings.max_connections.get() as usize);
    let admission_semaphore = Arc::new(Semaphore::new(max_connections));
    let socket_semaphore = Arc::new(Semaphore::new(max_connections + MAX_CONCURRENT_REJECTIONS));
    while let Ok(socket_permit) = Arc::clone(&socket_semaphore).acquire_owned().await {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                // Back off: an immediate retry would not fix file descriptor exhaustion.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            }
        };
        let admission_permit = Arc::clone(&admission_semaphore).try_acquire_owned().ok();
        let (server, drain_signal) = (Arc::clone(server), drain_signal.subscribe());
        tokio::spawn(async move {
            server
                .serve_connection(stream, admission_permit.is_some(), drain_signal)
                .await;
            drop((admission_permit, socket_permit));
        });
    }
}

/// Returns the effective connection limit. Raises `RLIMIT_NOFILE` to fit `requested_limit`, or
/// lowers the connection limit if that fails, so that the store always has file descriptors.
#[cfg(unix)]
fn resolve_connection_limit(requested_limit: usize) -> usize {
    use rustix::process::{Resource::Nofile, getrlimit, setrlimit};
    const RESERVED_DESCRIPTORS: u64 = MAX_CONCURRENT_REJECTIONS as u64 + 256;

    let required_descriptors = requested_limit as u64 + RESERVED_DESCRIPTORS;
    let mut limit = getrlimit(Nofile);
    if limit
        .current
        .is_some_and(|soft_limit| soft_limit < required_descriptors)
    {
        limit.current =
            Some(required_descriptors.min(limit.maximum.unwrap_or(required_descriptors)));
        let _ = setrlimit(Nofile, limit);
    }
    match getrlimit(Nofile).current {
        Some(descriptor_limit) if descriptor_limit < required_descriptors => {
            let reduced_limit = descriptor_limit
                .saturating_sub(RESERVED_DESCRIPTORS)
                .max(descriptor_limit / 4);
            tracing::warn!(
                cap = reduced_limit,
                "max_connections is reduced to fit the limit on open files (RLIMIT_NOFILE)"
            );
            requested_limit.min(reduced_limit as usize)
        }
        _ => requested_limit,
    }
}

#[cfg(not(unix))]
fn resolve_connection_limit(requested_limit: usize) -> usize {
    requested_limit
}

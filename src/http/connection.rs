//! Connection handling: protocol detection, timeouts and lingering close.
//!
//! hyper shares one timer between the header and idle timeouts, and has no write timeout. This
//! module enforces all three with one tick per second, so a request needs no timer of its own.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::Server;
use crate::service::ServerConfig;

const MAX_HEADER_BYTES: usize = 64 << 10;
/// The first bytes of the HTTP/2 connection preface. No HTTP/1 method starts with them.
const H2_PREFACE: [u8; 3] = *b"PRI";
const MAX_STREAMS: u32 = 100;
/// During a lingering close, the upload is considered finished after this long without data.
const LINGER_READ_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum ConnectionPhase {
    ReadingHeaders,
    /// A handler is running, and enforces its own timeout on body reads.
    Handling,
    /// The connection is writing the response or waiting for the next request.
    Idle,
    /// The connection uses HTTP/2 and has completed at least one request.
    Multiplexing,
}

/// A connection's phase, and the number of ticks since its last progress in that phase.
#[derive(Default)]
struct ConnectionState {
    phase: AtomicU8,
    idle_ticks: AtomicU32,
    open_stream_count: AtomicU32,
}

impl ConnectionState {
    fn set_phase(&self, phase: ConnectionPhase) {
        self.phase.store(phase as u8, Relaxed);
        self.idle_ticks.store(0, Relaxed);
    }

    fn is_in_phase(&self, phase: ConnectionPhase) -> bool {
        self.phase.load(Relaxed) == phase as u8
    }

    /// Counts an HTTP/2 stream as open until the returned guard is dropped. The phase alone cannot
    /// track HTTP/2, where requests overlap and control frames arrive between them.
    fn begin_stream(self: &Arc<Self>) -> impl Drop + use<> {
        struct StreamGuard(Arc<ConnectionState>);
        impl Drop for StreamGuard {
            fn drop(&mut self) {
                self.0.open_stream_count.fetch_sub(1, Relaxed);
                self.0.set_phase(ConnectionPhase::Multiplexing);
            }
        }
        self.open_stream_count.fetch_add(1, Relaxed);
        StreamGuard(Arc::clone(self))
    }

    async fn wait_for_timeout(&self, settings: &ServerConfig) {
        loop {
            sleep(Duration::from_secs(1)).await;
            let timeout_seconds = if self.is_in_phase(ConnectionPhase::ReadingHeaders) {
                settings.header_timeout_seconds
            } else {
                settings.idle_timeout_seconds
            };
            let is_busy = self.is_in_phase(ConnectionPhase::Handling)
                || self.open_stream_count.load(Relaxed) > 0;
            if !is_busy && self.idle_ticks.fetch_add(1, Relaxed) >= timeout_seconds.get() {
                return;
            }
        }
    }
}

/// A socket wrapper that records read and write progress in `state`.
struct TrackedStream<'a> {
    stream: &'a mut TcpStream,
    state: &'a ConnectionState,
}

impl AsyncRead for TrackedStream<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let poll_result = Pin::new(&mut *self.stream).poll_read(cx, buffer);
        if poll_result.is_ready() && self.state.is_in_phase(ConnectionPhase::Idle) {
            self.state.set_phase(ConnectionPhase::ReadingHeaders);
        }
        poll_result
    }
}

impl TrackedStream<'_> {
    fn record_write(&self, poll_result: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        if poll_result.is_ready() {
            self.state.idle_ticks.store(0, Relaxed);
        }
        poll_result
    }
}

impl AsyncWrite for TrackedStream<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let poll_result = Pin::new(&mut *self.stream).poll_write(cx, bytes);
        self.record_write(poll_result)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let poll_result = Pin::new(&mut *self.stream).poll_write_vectored(cx, slices);
        self.record_write(poll_result)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_shutdown(cx)
    }
}

impl Server {
    /// Serves the requests on `stream`. If the connection exceeds `max_connections`, `is_admitted`
    /// is false and the requests are rejected with status 503.
    pub(super) async fn serve_connection(
        self: &Arc<Self>,
        mut stream: TcpStream,
        is_admitted: bool,
        mut drain_signal: watch::Receiver<bool>,
    ) {
        let _ = stream.set_nodelay(true);
        let state = &Arc::new(ConnectionState::default());
        let mut preface = [0; H2_PREFACE.len()];
        let peek_result = tokio::select! {
            peek_result = stream.peek(&mut preface) => peek_result,
            () = state.wait_for_timeout(&self.app.settings) => return,
            _ = drain_signal.changed() => return,
        };
        if peek_result.is_ok_and(|_| preface == H2_PREFACE) {
            return Box::pin(self.serve_h2_connection(stream, state, is_admitted, drain_signal))
                .await;
        }
        let should_linger = {
            let service = service_fn(|request| async move {
                state.set_phase(ConnectionPhase::Handling);
                let response = self.handle_request(request, is_admitted).await;
                // Yield so that other ready requests are handled before any response is written.
                // Batched writes wake the client or proxy once, instead of once per response.
                tokio::task::yield_now().await;
                state.set_phase(ConnectionPhase::Idle);
                Ok::<_, !>(response)
            });
            let stream = &mut stream;
            let mut connection = pin!(
                http1::Builder::new()
                    .header_read_timeout(None)
                    .half_close(true)
                    .max_header_size(MAX_HEADER_BYTES)
                    .serve_connection(TokioIo::new(TrackedStream { stream, state }), service)
            );
            let mut timeout_future = pin!(state.wait_for_timeout(&self.app.settings));
            tokio::select! {
                biased;
                _ = &mut connection => true,
                () = &mut timeout_future => false,
                _ = drain_signal.changed() => {
                    connection.as_mut().graceful_shutdown();
                    tokio::select! {
                        _ = connection => {}
                        () = timeout_future => {}
                    }
                    false
                }
            }
        };
        if should_linger {
            let _ = timeout(
                self.app.settings.body_timeout(),
                discard_remaining_input(&mut stream),
            )
            .await;
        }
    }

    /// Serves cleartext HTTP/2 with prior knowledge (h2c), which Cloud Run and Envoy can use.
    async fn serve_h2_connection(
        self: &Arc<Self>,
        mut stream: TcpStream,
        state: &Arc<ConnectionState>,
        is_admitted: bool,
        mut drain_signal: watch::Receiver<bool>,
    ) {
        let service = service_fn(|request| {
            let (server, stream_guard) = (Arc::clone(self), state.begin_stream());
            async move {
                let response = server.handle_request(request, is_admitted).await;
                drop(stream_guard);
                Ok::<_, !>(response)
            }
        });
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .max_concurrent_streams(MAX_STREAMS)
            .max_header_list_size(MAX_HEADER_BYTES as u32);
        let mut connection = pin!(builder.serve_connection(
            TokioIo::new(TrackedStream {
                stream: &mut stream,
                state
            }),
            service
        ));
        tokio::select! {
            _ = &mut connection => return,
            () = state.wait_for_timeout(&self.app.settings) => {}
            // HTTP/2 has no `Connection: close` header, so a timer closes a rejected connection.
            () = sleep(Duration::from_secs(1)), if !is_admitted => {}
            _ = drain_signal.changed() => {}
        }
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = state.wait_for_timeout(&self.app.settings) => {}
        }
    }
}

/// Performs a lingering close: reads and discards input until the client closes its side. Closing a
/// socket with unread bytes would send a TCP reset, and the client would lose the error response.
async fn discard_remaining_input(stream: &mut TcpStream) {
    let mut discard_buffer = vec![0; 64 << 10];
    while let Ok(Ok(1..)) = timeout(LINGER_READ_TIMEOUT, stream.read(&mut discard_buffer)).await {}
}

//! The `termwise serve` command.

use std::io::{self, IsTerminal, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use serde::Serialize;
use termwise_core::model::Model;
use termwise_train::checksum::encode_hex;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::http::{self, Authenticator, Server};
use crate::service::{LoadedConfig, LogFormat, LogLevel, ServerConfig, Service, secrets};

/// Large enough for a burst of connections. The kernel caps the value at its own limit.
const LISTEN_BACKLOG: u32 = 4096;

/// Flags for the most common configuration keys. Each field serializes to its key in
/// `ServerConfig`.
#[derive(Debug, clap::Args, Serialize)]
pub struct ServeArgs {
    /// The address to listen on, with an optional port; * means all interfaces [default: 127.0.0.1,
    /// with the port from PORT or 8080]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// The directory or S3 prefix that stores models and jobs [default: termwise-store]
    #[arg(long, value_name = "DIR|s3://BUCKET/PREFIX")]
    store: Option<String>,
    /// Serve only this model file or weight table, without a store or admin routes
    #[arg(long, value_name = "FILE", conflicts_with = "store")]
    model: Option<PathBuf>,
    /// A TOML configuration file. Flags and TERMWISE_* environment variables override its values
    #[arg(long, value_name = "FILE", env = "TERMWISE_CONFIG")]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// Serve the built-in starter model while a local store is empty [default: true]
    #[arg(long, value_name = "BOOL")]
    starter: Option<bool>,
    /// A comma-separated list of the origins that may make cross-origin requests
    #[arg(long, value_name = "ORIGINS", value_delimiter = ',')]
    cors_origins: Option<Vec<String>>,
    /// The log format [default: text]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// The minimum severity of logged events [default: info]
    #[arg(long, value_name = "LEVEL")]
    log_level: Option<LogLevel>,
}

/// Serves until SIGTERM or Ctrl-C.
pub fn run_serve_command(args: ServeArgs) -> anyhow::Result<()> {
    let LoadedConfig {
        mut config,
        unknown_variables,
    } = ServerConfig::load(args.config.as_deref(), &args).context("invalid configuration")?;
    // `store` and `model` are mutually exclusive, and a flag overrides the environment and the
    // configuration file.
    if args.store.is_some() {
        config.model = None;
    }
    init_logging(&config);
    for variable in unknown_variables {
        tracing::warn!(
            variable,
            "ignoring an environment variable that matches no configuration key"
        );
    }

    crate::memory::set_huge_pages(false);
    // On a single core, the work-stealing scheduler only adds synchronization overhead.
    let mut builder = match std::thread::available_parallelism().map(usize::from) {
        Ok(1) => runtime::Builder::new_current_thread(),
        _ => runtime::Builder::new_multi_thread(),
    };
    let runtime = builder.enable_all().build()?;
    let result = runtime.block_on(run_server(config));
    // A blocking read on an unresponsive file system must not delay exit past the drain deadline.
    runtime.shutdown_background();
    result
}

async fn run_server(config: ServerConfig) -> anyhow::Result<()> {
    let service = match &config.model {
        Some(model_path) => Service::from_model(
            Model::load(model_path)
                .with_context(|| format!("cannot load the model {}", model_path.display()))?,
            &config,
        )?,
        None => Service::from_settings(&config)
            .await
            .with_context(|| format!("cannot open the store {}", config.store))?,
    };
    let mut token = config.admin_token.clone();
    if token.is_none() && service.admin_services.is_some() {
        let token_path = std::path::absolute(config.admin_token_file())?;
        let token_result = secrets::load_or_create_secret(&token_path, |random_bytes| {
            encode_hex(&random_bytes[..16])
        });
        token = Some(token_result.with_context(|| {
            format!(
                "cannot read or create the admin token file {}",
                token_path.display()
            )
        })?);
        tracing::info!("the admin token is in {}", token_path.display());
    }
    let authenticator = Authenticator::new(
        token.clone(),
        config.prediction_key.clone(),
        service.models.clone(),
    );
    let authenticator = authenticator.map_err(|message| anyhow!(message))?;
    let token = token.filter(|_| service.admin_services.is_some());
    if service
        .models
        .snapshot()
        .iter_active_versions()
        .any(|loaded_version| loaded_version.is_starter())
    {
        tracing::info!(
            "the store is empty; serving the built-in starter model until a model is trained"
        );
    }

    let listen_address = add_default_port(&config.listen)?;
    let server = Server::new(service, config, authenticator).map_err(|message| anyhow!(message))?;
    let listener = bind_listener(&listen_address).await.with_context(|| {
        format!("cannot listen on {listen_address}; set a different address with --listen")
    })?;
    let mut signals = ShutdownSignals::new()?;
    print_server_address(listener.local_addr()?, token.as_deref());
    std::thread::spawn(purge_allocator_periodically);

    let (shutdown_sender, shutdown_receiver) = tokio::sync::oneshot::channel();
    let server_task = tokio::spawn(http::serve(listener, server, async {
        let _ = shutdown_receiver.await;
    }));
    signals.wait_for_signal().await;
    let _ = shutdown_sender.send(());
    // A second signal aborts the graceful shutdown.
    tokio::select! {
        drain_result = server_task => Ok(drain_result?),
        () = signals.wait_for_signal() => Ok(()),
    }
}

/// mimalloc returns freed pages to the OS only during allocator calls. Without a periodic purge, an
/// idle server would retain the peak memory of its last job or model load.
fn purge_allocator_periodically() {
    loop {
        mimalloc::collect(true);
        std::thread::sleep(std::time::Duration::from_secs(5));
    }
}

/// Appends a port to `listen_address` if it has none: `PORT`, which Cloud Run and Heroku set, or
/// else 8080.
fn add_default_port(listen_address: &str) -> anyhow::Result<String> {
    let host = listen_address.parse::<Ipv6Addr>().map_or_else(
        |_| listen_address.to_owned(),
        |address| format!("[{address}]"),
    );
    if host.contains(':') && !host.ends_with(']') {
        return Ok(host);
    }
    let port = std::env::var("PORT").ok().filter(|port| !port.is_empty());
    let port = port.map_or(Ok(8080), |port| {
        port.trim()
            .parse::<u16>()
            .with_context(|| format!("PORT is {port:?}; expected a port number from 0 to 65535"))
    })?;
    Ok(format!("{host}:{port}"))
}

async fn bind_listener(listen_address: &str) -> io::Result<TcpListener> {
    if let Some(port) = listen_address.strip_prefix("*:") {
        // Many containers lack IPv6. Where it is available, a dual-stack socket also accepts IPv4.
        let has_ipv6 = std::net::TcpListener::bind((Ipv6Addr::LOCALHOST, 0)).is_ok();
        return Box::pin(bind_listener(&format!(
            "{}:{port}",
            if has_ipv6 { "[::]" } else { "0.0.0.0" }
        )))
        .await;
    }
    // `localhost` resolves to both address families. Prefer IPv4, which every client tries.
    let addresses = tokio::net::lookup_host(listen_address).await?;
    let address = addresses.min_by_key(SocketAddr::is_ipv6);
    let address = address.ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(LISTEN_BACKLOG)
}

/// Logs the listening address. The console URL contains the admin token, so it is printed only to a
/// terminal and never logged.
fn print_server_address(mut address: SocketAddr, token: Option<&str>) {
    let mut stdout = io::stdout();
    tracing::info!("listening on http://{address}");
    if let Some(token) = token
        && stdout.is_terminal()
    {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let token: String = form_urlencoded::byte_serialize(token.as_bytes()).collect();
        let _ = writeln!(
            stdout,
            "\nOpen the console: http://{address}/#token={token}\n"
        );
    }
}

fn init_logging(config: &ServerConfig) {
    let level = match config.log_level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    };
    // Dependencies may log request headers and bodies at levels more verbose than `WARN`.
    let filter = Targets::new()
        .with_default(level.min(LevelFilter::WARN))
        .with_target("termwise", level);
    // Ignore log write errors such as a full disk: reporting them on standard error would panic.
    let log_layer = tracing_subscriber::fmt::layer()
        .log_internal_errors(false)
        .with_writer(io::stderr)
        .with_target(false);
    let log_layer = match config.log_format {
        LogFormat::Text => log_layer.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => log_layer.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry()
        .with(filter)
        .with(log_layer)
        .init();
}

/// Listens for SIGTERM and Ctrl-C. On Unix, the handlers are installed at construction.
struct ShutdownSignals {
    #[cfg(unix)]
    terminate: tokio::signal::unix::Signal,
    #[cfg(unix)]
    interrupt: tokio::signal::unix::Signal,
}

impl ShutdownSignals {
    #[cfg(unix)]
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }

    #[cfg(unix)]
    async fn wait_for_signal(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }

    #[cfg(not(unix))]
    fn new() -> io::Result<Self> {
        Ok(Self {})
    }

    #[cfg(not(unix))]
    async fn wait_for_signal(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }
}

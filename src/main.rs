//! The `termwise` binary: the command line, the HTTP server and its worker process.

mod api_error;
mod cli;
mod examples;
mod http;
mod json;
mod memory;
mod promotion_gate;
mod service;
mod starter;
mod store;
mod thread_priority;
mod worker;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run_cli()
}

//! Benchmark helpers that must be written in Rust. `bench/run` builds this binary for the benchmark
//! scripts.

mod fixed_rate;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use axum::serve::ListenerExt;
use clap::Parser;
use termwise::Model;
use termwise::model::PredictOptions;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Prints the library's single-threaded prediction throughput, in texts per second.
    Score {
        model_path: PathBuf,
        rows_path: PathBuf,
        top_terms: usize,
    },
    /// Serves a handler that only reads the request body, as an upper bound on axum's throughput.
    Baseline { port: u16 },
    /// Sends prediction requests at a fixed rate, and prints their latency in milliseconds.
    FixedRate {
        port: u16,
        rows_path: PathBuf,
        requests_per_second: u32,
        duration_seconds: u32,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Score {
            model_path,
            rows_path,
            top_terms,
        } => benchmark_scoring(
            &Model::load(model_path)?,
            &read_texts(&rows_path)?,
            top_terms,
        ),
        Command::Baseline { port } => serve_baseline(port),
        Command::FixedRate {
            port,
            rows_path,
            requests_per_second,
            duration_seconds,
        } => fixed_rate::run_load_test(
            port,
            &read_texts(&rows_path)?,
            requests_per_second,
            duration_seconds,
        ),
    }
}

fn read_texts(rows_path: &Path) -> Result<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct TextRow {
        text: String,
    }
    std::fs::read_to_string(rows_path)?
        .lines()
        .map(|line| Ok(serde_json::from_str::<TextRow>(line)?.text))
        .collect()
}

/// Requests only the top label, for comparability with fastText's `test` command.
fn benchmark_scoring(model: &Model, texts: &[String], top_terms: usize) -> Result<()> {
    let predictor = model.predictor(&PredictOptions {
        top_terms,
        ..PredictOptions::without_explanation()
    })?;
    let (benchmark_start, mut min_duration) = (Instant::now(), Duration::MAX);
    while benchmark_start.elapsed() < Duration::from_secs(1) {
        let start = Instant::now();
        for text in texts {
            black_box(predictor.predict(text));
        }
        min_duration = min_duration.min(start.elapsed());
    }
    println!("{}", texts.len() as f64 / min_duration.as_secs_f64());
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn serve_baseline(port: u16) -> Result<()> {
    let app = axum::Router::new().route(
        "/predict",
        axum::routing::post(|_: bytes::Bytes| async { "{}" }),
    );
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    Ok(axum::serve(
        listener.tap_io(|stream| drop(stream.set_nodelay(true))),
        app,
    )
    .await?)
}

//! A fixed-rate load generator. Latency is measured from each request's scheduled send time, which
//! avoids coordinated omission: a stall counts against every request that it delays.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

const CONNECTION_COUNT: u32 = 4;

struct RequestResult {
    latency: Duration,
    is_success: bool,
}

pub fn run_load_test(
    port: u16,
    texts: &[String],
    requests_per_second: u32,
    duration_seconds: u32,
) -> Result<()> {
    let url = format!("http://127.0.0.1:{port}/predict");
    let start = Instant::now() + Duration::from_millis(100);
    let send_requests = |connection_index: u32| {
        let agent = ureq::Agent::new_with_config(ureq::Agent::config_builder().proxy(None).build());
        let request_indices = (connection_index..requests_per_second * duration_seconds)
            .step_by(CONNECTION_COUNT as usize);
        let results = request_indices.map(|request_index| {
            let scheduled_time =
                start + Duration::from_secs(1) * request_index / requests_per_second;
            let body = json!({"text": texts[request_index as usize % texts.len()]}).to_string();
            std::thread::sleep(scheduled_time.saturating_duration_since(Instant::now()));
            let response_body = agent
                .post(&url)
                .send(&body)
                .and_then(|mut response| response.body_mut().read_to_vec());
            RequestResult {
                latency: scheduled_time.elapsed(),
                is_success: response_body.is_ok(),
            }
        });
        results.collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..CONNECTION_COUNT)
            .map(|connection_index| scope.spawn(move || send_requests(connection_index)))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().expect("a load generator thread panicked"))
            .collect()
    });
    results.sort_by_key(|result| result.latency);
    let compute_percentile =
        |percent: usize| results[results.len() * percent / 100].latency.as_secs_f64() * 1e3;
    let error_count = results.iter().filter(|result| !result.is_success).count();
    println!(
        "{}",
        json!({"median": compute_percentile(50), "p99": compute_percentile(99), "errors": error_count})
    );
    Ok(())
}

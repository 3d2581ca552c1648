//! A load generator that sends predictions continuously, and fails the test if any request fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use serde_json::Value;

use super::{Client, wait_until};

pub struct LoadGenerator {
    should_stop: Arc<AtomicBool>,
    success_count: Arc<AtomicUsize>,
    threads: Vec<JoinHandle<()>>,
}

impl LoadGenerator {
    /// Starts one thread per client. Each thread repeatedly predicts `text` and passes the result
    /// to `check_prediction`.
    pub fn start(clients: &[&Client], text: &'static str, check_prediction: fn(&Value)) -> Self {
        let mut load_generator = Self {
            should_stop: Arc::default(),
            success_count: Arc::default(),
            threads: Vec::new(),
        };
        for client in clients.iter().map(|client| client.with_new_connections()) {
            let (should_stop, success_count) = (
                Arc::clone(&load_generator.should_stop),
                Arc::clone(&load_generator.success_count),
            );
            load_generator.threads.push(std::thread::spawn(move || {
                while !should_stop.load(Relaxed) {
                    check_prediction(&client.predict_text(text));
                    success_count.fetch_add(1, Relaxed);
                    // Training has a lower priority than prediction, so the delay leaves CPU time
                    // for the training jobs of other tests.
                    std::thread::sleep(Duration::from_millis(1));
                }
            }));
        }
        load_generator
    }

    /// Waits until `prediction_count` more predictions have succeeded.
    #[track_caller]
    pub fn wait_for_predictions(&self, prediction_count: usize) {
        let target_count = self.success_count.load(Relaxed) + prediction_count;
        wait_until("the target number of predictions is reached", || {
            let has_failed = self.threads.iter().any(JoinHandle::is_finished);
            assert!(
                !has_failed,
                "a load generator thread panicked on a prediction"
            );
            (self.success_count.load(Relaxed) >= target_count).then_some(())
        });
    }

    #[track_caller]
    pub fn stop_and_join(mut self) {
        self.wait_for_predictions(10);
        self.should_stop.store(true, Relaxed);
        for thread in self.threads.drain(..) {
            thread
                .join()
                .expect("a load generator thread panicked on a prediction");
        }
    }
}

impl Drop for LoadGenerator {
    fn drop(&mut self) {
        self.should_stop.store(true, Relaxed);
    }
}

//! Buffers the request texts that the `collect` setting samples, until they are stored as examples.

use super::bounded_queue::BoundedQueue;
use crate::examples::Timestamp;
use crate::store::ModelName;

pub struct TrafficSample {
    pub model_name: ModelName,
    pub text: Box<str>,
    pub timestamp: Timestamp,
}

#[derive(Default)]
pub struct SampleQueue(BoundedQueue<TrafficSample>);

impl SampleQueue {
    /// Queues `text`, or drops it if the queue is full.
    pub(super) fn enqueue_text(&self, model_name: &ModelName, text: &str) {
        self.0.try_push(text.len(), || TrafficSample {
            model_name: model_name.clone(),
            text: text.into(),
            timestamp: Timestamp::now(),
        });
    }

    pub fn take_samples(&self) -> Vec<TrafficSample> {
        self.0.take_all()
    }
}

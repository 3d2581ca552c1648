//! Stores the texts that `collect` has picked.

use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use super::ExampleService;
use crate::examples::{Example, Origin, store_sampled_texts};
use crate::store::ModelName;
use termwise_core::text::PackedRecord;

const STORE_EVERY: Duration = Duration::from_secs(1);

impl ExampleService {
    pub async fn run_collection_loop(self: Arc<Self>) {
        loop {
            tokio::time::sleep(STORE_EVERY).await;
            self.flush_sampled_texts().await;
        }
    }

    /// Texts that cannot be stored are lost, as those are that were not picked.
    pub async fn flush_sampled_texts(&self) {
        let _turn = self.collection_lock.lock().await;
        let (store, models) = (&self.registry.store, &self.registry.models);
        let picked = models.sample_queue.take_samples();
        let Some(most) = self.max_collected.filter(|_| !picked.is_empty()) else {
            return;
        };
        let by_model = tokio::task::spawn_blocking(move || {
            let mut by_model = HashMap::<ModelName, Vec<_>>::new();
            for sample in picked
                .into_iter()
                .filter(|sample| !PackedRecord::parse(&sample.text).text.trim().is_empty())
            {
                let example = Example {
                    random_sample: true,
                    ..Example::new(&sample.text, None, Origin::Collected, sample.timestamp)
                };
                by_model.entry(sample.model_name).or_default().push(example);
            }
            by_model
        });
        for (name, texts) in by_model.await.unwrap_or_default() {
            // Asked of the store, since a model that another replica has just deleted must not come back.
            let stored = async {
                match store.read_manifest(&name).await?.active {
                    Some(_) => store_sampled_texts(store, &name, texts, most).await,
                    None => Ok(()),
                }
            };
            if let Err(error) = stored.await {
                tracing::warn!(model = %name, %error, "cannot store collected texts");
            }
        }
    }
}

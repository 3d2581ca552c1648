//! Adding, deleting and renaming.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::cache::ExampleCache;
use super::feedback::attach_prediction;
use super::writer::EditWriter;
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::{
    Example, ExampleEdit, ExampleInputList, ExampleSet, LabelRenames, LabelSchema, Origin,
    Timestamp, validate_label,
};
use crate::service::ServerConfig;
use crate::service::registry::ModelRegistry;
use crate::store::ModelName;
use crate::worker::protocol::AddExamplesResponse;
use termwise_core::message::Message;
use termwise_core::model::labels;

pub struct ExampleService {
    pub(super) registry: Arc<ModelRegistry>,
    pub(super) writer: Arc<EditWriter>,
    pub cache: ExampleCache,
    /// None on a server that keeps no texts.
    pub(super) max_collected: Option<usize>,
    pub(super) collection_lock: tokio::sync::Mutex<()>,
}

/// The result of renaming labels.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct RenameLabelsResponse {
    /// The number of examples whose labels changed. Predictions change with the next version.
    pub renamed: usize,
}

impl ExampleService {
    pub fn new(catalog: Arc<ModelRegistry>, settings: &ServerConfig) -> Self {
        Self {
            writer: Arc::new(EditWriter::new(catalog.store.clone())),
            cache: ExampleCache::new(settings.example_cache_limit_bytes()),
            max_collected: settings
                .keep_examples
                .then(|| settings.max_collected.get() as usize),
            collection_lock: Default::default(),
            registry: catalog,
        }
    }

    /// Lends the model's examples to `read`, on a thread that may block.
    pub async fn with_examples<T: Send + 'static>(
        &self,
        name: &ModelName,
        read: impl FnOnce(Arc<ExampleSet>) -> T + Send + 'static,
    ) -> Result<T, ApiError> {
        let head = self.registry.load_manifest_or_not_found(name).await?;
        let examples = self.cache.get(&self.registry.store, name, &head).await?;
        let read = tokio::task::spawn_blocking(move || read(examples)).await;
        read.map_err(|panic| ErrorCode::Internal.with_message(panic))
    }

    /// Adds a short list. The model is made if there is none.
    pub async fn add_examples(
        &self,
        name: &ModelName,
        given: ExampleInputList,
        origin: Origin,
    ) -> Result<AddExamplesResponse, ApiError> {
        let live = self.registry.models.get_version(name, None).await.ok();
        let live = live.filter(|live| !live.is_starter());
        let spelling = live
            .as_ref()
            .map(|live| LabelSchema::from_model(&live.model));
        let mut examples = given.validate(origin, spelling.as_ref())?;
        if let Some(live) = &live {
            let is_measure =
                |example: &&mut Example| example.random_sample && example.target.is_some();
            for example in examples.iter_mut().filter(is_measure) {
                let answer = self
                    .registry
                    .models
                    .snapshot()
                    .predict_without_fallback(live, &example.text);
                attach_prediction(example, live, answer);
            }
        }
        let ids: Vec<_> = examples
            .iter()
            .map(|example| example.id().into_owned())
            .collect();
        let edits = examples
            .into_iter()
            .map(|example| ExampleEdit::Put(example.into()));
        self.writer.write(name, edits).await?;
        Ok(AddExamplesResponse {
            stored_count: ids.len(),
            ids,
            corpus: None,
        })
    }

    pub async fn delete_example(&self, name: &ModelName, id: &str) -> Result<(), ApiError> {
        let number = Example::hash_id(id);
        let find = move |examples: Arc<ExampleSet>| {
            examples
                .entries
                .iter()
                .any(|held| held.example.id_hash() == number)
        };
        if !self.with_examples(name, find).await? {
            return Err(ErrorCode::ExampleNotFound
                .with_message(format!("model `{name}` has no example with that id")));
        }
        self.writer
            .write(
                name,
                [ExampleEdit::Delete {
                    id_hash: number,
                    timestamp: Timestamp::now(),
                }],
            )
            .await
    }

    /// A new name that another label has already merges the two.
    pub async fn rename_labels(
        &self,
        name: &ModelName,
        pairs: BTreeMap<String, String>,
    ) -> Result<RenameLabelsResponse, ApiError> {
        let checked = pairs
            .iter()
            .map(|(old, new)| Ok((old.clone(), validate_label("rename", new)?)));
        let renames = LabelRenames::new(checked.collect::<Result<Vec<_>, ApiError>>()?);
        let invalid = |problem: String| {
            ErrorCode::InvalidOption.with_structured_message(Message::for_option("rename", problem))
        };
        if renames.is_empty() {
            return Err(invalid(
                r#"the mapping is empty; expected {"old": "new"}"#.into(),
            ));
        }
        let counts = self
            .with_examples(name, |examples| examples.count_targets())
            .await?;
        // The live version may have labels that no stored example has, and the gate has to hear of those too.
        let live = self.registry.models.get_version(name, None).await.ok();
        let known = counts
            .iter()
            .flat_map(|(labels, _)| labels)
            .chain(live.iter().flat_map(|live| live.model.labels()));
        let known: hashbrown::HashSet<_> =
            known.map(|label| labels::normalize_label(label)).collect();
        if let Some(unknown) = pairs
            .keys()
            .find(|old| !known.contains(&labels::normalize_label(old)))
        {
            return Err(invalid(format!("model `{name}` has no label {unknown:?}")));
        }
        let changes = |(labels, _): &&(Vec<String>, usize)| {
            labels.iter().any(|label| renames.apply(label) != *label)
        };
        let renamed = counts.iter().filter(changes).map(|(_, count)| count).sum();
        self.writer
            .write(
                name,
                [ExampleEdit::Rename {
                    labels: renames,
                    timestamp: Timestamp::now(),
                }],
            )
            .await?;
        Ok(RenameLabelsResponse { renamed })
    }
}

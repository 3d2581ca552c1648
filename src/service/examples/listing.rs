//! Finding examples, a page at a time or all of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::ExampleService;
use crate::api_error::{ApiError, ErrorCode};
use crate::examples::{ExampleInput, ExampleSet, Origin, ResolvedExample, Target, matching};
use crate::store::ModelName;
use termwise_core::message::Message;
use termwise_core::model::{Columns, labels};
use termwise_core::text::PackedRecord;

/// The examples that one thread searches at a time.
const CHUNK: usize = 1 << 15;
/// A page ends early once its texts are this large.
const PAGE_BYTES: usize = 8 << 20;

/// Filters for listing examples. An example must match every filter that is set.
#[derive(Clone, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct ExampleFilter {
    /// Only examples with this label.
    #[arg(long)]
    pub label: Option<String>,
    /// Only examples whose text contains this phrase, matched case-insensitively.
    #[arg(long, short, value_name = "TEXT")]
    pub q: Option<String>,
    /// Only the example with this id.
    #[arg(long)]
    pub id: Option<String>,
    /// Only examples with this origin.
    #[arg(long)]
    #[param(inline)]
    pub origin: Option<Origin>,
    /// Only labelled examples (`true`), or only unlabelled examples (`false`).
    #[arg(long, value_name = "BOOL")]
    pub labelled: Option<bool>,
}

/// One page of a model's examples, oldest first.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct ExamplePage {
    /// The number of examples that match the filters, across all pages.
    pub total: usize,
    /// The examples on this page.
    pub examples: Vec<ExampleInput>,
    /// The cursor to pass as `next` to get the next page. Null on the last page.
    #[schema(required)]
    pub next: Option<String>,
}

/// The examples that passed a filter. They stay as they were, however long they are read.
pub struct ExampleMatches {
    examples: Arc<ExampleSet>,
    places: Vec<u32>,
}

impl ExampleMatches {
    fn new(examples: Arc<ExampleSet>, filter: &ExampleFilter, words: Option<&Regex>) -> Self {
        let wanted = filter.label.as_deref().map(labels::normalize_label);
        let number = filter.id.as_deref().map(crate::examples::Example::hash_id);
        let search = |(chunk, held): (usize, &[ResolvedExample])| {
            // A thread's own, since a shared one takes a lock for each search.
            let (words, mut is_wanted) = (words.cloned(), HashMap::<String, bool>::new());
            let mut passes = |held: &ResolvedExample| {
                let labels = || held.target().map_or(&[][..], Target::labels).iter();
                number.is_none_or(|number| number == held.example.id_hash())
                    && filter
                        .origin
                        .is_none_or(|origin| origin == held.example.origin)
                    && filter
                        .labelled
                        .is_none_or(|labelled| labelled == held.target().is_some())
                    && wanted.as_ref().is_none_or(|wanted| {
                        labels().any(|label| {
                            *is_wanted
                                .entry_ref(label.as_str())
                                .or_insert_with(|| labels::normalize_label(label) == *wanted)
                        })
                    })
                    && words
                        .as_ref()
                        .is_none_or(|words| held.example.matches(words))
            };
            let places = ((chunk * CHUNK) as u32..).zip(held);
            places
                .filter(|(_, held)| passes(held))
                .map(|(place, _)| place)
                .collect::<Vec<_>>()
        };
        let places = examples
            .entries
            .par_chunks(CHUNK)
            .enumerate()
            .flat_map_iter(search)
            .collect();
        Self { examples, places }
    }

    fn held(&self, index: usize) -> &ResolvedExample {
        &self.examples.entries[self.places[index] as usize]
    }

    /// The columns of the records among them, and `text` if any is a plain text or there are none.
    pub fn collect_columns(&self) -> Vec<String> {
        let texts = || (0..self.places.len()).map(|index| &*self.held(index).example.text);
        let Columns { text, fields, .. } = Columns::infer_from_records(texts()).unwrap_or_default();
        let mut names = [text, fields].concat();
        if !names.iter().any(|name| name == "text")
            && (names.is_empty() || texts().any(|text| PackedRecord::parse(text).is_plain()))
        {
            names.insert(0, "text".into());
        }
        names
    }

    /// Up to `limit` of them, from the one at `first`.
    pub fn get_range(&self, first: usize, limit: usize) -> Vec<ExampleInput> {
        let mut bytes = 0;
        let held = (first..self.places.len())
            .take(limit)
            .map(|index| self.held(index));
        let fitting = held.take_while(|held| {
            bytes += held.example.text.len();
            bytes - held.example.text.len() < PAGE_BYTES
        });
        fitting
            .map(|held| ExampleInput::from_example(&held.example, held.target()))
            .collect()
    }

    /// Up to `limit` of them, drawn at random.
    pub fn into_random_page(mut self, limit: usize) -> ExamplePage {
        fastrand::shuffle(&mut self.places);
        ExamplePage {
            total: self.places.len(),
            examples: self.get_range(0, limit),
            next: None,
        }
    }

    /// `next` is the time of the page's first example, so a change elsewhere moves no page.
    pub fn get_page(&self, next: Option<&str>, limit: usize) -> Result<ExamplePage, ApiError> {
        let from: i64 = next.map_or(Ok(i64::MIN), str::parse).map_err(|_| {
            ErrorCode::InvalidOption.with_structured_message(Message::for_option(
                "next",
                "invalid cursor; expected the `next` value of a previous page",
            ))
        })?;
        let first = self.places.partition_point(|&place| {
            self.examples.entries[place as usize].example.timestamp.0 < from
        });
        let examples = self.get_range(first, limit);
        let end = first + examples.len();
        Ok(ExamplePage {
            total: self.places.len(),
            next: (end < self.places.len()).then(|| self.held(end).example.timestamp.0.to_string()),
            examples,
        })
    }
}

/// The number of examples per label.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct LabelCounts {
    /// Maps each label to its example count.
    pub labels: BTreeMap<String, usize>,
    /// The number of examples that have a target: a label, a possibly empty list of labels, or a
    /// number.
    pub labelled: usize,
    /// The number of examples that have no target.
    pub unlabelled: usize,
    /// Maps each label that was renamed after the active version was trained to its new name.
    pub renamed: BTreeMap<String, String>,
}

impl ExampleService {
    pub async fn count_labels(&self, name: &ModelName) -> Result<LabelCounts, ApiError> {
        let live = self.registry.models.get_version(name, None).await.ok();
        let count = move |examples: Arc<ExampleSet>| {
            let renamed = live.and_then(|live| {
                let renames = examples.renames_since(live.id.as_ref()?.created_at().into())?;
                let pairs = live
                    .model
                    .labels()
                    .iter()
                    .map(|label| (label.clone(), renames.apply(label)));
                Some(pairs.filter(|(old, new)| old != new).collect())
            });
            let (mut labels, mut labelled) = (BTreeMap::new(), 0);
            for (combination, count) in examples.count_targets() {
                labelled += count;
                combination
                    .into_iter()
                    .for_each(|label| *labels.entry(label).or_default() += count);
            }
            LabelCounts {
                labels,
                labelled,
                renamed: renamed.unwrap_or_default(),
                unlabelled: examples.entries.len() - labelled,
            }
        };
        self.with_examples(name, count).await
    }

    pub async fn find_examples(
        &self,
        name: &ModelName,
        mut filter: ExampleFilter,
    ) -> Result<ExampleMatches, ApiError> {
        // A form sends a field that was left blank.
        for text in [&mut filter.q, &mut filter.label] {
            text.take_if(|text| text.trim().is_empty());
        }
        let words = filter
            .q
            .as_deref()
            .map(|q| matching::build_matcher("q", q))
            .transpose()?;
        self.with_examples(name, move |examples| {
            ExampleMatches::new(examples, &filter, words.as_ref())
        })
        .await
    }
}

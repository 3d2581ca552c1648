//! Parses a weight table, which is a model written as JSON.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::labels::LabelIndex;
use super::{
    CoverageBaseline, FIRST_WORD_ID, FeatureSpec, Header, Model, ModelError, ModelParts, Norm,
    SparseWeightsBuilder, Task, TermFrequency, Terms, Weighting,
};
use crate::text::{self, Stemmer};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WeightTable {
    task: Option<Task>,
    #[serde(default)]
    labels: Vec<String>,
    bias: Option<Value>,
    /// Maps each word, n-gram or feature name to its weights by label, or to one number for
    /// regression.
    #[serde(deserialize_with = "deserialize_entries")]
    weights: Vec<(String, Value)>,
    term_frequency: Option<TermFrequency>,
    #[serde(default)]
    normalize: bool,
    stem: Option<String>,
    #[serde(default)]
    features: Vec<FeatureSpec>,
}

/// Deserializes an object as a list of entries, because a map would silently drop duplicate keys.
fn deserialize_entries<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<(String, Value)>, D::Error> {
    struct EntriesVisitor;
    impl<'de> Visitor<'de> for EntriesVisitor {
        type Value = Vec<(String, Value)>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("an object of terms and their weights")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    deserializer.deserialize_map(EntriesVisitor)
}

/// The weights of one term or feature, keyed by output index.
type WeightRow = BTreeMap<usize, f32>;

pub(super) fn parse_json_model(bytes: &[u8]) -> Result<Model, ModelError> {
    let to_unrecognized_error =
        |cause: &dyn std::error::Error| ModelError::Unrecognized(cause.to_string());
    let mut json = String::new();
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .build(bytes);
    decoder
        .read_to_string(&mut json)
        .map_err(|error| to_unrecognized_error(&error))?;
    let table: WeightTable =
        serde_json::from_str(&json).map_err(|error| to_unrecognized_error(&error))?;
    table.into_model()
}

impl WeightTable {
    /// Builds a header with zero biases. Moves the fields that the header owns out of `self`.
    fn take_header(&mut self) -> Header {
        let task = self.task.unwrap_or(Task::Classification);
        Header {
            task,
            bias: vec![0.0; task.output_count(self.labels.len())],
            thresholds: vec![
                0.5;
                if task == Task::Multilabel {
                    self.labels.len()
                } else {
                    0
                }
            ],
            labels: std::mem::take(&mut self.labels),
            saturation: 0.0,
            weighting: Weighting {
                term_frequency: self.term_frequency.unwrap_or(TermFrequency::Counts),
                norm: if self.normalize {
                    Norm::Euclidean
                } else {
                    Norm::None
                },
                leading_token_boost: 1.0,
                unknown_scale: 1.0,
            },
            stem: self.stem.take(),
            features: std::mem::take(&mut self.features),
            coverage_baseline: CoverageBaseline::default(),
            categories: Vec::new(),
            cleaning: None,
            columns: None,
            ood_detector: None,
            drift_baseline: None,
            range: None,
        }
    }

    fn into_model(mut self) -> Result<Model, ModelError> {
        let mut header = self.take_header();
        header.validate()?;
        let labels = LabelIndex::new(&header.labels);
        let parse_weights = |name: &str, json_value: &Value| {
            parse_row(&header, &labels, name, json_value).map_err(ModelError::Invalid)
        };
        let stemmer = header
            .stem
            .as_deref()
            .map(Stemmer::new)
            .transpose()
            .map_err(ModelError::Invalid)?;

        let mut feature_rows = vec![WeightRow::new(); header.features.len()];
        let mut term_weights = Vec::new();
        for (name, json_value) in &self.weights {
            match header
                .features
                .iter()
                .position(|feature| &feature.name == name)
            {
                Some(feature) => feature_rows[feature] = parse_weights(name, json_value)?,
                None => term_weights.push((name.as_str(), parse_weights(name, json_value)?)),
            }
        }
        let bias = self
            .bias
            .map(|json_value| parse_weights("bias", &json_value))
            .transpose()?;
        bias.into_iter()
            .flatten()
            .for_each(|(output, value)| header.bias[output] = value);

        let WeightedVocabulary { terms, term_rows } =
            assign_term_ids(term_weights, stemmer.as_ref())?;
        let mut weights = SparseWeightsBuilder::new(header.bias.len());
        term_rows
            .into_iter()
            .chain(feature_rows)
            .for_each(|row| weights.push_row(row));
        Model::from_parts(ModelParts {
            header,
            word_scales: vec![1.0; terms.words.len()],
            terms,
            domain_log_odds: Vec::new(),
            weights: weights.build(),
        })
    }
}

fn parse_row(
    header: &Header,
    labels: &LabelIndex,
    name: &str,
    json_value: &Value,
) -> Result<WeightRow, String> {
    let parse_number = |value: &Value| {
        value.as_f64().map(|number| number as f32).ok_or_else(|| {
            format!(
                "the weight of {name:?} is {:.64}; expected a number",
                value.to_string()
            )
        })
    };
    if header.task == Task::Regression {
        return Ok([(0, parse_number(json_value)?)].into());
    }
    let weights_by_label = json_value.as_object().ok_or_else(|| {
        format!(
            "the entry for {name:?} is not an object; \
             expected weights by label, such as {{{:?}: 1.5}}",
            header.labels[0]
        )
    })?;
    let mut row = WeightRow::new();
    for (label, weight) in weights_by_label {
        let label = labels.find_index(label).ok_or_else(|| {
            format!("{name:?} has a weight for {label:?}, which is not in `labels`")
        })?;
        match (header.is_binary(), label) {
            (true, 0) => *row.entry(0).or_default() -= parse_number(weight)?,
            (true, _) => *row.entry(0).or_default() += parse_number(weight)?,
            (false, _) => *row.entry(label).or_default() = parse_number(weight)?,
        }
    }
    Ok(row)
}

struct WeightedVocabulary {
    terms: Terms,
    /// The weights of each word and n-gram, indexed by term id.
    term_rows: Vec<WeightRow>,
}

/// Assigns ids to the listed terms, and to the words and prefix n-grams that they consist of.
fn assign_term_ids(
    term_weights: Vec<(&str, WeightRow)>,
    stemmer: Option<&Stemmer>,
) -> Result<WeightedVocabulary, ModelError> {
    let mut terms = Terms {
        words: [""; FIRST_WORD_ID as usize].into_iter().collect(),
        ..Terms::default()
    };
    let mut word_ids = HashMap::<String, u32>::new();
    let mut intern_word = |word: String| {
        let stem = stemmer.map_or(word.as_str().into(), |stemmer| stemmer.stem_word(&word));
        *word_ids.entry(stem.to_string()).or_insert_with(|| {
            let id = terms.words.len() as u32;
            terms.words.push(&stem);
            if stemmer.is_some() {
                terms.surface_forms.push(&word);
                terms.form_stems.push(id);
            }
            id
        })
    };
    let term_word_ids: Vec<Vec<u32>> = term_weights
        .iter()
        .map(|(name, _)| {
            text::words(name)
                .into_iter()
                .map(&mut intern_word)
                .collect()
        })
        .collect();

    let mut ngram_ids = HashMap::new();
    let mut rows = BTreeMap::new();
    for ((name, row), words) in term_weights.into_iter().zip(term_word_ids) {
        let term = words.into_iter().reduce(|prefix, last_word_id| {
            *ngram_ids.entry([prefix, last_word_id]).or_insert_with(|| {
                terms.ngrams.push([prefix, last_word_id]);
                terms.term_count() as u32 - 1
            })
        });
        let term =
            term.ok_or_else(|| ModelError::Invalid(format!("the term {name:?} has no words")))?;
        if let Some((duplicate_name, _)) = rows.insert(term, (name, row)) {
            return Err(ModelError::Invalid(format!(
                "{duplicate_name:?} and {name:?} normalize to the same term; \
                 remove one from `weights`"
            )));
        }
    }
    let term_rows = (0..terms.term_count() as u32)
        .map(|term| rows.remove(&term).map(|(_, row)| row).unwrap_or_default())
        .collect();
    Ok(WeightedVocabulary { terms, term_rows })
}

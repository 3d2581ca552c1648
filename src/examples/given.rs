//! Examples as callers write them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Example, Origin, Target, Timestamp};
use crate::api_error::{ApiError, ErrorCode};
use crate::json::{self, JsonRecord};
use termwise_core::message::Message;
use termwise_core::model::labels::LabelIndex;
use termwise_core::model::{Columns, Model, Task};
use termwise_core::text::PackedRecord;

const LONGEST_ID: usize = 200;
const LONGEST_LABEL: usize = 1000;

/// A text or a record, with at most one of `label`, `labels` and `value`. An example with none of
/// them is unlabelled.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExampleInput {
    /// A client-supplied id of up to 200 bytes. Default: an id derived from the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<LenientString>,
    /// The example's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// An alternative to `text`: an object whose keys are the training file's column names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<JsonRecord>,
    /// The label, for a classification model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<LenientString>,
    /// The labels, for a multi-label model. An empty list means that no label applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<LenientString>>,
    /// The target value, for a regression model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The source of the example.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// When the example was stored. Ignored in requests, so that an export can be uploaded again.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(format = DateTime)]
    pub time: Option<String>,
    /// Whether the text was sampled independently of the model's prediction, so that it can be used
    /// for unbiased evaluation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pub random_sample: bool,
}

/// Examples to add or update.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExampleInputList {
    /// Each example replaces the stored example with the same id, and any stored examples that have
    /// the same text and no client-supplied id.
    pub examples: Vec<ExampleInput>,
}

/// A string. A number or a boolean is read as it is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct LenientString(pub String);

impl TryFrom<Value> for LenientString {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(name) => Ok(Self(name)),
            Value::Number(_) | Value::Bool(_) => Ok(Self(value.to_string())),
            _ => Err("expected a string"),
        }
    }
}

impl utoipa::PartialSchema for LenientString {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        use utoipa::openapi::{Object, Type, schema::SchemaType};
        Object::with_type(SchemaType::from_iter([
            Type::String,
            Type::Number,
            Type::Boolean,
        ]))
        .into()
    }
}

impl ToSchema for LenientString {}

/// The task, the labels and the columns that new examples have to fit.
pub struct LabelSchema {
    task: Task,
    labels: Vec<String>,
    index: LabelIndex,
    columns: Option<Columns>,
}

impl LabelSchema {
    pub fn new(task: Task, labels: &[String]) -> Self {
        Self {
            task,
            labels: labels.to_vec(),
            index: LabelIndex::new(labels),
            columns: None,
        }
    }

    pub fn from_model(model: &Model) -> Self {
        Self {
            columns: Some(model.input_columns().clone()),
            ..Self::new(model.task(), model.labels())
        }
    }

    pub fn has_label(&self, label: &str) -> bool {
        self.index.find_index(label).is_some()
    }

    /// The target in the model's task, with known labels spelt as the model spells them.
    pub fn normalize_target(&self, target: &Target) -> Result<Target, ApiError> {
        let Some(target) = target.convert_to_task(self.task) else {
            let field = match self.task {
                Task::Classification => "label",
                Task::Multilabel => "labels",
                Task::Regression => "value",
            };
            let problem = Message::from(format!(
                "the model's task is {}, so an example needs ",
                self.task
            ));
            return Err(ErrorCode::InvalidRequest.with_structured_message(problem.option(field)));
        };
        Ok(target.map_labels(|label| {
            self.index
                .find_index(label)
                .map_or(label, |at| &self.labels[at])
                .to_owned()
        }))
    }
}

fn make_invalid_field_error(field: &str, problem: impl Into<Message>) -> ApiError {
    ErrorCode::InvalidRequest.with_structured_message(Message::for_option(field, problem))
}

/// A label without the space around it.
pub fn validate_label(field: &str, label: &str) -> Result<String, ApiError> {
    match label.trim() {
        "" => Err(make_invalid_field_error(field, "a label cannot be blank")),
        label if label.len() > LONGEST_LABEL => Err(make_invalid_field_error(
            field,
            format!(
                "a label may have at most {LONGEST_LABEL} bytes; got {}",
                label.len()
            ),
        )),
        label => Ok(label.to_owned()),
    }
}

impl ExampleInput {
    /// `origin` stands unless the example states its own.
    pub fn validate(
        self,
        origin: Origin,
        spelling: Option<&LabelSchema>,
    ) -> Result<Example, ApiError> {
        let target = match (&self.label, &self.labels, self.value) {
            (None, None, None) => None,
            (Some(label), None, None) => Some(Target::Label(validate_label("label", &label.0)?)),
            (None, Some(labels), None) => {
                let labels = labels
                    .iter()
                    .map(|label| validate_label("labels", &label.0));
                Some(Target::Labels(labels.collect::<Result<_, _>>()?))
            }
            (None, None, Some(value)) if value.abs() <= 1e12 => Some(Target::Value(value)),
            (None, None, _) => {
                return Err(make_invalid_field_error(
                    "value",
                    "expected a number from -1e12 to 1e12",
                ));
            }
            _ => {
                return Err(ErrorCode::InvalidRequest
                    .with_message("set only one of `label`, `labels` and `value`"));
            }
        };
        let fit = |target: Target| {
            spelling.map_or(Ok(target.clone()), |spelling| {
                spelling.normalize_target(&target)
            })
        };
        let text = self.packed(spelling.and_then(|spelling| spelling.columns.as_ref()))?;
        let origin = self.origin.unwrap_or(origin);
        let mut example = Example::new(
            &text,
            target.map(fit).transpose()?,
            origin,
            Timestamp::now(),
        );
        example.random_sample = self.random_sample;
        if let Some(LenientString(id)) = self.id.filter(|id| id.0 != example.id()) {
            if id.is_empty() || id.len() > LONGEST_ID || id == "." || id == ".." {
                return Err(make_invalid_field_error(
                    "id",
                    format!(
                        "expected 1 to {LONGEST_ID} bytes, other than `.` and `..`; got {} bytes",
                        id.len()
                    ),
                ));
            }
            example.external_id = Some(id.into());
        }
        Ok(example)
    }

    /// With no columns to go by, all of a record's are kept, and read as text.
    fn packed(&self, columns: Option<&Columns>) -> Result<Cow<'_, str>, ApiError> {
        let (field, packed) = match (&self.text, &self.record, columns) {
            (Some(text), None, _) => ("text", Cow::from(text)),
            (None, Some(JsonRecord(cells)), None) => (
                "record",
                PackedRecord::pack(cells.iter().map(|(name, value)| (name, value)), []).into(),
            ),
            (None, Some(JsonRecord(cells)), Some(columns)) => {
                let packed = columns
                    .pack_record(cells)
                    .map_err(|error| make_invalid_field_error("record", error.problem))?;
                (
                    "record",
                    if columns.has_records() {
                        packed
                    } else {
                        PackedRecord::parse(&packed).text.to_owned()
                    }
                    .into(),
                )
            }
            _ => {
                return Err(ErrorCode::InvalidRequest
                    .with_message("set exactly one of `text` and `record`"));
            }
        };
        if PackedRecord::parse(&packed).text.trim().is_empty() {
            return Err(make_invalid_field_error(field, "the text is blank"));
        }
        Ok(packed)
    }

    pub fn text_bytes(&self) -> usize {
        let cells = self.record.iter().flat_map(|record| &record.0);
        self.text
            .iter()
            .chain(cells.map(|(_, value)| value))
            .map(String::len)
            .sum()
    }

    /// The value of a record's column. A plain text has only `text`.
    pub fn get_cell(&self, column: &str) -> &str {
        let mut cells = self.record.iter().flat_map(|record| &record.0);
        let value = cells
            .find(|(name, _)| name == column)
            .map(|(_, value)| value);
        value
            .or(self.text.as_ref().filter(|_| column == "text"))
            .map_or("", String::as_str)
    }

    /// Its id, text, target, origin and time. Several labels are a JSON list, which the corpus reader knows.
    pub fn to_cells(&self) -> [String; 5] {
        let name = |name: &Option<LenientString>| name.as_ref().map(|name| name.0.clone());
        let labels = || {
            self.labels
                .as_ref()
                .map(|labels| serde_json::json!(labels).to_string())
        };
        let target = name(&self.label)
            .or_else(labels)
            .or(self.value.map(|value| value.to_string()));
        let origin = self.origin.map(|origin| origin.to_string());
        [
            name(&self.id),
            self.text.clone().or_else(|| {
                Some(
                    self.record
                        .as_ref()?
                        .0
                        .iter()
                        .map(|(name, value)| format!("{name}: {value}"))
                        .collect::<Vec<_>>()
                        .join("\n"),
                )
            }),
            target,
            origin,
            self.time.clone(),
        ]
        .map(Option::unwrap_or_default)
    }

    /// How an example is shown and exported.
    pub fn from_example(example: &Example, target: Option<&Target>) -> Self {
        let names = |labels: &[String]| {
            labels
                .iter()
                .cloned()
                .map(LenientString)
                .collect::<Vec<_>>()
        };
        let record = PackedRecord::parse(&example.text);
        let mut shown = Self {
            id: Some(LenientString(example.id().into_owned())),
            text: record.is_plain().then(|| example.text.to_string()),
            record: (!record.is_plain()).then(|| {
                JsonRecord(
                    record
                        .cells()
                        .map(|(name, value)| (name.to_owned(), value.to_owned()))
                        .collect(),
                )
            }),
            origin: Some(example.origin),
            time: Some(
                example
                    .timestamp
                    .to_datetime()
                    .to_rfc3339_opts(chrono::SecondsFormat::Millis, true),
            ),
            random_sample: example.random_sample,
            ..Self::default()
        };
        match target {
            Some(Target::Label(label)) => shown.label = Some(LenientString(label.clone())),
            Some(Target::Labels(labels)) => shown.labels = Some(names(labels)),
            Some(&Target::Value(value)) => shown.value = Some(value),
            None => {}
        }
        shown
    }
}

impl ExampleInputList {
    /// Whether a body that starts so is `{"examples": …}`.
    pub fn has_json_prefix(start: &[u8]) -> bool {
        let inside = json::strip_bom(start).trim_ascii_start().strip_prefix(b"{");
        inside.is_some_and(|inside| inside.trim_ascii_start().starts_with(b"\"examples\""))
    }

    pub fn parse(body: &[u8]) -> Result<Self, ApiError> {
        json::parse_json(body)
    }

    /// Checks them all, so that one mistake stores none.
    pub fn validate(
        self,
        origin: Origin,
        spelling: Option<&LabelSchema>,
    ) -> Result<Vec<Example>, ApiError> {
        let check = |(index, given): (usize, ExampleInput)| {
            given
                .validate(origin, spelling)
                .map_err(|failure| failure.with_context(&format!("examples[{index}]: ")))
        };
        self.examples.into_iter().enumerate().map(check).collect()
    }
}

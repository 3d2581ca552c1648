//! Hugging Face's text-classification protocol.

use axum::extract::Request;
use axum::response::Response;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use termwise_core::model::{OptionError, PredictOptions, Prediction, Task};
use utoipa::ToSchema;

use super::ModelPath;
use crate::api_error::ApiError;
use crate::http::body::BufferedResponse;
use crate::http::json::JsonWriter;
use crate::http::memory_budget::RequestMemory;
use crate::http::options::PathParams;
use crate::http::prediction_executor::{ParsedRequest, Protocol, Texts, build_prediction_router};
use crate::http::serde_helpers::{IgnoredObject, LenientU32, ObjectOnly, OneOrMany};
use crate::http::{AppState, AuthenticatedPrincipal};
use crate::json::parse_json;
use crate::service::ResolvedVersion;
use crate::store::ModelName;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct HfRequest<'a> {
    #[serde(borrow)]
    #[schema(value_type = HfInputs)]
    inputs: OneOrMany<'a>,
    #[schema(value_type = Option<HfParameters>)]
    parameters: Option<ObjectOnly<HfParameters>>,
    /// Ignored. Older clients send caching and model-loading options here.
    #[serde(rename = "options")]
    #[schema(value_type = Option<Object>)]
    _options: Option<ObjectOnly<IgnoredObject>>,
}

/// A text, or a list of texts.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only describes a field in the OpenAPI document")]
enum HfInputs {
    One(String),
    Many(Vec<String>),
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct HfParameters {
    /// The number of labels to list. Default: all.
    #[schema(value_type = Option<u32>, minimum = 1)]
    top_k: Option<LenientU32>,
    function_to_apply: Option<HfFunction>,
    /// `false` is equivalent to a `top_k` of 1, and `true` lists all labels.
    return_all_scores: Option<bool>,
    /// Ignored, like the other transformer tokenizer parameters below. Texts are never truncated.
    #[serde(rename = "truncation", alias = "truncate")]
    #[schema(value_type = Option<Value>)]
    _truncation: Option<IgnoredAny>,
    #[serde(rename = "truncation_direction")]
    #[schema(value_type = Option<Value>)]
    _truncation_direction: Option<IgnoredAny>,
    #[serde(rename = "max_length")]
    #[schema(value_type = Option<Value>)]
    _max_length: Option<IgnoredAny>,
    #[serde(rename = "padding")]
    #[schema(value_type = Option<Value>)]
    _padding: Option<IgnoredAny>,
    #[serde(rename = "add_special_tokens")]
    #[schema(value_type = Option<Value>)]
    _add_special_tokens: Option<IgnoredAny>,
    #[serde(rename = "batch_size")]
    #[schema(value_type = Option<Value>)]
    _batch_size: Option<IgnoredAny>,
}

/// If specified, it must match the model's task: `softmax` for classification, `sigmoid` for
/// multi-label and `none` for regression.
#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum HfFunction {
    Softmax,
    Sigmoid,
    None,
}

#[derive(Serialize, ToSchema)]
struct HfScore<'a> {
    /// The label; `value` for a regression model.
    label: &'a str,
    /// The label's probability, or the predicted value. It is 0 for a `fallback_label` that is not
    /// one of the model's labels.
    score: f32,
    /// The rule that selected the label. Present only on the first label.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'a str>,
    /// Present, and true, when the built-in starter model made the prediction.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    starter: bool,
}

/// Classify as a Hugging Face endpoint
///
/// `InferenceClient(model="http://HOST/hf/default").text_classification(text)` calls this route.
#[utoipa::path(post, path = "/hf/{name}", tag = "Hugging Face", params(ModelPath),
    request_body(content = HfRequest, example = json!({"inputs": "Free entry, win cash"})),
    responses((status = 200, description = "For each text, the predicted label and then the other labels by descending probability.",
        body = Vec<Vec<HfScore>>))
)]
pub async fn classify_text(
    app: AppState,
    principal: AuthenticatedPrincipal,
    PathParams(ModelPath { name }): PathParams<ModelPath>,
    request: Request,
) -> Result<Response, ApiError> {
    let body = app.executor.body_reader.read_text(request).await?;
    app.executor
        .execute_request(HfProtocol { name }, principal.0, body)
        .await
}

struct HfProtocol {
    name: ModelName,
}

impl Protocol for HfProtocol {
    type Options = HfParameters;

    fn parse_request<'a>(
        &'a self,
        body: &'a [u8],
    ) -> Result<ParsedRequest<'a, HfParameters>, ApiError> {
        let request: HfRequest<'_> = parse_json(body)?;
        Ok(ParsedRequest {
            model_name: (*self.name).into(),
            version: None,
            texts: Texts::Many(request.inputs.0),
            records: Vec::new(),
            options: request.parameters.unwrap_or_default().0,
        })
    }

    fn write_response(
        request: ParsedRequest<'_, HfParameters>,
        version: ResolvedVersion<'_>,
        memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError> {
        let ParsedRequest {
            texts,
            options: parameters,
            ..
        } = &request;
        parameters.validate(version.loaded_version.model.task())?;
        let max_labels = parameters.max_labels();
        // Model settings can select any label, so all the probabilities are needed with a policy.
        let has_policy = version.policy.is_some();
        let options = PredictOptions {
            top_terms: 0,
            top_labels: max_labels.filter(|_| !has_policy),
            ..PredictOptions::default()
        };
        let router = build_prediction_router(version, &options, texts.len())?;
        let starter = version.loaded_version.is_starter();

        let mut writer = JsonWriter::new(memory, 256 * texts.len())?;
        writer.write_array(texts.iter(), |writer, text| {
            let mut prediction = router.predict(&text.0).prediction;
            if has_policy {
                move_predicted_label_first(&mut prediction);
            }
            let mut rule = prediction.rule;
            let scores = prediction
                .probabilities
                .into_iter()
                .chain(prediction.value.map(|value| ("value", value)))
                .take(max_labels.unwrap_or(usize::MAX));
            writer.write_array(scores, |writer, (label, score)| {
                writer.write_value(&HfScore {
                    label,
                    score,
                    rule: rule.take(),
                    starter,
                })
            })
        })?;
        Ok(writer.into_response())
    }
}

impl HfParameters {
    fn validate(&self, task: Task) -> Result<(), OptionError> {
        let (model_function, function_name) = match task {
            Task::Classification => (HfFunction::Softmax, "softmax"),
            Task::Multilabel => (HfFunction::Sigmoid, "sigmoid"),
            Task::Regression => (HfFunction::None, "none"),
        };
        if self
            .function_to_apply
            .is_some_and(|function| function != model_function)
        {
            let problem = format!("this model supports only `{function_name}`; omit the field");
            return Err(OptionError::new("function_to_apply", problem));
        }
        if matches!(self.top_k, Some(LenientU32(0))) {
            let problem = "the value is 0; it must be at least 1".to_owned();
            return Err(OptionError::new("top_k", problem));
        }
        Ok(())
    }

    fn max_labels(&self) -> Option<usize> {
        let top_one_limit = (self.return_all_scores == Some(false)).then_some(1);
        self.top_k.map(usize::from).or(top_one_limit)
    }
}

/// Moves the predicted label to the front of `probabilities`, where clients read it. A threshold,
/// rule or fallback can select a label that is not the most probable.
fn move_predicted_label_first(prediction: &mut Prediction<'_>) {
    let first_label = prediction
        .labels
        .as_ref()
        .and_then(|labels| labels.first().copied());
    let Some(predicted_label) = prediction.label.or(first_label) else {
        return;
    };
    let entry = prediction
        .probabilities
        .extract_if(.., |(label, _)| *label == predicted_label)
        .next()
        .unwrap_or((predicted_label, 0.0));
    prediction.probabilities.insert(0, entry);
}

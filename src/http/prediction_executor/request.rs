//! The interface between a protocol and the executor, and the parsed request that they exchange.

use std::borrow::Cow;
use std::ops::Deref;
use std::range::Range;

use termwise_core::message::Message;
use termwise_core::model::Model;

use crate::api_error::{ApiError, ErrorCode};
use crate::http::body::BufferedResponse;
use crate::http::memory_budget::RequestMemory;
use crate::json::{JsonRecord, JsonText};
use crate::service::ResolvedVersion;

/// A wire format for requests and responses. A value holds what the path and the headers specify.
pub(in crate::http) trait Protocol: Send + Sync + 'static {
    /// The request fields that only [`write_response`](Self::write_response) reads.
    type Options: Send + Sync + 'static;

    /// Whether every request runs on the CPU pool, regardless of its size.
    const REQUIRES_CPU_POOL: bool = false;

    fn parse_request<'a>(
        &'a self,
        body: &'a [u8],
    ) -> Result<ParsedRequest<'a, Self::Options>, ApiError>;

    /// Predicts `request.texts` with `version`, and serializes the results.
    fn write_response(
        request: ParsedRequest<'_, Self::Options>,
        version: ResolvedVersion<'_>,
        memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError>;

    /// Runs instead of [`write_response`](Self::write_response) when resolving the version fails
    /// with `error`. A protocol that can respond without a model overrides it.
    fn handle_unresolved_version(
        _request: ParsedRequest<'_, Self::Options>,
        error: ApiError,
        _memory: &mut RequestMemory<'_>,
    ) -> Result<BufferedResponse, ApiError> {
        Err(error)
    }
}

/// A request in protocol-independent form. Texts without escape sequences borrow from the body.
pub(in crate::http) struct ParsedRequest<'a, Options> {
    pub model_name: Cow<'a, str>,
    /// `None` selects the active version.
    pub version: Option<u32>,
    pub texts: Texts<'a>,
    /// The alternative to `texts`. The executor encodes these into `texts`.
    pub records: Vec<JsonRecord>,
    pub options: Options,
}

/// A list of texts that needs no allocation for a single text.
pub(in crate::http) enum Texts<'a> {
    One(JsonText<'a>),
    Many(Vec<JsonText<'a>>),
}

impl<'a> Deref for Texts<'a> {
    type Target = [JsonText<'a>];

    #[inline]
    fn deref(&self) -> &Self::Target {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

/// A [`ParsedRequest`] with byte ranges in place of references, so that it can change threads
/// together with its body. No text is copied.
pub(super) struct DetachedRequest<Options> {
    pub model_name: String,
    pub version: Option<u32>,
    texts: Vec<DetachedText>,
    records: Vec<JsonRecord>,
    options: Options,
}

enum DetachedText {
    BodyRange(Range<usize>),
    Owned(String),
}

impl<Options> ParsedRequest<'_, Options> {
    pub(super) fn estimate_record_bytes(&self) -> usize {
        estimate_record_bytes(&self.records)
    }

    /// Moves `records` into `texts`, encoded for the input columns of `model`.
    pub(super) fn encode_records(&mut self, model: &Model) -> Result<(), ApiError> {
        let record_count = self.records.len();
        let encode_record = |(index, record): (usize, JsonRecord)| match model.record(&record.0) {
            Ok(text) => Ok(JsonText(text.into())),
            Err(error) if record_count == 1 => Err(error.message()),
            Err(error) => Err(Message::for_option(
                "records",
                format!("at index {index}, {}", error.problem),
            )),
        };
        let texts = std::mem::take(&mut self.records)
            .into_iter()
            .enumerate()
            .map(encode_record)
            .collect::<Result<_, _>>()
            .map_err(|message| ErrorCode::InvalidRequest.with_structured_message(message))?;
        self.texts = Texts::Many(texts);
        Ok(())
    }

    /// Ends the borrow of `body`, from which this request was parsed.
    pub(super) fn detach(self, body: &[u8]) -> DetachedRequest<Options> {
        let detach_text = |text: JsonText<'_>| match body.subslice_range(text.0.as_bytes()) {
            Some(range) if !range.is_empty() => DetachedText::BodyRange(range),
            _ => DetachedText::Owned(text.0.into_owned()),
        };
        DetachedRequest {
            model_name: self.model_name.into_owned(),
            version: self.version,
            texts: match self.texts {
                Texts::One(text) => vec![detach_text(text)],
                Texts::Many(texts) => texts.into_iter().map(detach_text).collect(),
            },
            records: self.records,
            options: self.options,
        }
    }
}

impl<Options> DetachedRequest<Options> {
    pub fn estimate_record_bytes(&self) -> usize {
        estimate_record_bytes(&self.records)
    }

    /// Reverses [`ParsedRequest::detach`], given the same `body`.
    pub fn attach(self, body: &[u8]) -> ParsedRequest<'_, Options> {
        let attach_text = |text| {
            JsonText(match text {
                DetachedText::BodyRange(range) => Cow::Borrowed(
                    str::from_utf8(&body[range])
                        .expect("the range was taken from a `str` in `body`"),
                ),
                DetachedText::Owned(text) => Cow::Owned(text),
            })
        };
        ParsedRequest {
            model_name: self.model_name.into(),
            version: self.version,
            texts: Texts::Many(self.texts.into_iter().map(attach_text).collect()),
            records: self.records,
            options: self.options,
        }
    }
}

/// Estimates the memory of `records` and of the texts that they are encoded to.
fn estimate_record_bytes(records: &[JsonRecord]) -> usize {
    const OVERHEAD_BYTES_PER_CELL: usize = 100;
    records
        .iter()
        .flat_map(|record| &record.0)
        .map(|(name, value)| OVERHEAD_BYTES_PER_CELL + 2 * (name.len() + value.len()))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detach_and_attach_preserve_texts_without_copying() {
        let body = r#"["café", "", "line\nbreak", "last"]"#.as_bytes();
        let texts: Vec<JsonText<'_>> = serde_json::from_slice(body).unwrap();
        let get_addresses = |texts: &[JsonText<'_>]| [0, 2, 3].map(|index| texts[index].0.as_ptr());
        let expected_addresses = get_addresses(&texts);
        let request = ParsedRequest {
            model_name: "spam".into(),
            version: Some(3),
            texts: Texts::Many(texts),
            records: Vec::new(),
            options: (),
        };

        let request = request.detach(body).attach(body);

        let actual_texts: Vec<&str> = request.texts.iter().map(|text| &*text.0).collect();
        assert_eq!(actual_texts, ["café", "", "line\nbreak", "last"]);
        assert_eq!(get_addresses(&request.texts), expected_addresses);
        assert_eq!((&*request.model_name, request.version), ("spam", Some(3)));
    }
}

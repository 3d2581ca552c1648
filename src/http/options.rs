//! Extractors for path parameters, and for options in the query string and form fields.

use axum::extract::{FromRequestParts, Path};
use axum::http::Uri;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use termwise_core::message::Message;
use utoipa::IntoParams;
use utoipa::openapi::path::Parameter;

use crate::api_error::{ApiError, ErrorCode};

/// A request's options as name-value pairs. [`Self::parse_group`] deserializes a typed subset.
pub(super) struct RequestOptions(Vec<(String, String)>);

/// Lists the names of the parameters that `T` declares.
pub(super) fn list_option_names<T: IntoParams>() -> Vec<String> {
    let parameters = T::into_params(|| None).into_iter();
    parameters.map(|parameter| parameter.name).collect()
}

impl RequestOptions {
    pub fn from_uri(uri: &Uri) -> Result<Self, ApiError> {
        let mut options = Self(Vec::new());
        for (name, value) in form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()) {
            options.add_option(name.into_owned(), value.into_owned())?;
        }
        Ok(options)
    }

    pub fn add_option(&mut self, name: String, value: String) -> Result<(), ApiError> {
        // This exceeds every route's option count, and bounds the quadratic duplicate check below.
        const MAX_OPTIONS: usize = 100;
        if self.0.len() == MAX_OPTIONS {
            return Err(ErrorCode::InvalidOption
                .with_message(format!("the request has more than {MAX_OPTIONS} options")));
        }
        match self
            .0
            .iter()
            .find(|(existing_name, _)| *existing_name == name)
        {
            None => self.0.push((name, value)),
            Some((_, existing_value)) if *existing_value == value => {}
            Some(_) => {
                let message = format!("`{name:.64}` is given twice, with different values");
                return Err(ErrorCode::InvalidOption.with_message(message));
            }
        }
        Ok(())
    }

    /// Returns an error for the first option whose name is not in `allowed_names`.
    pub fn reject_unknown(&self, allowed_names: &[impl AsRef<str>]) -> Result<(), ApiError> {
        self.0
            .iter()
            .try_for_each(|(name, _)| check_option_name(name, allowed_names))
    }

    /// Deserializes `T` from the options that it declares, and ignores the other options.
    pub fn parse_group<T: IntoParams + DeserializeOwned>(&self) -> Result<T, ApiError> {
        let parameters = T::into_params(|| None);
        let group_options = self.0.iter().filter_map(|(name, value)| {
            let parameter = parameters
                .iter()
                .find(|candidate| candidate.name == *name)?;
            // Python clients send `True`, and R clients send `TRUE`.
            let lowercase_value = is_boolean(parameter).then(|| value.to_ascii_lowercase());
            Some((name, lowercase_value.unwrap_or_else(|| value.clone())))
        });
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(group_options)
            .finish();
        let pairs = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
        serde_path_to_error::deserialize(pairs).map_err(|error| {
            let (option, message) = (error.path().to_string(), error.inner().to_string());
            ErrorCode::InvalidOption.with_structured_message(Message::for_option(&option, message))
        })
    }
}

fn is_boolean(parameter: &Parameter) -> bool {
    let schema_type = &serde_json::json!(parameter.schema)["type"];
    schema_type == "boolean" || schema_type[0] == "boolean"
}

pub(super) fn check_option_name(
    name: &str,
    allowed_names: &[impl AsRef<str>],
) -> Result<(), ApiError> {
    let allowed_names: Vec<&str> = allowed_names.iter().map(AsRef::as_ref).collect();
    if allowed_names.contains(&name) {
        return Ok(());
    }
    Err(
        ErrorCode::InvalidOption.with_message(match allowed_names[..] {
            [] => format!("unknown option `{name:.64}`; this route accepts no query parameters"),
            _ => format!(
                "unknown option `{name:.64}`; this route accepts {}",
                allowed_names.join(", ")
            ),
        }),
    )
}

impl<S: Sync> FromRequestParts<S> for RequestOptions {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Self::from_uri(&parts.uri)
    }
}

/// A wrapper for axum's [`Path`] extractor that rejects with an [`ApiError`].
pub(super) struct PathParams<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for PathParams<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        match Path::from_request_parts(parts, state).await {
            Ok(Path(values)) => Ok(Self(values)),
            Err(rejection) => Err(ErrorCode::InvalidRequest.with_message(rejection.body_text())),
        }
    }
}

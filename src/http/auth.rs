//! Authentication and authorization with the admin token, the prediction key and stored API keys.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use subtle::ConstantTimeEq;

use crate::api_error::{ApiError, ErrorCode};
use crate::service::{ApiKey, KEY_PREFIX, ModelCache, ServingSnapshot};
use crate::store::keys::KeyRole;

/// The minimum role that a route requires. `None` means that the route is public.
pub(super) type RequiredRole = Option<KeyRole>;

/// Checks bearer tokens against the two configured secrets and the stored API keys.
pub struct Authenticator {
    admin_token: Option<String>,
    prediction_key: Option<String>,
    pub(super) models: Arc<ModelCache>,
}

/// The identity of a request's client.
#[derive(Clone)]
pub(super) enum Principal {
    Anonymous,
    /// The client sent the prediction key, which is valid for every model.
    PredictionKey,
    Admin,
    Key(Arc<ApiKey>),
}

fn make_forbidden_error(message: String) -> ApiError {
    ErrorCode::Forbidden.with_message(message)
}

impl Authenticator {
    /// Creates an authenticator that reads API keys from the snapshot of `models`.
    ///
    /// # Errors
    ///
    /// Returns a message that names the setting if a secret is not a valid bearer token, or if both
    /// secrets are equal.
    pub fn new(
        admin_token: Option<String>,
        prediction_key: Option<String>,
        models: Arc<ModelCache>,
    ) -> Result<Self, String> {
        for (setting, secret) in [
            ("admin_token", &admin_token),
            ("prediction_key", &prediction_key),
        ] {
            let is_valid_token = |value: &String| {
                !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_graphic())
            };
            if !secret.iter().all(is_valid_token) {
                return Err(format!(
                    "{setting} must be one or more printable ASCII characters, with no spaces"
                ));
            }
        }
        if admin_token.is_some() && admin_token == prediction_key {
            return Err("prediction_key must differ from admin_token".to_owned());
        }
        Ok(Self {
            admin_token,
            prediction_key,
            models,
        })
    }

    fn authenticate_token(&self, token: &str) -> Principal {
        let matches_secret = |secret: &Option<String>| {
            secret
                .as_ref()
                .is_some_and(|secret| secret.as_bytes().ct_eq(token.as_bytes()).into())
        };
        if matches_secret(&self.admin_token) {
            return Principal::Admin;
        }
        if matches_secret(&self.prediction_key) {
            return Principal::PredictionKey;
        }
        self.models
            .snapshot()
            .keys
            .find_key(token)
            .cloned()
            .map_or(Principal::Anonymous, Principal::Key)
    }

    /// Authenticates the request, then checks `required_role` and the key's rate limit. Access to
    /// a model is checked separately, by [`Principal::check_model_access`].
    #[inline]
    pub(super) fn authorize(
        &self,
        required_role: RequiredRole,
        headers: &HeaderMap,
    ) -> Result<Principal, ApiError> {
        let token = parse_bearer_token(headers);
        let principal = token.map_or(Principal::Anonymous, |token| self.authenticate_token(token));
        let Some(role) = required_role else {
            return Ok(principal);
        };
        let message = match (&principal, role, token) {
            (Principal::Admin, ..) | (Principal::PredictionKey, KeyRole::Predict, _) => {
                return Ok(principal);
            }
            (Principal::Key(key), ..) if key.info.role < role => {
                return Err(make_forbidden_error(format!(
                    "this route requires the role {role}, but the key has the role {}",
                    key.info.role
                )));
            }
            (Principal::Key(key), ..) if key.check_rate_limit() => return Ok(principal),
            (Principal::Key(_), ..) => {
                return Err(ErrorCode::RateLimited.with_message(
                    "the key exceeded its rate limit (rate_per_second); retry later",
                ));
            }
            (Principal::Anonymous, _, Some(token)) if token.starts_with(KEY_PREFIX) => {
                "the key is unknown or has been revoked".into()
            }
            // Clients written for other services send unrelated tokens, which are ignored.
            (_, KeyRole::Predict, _) if self.prediction_key.is_none() => return Ok(principal),
            (_, role, token) => {
                let credential_name = if role == KeyRole::Predict {
                    "the prediction key"
                } else {
                    "the admin token"
                };
                match token {
                    Some(_) => {
                        format!("the bearer token is neither {credential_name} nor an API key")
                    }
                    None => format!(
                        "this route requires {credential_name} or an API key: send the header \
                         `Authorization: Bearer TOKEN`"
                    ),
                }
            }
        };
        Err(ErrorCode::Unauthorized.with_message(message))
    }

    /// Returns whether `principal` may read the name and labels of `model`.
    pub(super) fn can_view_model(&self, principal: &Principal, model: &str) -> bool {
        let is_public = self.prediction_key.is_none()
            && !self.models.snapshot().keys.requires_authentication(model);
        is_public || !matches!(principal, Principal::Anonymous) && principal.can_access_model(model)
    }
}

impl Principal {
    pub fn role(&self) -> Option<KeyRole> {
        match self {
            Self::Anonymous => None,
            Self::PredictionKey => Some(KeyRole::Predict),
            Self::Admin => Some(KeyRole::Admin),
            Self::Key(key) => Some(key.info.role),
        }
    }

    /// Returns `false` only for an API key whose scope excludes `model`.
    pub fn can_access_model(&self, model: &str) -> bool {
        match self {
            Self::Key(key) => key.info.can_access_model(model),
            _ => true,
        }
    }

    pub fn check_model_access(&self, model: &str) -> Result<(), ApiError> {
        self.can_access_model(model).then_some(()).ok_or_else(|| {
            make_forbidden_error(format!("the key has no access to model `{model:.64}`"))
        })
    }

    pub fn can_pin_version(&self) -> bool {
        !matches!(self, Self::Key(key) if key.info.role < KeyRole::Admin)
    }

    pub fn can_view_terms(&self) -> bool {
        !matches!(self, Self::Key(key) if !key.info.explain)
    }

    #[inline]
    pub fn check_prediction_access(
        &self,
        snapshot: &ServingSnapshot,
        model: &str,
        version: Option<u32>,
    ) -> Result<(), ApiError> {
        if matches!(self, Self::Anonymous) && snapshot.keys.requires_authentication(model) {
            let message = format!(
                "model `{model:.64}` requires an API key: send the header \
                 `Authorization: Bearer KEY`"
            );
            return Err(ErrorCode::Unauthorized.with_message(message));
        }
        self.check_model_access(model)?;
        let is_active = |version| {
            snapshot
                .find_version(model, None)
                .is_ok_and(|active_version| active_version.version == version)
        };
        match version.filter(|&version| self.role() != Some(KeyRole::Admin) && !is_active(version))
        {
            Some(version) if !self.can_pin_version() => Err(make_forbidden_error(format!(
                "version {version} is not active, and the key may use only the active version"
            ))),
            Some(version) if snapshot.has_erased_texts(model, version) => {
                Err(make_forbidden_error(format!(
                    "version {version} was trained on texts that have been erased; \
                     use the active version"
                )))
            }
            _ => Ok(()),
        }
    }
}

fn parse_bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

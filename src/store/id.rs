use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The id of a job, and of the files of the version that the job creates. Ids sort by creation time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, pattern = "^[0-9a-f]{24}$", example = "019b7ec2a1c45f0e9d3b7a61")]
pub struct Id(String);

impl Id {
    /// An id that no other process has: the time in milliseconds, then 48 random bits.
    pub fn generate() -> Self {
        let now = Utc::now().timestamp_millis();
        let random = getrandom::u64().expect("the OS random number generator should be available");
        Self(format!("{now:012x}{:012x}", random >> 16))
    }

    /// When it was made, by its maker's clock.
    pub fn created_at(&self) -> DateTime<Utc> {
        let milliseconds = i64::from_str_radix(&self.0[..12], 16).ok();
        milliseconds
            .and_then(DateTime::from_timestamp_millis)
            .unwrap_or_default()
    }
}

impl TryFrom<String> for Id {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        if id.len() == 24 && id.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')) {
            Ok(Self(id))
        } else {
            Err("an id must be 24 hexadecimal digits, in lower case")
        }
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A model's name: 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, pattern = "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$", example = "default")]
pub struct ModelName(String);

impl ModelName {
    /// The model that a request means when it names none.
    pub const DEFAULT: &str = "default";

    /// The model's folder. `Spam` becomes `!spam`, because some file systems ignore case.
    pub(super) fn path(&self) -> String {
        let mut folder = "models/".to_owned();
        for character in self.0.chars() {
            if character.is_ascii_uppercase() {
                folder.push('!');
            }
            folder.push(character.to_ascii_lowercase());
        }
        folder
    }

    /// Stands for a name in the files that outlast its model.
    pub fn hash_name(name: &str) -> u128 {
        xxhash_rust::xxh3::xxh3_128(name.as_bytes())
    }

    /// The name that a folder's stands for; `None` for a folder that termwise did not make.
    pub(super) fn from_folder(folder: &str) -> Option<Self> {
        let mut characters = folder.chars();
        let mut name = String::new();
        while let Some(character) = characters.next() {
            name.push(match character {
                '!' => characters.next()?.to_ascii_uppercase(),
                other => other,
            });
        }
        name.try_into().ok()
    }
}

impl Default for ModelName {
    fn default() -> Self {
        Self(Self::DEFAULT.to_owned())
    }
}

impl TryFrom<String> for ModelName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
        if name.len() <= 64
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(allowed)
        {
            Ok(Self(name))
        } else {
            Err(
                "a model name is 1 to 64 ASCII letters, digits, `-`, `_` and `.`, \
                 and starts with a letter or digit",
            )
        }
    }
}

impl std::ops::Deref for ModelName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for ModelName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for ModelName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

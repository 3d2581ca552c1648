//! Deserializes a JSON string without copying it, and tolerates lone surrogates.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};

/// A JSON string that may contain a lone surrogate, which JavaScript produces when it truncates a
/// string inside an emoji.
#[derive(Debug, serde::Serialize)]
pub struct JsonText<'a>(pub Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for JsonText<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Unlike `deserialize_str`, `deserialize_bytes` in serde_json accepts lone surrogates.
        deserializer.deserialize_bytes(JsonTextVisitor)
    }
}

pub struct JsonTextVisitor;

impl<'de> Visitor<'de> for JsonTextVisitor {
    type Value = JsonText<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        match str::from_utf8(bytes) {
            Ok(text) => Ok(JsonText(Cow::Borrowed(text))),
            Err(_) => self.visit_bytes(bytes),
        }
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        let text = String::from_utf8(bytes.to_vec())
            .or_else(|error| String::from_utf8(replace_surrogates(error.into_bytes())))
            .map_err(|_| E::custom("the text is not UTF-8"))?;
        Ok(JsonText(Cow::Owned(text)))
    }
}

/// Replaces each lone surrogate with U+FFFD. Both have the same length in bytes, UTF-16 units and
/// code points, so spans remain valid for the original text.
fn replace_surrogates(mut bytes: Vec<u8>) -> Vec<u8> {
    for offset in 0..bytes.len() {
        if let [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] = bytes[offset..] {
            bytes[offset..offset + 3].copy_from_slice("\u{fffd}".as_bytes());
        }
    }
    bytes
}

//! Deserializers for JSON request fields for which serde's default is too strict or too lenient.

use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};

pub(super) use crate::json::JsonText;
use crate::json::JsonTextVisitor;

/// A `u32` that also accepts integral floats, because some JSON clients serialize 5 as `5.0`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct LenientU32(pub u32);

impl TryFrom<f64> for LenientU32 {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let integer = number as u32;
        if f64::from(integer) != number {
            return Err(format!("expected an integer from 0 to {}", u32::MAX));
        }
        Ok(Self(integer))
    }
}

impl From<LenientU32> for u32 {
    fn from(integer: LenientU32) -> Self {
        integer.0
    }
}

impl From<LenientU32> for usize {
    fn from(integer: LenientU32) -> Self {
        integer.0 as usize
    }
}

/// A struct that deserializes only from a JSON object. serde's derive also accepts an array.
#[derive(Default)]
pub(super) struct ObjectOnly<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for ObjectOnly<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectOnlyVisitor(PhantomData))
    }
}

struct ObjectOnlyVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectOnlyVisitor<T> {
    type Value = ObjectOnly<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, members: A) -> Result<Self::Value, A::Error> {
        T::deserialize(de::value::MapAccessDeserializer::new(members)).map(ObjectOnly)
    }
}

/// A JSON object whose members are discarded during parsing.
#[derive(Deserialize)]
pub(super) struct IgnoredObject {}

/// A single string or an array of strings.
pub(super) struct OneOrMany<'a>(pub Vec<JsonText<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for OneOrMany<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut texts = Vec::new();
        deserializer.deserialize_bytes(FlattenVisitor {
            texts: &mut texts,
            remaining_depth: 1,
        })?;
        Ok(Self(texts))
    }
}

/// The strings of a tensor: nested arrays, flattened in row-major order.
pub(super) struct NestedTexts<'a>(pub Vec<JsonText<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for NestedTexts<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const MAX_DIMENSIONS: usize = 8;
        let mut texts = Vec::new();
        deserializer.deserialize_seq(FlattenVisitor {
            texts: &mut texts,
            remaining_depth: MAX_DIMENSIONS,
        })?;
        Ok(Self(texts))
    }
}

/// Appends the strings of nested arrays to `texts`.
struct FlattenVisitor<'v, 'de> {
    texts: &'v mut Vec<JsonText<'de>>,
    /// The number of further array nesting levels that are allowed.
    remaining_depth: usize,
}

impl<'de> de::DeserializeSeed<'de> for FlattenVisitor<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl<'de> Visitor<'de> for FlattenVisitor<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.remaining_depth {
            0 => "a string",
            _ => "a list of strings",
        })
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<(), E> {
        JsonTextVisitor
            .visit_borrowed_bytes(bytes)
            .map(|text| self.texts.push(text))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<(), E> {
        JsonTextVisitor
            .visit_bytes(bytes)
            .map(|text| self.texts.push(text))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut sequence: A) -> Result<(), A::Error> {
        let Some(remaining_depth) = self.remaining_depth.checked_sub(1) else {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &self));
        };
        while sequence
            .next_element_seed(FlattenVisitor {
                texts: self.texts,
                remaining_depth,
            })?
            .is_some()
        {}
        Ok(())
    }
}

//! Structured messages. Option names stay separate from the prose, so that each interface can
//! format them in its own syntax, and so does user text, so that it can be redacted.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use crate::user_text::{Redact, Redaction, UserText};

/// A human-readable message whose option and setting names are machine-readable.
///
/// ```
/// use termwise_core::message::{Message, Part};
///
/// let message = Message::from("no column looks like text; set ").option("text_column");
/// assert_eq!(message.to_string(), "no column looks like text; set `text_column`");
/// assert_eq!(message.parts()[1], Part::Option("text_column".into()));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, utoipa::ToSchema)]
#[schema(description = "A message as a list of parts: text, option names and setting names.")]
pub struct Message(Vec<Part>);

/// One segment of a message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[schema(as = MessagePart)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// Text to display verbatim. It may quote a user's text.
    Text(String),
    /// The name of a request option, as its form field is spelled.
    Option(String),
    /// The name of a server setting, as its configuration key is spelled.
    Setting(String),
    /// Text from a user's row. A serialized message contains it as [`Part::Text`].
    #[serde(skip)]
    UserText(UserText),
}

impl Part {
    /// Returns the text of this part, or the name of its option or setting.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Text(text) | Self::Option(text) | Self::Setting(text) => text,
            Self::UserText(text) => text,
        }
    }
}

impl Message {
    /// Creates a message that reports `problem` with the value of `option`.
    pub fn for_option(option: &str, problem: impl Into<Self>) -> Self {
        Self::default().option(option).append(": ").append(problem)
    }

    /// Appends text or another message.
    #[must_use]
    pub fn append(mut self, suffix: impl Into<Self>) -> Self {
        self.0.extend(suffix.into().0);
        self
    }

    /// Appends the name of an option.
    #[must_use]
    pub fn option(mut self, name: &str) -> Self {
        self.0.push(Part::Option(name.to_owned()));
        self
    }

    /// Appends the name of a setting.
    #[must_use]
    pub fn setting(mut self, name: &str) -> Self {
        self.0.push(Part::Setting(name.to_owned()));
        self
    }

    /// Returns a copy in which `transform` has replaced each [`Part::Text`].
    pub fn map_text(&self, transform: impl Fn(&str) -> String) -> Self {
        let transform_part = |part: &Part| match part {
            Part::Text(text) => Part::Text(transform(text)),
            unchanged_part => unchanged_part.clone(),
        };
        self.0.iter().map(transform_part).collect()
    }

    /// Returns the parts in order.
    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    /// Returns the name of the first option in the message.
    pub fn first_option(&self) -> Option<&str> {
        self.0.iter().find_map(|part| match part {
            Part::Option(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Returns whether the message names no option and no setting.
    pub fn is_plain_text(&self) -> bool {
        !(self.0.iter()).any(|part| matches!(part, Part::Option(_) | Part::Setting(_)))
    }
}

impl Redact for Message {
    fn redact(&mut self, redaction: Redaction) -> bool {
        self.0.redact(redaction)
    }
}

impl Redact for Part {
    fn redact(&mut self, redaction: Redaction) -> bool {
        match (self, redaction) {
            // An ellipsis keeps the sentence readable.
            (Self::UserText(text), Redaction::All) => {
                *text = "…".to_owned().into();
                true
            }
            (Self::UserText(text), _) => text.redact(redaction),
            (Self::Text(text), _) => redaction.erase_if_matching(text),
            (Self::Option(_) | Self::Setting(_), _) => false,
        }
    }
}

/// Merges each run of text and user text into one `text` part, because clients do not distinguish
/// the two.
impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_text = |part: &Part| matches!(part, Part::Text(_) | Part::UserText(_));
        let runs = self.0.chunk_by(|a, b| is_text(a) && is_text(b));
        serializer.collect_seq(runs.map(|run| match run {
            [name] if !is_text(name) => name.clone(),
            _ => Part::Text(run.iter().map(Part::as_str).collect()),
        }))
    }
}

impl FromIterator<Part> for Message {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Self {
        Self(parts.into_iter().collect())
    }
}

impl From<Vec<Part>> for Message {
    fn from(parts: Vec<Part>) -> Self {
        Self(parts)
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// Formats option names as the HTTP API does: in backticks, unless the name starts the message.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.0.iter().enumerate() {
            match part {
                Part::Option(name) if index > 0 => write!(f, "`{name}`")?,
                _ => f.write_str(part.as_str())?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn build_message(cell: &str) -> Message {
        Message::from("the “label” column contains ")
            .append(vec![Part::UserText(cell.to_owned().into())])
            .append("; set ")
            .option("task")
    }

    #[test]
    fn redaction_does_not_depend_on_quotation_marks() {
        for cell in ["Ann Lee", "”Ann Lee“", "\"Ann” Lee"] {
            let mut message = build_message(cell);
            assert!(message.redact(Redaction::All));
            assert_eq!(
                message.to_string(),
                "the “label” column contains …; set `task`"
            );
        }
    }

    #[test]
    fn erasure_replaces_only_matching_text() {
        let redaction = Redaction::Matching(&|text| text.contains("Ann"));
        assert!(!build_message("Bob").redact(redaction));
        let mut message = build_message("Ann Lee");
        assert!(message.redact(redaction));
        assert_eq!(message, build_message("[erased]"));
    }

    #[test]
    fn user_text_is_serialized_inside_a_text_part() {
        assert_eq!(
            serde_json::to_value(build_message("Ann")).unwrap(),
            json!([{"text": "the “label” column contains Ann; set "}, {"option": "task"}])
        );
    }
}

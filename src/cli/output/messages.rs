//! Prints errors and warnings to standard error, with option names formatted as CLI flags.

use std::io::Write;

use console::{StyledObject, style};
use termwise_core::message::{Message, Part};
use termwise_core::model::OptionError;
use termwise_corpus::{CorpusError, Summary};
use termwise_train::TrainError;

use super::sanitize_text;
use crate::api_error::ApiError;

/// The process that produced a message. A server's configuration keys cannot be set with this
/// command's flags, so they are formatted differently.
#[derive(Clone, Copy)]
enum MessageSource {
    Command,
    Server,
}

pub fn print_error(error: &anyhow::Error) {
    let mut message = String::new();
    for cause in error.chain().map(format_cause) {
        let cause = cause.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        // Skip a cause that the preceding error already includes in its own message.
        if !message.ends_with(&cause) {
            message += if message.is_empty() { "" } else { ": " };
            message += &cause;
        }
    }
    print_diagnostic(style("error:").red(), &message);
}

fn format_cause(cause: &(dyn std::error::Error + 'static)) -> String {
    if let Some(api_error) = cause.downcast_ref::<ApiError>() {
        return format_message(&api_error.to_structured_message(), MessageSource::Server);
    }
    let message = (cause.downcast_ref().map(CorpusError::message))
        .or_else(|| cause.downcast_ref().map(TrainError::message))
        .or_else(|| cause.downcast_ref().map(OptionError::message));
    message.map_or_else(|| cause.to_string(), |message| format_with_flags(&message))
}

pub fn print_warnings(warnings: impl IntoIterator<Item = impl AsRef<str>>) {
    for warning in warnings {
        print_diagnostic(style("warning:").yellow(), warning.as_ref());
    }
}

/// Prints the parsing warnings in `summary`, each prefixed with `prefix`.
pub fn print_read_warnings(prefix: &str, summary: &Summary) {
    let messages = summary.warning_parts.iter().map(format_with_flags);
    print_warnings(messages.map(|warning| format!("{prefix}{warning}")));
}

fn print_diagnostic(severity: StyledObject<&str>, message: &str) {
    // A failed write to standard error cannot be reported anywhere.
    let _ = writeln!(
        std::io::stderr(),
        "{} {}",
        severity.bold().for_stderr(),
        sanitize_text(message)
    );
}

pub fn format_with_flags(message: &Message) -> String {
    format_message(message, MessageSource::Command)
}

fn format_message(message: &Message, source: MessageSource) -> String {
    let formatted_parts = message.parts().iter().map(|part| match (part, source) {
        (Part::Setting(name), MessageSource::Server) => format!("the server's {name}"),
        (Part::Option(name) | Part::Setting(name), _) => format!("--{}", name.replace('_', "-")),
        _ => part.as_str().to_owned(),
    });
    formatted_parts.collect()
}

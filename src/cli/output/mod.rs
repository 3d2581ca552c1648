//! Human-readable output: tables, reports, explanations and diagnostics.

mod corpus;
mod explanation;
mod messages;
mod report;
mod terminal_writer;

use std::io::Write;

pub use explanation::format_explanation;
pub use messages::{format_with_flags, print_error, print_read_warnings, print_warnings};
pub use report::{describe_operating_point, format_primary_metrics, get_threshold_flag};
pub use terminal_writer::TerminalWriter;

#[derive(clap::Args)]
pub struct OutputArgs {
    /// Print the complete result as JSON instead of tables.
    #[arg(long, global = true)]
    json: bool,
}

impl OutputArgs {
    /// Prints `result` as JSON if `--json` is set, and otherwise the output of `write_text`.
    pub fn print_result(
        &self,
        result: &impl serde::Serialize,
        write_text: impl FnOnce(&mut TerminalWriter),
    ) -> anyhow::Result<()> {
        let text = if self.json {
            escape_control_chars(&serde_json::to_string_pretty(result)?)
        } else {
            let mut writer = TerminalWriter::default();
            write_text(&mut writer);
            writer.into_text()
        };
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }
}

/// Makes untrusted `text` safe to print on one terminal line. Tabs and line breaks become spaces,
/// and other control characters become U+FFFD.
pub fn sanitize_text(text: &str) -> String {
    let sanitize_char = |c: char| match c {
        '\t' | '\n' | '\r' => ' ',
        _ if is_terminal_control(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(sanitize_char).collect()
}

/// Escapes the terminal control characters above U+0020, which `serde_json` leaves unescaped.
fn escape_control_chars(json: &str) -> String {
    let mut escaped_json = String::with_capacity(json.len());
    for c in json.chars() {
        if c > ' ' && is_terminal_control(c) {
            escaped_json += &format!("\\u{:04x}", c as u32);
        } else {
            escaped_json.push(c);
        }
    }
    escaped_json
}

/// Matches control characters and Unicode bidirectional embeddings, overrides and isolates.
fn is_terminal_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn format_percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

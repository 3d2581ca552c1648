//! The `termwise remote settings` subcommand.

use std::path::PathBuf;

use anyhow::Context;
use reqwest::Method;
use serde_json::{Map, Value};

use super::ModelNameArg;
use super::client::Client;
use crate::cli::output::OutputArgs;
use crate::json::parse_json;

#[derive(clap::Args)]
pub struct SettingsArgs {
    /// Set one setting, and leave the others unchanged. The value is parsed as JSON, or else used
    /// as a string: min_confidence=0.7, 'canary={"version": 3, "share": 0.1}'.
    #[arg(long = "set", value_name = "NAME=VALUE")]
    assignments: Vec<String>,
    /// Remove one setting, and leave the others unchanged.
    #[arg(long = "unset", value_name = "NAME")]
    unset_names: Vec<String>,
    /// Replace all settings with the contents of this JSON file.
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    model: ModelNameArg,
}

pub async fn run_settings(
    client: &Client,
    args: SettingsArgs,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let path = format!("models/{}/settings", args.model.name);
    let mut settings: Map<String, Value> = match &args.file {
        Some(file) => {
            let read_settings_file = || anyhow::Ok(parse_json(&std::fs::read(file)?)?);
            read_settings_file().with_context(|| format!("--file {}", file.display()))?
        }
        None => client.get_json(&path).await?,
    };
    for assignment in &args.assignments {
        let (name, value) = assignment
            .split_once('=')
            .with_context(|| format!("--set {assignment}: expected NAME=VALUE"))?;
        settings.insert(
            name.to_owned(),
            serde_json::from_str(value).unwrap_or_else(|_| value.into()),
        );
    }
    // Send null instead of omitting the key, so that the server rejects a misspelled name.
    settings.extend(
        args.unset_names
            .iter()
            .map(|name| (name.clone(), Value::Null)),
    );
    if args.file.is_some() || !args.assignments.is_empty() || !args.unset_names.is_empty() {
        settings = client
            .fetch_json(
                client
                    .build_request(Method::PUT, &path)
                    .body(serde_json::to_vec(&settings)?),
            )
            .await?;
    }
    output.print_result(&settings, |writer| match settings.is_empty() {
        true => writer.write_paragraph("The model has no custom settings."),
        false => writer.write_key_values(
            settings
                .iter()
                .map(|(name, value)| (name.as_str(), value.to_string())),
        ),
    })
}

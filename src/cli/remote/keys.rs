//! Subcommands for a server's API keys.

use reqwest::Method;

use super::client::Client;
use super::{ModelNameArg, format_timestamp};
use crate::cli::output::OutputArgs;
use crate::http::KeyList;
use crate::service::{CreateKeyRequest, CreateKeyResponse};
use crate::store::Id;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the API keys.
    List,
    /// Create an API key. Its secret is shown only once.
    Create(CreateKeyRequest),
    /// Revoke an API key. The models that it protected continue to require authentication.
    Revoke {
        /// The ID of the API key.
        #[arg(value_parser = |id: &str| Id::try_from(id.to_owned()))]
        id: Id,
    },
    /// Allow anonymous predictions from a model whose API keys have all been revoked.
    #[command(name = "open")]
    AllowAnonymous(ModelNameArg),
}

pub async fn run_keys_command(
    client: &Client,
    command: Command,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    match command {
        Command::List => list_keys(client, output).await,
        Command::Create(request) => create_key(client, &request, output).await,
        Command::Revoke { id } => {
            let request = client.build_request(Method::DELETE, &format!("keys/{id}"));
            client.fetch_bytes(request).await.map(drop)
        }
        Command::AllowAnonymous(model) => {
            let request =
                client.build_request(Method::POST, &format!("models/{}/open", model.name));
            client.fetch_bytes(request).await.map(drop)
        }
    }
}

async fn create_key(
    client: &Client,
    request: &CreateKeyRequest,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let created_key: CreateKeyResponse = client.post_json("keys", request).await?;
    output.print_result(&created_key, |writer| {
        writer.write_key_values([
            ("ID", created_key.info.id.to_string()),
            ("Key", created_key.key.clone()),
        ]);
        writer.write_paragraph("Save the key now. It cannot be shown again.");
        writer.write_list(
            "These models now require an API key",
            created_key.info.iter_protected_models().map(str::to_owned),
        );
    })
}

async fn list_keys(client: &Client, output: &OutputArgs) -> anyhow::Result<()> {
    let key_list: KeyList = client.get_json("keys").await?;
    output.print_result(&key_list, |writer| {
        let rows = key_list.keys.iter().map(|key| {
            let rate_limit = key
                .rate_per_second
                .map_or_else(String::new, |rate| rate.to_string());
            [
                key.id.to_string(),
                key.name.clone(),
                key.role.to_string(),
                key.models.join(", "),
                key.explain.to_string(),
                rate_limit,
                format_timestamp(key.created_at),
            ]
        });
        writer.write_table(
            &[
                "ID",
                "Name",
                "Role",
                "Models",
                "Explanations",
                "Requests per second",
                "Created (UTC)",
            ],
            rows,
        );
    })
}

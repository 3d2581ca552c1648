//! Subcommands for the examples and the feedback that a server stores.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use reqwest::Method;
use termwise_corpus::ReadOptions;

use super::ModelNameArg;
use super::client::{Client, FormFile};
use crate::cli::args::{RecordArgs, validate_output_path};
use crate::cli::option_flags::OptionFlags;
use crate::cli::output::{self, OutputArgs, format_percent};
use crate::examples::{LenientString, Origin};
use crate::http::{EraseRequest, ExportFormat, FeedbackRequest, RenameLabelsRequest};
use crate::json::{JsonRecord, JsonText};
use crate::service::{
    EraseResponse, ExampleFilter, ExamplePage, FeedbackResponse, FeedbackStats,
    RenameLabelsResponse,
};
use crate::store::ModelName;
use crate::worker::protocol::AddExamplesResponse;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List or search the examples, oldest first.
    List(ListArgs),
    /// Export the examples to a file.
    Export(ExportArgs),
    /// Add or update examples from a file, without training.
    Add(AddArgs),
    /// Delete an example.
    Delete {
        /// The ID of the example.
        id: String,
        #[command(flatten)]
        model: ModelNameArg,
    },
}

#[derive(clap::Args)]
pub struct ListArgs {
    #[command(flatten)]
    filter: ExampleFilter,
    /// The maximum number of examples to list.
    #[arg(long, short = 'n', default_value_t = 20)]
    limit: u32,
    /// The pagination cursor that was printed with the previous page.
    #[arg(long = "next", value_name = "CURSOR")]
    cursor: Option<String>,
    #[command(flatten)]
    model: ModelNameArg,
}

#[derive(clap::Args)]
pub struct ExportArgs {
    /// The output file. Default: standard output.
    #[arg(long = "out", short, value_name = "FILE")]
    output_path: Option<PathBuf>,
    /// The output format. Default: csv if the output file has that extension, and otherwise jsonl.
    #[arg(long)]
    format: Option<ExportFormat>,
    #[command(flatten)]
    filter: ExampleFilter,
    #[command(flatten)]
    model: ModelNameArg,
}

#[derive(clap::Args)]
pub struct AddArgs {
    /// A file in any format that `train` accepts, or an export of examples.
    file: PathBuf,
    /// The origin to record for the examples.
    #[arg(long)]
    origin: Option<Origin>,
    /// Whether the file has labels. With `false`, its rows are stored as unlabelled texts.
    #[arg(long = "labelled", value_name = "BOOL")]
    is_labelled: Option<bool>,
    #[command(flatten)]
    model: ModelNameArg,
    #[command(flatten, next_help_heading = "Parsing")]
    read_options: OptionFlags<ReadOptions>,
}

#[derive(clap::Args)]
pub struct FeedbackArgs {
    /// The text to give feedback on. If omitted, the feedback statistics of each version are shown.
    #[arg(requires = "target", group = "input")]
    text: Option<String>,
    #[command(flatten)]
    record: RecordArgs,
    /// The correct label. Repeat the flag for a multi-label model.
    #[arg(long, group = "target", requires = "input")]
    label: Vec<String>,
    /// Specify that none of a multi-label model's labels applies to the text.
    #[arg(long, group = "target", requires = "input")]
    no_label: bool,
    /// The correct value, for a regression model.
    #[arg(
        long,
        group = "target",
        requires = "input",
        allow_negative_numbers = true
    )]
    value: Option<f64>,
    /// A custom ID for the example.
    #[arg(long, requires = "input")]
    id: Option<String>,
    /// Mark the text as randomly sampled, that is, selected independently of the prediction.
    #[arg(long, requires = "input")]
    random_sample: bool,
    #[command(flatten)]
    model: ModelNameArg,
}

pub async fn run_examples_command(
    client: &Client,
    command: Command,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    match command {
        Command::List(args) => list_examples(client, args, output).await,
        Command::Export(args) => export_examples(client, args).await,
        Command::Add(args) => add_examples(client, args, output).await,
        Command::Delete { id, model } => delete_example(client, &model.name, &id).await,
    }
}

async fn list_examples(client: &Client, args: ListArgs, output: &OutputArgs) -> anyhow::Result<()> {
    let pagination_query =
        serde_urlencoded::to_string((("limit", args.limit), ("next", args.cursor)))?;
    let path = build_examples_path(&args.model.name, &args.filter, &pagination_query)?;
    let page: ExamplePage = client.get_json(&path).await?;
    output.print_result(&page, |writer| {
        let rows = page.examples.iter().map(|example| {
            let [id, text, target, origin, _] = example.to_cells();
            [id, origin, target, text]
        });
        writer.write_table(&["ID", "Origin", "Label", "Text"], rows);
        let next_page_hint = page
            .next
            .as_ref()
            .map(|cursor| format!(" For the next page, add --next {cursor}"));
        writer.write_paragraph(format!(
            "Showing {} of {} examples.{}",
            page.examples.len(),
            page.total,
            next_page_hint.unwrap_or_default()
        ));
    })
}

async fn add_examples(client: &Client, args: AddArgs, output: &OutputArgs) -> anyhow::Result<()> {
    let query =
        serde_urlencoded::to_string((("origin", args.origin), ("labelled", args.is_labelled)))?;
    let path = build_examples_path(&args.model.name, &*args.read_options, &query)?;
    let file = FormFile {
        field_name: "file",
        path: &args.file,
    };
    let response: AddExamplesResponse = client.upload_files(&path, &[file]).await?;
    if let Some(summary) = &response.corpus {
        output::print_read_warnings("", summary);
    }
    output.print_result(&response, |writer| {
        if let Some(summary) = &response.corpus {
            writer.write_corpus_summary(summary);
        }
        writer.write_paragraph(format!(
            "Stored {} examples. To train on them, run: \
             termwise remote train --from-examples --model {}",
            response.stored_count, args.model.name
        ));
    })
}

async fn delete_example(client: &Client, name: &ModelName, id: &str) -> anyhow::Result<()> {
    // Form encoding writes a space as `+`, but a URL path requires `%20`.
    let encoded_id: String = form_urlencoded::byte_serialize(id.as_bytes()).collect();
    let path = format!("models/{name}/examples/{}", encoded_id.replace('+', "%20"));
    client
        .fetch_bytes(client.build_request(Method::DELETE, &path))
        .await
        .map(drop)
}

fn build_examples_path(
    name: &ModelName,
    options: &impl serde::Serialize,
    extra_query: &str,
) -> anyhow::Result<String> {
    Ok(format!(
        "models/{name}/examples?{}&{extra_query}",
        serde_urlencoded::to_string(options)?
    ))
}

async fn export_examples(client: &Client, args: ExportArgs) -> anyhow::Result<()> {
    let output_path = args.output_path.as_deref();
    let has_csv_extension = output_path
        .and_then(|output_path| output_path.extension())
        .is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
    let format = args.format.unwrap_or(if has_csv_extension {
        ExportFormat::Csv
    } else {
        ExportFormat::Jsonl
    });
    let format_query = serde_urlencoded::to_string([("format", format)])?;
    let path = build_examples_path(&args.model.name, &args.filter, &format_query)?;
    if let Some(output_path) = output_path {
        validate_output_path(output_path, [])?;
    }
    let mut response = client
        .send_request(client.build_request(Method::GET, &path))
        .await?;
    let mut file: Box<dyn Write> = match output_path {
        Some(output_path) => Box::new(
            std::fs::File::create(output_path)
                .with_context(|| format!("--out {}", output_path.display()))?,
        ),
        None => Box::new(std::io::stdout()),
    };
    while let Some(chunk) = response
        .chunk()
        .await
        .map_err(|error| client.map_transport_error(error))?
    {
        file.write_all(&chunk)?;
    }
    Ok(file.flush()?)
}

pub async fn run_feedback(
    client: &Client,
    args: FeedbackArgs,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let record = Some(JsonRecord(args.record.fields)).filter(|cells| !cells.0.is_empty());
    if args.text.is_none() && record.is_none() {
        return show_feedback_stats(client, &args.model.name, output).await;
    }
    let feedback = FeedbackRequest {
        model: Some(args.model.name),
        text: args.text.map(|text| JsonText(text.into())),
        record,
        label: <[_; 1]>::try_from(args.label.clone())
            .ok()
            .map(|[label]| LenientString(label)),
        labels: (args.no_label || args.label.len() > 1)
            .then(|| args.label.into_iter().map(LenientString).collect()),
        value: args.value,
        id: args.id.map(LenientString),
        random_sample: args.random_sample,
    };
    let response: FeedbackResponse = client.post_json("feedback", &feedback).await?;
    output::print_warnings(
        response
            .new_labels
            .iter()
            .map(|label| format!("{label:?} is a new label.")),
    );
    output.print_result(&response, |writer| {
        let prediction_note = response
            .prediction
            .as_ref()
            .map(|prediction| format!(" The active version predicts {prediction}."));
        writer.write_paragraph(format!(
            "Stored example {}.{}",
            response.id,
            prediction_note.unwrap_or_default()
        ));
    })
}

async fn show_feedback_stats(
    client: &Client,
    name: &ModelName,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let stats: FeedbackStats = client.get_json(&format!("models/{name}/feedback")).await?;
    output.print_result(&stats, |writer| {
        let rows = stats.versions.iter().map(|version| {
            let counts = [
                version.version as usize,
                version.received,
                version.corrections,
                version.random_sample,
            ];
            let metric = version
                .accuracy
                .map(format_percent)
                .or(version.rmse.map(|rmse| format!("RMSE {rmse:.4}")));
            counts
                .map(|count| count.to_string())
                .into_iter()
                .chain([metric.unwrap_or_default()])
        });
        writer.write_table(
            &[
                "Version",
                "Received",
                "Corrections",
                "Random sample",
                "Sample metric",
            ],
            rows,
        );
        writer.write_paragraph(
            "Accuracy is estimated only from feedback sent with --random-sample, because \
             corrections are a biased sample.",
        );
    })
}

pub async fn rename_labels(
    client: &Client,
    name: &ModelName,
    old_labels: Vec<String>,
    new_label: String,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let label_mapping = old_labels
        .into_iter()
        .map(|old_label| (old_label, new_label.clone()))
        .collect();
    let response: RenameLabelsResponse = client
        .post_json(
            &format!("models/{name}/labels"),
            &RenameLabelsRequest {
                rename: label_mapping,
            },
        )
        .await?;
    output.print_result(&response, |writer| {
        writer.write_paragraph(format!(
            "Relabelled {} examples. Predictions will change when the model is retrained.",
            response.renamed
        ));
    })
}

pub async fn erase_texts(
    client: &Client,
    name: &ModelName,
    substring: String,
    output: &OutputArgs,
) -> anyhow::Result<()> {
    let response: EraseResponse = client
        .post_json(
            &format!("models/{name}/erase"),
            &EraseRequest {
                contains: substring,
            },
        )
        .await?;
    output::print_warnings(
        response
            .cancelled_jobs
            .iter()
            .map(|job| format!("Job {job} was cancelled.")),
    );
    output.print_result(&response, |writer| {
        writer.write_paragraph(format!("Erased {} examples.", response.erased));
        if !response.versions.is_empty() {
            writer.write_paragraph(format!(
                "The model files of versions {:?} still contain words from the erased texts. \
                 Retrain the model, and then delete those versions.",
                response.versions
            ));
        }
        if !response.unchecked_versions.is_empty() {
            writer.write_paragraph(format!(
                "Versions {:?} may contain words from the erased texts. They cannot be checked, \
                 because their training rows are not stored.",
                response.unchecked_versions
            ));
        }
    })
}

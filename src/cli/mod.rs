//! The command-line interface. Results are written to standard output. Progress, warnings and
//! errors are written to standard error.

mod args;
mod compare;
mod download;
mod evaluate;
mod label;
mod option_flags;
mod output;
mod predict;
mod predict_stdin;
mod progress;
mod remote;
mod serve;
mod terms;
mod train;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[derive(Parser)]
#[command(name = "termwise", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the HTTP server, which serves predictions and trains models from uploaded files.
    Serve(serve::ServeArgs),
    /// Train a model on a labelled file.
    Train(Box<train::TrainArgs>),
    /// Classify texts, one per input line, and print a prediction for each.
    Predict(predict::PredictArgs),
    /// Evaluate a model on a labelled file.
    Evaluate(evaluate::EvaluateArgs),
    /// Evaluate every algorithm on the same split of a labelled file.
    Compare(compare::CompareArgs),
    /// Copy a file of any size as CSV, JSON Lines or Parquet, with a prediction added to each row.
    Label(label::LabelArgs),
    /// Select the most informative rows of an unlabelled file to label next (active learning).
    Pick(label::PickArgs),
    /// List the terms with the largest positive and negative weights for each label.
    Terms(terms::TermsArgs),
    /// Download the pretrained encoder in advance, and print its directory.
    Download(args::EncoderArg),
    /// Train on a running server, and manage its models, examples and jobs.
    Remote(remote::RemoteArgs),
    /// Run one task in a worker process. Only the server starts this command.
    #[command(hide = true)]
    Worker {
        /// The task kind. It is only used to identify the worker in process listings.
        kind: String,
    },
    /// Print a shell completion script.
    Completions {
        /// The shell to generate the script for.
        shell: clap_complete::Shell,
    },
}

/// Parses the command-line arguments and runs the subcommand.
pub fn run_cli() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Serve(args) => serve::run_serve_command(args),
        Command::Train(args) => train::run_train_command(*args),
        Command::Predict(args) => predict::run_predict_command(args),
        Command::Evaluate(args) => evaluate::run_evaluate_command(args),
        Command::Compare(args) => compare::run_compare_command(args),
        Command::Label(args) => label::run_label(args),
        Command::Pick(args) => label::run_pick(args),
        Command::Terms(args) => terms::run_terms_command(args),
        Command::Download(args) => download::run_download_command(args),
        Command::Remote(args) => remote::run_remote_command(args),
        Command::Worker { .. } => {
            crate::worker::run_worker();
            Ok(())
        }
        Command::Completions { shell } => print_completions(shell),
    };
    match result {
        Err(error) if !is_broken_pipe(&error) => {
            output::print_error(&error);
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // Generate into a buffer, because `clap_complete` panics on a write error.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "termwise", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

/// A broken pipe is not a failure: a consumer such as `head` closes the pipe once it has enough.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let io_error = error.downcast_ref::<std::io::Error>();
    io_error.is_some_and(|io_error| io_error.kind() == std::io::ErrorKind::BrokenPipe)
}

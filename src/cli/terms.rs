//! The `termwise terms` command.

use clap::Args;

use super::args::ModelFile;
use super::output::OutputArgs;

#[derive(Args)]
pub struct TermsArgs {
    #[command(flatten)]
    model: ModelFile,
    /// The number of positive terms, and of negative terms, to list for each label.
    #[arg(long, short = 'n', default_value_t = 10)]
    count: usize,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run_terms_command(args: TermsArgs) -> anyhow::Result<()> {
    let model = args.model.load_model()?;
    let labels = model.top_terms(args.count);
    args.output.print_result(&labels, |writer| {
        for label in &labels {
            let name = label.label.as_deref().unwrap_or("a higher value");
            let format_row = |index: usize| {
                [label.supporting.get(index), label.opposing.get(index)]
                    .into_iter()
                    .flat_map(|term| match term {
                        Some(term) => [term.term.clone(), format!("{:+.3}", term.weight)],
                        None => Default::default(),
                    })
            };
            let header = [
                &format!("For {name}"),
                "Weight",
                &format!("Against {name}"),
                "Weight",
            ];
            writer.write_table(
                &header,
                (0..label.supporting.len().max(label.opposing.len())).map(format_row),
            );
        }
    })
}

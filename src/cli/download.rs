//! The `termwise download` command.

use anyhow::Context;
use termwise_train::pretrained::Encoder;

use super::args::EncoderArg;
use super::progress;

pub fn run_download_command(EncoderArg { encoder }: EncoderArg) -> anyhow::Result<()> {
    let fetch_result = progress::run_with_progress(|control| {
        encoder.fetch(None, &|fraction| {
            control.set_progress("downloading", fraction);
            true
        })
    });
    let directory =
        fetch_result.with_context(|| format!("cannot download the encoder {encoder}"))?;
    Encoder::load(&directory).with_context(|| format!("cannot load the encoder {encoder}"))?;
    println!("{}", directory.display());
    Ok(())
}

//! A progress bar on standard error, which is drawn only if standard error is a terminal.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use termwise_train::Control;

use super::output::sanitize_text;

const STEP_COUNT: f32 = 1000.0;
pub const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// A progress bar that is cleared from the terminal on drop.
pub struct TerminalProgress(ProgressBar);

impl TerminalProgress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:12} {bar:32.cyan} {percent:>3}% {elapsed}");
        let progress_bar = ProgressBar::new(STEP_COUNT as u64)
            .with_style(style.expect("the progress bar template should be valid"));
        Self(progress_bar.with_finish(ProgressFinish::AndClear))
    }

    /// Callers set `is_hidden` when results are written to the terminal, to avoid interleaved
    /// output.
    pub fn with_hidden(is_hidden: bool) -> Self {
        match is_hidden {
            true => Self(ProgressBar::hidden()),
            false => Self::new(),
        }
    }

    /// Shows `row_count`. `fraction` is `None` if the input size is unknown, as for a pipe.
    pub fn show_row_count(&self, row_count: u64, fraction: Option<f32>) {
        if fraction.is_none() {
            let style = ProgressStyle::with_template("{msg:12} {elapsed}");
            self.0
                .set_style(style.expect("the row count template should be valid"));
        }
        self.show_progress(
            &format!("{} rows", HumanCount(row_count)),
            fraction.unwrap_or_default(),
        );
    }

    /// Hides the progress bar while `print` runs.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }

    pub fn show_progress(&self, stage: &str, fraction: f32) {
        self.0.set_position((fraction * STEP_COUNT) as u64);
        self.0.set_message(sanitize_text(stage));
    }
}

/// Runs `task` on the current thread while a background thread draws its progress.
pub fn run_with_progress<T>(task: impl FnOnce(&Control) -> T) -> T {
    run_with_progress_handle(&Control::default(), task)
}

/// Like [`run_with_progress`], with a caller-supplied `control`.
pub fn run_with_progress_handle<T>(control: &Control, task: impl FnOnce(&Control) -> T) -> T {
    std::thread::scope(|scope| {
        let (_done_sender, done_receiver) = channel::<()>();
        scope.spawn(move || {
            let progress_bar = TerminalProgress::new();
            while done_receiver.recv_timeout(REDRAW_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let (stage, fraction) = control.progress();
                progress_bar.show_progress(stage, fraction);
            }
        });
        task(control)
    })
}

//! Progress reporting, cancellation and resource settings for a training run.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::TrainError;
use crate::pretrained::EncoderSource;

#[derive(Debug, Default)]
struct Progress {
    stage: &'static str,
    fraction: f32,
}

/// A thread-safe handle through which the caller monitors, limits and cancels a training run.
#[derive(Debug, Default)]
pub struct Control {
    is_cancelled: AtomicBool,
    progress: Mutex<Progress>,
    pub(super) memory_limit: Option<u64>,
    pub(super) encoder: Option<EncoderSource>,
}

impl Control {
    /// Creates a handle whose run fails early with [`TrainError::TooLarge`] if a lower bound on its
    /// memory use exceeds `bytes`.
    ///
    /// Allocations are not limited: the CLI and the server enforce their limits on the process.
    pub fn with_memory_limit(bytes: u64) -> Self {
        Self {
            memory_limit: Some(bytes),
            ..Self::default()
        }
    }

    /// Enables transfer learning from `encoder`, which the run downloads if necessary. By default,
    /// no encoder is used.
    pub fn with_encoder(self, encoder: EncoderSource) -> Self {
        Self {
            encoder: Some(encoder),
            ..self
        }
    }

    /// Requests cancellation. The run then fails with [`TrainError::Cancelled`].
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    /// Returns the current stage and the overall progress, from 0 to 1.
    pub fn progress(&self) -> (&'static str, f32) {
        let progress = self.progress.lock();
        (progress.stage, progress.fraction)
    }

    /// Sets the current stage and the overall progress. The stored progress never decreases.
    pub fn set_progress(&self, stage: &'static str, progress: f32) {
        let mut current_progress = self.progress.lock();
        current_progress.stage = stage;
        current_progress.fraction = progress.max(current_progress.fraction);
    }

    pub(super) fn check_cancelled(&self) -> Result<(), TrainError> {
        if self.is_cancelled() {
            return Err(TrainError::Cancelled);
        }
        Ok(())
    }

    pub(super) fn require_memory(&self, required_bytes: usize) -> Result<(), TrainError> {
        match self.memory_limit {
            Some(limit) if required_bytes as u64 > limit => Err(TrainError::TooLarge {
                needed: required_bytes as u64,
                limit,
            }),
            _ => Ok(()),
        }
    }
}

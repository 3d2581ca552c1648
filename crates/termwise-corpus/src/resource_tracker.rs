//! Enforces the size and memory limits of one read, reports its progress and detects cancellation.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{CorpusError, Limits};

pub struct ResourceTracker<'a> {
    pub limits: &'a Limits,
    on_progress: &'a (dyn Fn(f32) -> bool + Sync),
    input_bytes: AtomicU64,
    table_bytes: AtomicU64,
}

impl<'a> ResourceTracker<'a> {
    pub fn new(limits: &'a Limits, on_progress: &'a (dyn Fn(f32) -> bool + Sync)) -> Self {
        Self {
            limits,
            on_progress,
            input_bytes: AtomicU64::new(0),
            table_bytes: AtomicU64::new(0),
        }
    }

    /// Records that the decompressed input has reached `byte_count` bytes, and checks the limits.
    pub fn record_input_bytes(&self, byte_count: u64) -> Result<(), CorpusError> {
        if byte_count > self.limits.inflated_bytes {
            return Err(CorpusError::TooLarge(self.limits.inflated_bytes));
        }
        self.input_bytes.fetch_max(byte_count, Relaxed);
        self.check_memory_and_cancellation()
    }

    /// Records that the table has grown by `byte_count` bytes, and checks the memory limit.
    pub fn add_table_bytes(&self, byte_count: usize) -> Result<(), CorpusError> {
        self.table_bytes.fetch_add(byte_count as u64, Relaxed);
        self.check_memory_and_cancellation()
    }

    pub fn check_row_size(&self, byte_count: usize, line: u32) -> Result<(), CorpusError> {
        // A table stores the cell offsets within a row as `u32`.
        let limit = self.limits.row_bytes.min(u32::MAX as usize);
        if byte_count > limit {
            return Err(CorpusError::RowTooLong { line, limit });
        }
        Ok(())
    }

    pub fn check_memory_and_cancellation(&self) -> Result<(), CorpusError> {
        let input_bytes = self.input_bytes.load(Relaxed);
        let table_bytes = self.table_bytes.load(Relaxed);
        // Peak memory is the table plus either the input or the corpus, which copies the table.
        if table_bytes + table_bytes.max(input_bytes) > self.limits.memory_bytes {
            return Err(CorpusError::OutOfMemory(self.limits.memory_bytes));
        }
        let progress = (table_bytes as f32 / input_bytes.max(1) as f32).min(1.0);
        if !(self.on_progress)(progress) {
            return Err(CorpusError::Cancelled);
        }
        Ok(())
    }
}

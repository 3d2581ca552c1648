//! The memory budget that large requests share. A request reserves memory before allocating it.

use std::sync::Arc;

use termwise_core::message::Message;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::api_error::{ApiError, ErrorCode};
use crate::memory::EagerPurgeGuard;

/// Requests up to this size reserve nothing, because `max_connections` bounds their total.
pub(super) const MAX_SMALL_REQUEST_BYTES: usize = 64 << 10;

pub(super) struct MemoryBudget {
    capacity_bytes: usize,
    /// One semaphore permit per kilobyte.
    available_kilobytes: Arc<Semaphore>,
}

/// The reservation of one request. Dropping it returns the memory to the budget.
#[derive(Default)]
pub(super) struct MemoryPermit {
    /// This field is declared first for drop order: the allocator purges before `permit` is
    /// released.
    purge_guard: Option<EagerPurgeGuard>,
    permit: Option<OwnedSemaphorePermit>,
}

impl MemoryPermit {
    pub fn reserved_bytes(&self) -> usize {
        self.permit
            .as_ref()
            .map_or(0, |permit| permit.num_permits() << 10)
    }

    /// Reduces the reservation to `byte_count` bytes. Free the surplus memory before calling this.
    pub fn shrink_to(&mut self, byte_count: usize) {
        let surplus_bytes = self.reserved_bytes().saturating_sub(byte_count);
        drop(
            self.permit
                .as_mut()
                .and_then(|permit| permit.split(surplus_bytes >> 10)),
        );
    }
}

impl MemoryBudget {
    pub fn new(capacity_bytes: usize) -> Self {
        Self {
            capacity_bytes,
            available_kilobytes: Arc::new(Semaphore::new(capacity_bytes >> 10)),
        }
    }

    /// Grows `memory_permit` to at least `byte_count` bytes. Fails with `too_large` if that exceeds
    /// the capacity, and with `overloaded` if other requests hold the memory.
    #[inline]
    pub fn reserve_bytes(
        &self,
        memory_permit: &mut MemoryPermit,
        byte_count: usize,
    ) -> Result<(), ApiError> {
        if byte_count <= MAX_SMALL_REQUEST_BYTES.max(memory_permit.reserved_bytes()) {
            return Ok(());
        }
        self.grow_permit(memory_permit, byte_count)
    }

    #[cold]
    fn grow_permit(
        &self,
        memory_permit: &mut MemoryPermit,
        byte_count: usize,
    ) -> Result<(), ApiError> {
        if byte_count > self.capacity_bytes {
            let message = format!(
                "the request and its response need over {} MB; send fewer or shorter texts, \
                 request fewer labels or terms, or raise ",
                self.capacity_bytes >> 20
            );
            return Err(ErrorCode::TooLarge
                .with_structured_message(Message::from(message).setting("batch_memory_mb")));
        }
        let additional_permits =
            (byte_count - memory_permit.reserved_bytes()).div_ceil(1024) as u32;
        let additional_permits =
            Arc::clone(&self.available_kilobytes).try_acquire_many_owned(additional_permits);
        let additional_permits = additional_permits.map_err(|_| {
            ErrorCode::Overloaded.with_message(
                "concurrent large requests have exhausted batch_memory_mb; try again soon",
            )
        })?;
        // The allocator retains freed memory, which can double the resident size. Eager purging is
        // slow, so it is enabled only for a large reservation or a half-used budget.
        if byte_count > self.capacity_bytes / 8
            || (self.available_kilobytes.available_permits() << 10) < self.capacity_bytes / 2
        {
            memory_permit
                .purge_guard
                .get_or_insert_with(EagerPurgeGuard::new);
        }
        match &mut memory_permit.permit {
            Some(permit) => permit.merge(additional_permits),
            None => memory_permit.permit = Some(additional_permits),
        }
        Ok(())
    }
}

/// Accounts for the memory that one request allocates while it is processed.
pub(super) struct RequestMemory<'a> {
    budget: &'a MemoryBudget,
    permit: &'a mut MemoryPermit,
    is_tracked: bool,
    /// The working memory that is reserved so far, excluding the response buffer.
    working_bytes: usize,
}

impl<'a> RequestMemory<'a> {
    /// Reserves both working memory and the response buffer, for a request on the CPU pool.
    pub fn tracked(budget: &'a MemoryBudget, permit: &'a mut MemoryPermit) -> Self {
        Self {
            budget,
            permit,
            is_tracked: true,
            working_bytes: 0,
        }
    }

    /// Reserves only the response buffer, for a request on the reactor. The working memory of such
    /// a request is negligible.
    #[inline]
    pub fn untracked(budget: &'a MemoryBudget, permit: &'a mut MemoryPermit) -> Self {
        Self {
            budget,
            permit,
            is_tracked: false,
            working_bytes: 0,
        }
    }

    /// Reserves `byte_count` additional bytes of working memory.
    #[inline]
    pub fn reserve_bytes(&mut self, byte_count: usize) -> Result<(), ApiError> {
        if !self.is_tracked {
            return Ok(());
        }
        self.working_bytes = self.working_bytes.saturating_add(byte_count);
        self.budget.reserve_bytes(self.permit, self.working_bytes)
    }

    /// Reserves the response buffer and returns its capacity: `preferred_bytes` if the budget is
    /// large enough, and at least `min_bytes`.
    #[inline]
    pub fn reserve_response_capacity(
        &mut self,
        min_bytes: usize,
        preferred_bytes: usize,
    ) -> Result<usize, ApiError> {
        let capacity = preferred_bytes
            .min(self.budget.capacity_bytes - self.working_bytes)
            .max(min_bytes);
        self.budget
            .reserve_bytes(self.permit, self.working_bytes + capacity)?;
        Ok(capacity)
    }
}

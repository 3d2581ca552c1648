//! A reusable buffer for branchless loops, which write each element and then decide whether to
//! advance the length.

use std::ops::{Deref, DerefMut};

/// Like a `Vec`, but safe code can write to the spare capacity without initializing it first.
#[derive(Default)]
pub(super) struct ScratchBuffer<T> {
    storage: Vec<T>,
    len: usize,
}

impl<T: Copy + Default> ScratchBuffer<T> {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Returns `count` elements of spare capacity, which hold stale values.
    #[inline(always)]
    pub fn reserve_spare(&mut self, count: usize) -> &mut [T] {
        self.split_at_spare(count).1
    }

    /// Returns the current elements, and `count` elements of spare capacity after them.
    #[inline(always)]
    pub fn split_at_spare(&mut self, count: usize) -> (&[T], &mut [T]) {
        if self.storage.len() < self.len + count {
            self.grow_storage(count);
        }
        let (items, spare_capacity) = self.storage.split_at_mut(self.len);
        (items, &mut spare_capacity[..count])
    }

    /// Extends the length over the first `count` elements of the spare capacity.
    #[inline(always)]
    pub fn advance_len(&mut self, count: usize) {
        self.len += count;
    }

    /// Appends and returns `count` stale elements, which the caller must overwrite.
    #[inline(always)]
    pub fn extend_for_overwrite(&mut self, count: usize) -> &mut [T] {
        self.reserve_spare(count);
        self.advance_len(count);
        &mut self.storage[self.len - count..][..count]
    }

    #[cold]
    fn grow_storage(&mut self, count: usize) {
        self.storage.resize(self.len + count, T::default());
    }
}

impl<T> Deref for ScratchBuffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[..self.len]
    }
}

impl<T> DerefMut for ScratchBuffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[..self.len]
    }
}

//! Compact storage for a list of strings.

/// A list of strings stored contiguously in a few buffers, which avoids one allocation per string.
#[derive(Clone, Debug, Default)]
pub struct StringArena {
    buffers: Vec<String>,
    ends: Vec<EndPosition>,
}

#[derive(Clone, Copy, Debug)]
struct EndPosition {
    buffer_index: u32,
    offset: u32,
}

impl StringArena {
    /// Creates an empty arena with capacity for `count` strings of `total_bytes` bytes in total.
    pub fn with_capacity(count: usize, total_bytes: usize) -> Self {
        Self {
            buffers: vec![String::with_capacity(total_bytes)],
            ends: Vec::with_capacity(count),
        }
    }

    /// Appends `text`. Panics if its length is 4 GiB or more.
    #[inline]
    pub fn push(&mut self, text: &str) {
        let has_capacity = |buffer: &&mut String| buffer.len() + text.len() <= u32::MAX as usize;
        let buffer = match self.buffers.last_mut().filter(has_capacity) {
            Some(buffer) => buffer,
            None => self.buffers.push_mut(String::new()),
        };
        buffer.push_str(text);
        self.ends.push(EndPosition {
            offset: buffer
                .len()
                .try_into()
                .expect("`text` must be shorter than 4 GiB"),
            buffer_index: self.buffers.len() as u32 - 1,
        });
    }

    /// Appends all strings of `other`, without copying their bytes.
    #[doc(hidden)]
    pub fn append(&mut self, other: Self) {
        let buffer_offset = self.buffers.len() as u32;
        self.buffers.extend(other.buffers);
        self.ends
            .extend(other.ends.into_iter().map(|end| EndPosition {
                buffer_index: buffer_offset + end.buffer_index,
                ..end
            }));
    }

    /// Returns the string at `index`. Panics if `index` is out of bounds.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let end = self.ends[index];
        let previous_end = index
            .checked_sub(1)
            .map(|previous_index| self.ends[previous_index]);
        let start = previous_end
            .filter(|previous_end| previous_end.buffer_index == end.buffer_index)
            .map_or(0, |previous_end| previous_end.offset);
        &self.buffers[end.buffer_index as usize][start as usize..end.offset as usize]
    }

    /// Returns an iterator over the strings, in insertion order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Returns the number of strings.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Returns whether the arena has no strings.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Returns the memory used by the strings and their offsets, in bytes.
    pub fn memory_bytes(&self) -> usize {
        self.buffers.iter().map(String::len).sum::<usize>() + size_of_val(self.ends.as_slice())
    }
}

impl PartialEq for StringArena {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().eq(other.iter())
    }
}

impl Eq for StringArena {}

impl<S: AsRef<str>> FromIterator<S> for StringArena {
    fn from_iter<I: IntoIterator<Item = S>>(iter: I) -> Self {
        let mut texts = Self::default();
        iter.into_iter().for_each(|text| texts.push(text.as_ref()));
        texts
    }
}

#[test]
fn append_is_equivalent_to_push() {
    let expected = ["", "a", "bc", "", "é", "last"];
    let mut texts = StringArena::default();
    for chunk in [&expected[..2], &[], &expected[2..5]] {
        texts.append(chunk.iter().collect());
    }
    texts.push(expected[5]);
    assert_eq!(Vec::from_iter(texts.iter()), expected);
    assert_eq!(texts, StringArena::from_iter(expected));
}

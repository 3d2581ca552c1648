//! A lazily populated cache of per-character properties, in pages of consecutive code points.

use std::sync::OnceLock;

const PAGE_SIZE: usize = 256;

pub(super) struct CharTable<T> {
    pages: [OnceLock<Box<[T; PAGE_SIZE]>>; (char::MAX as usize + 1) / PAGE_SIZE],
}

impl<T: Copy> CharTable<T> {
    pub const fn new() -> Self {
        Self {
            pages: [const { OnceLock::new() }; _],
        }
    }

    #[inline(always)]
    pub fn get(&self, character: char, compute_entry: fn(char) -> T) -> T {
        let code_point = character as usize;
        let page = self.pages[code_point / PAGE_SIZE].get_or_init(|| {
            let first_code_point = code_point - code_point % PAGE_SIZE;
            Box::new(std::array::from_fn(|index| {
                compute_entry(char::from_u32((first_code_point + index) as u32).unwrap_or(' '))
            }))
        });
        page[code_point % PAGE_SIZE]
    }
}

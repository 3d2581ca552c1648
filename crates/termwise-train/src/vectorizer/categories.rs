//! The categorical features of a corpus's records.

use hashbrown::HashMap;
use termwise_core::model::build_category_terms;
use termwise_core::text::{PackedRecord, StringArena};

/// Only this many of the most frequent categories are indexed. A column with more distinct values
/// is an identifier.
const MAX_CATEGORIES: usize = 50_000;
/// The id of a category that `MAX_CATEGORIES` excludes.
const UNASSIGNED_ID: u32 = u32::MAX;

struct CategoryEntry {
    count: usize,
    id: u32,
}

#[derive(Default)]
pub struct CategoryIndex {
    /// The category terms, in descending order of frequency.
    pub terms: Vec<String>,
    ids: Vec<u32>,
    /// The offset in `ids` of each text's categories. The list is empty if the corpus has no
    /// categories.
    offsets: Vec<usize>,
}

impl CategoryIndex {
    pub fn new(texts: &StringArena) -> Self {
        if texts
            .iter()
            .all(|text| PackedRecord::parse(text).categories().next().is_none())
        {
            return Self::default();
        }
        let mut entries = HashMap::<String, CategoryEntry>::new();
        let mut index = Self {
            offsets: vec![0],
            ..Self::default()
        };
        for term in texts
            .iter()
            .flat_map(|text| build_category_terms(PackedRecord::parse(text)))
        {
            let entry = entries.entry(term).or_insert(CategoryEntry {
                count: 0,
                id: UNASSIGNED_ID,
            });
            entry.count += 1;
        }
        let mut ranked_terms: Vec<_> = entries.iter_mut().collect();
        ranked_terms.sort_unstable_by(|a, b| b.1.count.cmp(&a.1.count).then(a.0.cmp(b.0)));
        for (term, entry) in ranked_terms.into_iter().take(MAX_CATEGORIES) {
            entry.id = index.terms.len() as u32;
            index.terms.push(term.clone());
        }
        for text in texts.iter() {
            let ids = build_category_terms(PackedRecord::parse(text)).map(|term| entries[&term].id);
            let mut ids: Vec<_> = ids.filter(|&id| id != UNASSIGNED_ID).collect();
            ids.sort_unstable();
            ids.dedup();
            index.ids.extend(ids);
            index.offsets.push(index.ids.len());
        }
        index
    }

    /// Returns the category ids of `source_row` in ascending order.
    #[inline]
    pub fn get_ids(&self, source_row: u32) -> &[u32] {
        match self
            .offsets
            .get(source_row as usize..source_row as usize + 2)
        {
            Some(&[start, end]) => &self.ids[start..end],
            _ => &[],
        }
    }
}

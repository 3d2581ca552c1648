//! An immutable map from 64-bit keys to ids, with a branchless lookup that probes a single slot.
//!
//! About half of a text's n-gram lookups miss, unpredictably, and a general hash map incurs a
//! branch misprediction for each. This map is a perfect hash (PTHash; Pibiri and Trani, 2021): keys
//! are partitioned into small buckets, and each bucket has a pilot, a value found by search that
//! maps the bucket's keys to unoccupied slots.

use std::hash::BuildHasher;

use bytemuck::{Pod, Zeroable};
use prefetch_index::prefetch_index;

/// The id of any term that is not in the vocabulary.
pub const UNKNOWN_ID: u32 = 0;

const KEYS_PER_BUCKET: usize = 3;
/// One slot is left free per this many keys, which keeps the pilot search short for the last
/// buckets.
const KEYS_PER_FREE_SLOT: usize = 4;
const MAX_PILOT_ATTEMPTS: u32 = 1 << 14;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Slot {
    key: u64,
    id: u32,
}

pub(super) struct PerfectHashMap {
    pilots: Vec<u32>,
    slots: Vec<Slot>,
    /// The multiplier is random, so that a crafted corpus cannot force its words into one bucket.
    multiplier: u64,
}

/// A borrowed [`PerfectHashMap`] whose fields can stay in registers during a loop.
#[derive(Clone, Copy)]
pub(super) struct PerfectHashView<'m> {
    pilots: &'m [u32],
    slots: &'m [Slot],
    multiplier: u64,
}

impl PerfectHashMap {
    /// Builds the map from `(key, id)` entries. A duplicate key keeps its first id.
    pub fn new(entries: impl Iterator<Item = (u64, u32)>) -> Self {
        let entries: Vec<_> = entries.map(|(key, id)| Slot { key, id }).collect();
        loop {
            let multiplier = std::hash::RandomState::new().hash_one(0) | 1;
            if let Some(map) = Self::with_multiplier(&entries, multiplier) {
                return map;
            }
        }
    }

    /// Returns `None` in the rare case that the pilot search fails for some bucket.
    fn with_multiplier(entries: &[Slot], multiplier: u64) -> Option<Self> {
        let mut pilots = vec![0; entries.len() / KEYS_PER_BUCKET + 1];
        let mut slots: Vec<Slot> =
            bytemuck::zeroed_vec(entries.len() + entries.len() / KEYS_PER_FREE_SLOT + 1);
        let compute_bucket =
            |entry: &Slot| reduce_to_range(hash_key(entry.key, multiplier), pilots.len());
        let SortedItems {
            items: bucketed_entries,
            starts,
        } = counting_sort_by(entries, pilots.len(), compute_bucket);
        let get_bucket_entries = |bucket: u32| {
            &bucketed_entries
                [starts[bucket as usize] as usize..starts[bucket as usize + 1] as usize]
        };
        // Large buckets are processed first, because they need the most free slots.
        const MAX_BUCKET_SIZE: usize = 16;
        let buckets = Vec::from_iter(0..pilots.len() as u32);
        let SortedItems { items: buckets, .. } =
            counting_sort_by(&buckets, MAX_BUCKET_SIZE + 1, |&bucket| {
                MAX_BUCKET_SIZE.saturating_sub(get_bucket_entries(bucket).len())
            });

        let (mut is_occupied, mut distinct_entries) =
            (vec![false; slots.len()], Vec::<(u64, Slot)>::new());
        for bucket in buckets {
            distinct_entries.clear();
            for &entry in get_bucket_entries(bucket) {
                if distinct_entries
                    .iter()
                    .all(|&(_, other_entry)| other_entry.key != entry.key)
                {
                    distinct_entries.push((hash_key(entry.key, multiplier), entry));
                }
            }
            let slot_count = slots.len();
            let compute_slots = |pilot| {
                distinct_entries
                    .iter()
                    .map(move |&(hash, _)| compute_slot(hash, pilot, slot_count))
            };
            let pilot = (1..MAX_PILOT_ATTEMPTS)
                .map(|attempt| attempt.wrapping_mul(0x9e37_79b9))
                .find(|&pilot| {
                    if compute_slots(pilot).fold(false, |has_occupied_slot, slot_index| {
                        has_occupied_slot | is_occupied[slot_index]
                    }) {
                        return false;
                    }
                    let collision = compute_slots(pilot).position(|slot_index| {
                        std::mem::replace(&mut is_occupied[slot_index], true)
                    });
                    compute_slots(pilot)
                        .take(collision.unwrap_or(0))
                        .for_each(|slot_index| is_occupied[slot_index] = false);
                    collision.is_none()
                })?;
            pilots[bucket as usize] = pilot;
            for (slot_index, &(_, entry)) in compute_slots(pilot).zip(&distinct_entries) {
                slots[slot_index] = entry;
            }
        }
        Some(Self {
            pilots,
            slots,
            multiplier,
        })
    }

    #[inline(always)]
    pub fn as_view(&self) -> PerfectHashView<'_> {
        PerfectHashView {
            pilots: &self.pilots,
            slots: &self.slots,
            multiplier: self.multiplier,
        }
    }

    /// Returns the id of `key`, or [`UNKNOWN_ID`].
    #[inline(always)]
    pub fn get(&self, key: u64) -> u32 {
        self.as_view().get(key)
    }

    pub fn memory_bytes(&self) -> usize {
        size_of_val(self.pilots.as_slice()) + size_of_val(self.slots.as_slice())
    }
}

impl PerfectHashView<'_> {
    #[inline(always)]
    pub fn get(self, key: u64) -> u32 {
        self.get_from_slot(self.find_slot(key), key)
    }

    /// Prefetches and returns the only slot that can hold `key`. A loop that prefetches all of its
    /// slots before reading any overlaps their cache misses.
    #[inline(always)]
    pub fn prefetch_slot(self, key: u64) -> u32 {
        let slot = self.find_slot(key) as usize;
        prefetch_index(self.slots, slot);
        slot as u32
    }

    #[inline(always)]
    fn find_slot(self, key: u64) -> u32 {
        let hash = hash_key(key, self.multiplier);
        compute_slot(
            hash,
            self.pilots[reduce_to_range(hash, self.pilots.len())],
            self.slots.len(),
        ) as u32
    }

    #[inline(always)]
    pub fn get_from_slot(self, slot: u32, key: u64) -> u32 {
        let Slot {
            key: stored_key,
            id,
        } = self.slots[slot as usize];
        std::hint::select_unpredictable(stored_key == key, id, UNKNOWN_ID)
    }
}

#[inline(always)]
fn hash_key(key: u64, multiplier: u64) -> u64 {
    key.wrapping_mul(multiplier)
}

#[inline(always)]
fn compute_slot(hash: u64, pilot: u32, slot_count: usize) -> usize {
    reduce_to_range(hash.wrapping_mul(pilot.into()), slot_count)
}

/// Maps `hash` to `0..count`, using its high bits.
#[inline(always)]
fn reduce_to_range(hash: u64, count: usize) -> usize {
    ((u128::from(hash) * count as u128) >> 64) as usize
}

struct SortedItems<T> {
    items: Vec<T>,
    /// The index in `items` at which each rank starts, followed by the length of `items`.
    starts: Vec<u32>,
}

/// Sorts `items` by `rank`, which must be less than `rank_count`, with a stable counting sort.
fn counting_sort_by<T: Pod>(
    items: &[T],
    rank_count: usize,
    rank: impl Fn(&T) -> usize,
) -> SortedItems<T> {
    let mut starts = vec![0; rank_count + 1];
    items.iter().for_each(|item| starts[rank(item)] += 1);
    (1..=rank_count).for_each(|rank| starts[rank] += starts[rank - 1]);
    let mut sorted_items = bytemuck::zeroed_vec(items.len());
    for item in items.iter().rev() {
        let start = &mut starts[rank(item)];
        *start -= 1;
        sorted_items[*start as usize] = *item;
    }
    SortedItems {
        items: sorted_items,
        starts,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn get_finds_only_inserted_keys() {
        for (count, shift) in [
            (0, 0),
            (1, 0),
            (7, 0),
            (20_000, 0),
            (20_000, 33),
            (20_000, 47),
        ] {
            let table = PerfectHashMap::new((0..count).map(|id| (u64::from(id) << shift, id + 1)));
            for id in 0..count + 100 {
                let expected = if id < count { id + 1 } else { UNKNOWN_ID };
                assert_eq!(table.get(u64::from(id) << shift), expected);
            }
        }
    }

    #[test]
    fn duplicate_key_keeps_first_id() {
        let table = PerfectHashMap::new((1..100_000).map(|id| (u64::from(id % 3), id)));
        assert_eq!([0, 1, 2].map(|key| table.get(key)), [3, 1, 2]);
    }
}

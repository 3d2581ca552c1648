//! One numbered log of what is about to change in a bucket, so that an idle replica has one object to ask for.
//!
//! A change is announced before it is made. A writer that dies in between costs the others a few needless looks,
//! where the other order would hide a change from them. A folder is cheap to look through, and has no such log.

use object_store::path::Path;
use serde::{Deserialize, Serialize};

use super::{Id, Store, StoreError, StoreLocation};

const FOLDER: &str = "changes";
/// They fit one page of a listing. A replica that falls further behind reads everything again.
const KEPT: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoreChange {
    /// The log of the model with this hash of its name is to reach `sequence`.
    Model { hash: u128, sequence: u64 },
    /// A file among the keys is to come or to go.
    Key { file: String, exists: bool },
}

#[derive(Serialize, Deserialize)]
struct Entry {
    write: Id,
    change: StoreChange,
}

/// How far a reader has come.
#[derive(Default)]
pub struct ChangeCursor {
    number: u64,
    /// Tells the entry from another of its number, in a bucket that was emptied or restored.
    write: Option<Id>,
}

fn path(number: u64) -> Path {
    format!("{FOLDER}/{number:012}.json").into()
}

impl Store {
    pub fn is_bucket(&self) -> bool {
        matches!(*self.location, StoreLocation::S3 { .. })
    }

    async fn change_numbers(&self) -> Result<Vec<u64>, StoreError> {
        let mut numbers: Vec<u64> = self
            .list_json(FOLDER)
            .await?
            .iter()
            .filter_map(|stem| stem.parse().ok())
            .collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    pub(super) async fn announce(&self, change: StoreChange) -> Result<(), StoreError> {
        if !self.is_bucket() {
            return Ok(());
        }
        let numbers = self.change_numbers().await?;
        let (entry, mut number) = (
            Entry {
                write: Id::generate(),
                change,
            },
            numbers.last().map_or(1, |last| last + 1),
        );
        while !self.create_json(&path(number), &entry).await? {
            number += 1;
        }
        let old = &numbers[..numbers.len().saturating_sub(KEPT)];
        let _ = self
            .remove_all(old.iter().copied().map(path).collect())
            .await;
        Ok(())
    }

    /// A place just before the newest entries, whose changes may still be under way.
    pub async fn get_change_cursor(&self) -> Result<ChangeCursor, StoreError> {
        const UNDER_WAY: usize = 4;
        if !self.is_bucket() {
            return Ok(ChangeCursor::default());
        }
        let numbers = self.change_numbers().await?;
        let first = numbers.get(numbers.len().saturating_sub(UNDER_WAY));
        Ok(ChangeCursor {
            number: first.map_or(0, |first| first - 1),
            write: None,
        })
    }

    /// Moves on by one entry, if there is one. A damaged entry gives an error, after the move.
    pub async fn read_next_change(
        &self,
        at: &mut ChangeCursor,
    ) -> Result<Option<StoreChange>, StoreError> {
        let read = self.get_json::<Entry>(&path(at.number + 1)).await;
        if matches!(read, Ok(Some(_)) | Err(StoreError::Corrupt { .. })) {
            *at = ChangeCursor {
                number: at.number + 1,
                write: None,
            };
        }
        let Some(Entry { write, change }) = read? else {
            return Ok(None);
        };
        at.write = Some(write);
        Ok(Some(change))
    }

    /// Whether the log is still the one that was read, and has lost nothing after the bookmark. One request.
    pub async fn is_cursor_valid(&self, at: &ChangeCursor) -> Result<bool, StoreError> {
        Ok(match &at.write {
            Some(write) => self
                .get_json::<Entry>(&path(at.number))
                .await?
                .is_some_and(|entry| entry.write == *write),
            None => {
                let numbers = self.change_numbers().await?;
                numbers.last().copied().unwrap_or(0) == at.number
                    || numbers.contains(&(at.number + 1))
            }
        })
    }
}

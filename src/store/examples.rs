//! The files that hold a model's examples. What is in them is the business of `crate::examples`.

use bytes::Bytes;
use object_store::path::Path;

use super::objects::id_of;
use super::{Id, ModelName, Store, StoreError};

/// Small files of edits are merged into the next tier, up to this one.
pub const MAX_TIER: usize = 2;

/// A folder of segments.
#[derive(Clone, Copy)]
pub enum SegmentKind<'a> {
    /// The rows under one id, or under any.
    Uploads(Option<&'a Id>),
    Edits {
        tier: usize,
    },
    /// Here a segment's part is the number of its texts.
    Collected,
    Erasures,
}

/// One file of lines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Segment {
    path: Path,
    pub bytes: u64,
}

impl Segment {
    pub fn id(&self) -> Option<Id> {
        id_of(&self.path)
    }

    pub fn part(&self) -> Option<usize> {
        self.path.filename()?.split('.').nth(1)?.parse().ok()
    }

    pub fn build_corruption_error(&self, problem: impl ToString) -> StoreError {
        StoreError::damaged(&self.path, problem)
    }
}

impl SegmentKind<'_> {
    fn folder(self, name: &ModelName) -> String {
        match self {
            Self::Uploads(_) => format!("{}/uploads", name.path()),
            Self::Edits { tier } => format!("{}/edits/{tier}", name.path()),
            Self::Collected => format!("{}/collected", name.path()),
            Self::Erasures => format!("{}/erasures", name.path()),
        }
    }
}

impl Store {
    /// In the order in which they were begun.
    pub async fn list_segments(
        &self,
        name: &ModelName,
        shelf: SegmentKind<'_>,
    ) -> Result<Vec<Segment>, StoreError> {
        let files = self.list(&shelf.folder(name)).await?.objects;
        let mut segments: Vec<_> = (files.into_iter())
            .map(|file| Segment {
                path: file.location,
                bytes: file.size,
            })
            .collect();
        segments.retain(|segment| match shelf {
            SegmentKind::Uploads(Some(wanted)) => segment.id().as_ref() == Some(wanted),
            _ => segment.id().is_some(),
        });
        segments.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(segments)
    }

    /// Every segment of edits. The tiers are listed in the order in which edits move, so that one
    /// that is merged meanwhile is not missed.
    pub async fn list_edit_segments(&self, name: &ModelName) -> Result<Vec<Segment>, StoreError> {
        let mut segments = Vec::new();
        for tier in 0..=MAX_TIER {
            segments.extend(
                self.list_segments(name, SegmentKind::Edits { tier })
                    .await?,
            );
        }
        segments.extend(self.list_segments(name, SegmentKind::Collected).await?);
        Ok(segments)
    }

    /// Durable once it returns. No other writer has the same `id`, so writers never wait for each other.
    pub async fn write_segment(
        &self,
        name: &ModelName,
        shelf: SegmentKind<'_>,
        (id, part): (&Id, usize),
        lines: Bytes,
    ) -> Result<(), StoreError> {
        let path = format!("{}/{id}.{part:05}.jsonl", shelf.folder(name));
        self.put(&path.into(), lines).await
    }

    /// `None` when it has been merged or removed since it was listed.
    pub async fn read_segment(&self, segment: &Segment) -> Result<Option<Bytes>, StoreError> {
        self.get(&segment.path).await
    }

    pub async fn rewrite_segment(&self, segment: &Segment, lines: Bytes) -> Result<(), StoreError> {
        self.put(&segment.path, lines).await
    }

    pub async fn remove_segments(&self, segments: Vec<Segment>) -> Result<(), StoreError> {
        self.remove_all(segments.into_iter().map(|segment| segment.path).collect())
            .await
    }
}

//! A model's state, as one entry of its log has it.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Id, ModelSettings};

/// How far back rollbacks can go.
pub(super) const MOST_EARLIER: usize = 100;
/// Each version has a copy of its rows, and nobody is there to delete those that `retrain_after` makes.
const MOST_UNATTENDED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelManifest {
    /// The entry's number; 0 for a model that never had a log.
    #[serde(skip)]
    pub sequence: u64,
    /// Tells the entry from another of its number, in a store that was emptied or restored.
    #[serde(skip)]
    pub(super) write: Option<Id>,
    /// Why the newest entry cannot be read. The state is then that of the last one that can.
    #[serde(skip)]
    pub corruption: Option<String>,
    /// The version being served.
    pub active: Option<u32>,
    /// The versions that exist, with the ids of their files.
    pub versions: BTreeMap<u32, Id>,
    /// The highest number given out. It survives deletion, so a number never means two models.
    pub(super) last_version: u32,
    /// The versions that were active before, the latest last.
    #[serde(default)]
    pub(super) earlier: Vec<u32>,
    /// The id of the uploaded rows that go with each version, if any do.
    #[serde(default)]
    pub uploads: BTreeMap<u32, Id>,
    /// The model is deleted, and its files may not all be gone yet.
    #[serde(default)]
    pub deleted: bool,
    #[serde(default, skip_serializing_if = "ModelSettings::is_empty")]
    pub settings: ModelSettings,
    /// When a replica last took it on itself to retrain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retrained_at: Option<DateTime<Utc>>,
    /// The versions that `retrain_after` made, and that nobody has chosen since.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[serde(rename = "unattended")]
    pub auto_retrained: BTreeSet<u32>,
    /// The versions whose model files may hold words of erased texts.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub with_erased_texts: BTreeSet<u32>,
}

impl ModelManifest {
    /// Assigns the next version number to the files under `id`.
    pub fn add_version(&mut self, id: Id, uploads: Option<Id>) -> u32 {
        self.last_version += 1;
        self.versions.insert(self.last_version, id);
        self.uploads
            .extend(uploads.map(|id| (self.last_version, id)));
        self.deleted = false;
        self.last_version
    }

    pub fn activate(&mut self, version: u32) {
        let before = self.active.replace(version);
        self.settings.end_trial_of(self.active);
        self.earlier
            .extend(before.filter(|&before| before != version));
        self.earlier
            .drain(..self.earlier.len().saturating_sub(MOST_EARLIER));
    }

    /// Activates the version that was active before this one. Deleted ones are passed over.
    pub fn roll_back(&mut self) -> Option<u32> {
        let is_other =
            |version: &u32| self.versions.contains_key(version) && Some(*version) != self.active;
        let place = self.earlier.iter().rposition(is_other)?;
        self.active = self.earlier.drain(place..).next();
        self.settings.end_trial_of(self.active);
        self.active
    }

    /// Forgets a version. Returns the ids of its files, which other versions may share.
    pub fn remove_version(&mut self, version: u32) -> Vec<Id> {
        self.auto_retrained.remove(&version);
        self.with_erased_texts.remove(&version);
        let ids = [
            self.versions.remove(&version),
            self.uploads.remove(&version),
        ];
        let mut ids: Vec<_> = ids.into_iter().flatten().collect();
        ids.dedup();
        ids
    }

    /// Forgets the oldest unattended versions, but none that is in use or is next for a rollback. Returns their files' ids.
    pub fn prune_auto_retrained(&mut self) -> Vec<Id> {
        let is_needed = |version: &u32| {
            [self.active.as_ref(), self.earlier.last()].contains(&Some(version))
                || self.settings.find_experiment_setting(*version).is_some()
        };
        let old = self
            .auto_retrained
            .iter()
            .rev()
            .skip(MOST_UNATTENDED)
            .copied();
        let old: Vec<_> = old.filter(|version| !is_needed(version)).collect();
        old.into_iter()
            .flat_map(|version| self.remove_version(version))
            .collect()
    }

    /// The state of the model once it is deleted.
    pub fn to_tombstone(&self) -> Self {
        Self {
            sequence: self.sequence,
            last_version: self.last_version,
            deleted: true,
            ..Self::default()
        }
    }

    /// The active version and the id of its files.
    pub fn active_version_and_id(&self) -> Option<(u32, &Id)> {
        let active = self.active?;
        Some((active, self.versions.get(&active)?))
    }

    /// The uploaded rows that the model's examples now include.
    pub fn active_upload_id(&self) -> Option<&Id> {
        self.uploads.get(&self.active?)
    }

    /// Takes the history from the versions that were active, entry by entry. Format 1 does not tell a rollback from
    /// a promotion, so any return to an earlier version is taken for one.
    pub(super) fn replay(&mut self, actives: impl Iterator<Item = u32>) {
        let now = self.active.take();
        for version in actives.chain(now) {
            if let Some(place) = self.earlier.iter().position(|&before| before == version) {
                self.active = self.earlier.drain(place..).next();
            }
            self.activate(version);
        }
        self.active = now;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rollbacks_retrace_the_activations_and_pass_over_deleted_versions() {
        let mut head = ModelManifest::default();
        for is_activated in [true, false, true, true, true] {
            let version = head.add_version(Id::generate(), None);
            is_activated.then(|| head.activate(version));
        }
        head.activate(5);
        head.remove_version(4);
        let path: Vec<_> = std::iter::from_fn(|| head.roll_back()).collect();
        assert_eq!((path, head.active), (vec![3, 1], Some(1)));
    }

    #[test]
    fn a_version_that_format_1_rolled_back_from_is_not_rolled_back_to() {
        let mut head = ModelManifest::default();
        for _ in 1..=4 {
            head.add_version(Id::generate(), None);
        }
        head.active = Some(2);
        head.replay([1, 2, 2, 4].into_iter());
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| head.roll_back())), [1]);
    }

    #[test]
    fn only_the_old_unattended_versions_that_nothing_needs_are_removed() {
        let mut head = ModelManifest::default();
        for _ in 1..=30 {
            let version = head.add_version(Id::generate(), None);
            head.auto_retrained
                .extend((version != 2).then_some(version));
            (version <= 5).then(|| head.activate(version));
        }
        head.settings.shadow = Some(crate::store::settings::ShadowSetting { version: 7 });
        assert_eq!(head.prune_auto_retrained().len(), 6);
        assert!(
            head.versions
                .into_keys()
                .eq([2, 4, 5, 7].into_iter().chain(11..=30))
        );
    }
}

//! Lays a model's edits over its uploaded rows.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::{Example, ExampleEdit, LabelRenames, Origin, Target, Timestamp};

/// An example as it now stands.
pub struct ResolvedExample {
    pub example: Arc<Example>,
    /// It is one of the active version's rows, and no edit.
    pub is_uploaded: bool,
    renamed: Option<Box<Target>>,
    /// It took the place of an uploaded row that was ordinary, so its text is a sample of ordinary ones.
    was_ordinary: bool,
    /// Its text was collected, and labelled with its neighbours, whatever the model had answered.
    was_sampled: bool,
}

impl ResolvedExample {
    pub fn target(&self) -> Option<&Target> {
        self.renamed.as_deref().or(self.example.target.as_ref())
    }

    pub fn is_biased(&self) -> bool {
        self.example.is_biased() && !self.was_ordinary && !self.was_sampled
    }

    pub fn is_random_sample(&self) -> bool {
        self.example.random_sample || self.was_sampled
    }
}

#[derive(Default)]
pub struct ExampleSet {
    /// Oldest first.
    pub entries: Vec<ResolvedExample>,
    /// Each rename's time with all that it and the later ones do, oldest first.
    renames: Vec<(Timestamp, LabelRenames)>,
    /// When each id was last deleted.
    deleted: HashMap<u64, Timestamp>,
    sampled: HashSet<u64>,
}

/// What the edits say of one text.
struct Overlay {
    newest: Timestamp,
    /// Whether any of them is about the text, and not about a caller's id.
    has_derived_id: bool,
    /// Set by the uploaded row with that text, if there is one.
    was_ordinary: bool,
    relabelled_at: Option<Timestamp>,
    /// When the newest was itself deleted or replaced. Rows that came after that are not hidden by it.
    ended_at: Option<Timestamp>,
}

/// What the edits that were walked so far do to older examples.
#[derive(Default)]
struct Later {
    ids: HashMap<u64, Timestamp>,
    texts: HashMap<u64, Overlay>,
}

impl Later {
    /// Notes an example, and says whether it stands. Two ids of a caller's may share a text.
    fn admit(&mut self, example: &Example) -> bool {
        let has_derived_id = example.external_id.is_none();
        let ended_at = self.ids.get(&example.id_hash()).copied();
        // A text that is sent again with no label must not lose the one that it has.
        if example.target.is_none() && has_derived_id {
            return ended_at.is_none();
        }
        let mut is_replaced = false;
        let overlay = self.texts.entry(example.fingerprint).and_modify(|later| {
            is_replaced = later.has_derived_id || has_derived_id;
            later.has_derived_id |= has_derived_id;
        });
        overlay.or_insert(Overlay {
            newest: example.timestamp,
            has_derived_id,
            was_ordinary: false,
            relabelled_at: None,
            ended_at,
        });
        self.claim(example.id_hash(), example.timestamp);
        ended_at.is_none() && !is_replaced
    }

    fn claim(&mut self, number: u64, at: Timestamp) {
        self.ids.entry(number).or_insert(at);
    }

    /// Whether an uploaded row stands. An edit wins over it until a file changes the row's label.
    fn admit_row(&mut self, row: &Example) -> bool {
        let is_replaced = |ids: &HashMap<u64, Timestamp>| {
            ids.get(&row.id_hash())
                .is_some_and(|&at| at > row.timestamp)
        };
        let Some(overlay) = self.texts.get_mut(&row.fingerprint) else {
            return !is_replaced(&self.ids);
        };
        overlay.was_ordinary |= row.target.is_some() && !row.is_biased();
        overlay.relabelled_at = overlay.relabelled_at.max(row.relabelled_at);
        let is_void = overlay.ended_at.is_some_and(|at| at < row.timestamp);
        (row.relabelled_at > Some(overlay.newest) || is_void) && !is_replaced(&self.ids)
    }
}

impl ExampleSet {
    pub fn new<'a>(
        rows: impl Iterator<Item = &'a Arc<Example>>,
        mut edits: Vec<&'a ExampleEdit>,
    ) -> Self {
        edits.sort_by_key(|edit| edit.timestamp());
        // Two replicas can merge the same segments.
        edits.dedup_by(|a, b| a.timestamp() == b.timestamp() && a == b);
        let (mut set, mut later) = (Self::default(), Later::default());
        let mut standing = Vec::new();
        for &edit in edits.iter().rev() {
            match edit {
                ExampleEdit::Put(example) if later.admit(example) => standing.push(example),
                ExampleEdit::Put(_) => {}
                ExampleEdit::Delete {
                    id_hash: number,
                    timestamp: at,
                } => {
                    later.claim(*number, *at);
                    set.deleted.entry(*number).or_insert(*at);
                }
                ExampleEdit::Rename {
                    labels,
                    timestamp: at,
                } => {
                    let after = set.renames.last().map(|(_, after)| labels.compose(after));
                    set.renames
                        .push((*at, after.unwrap_or_else(|| labels.clone())));
                }
            }
        }
        set.renames.reverse();
        set.sampled = labelled_in_runs(&edits, &later);
        let mut held: Vec<_> = rows
            .filter(|row| later.admit_row(row))
            .map(|row| ResolvedExample {
                is_uploaded: true,
                ..set.hold(row, false)
            })
            .collect();
        held.extend(standing.into_iter().rev().filter_map(|example| {
            let overlay = later.texts.get(&example.fingerprint);
            let is_overruled =
                overlay.is_some_and(|overlay| overlay.relabelled_at > Some(example.timestamp));
            (!is_overruled)
                .then(|| set.hold(example, overlay.is_some_and(|overlay| overlay.was_ordinary)))
        }));
        drop_needless_unlabelled(&mut held);
        held.sort_by_key(|held| held.example.timestamp);
        Self {
            entries: held,
            ..set
        }
    }

    fn hold(&self, example: &Arc<Example>, was_ordinary: bool) -> ResolvedExample {
        let spelt_at = example
            .prediction
            .as_ref()
            .filter(|_| example.origin == Origin::Feedback)
            .map_or(example.timestamp, |answered| answered.version_created_at);
        let renamed = self.renames_since(spelt_at).and_then(|renames| {
            let target = example.target.as_ref()?;
            Some(target.map_labels(|label| renames.apply(label)))
                .filter(|renamed| renamed != target)
        });
        ResolvedExample {
            example: Arc::clone(example),
            is_uploaded: false,
            renamed: renamed.map(Box::new),
            was_ordinary,
            was_sampled: self.sampled.contains(&example.fingerprint),
        }
    }

    /// What has been declared of the labels that were in use at `time`.
    pub fn renames_since(&self, time: Timestamp) -> Option<&LabelRenames> {
        let first = self.renames.partition_point(|&(at, _)| at <= time);
        self.renames.get(first).map(|(_, renames)| renames)
    }

    /// Each combination of labels, with its number of examples.
    pub fn count_targets(&self) -> Vec<(Vec<String>, usize)> {
        let mut counts = HashMap::<_, usize>::new();
        for target in self.entries.iter().filter_map(ResolvedExample::target) {
            *counts.entry(target.labels()).or_default() += 1;
        }
        counts
            .into_iter()
            .map(|(labels, count)| (labels.to_vec(), count))
            .collect()
    }

    /// Drops those that it has already. Storing one again would lose what is known of it, such as the answer that it corrected.
    pub fn drop_unchanged(&self, examples: &mut Vec<Example>) {
        let known: HashMap<_, _> = self
            .entries
            .iter()
            .map(|held| (held.example.id_hash(), held))
            .collect();
        examples.retain(|example| {
            let is_same = |held: &&ResolvedExample| {
                held.example.text == example.text && held.target() == example.target.as_ref()
            };
            !known.get(&example.id_hash()).is_some_and(is_same)
        });
    }

    pub fn was_deleted(&self, row: &Example) -> bool {
        self.deleted
            .get(&row.id_hash())
            .is_some_and(|&at| at > row.timestamp)
    }
}

/// The collected texts that were labelled one after another. Corrections come scattered, and are no sample.
fn labelled_in_runs(edits: &[&ExampleEdit], later: &Later) -> HashSet<u64> {
    const LEAST_RUN: usize = 10;
    let examples = edits.iter().filter_map(|edit| edit.as_example());
    let mut seen = HashSet::new();
    let collected = examples.filter(|example| {
        example.origin == Origin::Collected
            && example.target.is_none()
            && seen.insert(example.fingerprint)
    });
    let labelled: Vec<_> = collected
        .map(|example| {
            later
                .texts
                .contains_key(&example.fingerprint)
                .then_some(example.fingerprint)
        })
        .collect();
    let runs = labelled
        .split(Option::is_none)
        .filter(|run| run.len() >= LEAST_RUN.min(labelled.len()));
    runs.flatten().flatten().copied().collect()
}

/// A text with no label and no id of its own adds nothing beside another example of that text.
fn drop_needless_unlabelled(held: &mut Vec<ResolvedExample>) {
    let is_bare = |held: &ResolvedExample| {
        held.example.target.is_none() && held.example.external_id.is_none()
    };
    let mut alone: HashSet<_> = held
        .iter()
        .filter(|held| is_bare(held))
        .map(|held| held.example.fingerprint)
        .collect();
    if alone.is_empty() {
        return;
    }
    for other in held.iter().filter(|held| !is_bare(held)) {
        alone.remove(&other.example.fingerprint);
    }
    held.retain(|held| !is_bare(held) || alone.remove(&held.example.fingerprint));
}

#[cfg(test)]
mod tests;

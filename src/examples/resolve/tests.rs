use super::*;
use crate::examples::Origin;

fn example(text: &str, label: &str, origin: Origin, at: i64) -> Example {
    let target = (!label.is_empty()).then(|| Target::Label(label.into()));
    Example::new(text, target, origin, Timestamp(at))
}

fn row(text: &str, label: &str, at: i64) -> Example {
    example(text, label, Origin::Upload, at)
}

fn feedback(text: &str, label: &str, at: i64) -> ExampleEdit {
    ExampleEdit::Put(example(text, label, Origin::Feedback, at).into())
}

fn with_id(id: &str, text: &str, label: &str, at: i64) -> ExampleEdit {
    let own_id = Some(id.into());
    ExampleEdit::Put(
        Example {
            external_id: own_id,
            ..example(text, label, Origin::Feedback, at)
        }
        .into(),
    )
}

fn delete(id: &str, at: i64) -> ExampleEdit {
    ExampleEdit::Delete {
        id_hash: Example::hash_id(id),
        timestamp: Timestamp(at),
    }
}

fn rename(pairs: &[(&str, &str)], at: i64) -> ExampleEdit {
    let labels = LabelRenames::new(pairs.iter().map(|&(old, new)| (old.into(), new.into())));
    ExampleEdit::Rename {
        labels,
        timestamp: Timestamp(at),
    }
}

/// `text=label`, with `!` for a hard example. Neither the order of the edits nor copies of them may matter.
fn resolved(rows: &[Example], edits: &[ExampleEdit]) -> String {
    let rows: Vec<_> = rows.iter().cloned().map(Arc::new).collect();
    let show = |edits: Vec<&ExampleEdit>| {
        let show = |held: &ResolvedExample| {
            let label = held.target().map_or("", |target| &target.labels()[0]);
            format!(
                "{}={label}{}",
                held.example.text,
                if held.is_biased() { "!" } else { "" }
            )
        };
        let set = ExampleSet::new(rows.iter(), edits);
        set.entries.iter().map(show).collect::<Vec<_>>().join(" ")
    };
    let shown = show(edits.iter().collect());
    assert_eq!(shown, show(edits.iter().rev().chain(edits).collect()));
    shown
}

#[test]
fn feedback_wins_over_a_row_until_a_file_changes_that_row() {
    let edits = [feedback("A", "new", 5), feedback("c", "x", 6)];
    assert_eq!(resolved(&[row("a", "old", 1)], &edits), "A=new c=x!");
    assert_eq!(resolved(&[row("a", "old", 9)], &edits), "A=new c=x!");
    let changed = [Example {
        relabelled_at: Some(Timestamp(9)),
        ..row("a", "newer", 9)
    }];
    assert_eq!(resolved(&changed, &edits), "c=x! a=newer");
    assert_eq!(resolved(&changed, &[feedback("a", "last", 10)]), "a=last");
}

#[test]
fn an_id_is_updated_and_two_ids_may_share_a_text() {
    let mut edits = vec![
        with_id("1", "a", "x", 1),
        with_id("2", "a", "y", 2),
        with_id("1", "b", "z", 3),
    ];
    assert_eq!(resolved(&[], &edits), "a=y! b=z!");
    edits.push(with_id("3", "a", "w", 4));
    assert_eq!(resolved(&[], &edits), "a=y! b=z! a=w!");
    edits.push(feedback("a", "all", 5));
    assert_eq!(resolved(&[], &edits), "b=z! a=all!");
}

#[test]
fn a_deletion_removes_one_example_until_a_file_brings_it_again() {
    let rows = [
        row("a", "x", 1),
        Example {
            duplicate_index: 1,
            ..row("a", "y", 2)
        },
    ];
    assert_eq!(resolved(&rows, &[delete(&rows[1].id(), 5)]), "a=x");
    for id in ["t", &rows[0].id()] {
        let corrected = [with_id(id, "a", "z", 4), delete(id, 5)];
        assert_eq!(resolved(&rows, &corrected), "");
        assert_eq!(resolved(&[row("a", "x", 9)], &corrected), "a=x");
    }
}

#[test]
fn renames_apply_in_order_to_what_came_before_them() {
    let edits = [
        rename(&[("x", "y"), ("Y", "x")], 5),
        feedback("c", "x", 6),
        rename(&[("x", "z")], 7),
        feedback("d", "x", 8),
    ];
    assert_eq!(
        resolved(&[row("a", "x", 1), row("b", "y", 2)], &edits),
        "a=y b=z c=z! d=x!"
    );
}

#[test]
fn a_text_with_no_label_never_hides_one_with_a_label() {
    let bare = |text, at| ExampleEdit::Put(row(text, "", at).into());
    let edits = [
        feedback("b", "y", 2),
        bare("a", 3),
        bare("b", 4),
        bare("c", 5),
        bare("c", 6),
    ];
    assert_eq!(resolved(&[row("a", "x", 1)], &edits), "a=x b=y! c=");
}

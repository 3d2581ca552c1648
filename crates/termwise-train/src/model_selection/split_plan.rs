//! Divides a dataset into training and validation rows. Duplicates are never separated.

use termwise_core::model::Task;

use crate::evaluation::warnings::IidFraction;
use crate::vectorizer::{Dataset, Split};

const MAX_FOLDS: usize = 5;
/// The minimum number of i.i.d. texts for computing metrics on those texts alone. Metrics on a
/// smaller sample are too noisy.
const MIN_IID_TEXTS: usize = 20;
/// The minimum fraction of i.i.d. texts for a representative holdout. Below it, holding them out
/// underestimates the score by several percentage points.
const MIN_REPRESENTATIVE_IID_FRACTION: f32 = 0.95;
const MIN_HELD_OUT_ROWS: usize = 1000;
const MAX_HELD_OUT_ROWS: usize = 20_000;
/// Bounds memory use, because each validation row has one score per label.
const MAX_HELD_OUT_SCORES: usize = 25_000_000;
/// A corpus with at most this many rows is used in full, regardless of the cost.
const SMALL_CORPUS_ROWS: usize = 2000;
/// With this many validation rows, any remaining difference between candidates is negligible.
const TARGET_SELECTION_ROWS: usize = 3000;
/// The budget for evaluating one candidate, in the units of [`Dataset::estimate_epoch_cost`].
const MAX_COST_PER_CANDIDATE: f32 = 6e6;

/// The splits for model selection and for evaluation, sized by the cost of fitting the dataset.
pub struct SplitPlan {
    /// The splits on which candidates are compared.
    pub selection_splits: Vec<Split>,
    /// The splits on which the selected candidate is evaluated and calibrated: either
    /// cross-validation folds or one holdout split.
    pub evaluation_splits: Vec<Split>,
    /// The evaluation uses only i.i.d. rows for validation, unless there are too few of them.
    pub iid_fraction: IidFraction,
}

impl SplitPlan {
    /// `is_biased` marks the corpus rows that have selection bias and are therefore not i.i.d.
    pub fn new(dataset: &Dataset, is_biased: &[bool]) -> Self {
        let is_biased_row =
            |row: u32| is_biased.get(dataset.source_rows[row as usize] as usize) == Some(&true);
        let mut bias_mask: Vec<_> = (dataset.duplicate_groups.iter())
            .map(|group| group.clone().all(is_biased_row))
            .collect();
        let iid_count = bias_mask.iter().filter(|&&is_biased| !is_biased).count();
        let iid_fraction = if iid_count < MIN_IID_TEXTS.min(bias_mask.len()) {
            bias_mask.fill(false);
            IidFraction::Insufficient
        } else if iid_count as f32 >= MIN_REPRESENTATIVE_IID_FRACTION * bias_mask.len() as f32 {
            IidFraction::High
        } else {
            IidFraction::Partial
        };
        let fold_count = select_fold_count(dataset);
        let [positions, selection_positions] =
            [0, 1].map(|seed| assign_stratified_positions(dataset, &bias_mask, fold_count, seed));
        let row_count = dataset.len() as f32;
        let groups = dataset.duplicate_groups.iter().zip(&bias_mask);
        let bias_mask: Vec<_> = groups
            .flat_map(|(group, &is_biased)| group.clone().map(move |_| is_biased))
            .collect();

        let epoch_budget = MAX_COST_PER_CANDIDATE / dataset.estimate_epoch_cost();
        // Tuning the thresholds of rare labels requires all of their positive rows.
        let requires_all_rows = dataset.duplicate_groups.len() <= SMALL_CORPUS_ROWS
            || (dataset.ground_truth.task() == Task::Multilabel
                && dataset.len() <= compute_max_held_out_rows(dataset));
        let uses_cross_validation = epoch_budget >= 0.5 || requires_all_rows;
        let holdout_end = if uses_cross_validation {
            0
        } else {
            find_holdout_end(dataset, &bias_mask)
        };
        let is_held_out = |row: usize| row < holdout_end && !bias_mask[row];
        let evaluation_splits = match uses_cross_validation {
            true => build_folds(dataset, fold_count, |row| {
                (!bias_mask[row]).then_some(positions[row])
            }),
            false => vec![Split::new(dataset, |row| !is_held_out(row), is_held_out)],
        };

        let epoch_budget = epoch_budget.max(SMALL_CORPUS_ROWS as f32 / row_count);
        let selection_splits = if uses_cross_validation && epoch_budget >= 0.6 {
            // The folds differ from the evaluation folds, so that selection bias does not inflate
            // the reported metrics.
            let mut folds = build_folds(dataset, fold_count, |row| Some(selection_positions[row]));
            folds.truncate((epoch_budget as usize).clamp(
                1,
                (fold_count * TARGET_SELECTION_ROWS).div_ceil(dataset.duplicate_groups.len()),
            ));
            folds
        } else {
            // The sample excludes the holdout rows, so that selection cannot bias the evaluation.
            let remaining_fraction =
                (0..dataset.len()).filter(|&row| !is_held_out(row)).count() as f32 / row_count;
            let sample_fraction = (epoch_budget / remaining_fraction).min(0.6);
            let is_in_interval =
                |row, start, end| !is_held_out(row) && (start..end).contains(&positions[row]);
            vec![Split::new(
                dataset,
                |row| is_in_interval(row, 0.0, sample_fraction),
                |row| is_in_interval(row, sample_fraction, 1.5 * sample_fraction),
            )]
        };
        Self {
            selection_splits,
            evaluation_splits,
            iid_fraction,
        }
    }
}

fn compute_max_held_out_rows(dataset: &Dataset) -> usize {
    (MAX_HELD_OUT_SCORES / dataset.ground_truth.output_count())
        .clamp(MIN_HELD_OUT_ROWS, MAX_HELD_OUT_ROWS)
}

/// Returns the row index below which the i.i.d. rows are held out.
///
/// Rows are sorted by hash, so the next version of a corpus holds out the same texts, which allows
/// a paired comparison of the two models.
fn find_holdout_end(dataset: &Dataset, bias_mask: &[bool]) -> usize {
    let mut remaining_count = (dataset.duplicate_groups.len() / 10)
        .clamp(MIN_HELD_OUT_ROWS, compute_max_held_out_rows(dataset));
    let mut end = 0;
    for group in &dataset.duplicate_groups {
        end = group.end as usize;
        remaining_count -= usize::from(!bias_mask[end - 1]);
        if remaining_count == 0 {
            break;
        }
    }
    end
}

/// Returns `MAX_FOLDS`, or the class size if most rows belong to classes with fewer rows than that.
///
/// With three rows per class, each of three folds holds out one row of every class. With five
/// folds, a class would be validated only when it had fewer training rows than other classes.
fn select_fold_count(dataset: &Dataset) -> usize {
    let support = &dataset.ground_truth.support;
    let covers_majority = |&size: &usize| {
        2 * support
            .iter()
            .filter(|&&row_count| row_count <= size)
            .sum::<usize>()
            > dataset.len()
    };
    let size = (2..MAX_FOLDS)
        .find(covers_majority)
        .filter(|_| dataset.ground_truth.task() == Task::Classification);
    size.unwrap_or(MAX_FOLDS)
}

/// Builds k-fold splits. `get_position(row)` in [0, 1) selects the validation fold. A row without a
/// position is a training row in every fold.
fn build_folds(
    dataset: &Dataset,
    fold_count: usize,
    get_position: impl Fn(usize) -> Option<f32>,
) -> Vec<Split> {
    let is_in_fold = |fold: usize, row| {
        get_position(row).is_some_and(|position| (position * fold_count as f32) as usize == fold)
    };
    let splits = (0..fold_count).map(|fold| {
        Split::new(
            dataset,
            |row| !is_in_fold(fold, row),
            |row| is_in_fold(fold, row),
        )
    });
    splits
        .filter(|fold| !fold.validation_rows().is_empty())
        .collect()
}

/// Assigns each row a position in [0, 1) such that every interval is a stratified sample.
/// Duplicates have the same position. Each `seed` produces a different assignment.
fn assign_stratified_positions(
    dataset: &Dataset,
    bias_mask: &[bool],
    fold_count: usize,
    seed: u64,
) -> Vec<f32> {
    let ground_truth = &dataset.ground_truth;
    let get_rarest_class = |row: u32| {
        let classes = ground_truth
            .get_classes(dataset.source_rows[row as usize])
            .iter()
            .map(|&class| class as usize);
        classes
            .min_by_key(|&class| ground_truth.support.get(class))
            .unwrap_or(ground_truth.class_count())
    };
    let mut groups: Vec<_> = dataset
        .duplicate_groups
        .iter()
        .zip(bias_mask)
        .map(|(group, is_biased)| ((is_biased, get_rarest_class(group.start)), group))
        .collect();
    if seed > 0 {
        fastrand::Rng::with_seed(seed).shuffle(&mut groups);
    }
    groups.sort_by_key(|&(stratum, _)| stratum);
    let mut positions = vec![0.0; dataset.len()];
    for (rank, (_, group)) in groups.into_iter().enumerate() {
        // Folds are assigned round-robin. Within a fold, the golden ratio sequence distributes the
        // positions evenly.
        let fold_offset = ((rank / fold_count) as f64 * 0.618_033_988_749_895)
            .fract()
            .clamp(0.001, 0.999);
        positions[group.start as usize..group.end as usize]
            .fill((((rank % fold_count) as f64 + fold_offset) / fold_count as f64) as f32);
    }
    positions
}

#[cfg(test)]
mod tests {
    use termwise_core::corpus::Corpus;

    use super::*;

    fn build_dataset(sizes: &[usize], duplicate_count: usize) -> Dataset {
        let rows = sizes.iter().enumerate().flat_map(|(label, &size)| {
            (0..size * duplicate_count).map(move |row| {
                (
                    format!("text {label} {}", row / duplicate_count),
                    label.to_string(),
                )
            })
        });
        Dataset::from_corpus(&Corpus::from_pairs(rows))
    }

    fn count_rows_by_class(dataset: &Dataset, rows: &[u32]) -> Vec<usize> {
        let mut sizes = vec![0; dataset.ground_truth.class_count()];
        dataset
            .get_source_rows(rows)
            .iter()
            .for_each(|&source_row| {
                sizes[dataset.ground_truth.get_classes(source_row)[0] as usize] += 1
            });
        sizes
    }

    #[test]
    fn folds_are_stratified_by_class() {
        for (size, fold_count) in [(2, 2), (3, 3), (5, 5), (20, 5)] {
            let dataset = build_dataset(&[size; 30], 1);
            let plan = SplitPlan::new(&dataset, &[]);
            assert_eq!(plan.evaluation_splits.len(), fold_count);
            for split in plan.selection_splits.iter().chain(&plan.evaluation_splits) {
                assert_eq!(
                    count_rows_by_class(&dataset, split.validation_rows()),
                    [size / fold_count; 30]
                );
            }
            assert!(plan.selection_splits.iter().all(
                |split| split.validation_rows() != plan.evaluation_splits[0].validation_rows()
            ));
        }
    }

    #[test]
    fn each_iid_row_is_validated_once_with_its_duplicates() {
        let dataset = build_dataset(&[40, 13, 7], 3);
        let is_biased: Vec<_> = (0..180).map(|row| row < 15).collect();
        let plan = SplitPlan::new(&dataset, &is_biased);
        let validation_rows = plan
            .evaluation_splits
            .iter()
            .flat_map(|split| dataset.get_source_rows(split.validation_rows()));
        let mut validation_rows: Vec<_> = validation_rows.collect();
        validation_rows.sort_unstable();
        assert_eq!(validation_rows, Vec::from_iter(15..180));
        for split in plan.selection_splits.iter().chain(&plan.evaluation_splits) {
            let get_text_ids = |rows| {
                dataset
                    .get_source_rows(rows)
                    .into_iter()
                    .map(|source_row| source_row / 3)
                    .collect::<Vec<_>>()
            };
            let training_texts = get_text_ids(split.labelled_rows());
            assert!(
                get_text_ids(split.validation_rows())
                    .iter()
                    .all(|text| !training_texts.contains(text))
            );
        }
    }

    #[test]
    fn large_corpus_selection_split_excludes_evaluation_rows() {
        let dataset = build_dataset(&[100; 600], 1);
        let plan = SplitPlan::new(&dataset, &[]);
        let ([evaluation_split], [selection_split]) =
            (&plan.evaluation_splits[..], &plan.selection_splits[..])
        else {
            panic!("expected one evaluation split and one selection split")
        };
        assert_eq!(
            (
                evaluation_split.validation_rows().len(),
                evaluation_split.rows.len()
            ),
            (6000, 60_000)
        );
        assert!(selection_split.rows.iter().all(|row| {
            evaluation_split
                .validation_rows()
                .binary_search(row)
                .is_err()
        }));
    }
}

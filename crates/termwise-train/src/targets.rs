//! Encodes a corpus's targets for the solvers, in the model's label order.

use termwise_core::corpus::{Corpus, Targets};
use termwise_core::model::Task;
use termwise_core::model::labels::{self, LabelIndex};

use super::TrainError;
use super::options::{ClassWeights, ValidatedOptions};
use super::outliers::compute_inlier_range;

const POSITIVE_LABEL_NAMES: [&str; 8] = ["1", "+1", "true", "yes", "y", "spam", "pos", "positive"];
const MAX_TARGET_MAGNITUDE: f64 = 1e12;

/// The training targets, indexed by corpus row.
pub(super) struct EncodedTargets {
    pub targets: Targets,
    /// The number of rows that have each label.
    pub support: Vec<usize>,
    pub label_weights: Vec<f32>,
    /// Regression targets are standardized as `(value − mean) / standard_deviation`, so that the
    /// penalty is independent of their unit.
    pub mean: f64,
    pub standard_deviation: f64,
    /// For regression, the minimum and maximum target, in the form that the model header stores.
    pub range: Option<[f32; 2]>,
    /// The rows whose targets are outliers, and were clipped to `range`.
    pub outlier_rows: Vec<u32>,
}

impl EncodedTargets {
    pub fn new(corpus: &Corpus, options: &ValidatedOptions) -> Result<Self, TrainError> {
        validate_corpus(corpus)?;
        let task = corpus.targets.task();
        options.check_task(task)?;
        let counts = count_label_support(&corpus.targets, corpus.len());
        let mut labels: Vec<_> = corpus
            .targets
            .labels()
            .iter()
            .zip(counts)
            .filter(|&(_, count)| count > 0)
            .collect();
        labels.sort();
        check_trainable(corpus, &labels)?;
        if let Some(positive_index) =
            select_positive_label(task, &labels, options.raw_options.positive_label.as_deref())?
        {
            labels.swap(positive_index, 1);
        }
        let (labels, support): (Vec<_>, Vec<_>) = labels
            .into_iter()
            .map(|(label, count)| (label.clone(), count))
            .unzip();
        let mut targets = remap_labels(&corpus.targets, &labels);
        let (mut range, mut outlier_rows) = (None, Vec::new());
        let (mean, standard_deviation) = match &mut targets {
            Targets::Values(values) => {
                let (low, high) = compute_inlier_range(values).into_inner();
                outlier_rows.extend(
                    (0..)
                        .zip(&*values)
                        .filter(|(_, value)| !(low..=high).contains(value))
                        .map(|(row, _)| row),
                );
                values
                    .iter_mut()
                    .for_each(|value| *value = value.clamp(low, high));
                range = Some([low as f32, high as f32]);
                compute_mean_and_deviation(values)
            }
            _ => (0.0, 1.0),
        };
        Ok(Self {
            label_weights: compute_label_weights(&options.class_weights, &labels, &support)?,
            targets,
            range,
            outlier_rows,
            support,
            mean,
            standard_deviation,
        })
    }

    /// Appends one row for each of `labels`. These rows are not counted in `support`.
    pub fn with_label_rows(mut self, labels: &[u32]) -> Self {
        match &mut self.targets {
            Targets::Classes { rows, .. } => rows.extend(labels),
            Targets::Labels { rows, .. } => rows.extend(labels.iter().map(|&label| vec![label])),
            Targets::Values(_) => {}
        }
        self
    }

    pub fn task(&self) -> Task {
        self.targets.task()
    }

    pub fn output_count(&self) -> usize {
        self.task().output_count(self.support.len())
    }

    pub fn is_binary(&self) -> bool {
        self.task() == Task::Classification && self.output_count() == 1
    }

    pub fn is_multiclass(&self) -> bool {
        self.task() == Task::Classification && self.output_count() > 1
    }

    /// Writes the target of each output: 0 or 1 for a label, or the standardized regression value.
    #[inline(always)]
    pub fn write_targets(&self, row: u32, target_values: &mut [f32]) {
        match &self.targets {
            Targets::Values(values) => {
                target_values[0] =
                    ((values[row as usize] - self.mean) / self.standard_deviation) as f32
            }
            Targets::Classes { rows, .. } if self.is_binary() => {
                target_values[0] = rows[row as usize] as f32
            }
            label_targets => {
                target_values.fill(0.0);
                label_targets
                    .row_labels(row as usize)
                    .iter()
                    .for_each(|&label| target_values[label as usize] = 1.0);
            }
        }
    }

    /// Returns the sample weight of `row`, which is the largest weight among its labels.
    pub fn get_row_weight(&self, row: u32) -> f32 {
        let weights = self
            .targets
            .row_labels(row as usize)
            .iter()
            .map(|&label| self.label_weights[label as usize]);
        weights.reduce(f32::max).unwrap_or(1.0)
    }

    /// Returns the classes of `row` for term statistics and stratification: its labels, or for
    /// regression 0 if the target is below the mean and 1 otherwise.
    pub fn get_classes(&self, row: u32) -> &[u32] {
        match &self.targets {
            Targets::Values(values) if values[row as usize] < self.mean => &[0],
            Targets::Values(_) => &[1],
            label_targets => label_targets.row_labels(row as usize),
        }
    }

    pub fn class_count(&self) -> usize {
        if self.task() == Task::Regression {
            2
        } else {
            self.support.len()
        }
    }

    /// Compares rows `a` and `b` by their targets.
    pub fn compare_rows(&self, a: u32, b: u32) -> std::cmp::Ordering {
        match &self.targets {
            Targets::Values(values) => values[a as usize].total_cmp(&values[b as usize]),
            label_targets => label_targets
                .row_labels(a as usize)
                .cmp(label_targets.row_labels(b as usize)),
        }
    }
}

/// Renumbers the labels of `targets` to match `labels`. Labels that `labels` lacks are appended.
pub(super) fn remap_labels(targets: &Targets, labels: &[String]) -> Targets {
    let index = LabelIndex::new(labels);
    let mut all_labels = labels.to_vec();
    let mut ids = vec![None; targets.labels().len()];
    let mut remap_id = |&old_id: &u32| {
        *ids[old_id as usize].get_or_insert_with(|| {
            let label = &targets.labels()[old_id as usize];
            let label_index = index.find_index(label).unwrap_or_else(|| {
                all_labels.push(label.clone());
                all_labels.len() - 1
            });
            label_index as u32
        })
    };
    match targets {
        Targets::Values(_) => targets.clone(),
        Targets::Classes { rows, .. } => Targets::Classes {
            rows: rows.iter().map(remap_id).collect(),
            labels: all_labels,
        },
        Targets::Labels { rows, .. } => {
            let remapped_rows = rows.iter().map(|row| {
                let mut row: Vec<_> = row.iter().map(&mut remap_id).collect();
                row.sort_unstable();
                row.dedup();
                row
            });
            Targets::Labels {
                rows: remapped_rows.collect(),
                labels: all_labels,
            }
        }
    }
}

fn count_label_support(targets: &Targets, row_count: usize) -> Vec<usize> {
    let mut counts = vec![0; targets.labels().len()];
    (0..row_count)
        .flat_map(|row| targets.row_labels(row))
        .for_each(|&label| counts[label as usize] += 1);
    counts
}

pub(super) fn validate_corpus(corpus: &Corpus) -> Result<(), TrainError> {
    let empty_error = corpus
        .is_empty()
        .then(|| "the corpus has no rows".to_owned());
    match corpus.find_inconsistency().or(empty_error) {
        Some(message) => Err(TrainError::UnusableCorpus(message)),
        None => Ok(()),
    }
}

fn check_trainable(corpus: &Corpus, labels: &[(&String, usize)]) -> Result<(), TrainError> {
    let message = match (&corpus.targets, labels) {
        (Targets::Classes { .. }, [(only_label, _)]) => {
            format!(
                "every row has the label {only_label:?}, so the corpus has only one class; \
                 classification requires at least 2, so add rows with another label"
            )
        }
        (Targets::Labels { .. }, _) if labels.iter().all(|&(_, count)| count == corpus.len()) => {
            "every row has the same labels; multi-label training requires \
             rows with different labels"
                .to_owned()
        }
        (Targets::Values(values), _) if values.iter().all(|&value| value == values[0]) => {
            format!(
                "every row has the target value {}; regression requires at least 2 \
                 distinct values",
                values[0]
            )
        }
        (Targets::Values(values), _)
            if let Some(value) = values
                .iter()
                .find(|value| value.is_nan() || value.abs() > MAX_TARGET_MAGNITUDE) =>
        {
            format!("expected target values from -1e12 to 1e12, got {value:e}; rescale the column")
        }
        _ if labels.len() > usize::from(u16::MAX) => {
            format!(
                "the corpus has {} labels, but a model supports at most 65,535",
                labels.len()
            )
        }
        _ => return Ok(()),
    };
    Err(TrainError::UnusableCorpus(message))
}

fn select_positive_label(
    task: Task,
    labels: &[(&String, usize)],
    requested_label: Option<&str>,
) -> Result<Option<usize>, TrainError> {
    let is_binary = task == Task::Classification && labels.len() == 2;
    match requested_label {
        Some(_) if task != Task::Classification => Err(TrainError::invalid_option(
            "positive_label",
            format!("the option requires binary classification, but the task is {task}"),
        )),
        Some(_) if !is_binary => Err(TrainError::invalid_option(
            "positive_label",
            format!(
                "the option requires exactly two classes, but the corpus has {}",
                labels.len()
            ),
        )),
        Some(name) => find_label(
            "positive_label",
            name,
            labels.iter().map(|&(label, _)| label),
        )
        .map(Some),
        None if is_binary => {
            let conventional_index = labels.iter().position(|(label, _)| {
                POSITIVE_LABEL_NAMES.contains(&labels::normalize_label(label).as_str())
            });
            Ok(conventional_index.or(Some(usize::from(labels[1].1 <= labels[0].1))))
        }
        None => Ok(None),
    }
}

fn find_label<'l>(
    option: &'static str,
    name: &str,
    labels: impl Iterator<Item = &'l String> + Clone,
) -> Result<usize, TrainError> {
    LabelIndex::new(labels).find_index(name).ok_or_else(|| {
        TrainError::invalid_option(option, format!("the corpus has no label {name:?}"))
    })
}

fn compute_label_weights(
    class_weights: &ClassWeights,
    labels: &[String],
    support: &[usize],
) -> Result<Vec<f32>, TrainError> {
    let mut weights = vec![1.0; labels.len()];
    match class_weights {
        ClassWeights::Uniform => {}
        ClassWeights::Balanced => weights = compute_balanced_weights(support),
        ClassWeights::Explicit(explicit_weights) => {
            for (name, &weight) in explicit_weights {
                weights[find_label("class_weights", name, labels.iter())?] = weight;
            }
        }
    }
    Ok(weights)
}

/// Returns class weights that equalize the total weight of the labels.
pub(super) fn compute_balanced_weights(support: &[usize]) -> Vec<f32> {
    let mean = support.iter().sum::<usize>() as f32 / support.len() as f32;
    support.iter().map(|&count| mean / count as f32).collect()
}

fn compute_mean_and_deviation(values: &[f64]) -> (f64, f64) {
    // Summing in sorted order makes the floating-point result independent of the row order.
    let mut sorted_values = values.to_vec();
    sorted_values.sort_unstable_by(f64::total_cmp);
    let mean = sorted_values.iter().sum::<f64>() / sorted_values.len() as f64;
    let variance = sorted_values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / sorted_values.len() as f64;
    (mean, variance.sqrt().max(f64::MIN_POSITIVE))
}

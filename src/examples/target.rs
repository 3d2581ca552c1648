//! What one text should be answered with.

use serde::{Deserialize, Serialize};

use termwise_core::model::{Model, PredictOptions, Prediction, Predictor, Task, labels};
use termwise_corpus::Targets;
use termwise_train::compute_label_loss;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Label(String),
    Labels(Vec<String>),
    Value(f64),
}

impl Target {
    pub fn from_row(targets: &Targets, row: usize) -> Self {
        match targets {
            Targets::Values(values) => Self::Value(values[row]),
            _ => {
                Self::from_label_indices(targets.task(), targets.labels(), targets.row_labels(row))
            }
        }
    }

    /// `chosen` indexes `labels`.
    pub fn from_label_indices(task: Task, labels: &[String], chosen: &[u32]) -> Self {
        let name = |&label: &u32| labels[label as usize].clone();
        match (task, chosen) {
            (Task::Classification, [only]) => Self::Label(name(only)),
            _ => Self::Labels(chosen.iter().map(name).collect()),
        }
    }

    /// A function from a text to `model`'s answer and the probability of its likeliest label.
    pub fn build_predictor(model: &Model) -> impl Fn(&str) -> (Self, f32) + Sync {
        let options = PredictOptions::without_explanation();
        let predictor: Predictor = model
            .predictor(&options)
            .expect("the default options should be valid for every model");
        move |text| {
            let answer = predictor.predict(text);
            let confidence = answer.probabilities.first().map_or(0.0, |top| top.1);
            (Self::from_prediction(&answer), confidence)
        }
    }

    pub fn from_prediction(answer: &Prediction) -> Self {
        match (answer.label, &answer.labels) {
            (Some(label), _) => Self::Label(label.to_owned()),
            (_, Some(labels)) => Self::Labels(labels.iter().copied().map(str::to_owned).collect()),
            _ => Self::Value(answer.value.unwrap_or_default().into()),
        }
    }

    pub fn task(&self) -> Task {
        match self {
            Self::Label(_) => Task::Classification,
            Self::Labels(_) => Task::Multilabel,
            Self::Value(_) => Task::Regression,
        }
    }

    pub fn labels(&self) -> &[String] {
        match self {
            Self::Label(label) => std::slice::from_ref(label),
            Self::Labels(labels) => labels,
            Self::Value(_) => &[],
        }
    }

    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Value(value) => Some(*value),
            _ => None,
        }
    }

    /// The same target with each label replaced. Labels that become one are listed once.
    pub fn map_labels(&self, mut map: impl FnMut(&str) -> String) -> Self {
        match self {
            Self::Label(label) => Self::Label(map(label)),
            Self::Labels(labels) => {
                let mut labels: Vec<_> = labels.iter().map(|label| map(label)).collect();
                labels.sort_unstable();
                labels.dedup();
                Self::Labels(labels)
            }
            Self::Value(_) => self.clone(),
        }
    }

    /// This target as one of `task`, if it can be read so.
    pub fn convert_to_task(&self, task: Task) -> Option<Self> {
        match (self, task) {
            _ if self.task() == task => Some(self.clone()),
            (Self::Label(label), Task::Multilabel) => Some(Self::Labels(vec![label.clone()])),
            (Self::Labels(labels), Task::Classification) if labels.len() == 1 => {
                Some(Self::Label(labels[0].clone()))
            }
            (Self::Label(label), Task::Regression) => label
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
                .map(Self::Value),
            _ => None,
        }
    }

    /// The loss of `answer`, as reports count it. The labels must be spelt alike.
    pub fn compute_loss(&self, answer: &Self) -> f64 {
        match (self, answer) {
            (Self::Value(value), Self::Value(answer)) => (value - answer).powi(2),
            _ => compute_label_loss(self.labels(), answer.labels()).into(),
        }
    }

    /// Whether the two are the same but for how their labels are spelt.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let keys = |target: &Self| {
            Self::Labels(target.labels().to_vec()).map_labels(labels::normalize_label)
        };
        self == other || self.value() == other.value() && keys(self) == keys(other)
    }
}

/// The label that `written` is one slip of the finger from, unless it is one of them.
pub fn find_label_within_one_edit<'l>(
    written: &str,
    known: impl IntoIterator<Item = &'l String>,
) -> Option<&'l String> {
    let written = labels::normalize_label(written);
    let distances = known.into_iter().map(|label| {
        (
            strsim::osa_distance(&written, &labels::normalize_label(label)),
            label,
        )
    });
    distances
        .min()
        .filter(|&(distance, _)| distance == 1 && written.len() > 3)
        .map(|(_, label)| label)
}

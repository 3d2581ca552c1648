use termwise::corpus::Targets;
use termwise::model::{PredictOptions, Prediction};
use termwise::train::{Control, TrainError, TrainOptions, TrainingOutput, train};
use termwise::{Corpus, Model};

struct Topic {
    label: &'static str,
    keywords: [&'static str; 6],
}

const TOPICS: [Topic; 3] = [
    Topic {
        label: "billing",
        keywords: [
            "invoice",
            "refund",
            "charged",
            "payment",
            "receipt",
            "overdraft",
        ],
    },
    Topic {
        label: "shipping",
        keywords: [
            "parcel",
            "courier",
            "delivery",
            "tracking",
            "warehouse",
            "postcode",
        ],
    },
    Topic {
        label: "technical",
        keywords: [
            "crash", "timeout", "browser", "install", "firmware", "reboot",
        ],
    },
];
const FILLER_WORDS: [&str; 12] = [
    "hello", "my", "the", "is", "about", "please", "today", "again", "help", "with", "a", "thanks",
];

/// Generates a shuffled sentence of five filler words and two keywords for each of `topic_indices`.
pub fn generate_sentence(rng: &mut fastrand::Rng, topic_indices: &[usize]) -> String {
    let mut words: Vec<_> = (0..5)
        .map(|_| FILLER_WORDS[rng.usize(..FILLER_WORDS.len())])
        .collect();
    for &topic_index in topic_indices.iter().chain(topic_indices) {
        words.push(TOPICS[topic_index].keywords[rng.usize(..6)]);
    }
    rng.shuffle(&mut words);
    words.join(" ")
}

/// Generates rows whose labels cycle through the first `class_count` topics.
pub fn generate_tickets(row_count: usize, class_count: usize, seed: u64) -> Vec<(String, String)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..row_count)
        .map(|row_index| {
            (
                generate_sentence(&mut rng, &[row_index % class_count]),
                TOPICS[row_index % class_count].label.to_owned(),
            )
        })
        .collect()
}

pub fn build_corpus(texts: impl IntoIterator<Item = String>, targets: Targets) -> Corpus {
    Corpus {
        targets,
        ..Corpus::from_pairs(texts.into_iter().map(|text| (text, "")))
    }
}

/// Generates rows that are each labelled with a random subset of the topics.
pub fn generate_multilabel_corpus(row_count: usize, seed: u64) -> Corpus {
    let mut rng = fastrand::Rng::with_seed(seed);
    let subsets: Vec<Vec<usize>> = (0..row_count)
        .map(|_| (0..3).filter(|_| rng.bool()).collect())
        .collect();
    let labels = TOPICS.map(|topic| topic.label.to_owned()).to_vec();
    let rows = subsets
        .iter()
        .map(|subset| subset.iter().map(|&topic| topic as u32).collect())
        .collect();
    build_corpus(
        subsets
            .iter()
            .map(|subset| generate_sentence(&mut rng, subset)),
        Targets::Labels { labels, rows },
    )
}

/// Generates rows whose target value is 1000, 2000 or 3000, depending on the topic.
pub fn generate_regression_corpus(row_count: usize, seed: u64) -> Corpus {
    let values = (0..row_count)
        .map(|row_index| 1000.0 * (1 + row_index % 3) as f64)
        .collect();
    build_corpus(
        generate_tickets(row_count, 3, seed)
            .into_iter()
            .map(|(text, _)| text),
        Targets::Values(values),
    )
}

pub fn try_train(
    corpus: &Corpus,
    options: serde_json::Value,
) -> Result<TrainingOutput, TrainError> {
    let options: TrainOptions = serde_json::from_value(options).unwrap();
    train(corpus, None, &options, &Control::default())
}

pub fn fit_model<T: AsRef<str>, L: AsRef<str>>(
    rows: impl IntoIterator<Item = (T, L)>,
    options: serde_json::Value,
) -> TrainingOutput {
    try_train(&Corpus::from_pairs(rows), options).unwrap()
}

pub fn load_weight_table(json: serde_json::Value) -> Model {
    Model::from_bytes(json.to_string().as_bytes()).unwrap()
}

pub fn predict_with_options<'m>(
    model: &'m Model,
    text: &str,
    configure: impl FnOnce(&mut PredictOptions),
) -> Prediction<'m> {
    let mut options = PredictOptions::default();
    configure(&mut options);
    model.predictor(&options).unwrap().predict(text)
}

pub fn predict_probability(model: &Model, text: &str, label: &str) -> f32 {
    model
        .predict(text)
        .probabilities
        .into_iter()
        .find(|&(name, _)| name == label)
        .unwrap()
        .1
}

/// Returns the names of all terms that contribute to the prediction for `text`.
pub fn collect_term_names(model: &Model, text: &str) -> Vec<String> {
    let terms = predict_with_options(model, text, |options| options.top_terms = usize::MAX)
        .terms
        .unwrap();
    terms.into_iter().map(|term| term.term).collect()
}

#[track_caller]
pub fn assert_near(actual: impl Into<f64>, expected: f64, tolerance: f64) {
    let actual = actual.into();
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// Trains a three-class model on noise-free sentences.
pub fn train_ticket_model() -> Model {
    fit_model(
        generate_tickets(150, 3, 0),
        serde_json::json!({"search": false}),
    )
    .model
}

/// Returns each contributing term with the substrings of `text` that its spans cover.
pub fn collect_term_slices<'t>(model: &Model, text: &'t str) -> Vec<(String, Vec<&'t str>)> {
    let prediction = predict_with_options(model, text, |options| {
        (options.top_terms, options.offsets) = (usize::MAX, termwise::model::Offsets::Bytes)
    });
    let slice_span = |&[start, end]: &[usize; 2]| &text[start..end];
    prediction
        .terms
        .unwrap()
        .into_iter()
        .map(|term| (term.term, term.spans.iter().map(slice_span).collect()))
        .collect()
}

#[track_caller]
pub fn assert_same_probabilities(model: &Model, text: &str, reference_text: &str) {
    assert_eq!(
        model.predict(text).probabilities,
        model.predict(reference_text).probabilities,
        "text={text:?}, term_names={:?}",
        collect_term_names(model, text)
    );
}

pub fn model_file_contains(model: &Model, text: &str) -> bool {
    String::from_utf8_lossy(&model.to_bytes()).contains(text)
}

//! Corpora with thousands of labels, which are fitted one-vs-rest.

use termwise::Corpus;
use termwise::corpus::Targets;
use termwise::train::report::Metrics;
use termwise::train::{Control, TrainOptions, evaluate, train};

const LABEL_COUNT: usize = 1100;

fn generate_word(word_id: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(word_id as u64);
    std::iter::repeat_with(|| rng.lowercase()).take(6).collect()
}

/// Each label has three keywords out of 900, so several labels share each keyword. A text contains
/// two of its label's keywords and two noise words.
fn generate_corpus(rows_per_label: usize, seed: u64) -> Corpus {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate_row = |label: usize| {
        let mut label_rng = fastrand::Rng::with_seed(label as u64);
        let mut word_ids = vec![
            label_rng.usize(..900),
            label_rng.usize(..900),
            label_rng.usize(..900),
        ];
        word_ids[rng.usize(..3)] = 900 + rng.usize(..50);
        word_ids.push(900 + rng.usize(..50));
        rng.shuffle(&mut word_ids);
        (
            word_ids
                .into_iter()
                .map(generate_word)
                .collect::<Vec<_>>()
                .join(" "),
            format!("topic {label}"),
        )
    };
    Corpus::from_pairs(
        (0..LABEL_COUNT)
            .cycle()
            .take(rows_per_label * LABEL_COUNT)
            .map(generate_row),
    )
}

/// Setting `max_terms` forces all labels to be fitted jointly, even if no term is pruned.
fn build_joint_fit_options() -> TrainOptions {
    let options = serde_json::json!({"max_terms": 1_000_000, "subwords": true, "search": false});
    serde_json::from_value(options).unwrap()
}

fn train_and_evaluate(
    training_corpus: &Corpus,
    test_corpus: &Corpus,
    options: &TrainOptions,
    control: &Control,
) -> Metrics {
    let training_output = train(training_corpus, None, options, control).unwrap();
    evaluate(&training_output.model, test_corpus)
        .unwrap()
        .metrics
}

#[test]
fn one_vs_rest_matches_joint_accuracy_with_less_memory() {
    let (training_corpus, test_corpus, low_memory_control) = (
        generate_corpus(5, 1),
        generate_corpus(1, 2),
        Control::with_memory_limit(3 << 20),
    );
    assert!(
        train(
            &training_corpus,
            None,
            &build_joint_fit_options(),
            &low_memory_control
        )
        .is_err()
    );
    let [one_vs_rest_score, joint_score] = [
        (TrainOptions::default(), low_memory_control),
        (build_joint_fit_options(), Control::default()),
    ]
    .map(|(options, control)| {
        train_and_evaluate(&training_corpus, &test_corpus, &options, &control)
            .accuracy
            .unwrap()
    });
    assert!(
        one_vs_rest_score > joint_score - 0.02 && joint_score > 0.7,
        "one_vs_rest_score={one_vs_rest_score}, joint_score={joint_score}"
    );
}

#[test]
fn one_vs_rest_supports_multilabel() {
    let merge_row_pairs = |corpus: Corpus| {
        let Targets::Classes { labels, rows } = corpus.targets else {
            panic!("expected single-label targets")
        };
        let get_paired_index =
            |row_index: usize| (row_index + 1 + row_index * 7919 % (LABEL_COUNT - 1)) % rows.len();
        Corpus {
            texts: (0..rows.len())
                .map(|row_index| {
                    [row_index, get_paired_index(row_index)]
                        .map(|row_index| corpus.texts.get(row_index))
                        .join(" ")
                })
                .collect(),
            targets: Targets::Labels {
                labels,
                rows: (0..rows.len())
                    .map(|row_index| vec![rows[row_index], rows[get_paired_index(row_index)]])
                    .collect(),
            },
            lines: corpus.lines,
        }
    };
    let (training_corpus, test_corpus) = (
        merge_row_pairs(generate_corpus(5, 1)),
        merge_row_pairs(generate_corpus(1, 2)),
    );
    let [one_vs_rest_score, joint_score] = [TrainOptions::default(), build_joint_fit_options()]
        .map(|options| {
            train_and_evaluate(
                &training_corpus,
                &test_corpus,
                &options,
                &Control::default(),
            )
            .micro_f1
            .unwrap()
        });
    assert!(
        one_vs_rest_score > joint_score - 0.03 && joint_score > 0.5,
        "one_vs_rest_score={one_vs_rest_score}, joint_score={joint_score}"
    );
}

#[test]
fn majority_class_is_predicted_with_balanced_weights() {
    let generate_majority_rows = |row_count: usize, seed: u64| {
        let mut rng = fastrand::Rng::with_seed(seed);
        (0..row_count).map(move |_| {
            (
                [(); 4]
                    .map(|()| generate_word(900 + rng.usize(..50)))
                    .join(" "),
                "other".to_owned(),
            )
        })
    };
    let topic_corpus = generate_corpus(5, 1);
    let format_label = |row_index: usize| format!("topic {}", row_index % LABEL_COUNT);
    let topic_rows = topic_corpus
        .texts
        .iter()
        .enumerate()
        .map(|(row_index, text)| (text.to_owned(), format_label(row_index)));
    let options = serde_json::from_value(serde_json::json!({"class_weights": "balanced"})).unwrap();
    let training_corpus = Corpus::from_pairs(topic_rows.chain(generate_majority_rows(5500, 1)));
    let test_corpus = Corpus::from_pairs(generate_majority_rows(300, 2));
    let recall = train_and_evaluate(
        &training_corpus,
        &test_corpus,
        &options,
        &Control::default(),
    )
    .accuracy
    .unwrap();
    assert!(recall > 0.9, "recall={recall}");
}

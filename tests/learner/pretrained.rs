//! Token embeddings and distillation with a tiny encoder, and a comparison of the real encoder with
//! its reference implementation.

use serde_json::{Value, json};
use termwise::corpus::Targets;
use termwise::model::UncertaintyReason;
use termwise::pretrained::{Encoder, EncoderSource};
use termwise::text::StringArena;
use termwise::train::report::{PretrainedComponent, PretrainedUse};
use termwise::train::{Control, TrainError, TrainingOutput, train_with_unlabelled};
use termwise::{Corpus, Model};

use crate::support::{
    assert_near, collect_term_names, fit_model, generate_multilabel_corpus,
    generate_regression_corpus,
};
use crate::tiny_encoder::{self, generate_rows};

fn create_encoder_control() -> (Control, tempfile::TempDir) {
    let directory = tempfile::tempdir().unwrap();
    tiny_encoder::write_checkpoint(directory.path());
    (
        Control::default().with_encoder(directory.path().to_str().unwrap().into()),
        directory,
    )
}

fn run_training(
    corpus: &Corpus,
    unlabelled_texts: &StringArena,
    options: Value,
    control: &Control,
) -> Result<TrainingOutput, TrainError> {
    train_with_unlabelled(
        corpus,
        unlabelled_texts,
        None,
        &serde_json::from_value(options).unwrap(),
        control,
    )
}

struct TransferResult {
    model: Model,
    usage_report: PretrainedUse,
}

fn train_with_encoder(corpus: &Corpus, options: Value) -> TransferResult {
    let (control, _directory) = create_encoder_control();
    let training_output = run_training(corpus, &StringArena::default(), options, &control).unwrap();
    TransferResult {
        model: training_output.model,
        usage_report: training_output.report.pretrained.unwrap(),
    }
}

fn build_small_corpus() -> Corpus {
    Corpus::from_pairs(generate_rows(30, 1))
}

#[test]
fn out_of_vocabulary_word_contributes_as_a_term() {
    for (option, expected_usage) in [
        ("words", PretrainedComponent::Words),
        ("auto", PretrainedComponent::Encoder),
    ] {
        let TransferResult {
            model,
            usage_report,
        } = train_with_encoder(&build_small_corpus(), json!({"pretrained": option}));
        assert_eq!(
            usage_report.component, expected_usage,
            "note={}",
            usage_report.note
        );
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        for (word, label) in [
            ("reimburse", "billing"),
            ("reimbursements", "billing"),
            ("postman", "shipping"),
            ("glitch", "technical"),
        ] {
            let prediction = model.predict(&format!("please {word}"));
            let terms = prediction.terms.unwrap();
            assert_eq!(
                (prediction.label, &*terms[0].term),
                (Some(label), word),
                "option={option}"
            );
            assert_eq!(
                (&terms[0].spans[..], prediction.coverage),
                (&[[7, 7 + word.len()]][..], 0.5)
            );
            let contribution_sum: f32 = terms.iter().map(|term| term.contribution).sum();
            assert_near(
                contribution_sum + prediction.bias.unwrap() + prediction.rest.unwrap(),
                prediction.score.unwrap().into(),
                1e-3,
            );
        }
        assert_ne!(
            model.predict("reimburse").reason,
            Some(UncertaintyReason::NoEvidence)
        );
        assert_eq!(
            model.predict("zzz").reason,
            Some(UncertaintyReason::NoEvidence)
        );
    }
    let TransferResult {
        model,
        usage_report,
    } = train_with_encoder(&build_small_corpus(), json!({"pretrained": "none"}));
    assert_eq!(
        (
            usage_report.component,
            collect_term_names(&model, "postman").len()
        ),
        (PretrainedComponent::None, 0)
    );
}

#[test]
fn transfer_supports_regression_and_multilabel() {
    let model = train_with_encoder(&generate_regression_corpus(18, 1), json!({})).model;
    let predict_value = |text| model.predict(text).value.unwrap();
    assert!(predict_value("my reimburse fee") + 800.0 < predict_value("my glitch bug"));
    let model = train_with_encoder(&generate_multilabel_corpus(18, 1), json!({})).model;
    assert_eq!(
        model.predict("my postman freight").probabilities[0].0,
        "shipping"
    );
}

#[test]
fn inapplicable_transfer_is_skipped_with_reason() {
    let non_english_corpus = crate::support::generate_tickets(30, 3, 1).into_iter();
    let non_english_corpus = Corpus::from_pairs(
        non_english_corpus.map(|(text, label)| (text.replace('e', "ö").replace('a', "ä"), label)),
    );
    for (corpus, options, reason) in [
        (
            &non_english_corpus,
            json!({"pretrained": "words"}),
            "another language",
        ),
        (
            &build_small_corpus(),
            json!({"max_terms": 10}),
            "restrict the model to the corpus vocabulary",
        ),
        (
            &build_small_corpus(),
            json!({"algorithm": "naive_bayes"}),
            "restrict the model to the corpus vocabulary",
        ),
    ] {
        let usage_report = train_with_encoder(corpus, options).usage_report;
        assert!(
            usage_report.component == PretrainedComponent::None
                && usage_report.note.contains(reason),
            "note={}",
            usage_report.note
        );
    }
    let (control, directory) = create_encoder_control();
    let get_usage_note = |control| {
        run_training(
            &build_small_corpus(),
            &StringArena::default(),
            json!({}),
            control,
        )
        .unwrap()
        .report
        .pretrained
        .unwrap()
        .note
    };
    let low_memory_control = Control::with_memory_limit(100 << 20)
        .with_encoder(directory.path().to_str().unwrap().into());
    assert!(get_usage_note(&low_memory_control).contains("memory limit"));
    for (file, corrupt_contents, cause) in [
        ("tokenizer.json", "{}", "tokenizer.json"),
        ("model.safetensors", "truncated", "model.safetensors"),
        ("config.json", r#"{"model_type": "gpt2"}"#, "gpt2"),
    ] {
        std::fs::write(directory.path().join(file), corrupt_contents).unwrap();
        assert!(
            get_usage_note(&control).contains(cause),
            "usage_note={}",
            get_usage_note(&control)
        );
    }
}

#[test]
fn model_is_independent_of_row_order_and_thread_count() {
    let train_and_serialize = |thread_count, is_reversed| {
        let (mut labelled_rows, mut unlabelled_rows) =
            (generate_rows(45, 1), generate_rows(200, 2));
        if is_reversed {
            labelled_rows.reverse();
            unlabelled_rows.reverse();
        }
        let unlabelled_texts = unlabelled_rows.iter().map(|row| &row.0).collect();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .build()
            .unwrap();
        let training_output = pool
            .install(|| {
                run_training(
                    &Corpus::from_pairs(labelled_rows),
                    &unlabelled_texts,
                    json!({}),
                    &create_encoder_control().0,
                )
            })
            .unwrap();
        let usage_report = training_output.report.pretrained.unwrap();
        assert!(
            usage_report.unlabelled > 190
                && usage_report.augmented_count > 0
                && usage_report.label_names == 3,
            "usage_report={usage_report:?}"
        );
        training_output.model.to_bytes()
    };
    assert!(train_and_serialize(1, false) == train_and_serialize(3, true));
}

#[test]
fn random_labels_report_chance_accuracy_with_distillation() {
    let (mut rng, mut accuracies) = (fastrand::Rng::with_seed(1), Vec::new());
    for seed in 0..4 {
        let randomly_labelled_rows = generate_rows(150, seed)
            .into_iter()
            .map(|(text, _)| (text, ["billing", "shipping", "technical"][rng.usize(..3)]));
        let report = run_training(
            &Corpus::from_pairs(randomly_labelled_rows),
            &StringArena::default(),
            json!({}),
            &create_encoder_control().0,
        )
        .unwrap()
        .report;
        accuracies.extend(report.evaluation.metrics.accuracy);
    }
    assert_near(accuracies.iter().sum::<f64>() / 4.0, 1.0 / 3.0, 0.07);
}

#[test]
fn distillation_reports_progress_and_can_be_cancelled() {
    let (control, _directory) = create_encoder_control();
    let corpus = Corpus::from_pairs(generate_rows(600, 1));
    let result = std::thread::scope(|scope| {
        let training =
            scope.spawn(|| run_training(&corpus, &StringArena::default(), json!({}), &control));
        while control.progress().0 != "teaching" && !training.is_finished() {
            std::thread::yield_now();
        }
        control.cancel();
        training.join().unwrap()
    });
    std::assert_matches!(result, Err(TrainError::Cancelled));
}

#[test]
fn self_training_uses_unlabelled_texts_without_encoder() {
    // Each text has 3 of its label's 40 words, so the labelled rows cover only part of the
    // vocabulary.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut generate_row = |label: u32| {
        let mut sample_word = || char::from_u32(0x4e00 + label * 40 + rng.u32(..40)).unwrap();
        (
            String::from_iter([sample_word(), sample_word(), sample_word()]),
            label.to_string(),
        )
    };
    let [labelled_rows, unlabelled_rows, test_rows] = [60, 3000, 600].map(|count| {
        (0..count)
            .map(|index| generate_row(index % 4))
            .collect::<Vec<_>>()
    });
    let count_correct = |model: &Model| {
        test_rows
            .iter()
            .filter(|(text, label)| model.predict(text).label == Some(label))
            .count()
    };
    let unlabelled_texts = unlabelled_rows.iter().map(|row| &row.0).collect();
    let self_training_output = run_training(
        &Corpus::from_pairs(labelled_rows.clone()),
        &unlabelled_texts,
        json!({}),
        &Control::default(),
    )
    .unwrap();
    assert!(
        count_correct(&self_training_output.model)
            > count_correct(&fit_model(labelled_rows, json!({})).model) + 10
    );
    assert!(
        self_training_output
            .report
            .pretrained
            .unwrap()
            .note
            .contains("Self-training used")
    );
}

#[test]
fn code_labels_are_not_used_as_examples() {
    let Corpus {
        texts,
        targets: Targets::Classes { rows, .. },
        lines,
    } = build_small_corpus()
    else {
        panic!("expected single-label targets")
    };
    let labels = ["A1", "B2", "C3"].map(String::from).to_vec();
    let TransferResult { usage_report, .. } = train_with_encoder(
        &Corpus {
            texts,
            targets: Targets::Classes { labels, rows },
            lines,
        },
        json!({}),
    );
    assert_eq!(
        (usage_report.component, usage_report.label_names),
        (PretrainedComponent::Encoder, 0)
    );
}

/// `reference_embeddings.py` generates the fixture. Set `REFERENCE_EMBEDDINGS` to the path of
/// another fixture to test a different encoder.
#[test]
#[ignore = "downloads the encoder"]
fn real_encoder_matches_sentence_transformers() {
    let fixture_path = std::env::var("REFERENCE_EMBEDDINGS")
        .unwrap_or("tests/fixtures/reference_embeddings.json".into());
    let (name, reference): (String, Vec<(String, Vec<f32>)>) =
        serde_json::from_slice(&std::fs::read(fixture_path).unwrap()).unwrap();
    let encoder =
        Encoder::load(&EncoderSource::from(&*name).fetch(None, &|_| true).unwrap()).unwrap();
    let texts: Vec<_> = reference.iter().map(|(text, _)| text.as_str()).collect();
    for (actual, (text, expected)) in encoder
        .embed(&texts)
        .chunks(encoder.embedding_dimension())
        .zip(&reference)
    {
        let cosine: f32 = actual
            .iter()
            .zip(expected)
            .map(|(actual, expected)| actual * expected)
            .sum();
        println!("{cosine:.4} {text:.40}");
        assert!(cosine > 0.985, "cosine={cosine}, text={text:?}");
    }
}

#[test]
#[ignore = "downloads the encoder"]
fn real_encoder_generalizes_to_unseen_words() {
    let corpus = Corpus::from_pairs([
        ("I was charged twice", "billing"),
        ("Please refund my invoice", "billing"),
        ("The app crashes on start", "technical"),
        ("I get an error when the app saves", "technical"),
    ]);
    let directory = EncoderSource::default().fetch(None, &|_| true).unwrap();
    let control = Control::default().with_encoder(directory.to_str().unwrap().into());
    let model = run_training(&corpus, &StringArena::default(), json!({}), &control)
        .unwrap()
        .model;
    assert_eq!(
        model.predict("reimburse that payment").label,
        Some("billing")
    );
    assert_eq!(
        model.predict("software keeps freezing").label,
        Some("technical")
    );
}

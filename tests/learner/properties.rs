//! Property-based tests of invariants that hold for every text and every kind of model.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use termwise::model::{Offsets, Task};
use termwise::text::words;
use termwise::{Corpus, Model};

use crate::support::{
    generate_multilabel_corpus, generate_regression_corpus, generate_tickets, load_weight_table,
    predict_with_options, try_train,
};

static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let build_class_corpus = |class_count| {
        let mut rows = generate_tickets(150, class_count, 1);
        // Add label noise and non-ASCII text, to exercise calibration and the Unicode tokenizer.
        (0..12).for_each(|row_index| {
            rows[row_index].0 = format!("{} 很好 café 👍", rows[row_index * 7 + 20].0)
        });
        Corpus::from_pairs(rows)
    };
    let training_cases = [
        (build_class_corpus(2), json!({})),
        (build_class_corpus(3), json!({"algorithm": "svm"})),
        (
            build_class_corpus(3),
            json!({"algorithm": "naive_bayes", "stem": "english"}),
        ),
        (build_class_corpus(2), json!({"function_words": 20})),
        (generate_multilabel_corpus(100, 1), json!({"l1_ratio": 0.5})),
        (generate_regression_corpus(100, 1), json!({})),
    ];
    let weight_table = load_weight_table(
        json!({"labels": ["a", "b", "c"], "weights": {"my invoice": {"a": 0.3}, "好": {"b": -1.1}}}),
    );
    training_cases
        .into_iter()
        .map(|(corpus, options)| try_train(&corpus, options).unwrap().model)
        .chain([weight_table])
        .collect()
});
static RELOADED_MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    MODELS
        .iter()
        .map(|model| Model::from_bytes(&model.to_bytes()).unwrap())
        .collect()
});

const TEXT_PATTERN: &str = "((invoice|Parcel|CRASH|my|the|thanks|refunds|courrier|café|很好|👍|[a-z]{1,9}|\\PC)[ \n,]?){0,25}";

fn is_approximately_equal(a: f32, b: f32) -> bool {
    (a - b).abs() <= 1e-4 * a.abs().max(1.0)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn probabilities_are_sorted_and_consistent_with_scores(text in TEXT_PATTERN) {
        for model in MODELS.iter().filter(|model| model.task() != Task::Regression) {
            let probabilities = model.predict(&text).probabilities;
            prop_assert!(probabilities.is_sorted_by(|a, b| a.1 >= b.1));
            let compute_odds = |label: &str| predict_with_options(model, &text, |options| options.explain = Some(label.into())).score.unwrap().exp();
            let is_softmax = model.task() == Task::Classification && model.labels().len() > 2;
            let total: f32 = model.labels().iter().map(|label| compute_odds(label)).sum();
            for &(label, probability) in &probabilities {
                let denominator = if is_softmax { total } else { 1.0 + compute_odds(label) };
                prop_assert!(!denominator.is_finite() || is_approximately_equal(probability, compute_odds(label) / denominator));
            }
            if model.task() == Task::Classification {
                prop_assert!(is_approximately_equal(probabilities.iter().map(|(_, probability)| probability).sum(), 1.0));
            }
        }
    }

    #[test]
    fn contributions_sum_to_score(text in TEXT_PATTERN) {
        for model in MODELS.iter() {
            let full_prediction = predict_with_options(model, &text, |options| options.top_terms = usize::MAX);
            let truncated_prediction = predict_with_options(model, &text, |options| options.top_terms = 2);
            let terms = full_prediction.terms.unwrap();
            prop_assert!(terms.is_sorted_by(|a, b| a.contribution.abs() >= b.contribution.abs()));
            prop_assert_eq!(&truncated_prediction.terms.unwrap()[..], &terms[..terms.len().min(2)]);
            let magnitude = terms.iter().map(|term| term.contribution.abs()).sum::<f32>() + full_prediction.bias.unwrap().abs() + 1.0;
            let sum_from = |start_index| terms.iter().skip(start_index).map(|term| term.contribution).sum::<f32>();
            prop_assert!((full_prediction.bias.unwrap() + sum_from(0) - full_prediction.score.unwrap()).abs() < 1e-5 * magnitude);
            prop_assert!((truncated_prediction.rest.unwrap() - sum_from(2)).abs() < 1e-5 * magnitude);
        }
    }

    #[test]
    fn spans_index_original_text_in_every_offset_unit(text in TEXT_PATTERN) {
        let (characters, utf16_units): (Vec<_>, Vec<_>) = (text.chars().collect(), text.encode_utf16().collect());
        for model in MODELS.iter() {
            let predict_terms = |unit| predict_with_options(model, &text, |options| (options.offsets, options.top_terms) = (unit, 50)).terms.unwrap();
            let [byte_terms, char_terms, utf16_terms] = [Offsets::Bytes, Offsets::Chars, Offsets::Utf16].map(predict_terms);
            for ((term, char_term), utf16_term) in byte_terms.iter().zip(char_terms).zip(utf16_terms) {
                let [start, end] = term.spans[0];
                let (span_text, term_text) = (words(&text[start..end]).concat(), words(&term.term).concat());
                // One character can expand into several tokens, so the term may be only part of
                // the span. Cleaning does not change plain words; `mail.rs` tests the other spans.
                let may_be_normalized = !text[start..end].is_ascii() || span_text.contains(char::is_numeric) || span_text.contains(['@', '/', '.', '-', '_', '*', '<', '&']);
                prop_assert!(span_text.contains(&term_text) || may_be_normalized, "span_text={span_text:?}, term_text={term_text:?}");
                for ((span, char_span), utf16_span) in term.spans.iter().zip(char_term.spans).zip(utf16_term.spans) {
                    let slice = &text[span[0]..span[1]];
                    prop_assert_eq!(slice, characters[char_span[0]..char_span[1]].iter().collect::<String>());
                    prop_assert_eq!(slice, String::from_utf16(&utf16_units[utf16_span[0]..utf16_span[1]]).unwrap());
                }
            }
        }
    }

    #[test]
    fn serialization_round_trip_preserves_predictions(text in TEXT_PATTERN) {
        for (model, reloaded) in MODELS.iter().zip(RELOADED_MODELS.iter()) {
            prop_assert_eq!(model.predict(&text), reloaded.predict(&text));
        }
    }
}

#[test]
fn serialization_round_trip_preserves_bytes() {
    assert!(
        MODELS
            .iter()
            .zip(RELOADED_MODELS.iter())
            .all(|(model, reloaded)| model.to_bytes() == reloaded.to_bytes())
    );
}

#[test]
fn every_bit_flip_and_truncation_is_detected() {
    let bytes = MODELS.last().unwrap().to_bytes();
    for bit in 0..8 * bytes.len() {
        let mut corrupt_bytes = bytes.clone();
        corrupt_bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Model::from_bytes(&corrupt_bytes).is_err(), "bit {bit}");
    }
    assert!((0..bytes.len()).all(|length| Model::from_bytes(&bytes[..length]).is_err()));
}

//! A trained model predicts on any text, and every term span is a valid slice of that text.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use termwise::model::{Offsets, PredictOptions};
use termwise::train::{Control, TrainOptions, train};
use termwise::{Corpus, Model};

static MODEL: LazyLock<Model> = LazyLock::new(|| {
    let alphabet = ('!'..='~')
        .flat_map(|character| [character, ' ', ' '])
        .collect::<String>();
    let rows = [
        (alphabet.as_str(), "a"),
        ("call 07700 900123 or a@example.com about the parcel", "b"),
    ];
    let corpus = Corpus::from_pairs([rows, rows].concat());
    train(&corpus, None, &TrainOptions::default(), &Control::default())
        .unwrap()
        .model
});

fuzz_target!(|text: &str| {
    let options = PredictOptions {
        top_terms: usize::MAX,
        offsets: Offsets::Bytes,
        ..PredictOptions::default()
    };
    let predictor = MODEL.predictor(&options).unwrap();
    let record = MODEL.record(&[("text", text)]).unwrap();
    // A text with the record terminator U+FDD3 may parse as a packed record, so it is skipped.
    for input in [text, &record]
        .into_iter()
        .filter(|_| !text.contains('\u{fdd3}'))
    {
        for [start, end] in predictor
            .predict(input)
            .terms
            .unwrap()
            .into_iter()
            .flat_map(|term| term.spans)
        {
            assert!(text.get(start..end).is_some_and(|slice| !slice.is_empty()));
        }
    }
});

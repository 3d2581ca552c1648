//! Seeded synthetic corpora. Each text mixes label-specific words with uninformative words.

use std::fmt::Write;
use std::sync::LazyLock;

pub const TICKET_LABELS: &[&str] = &["billing", "shipping", "login"];

/// A text that a model trained on [`TICKET_LABELS`] classifies as `billing`.
pub const BILLING_TEXT: &str = "billinga billingb billingc";

/// A CSV corpus that needs hundreds of megabytes of memory to train on.
pub static LARGE_CORPUS: LazyLock<String> = LazyLock::new(|| {
    let labels: Vec<String> = (0..150)
        .map(|index| format!("topic{}", encode_as_letters(index)))
        .collect();
    let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
    format_csv(&add_label_noise(generate_rows(&labels, 40_000, 1), 0.3))
});

#[derive(Clone)]
pub struct Row {
    pub text: String,
    pub label: String,
}

/// Maps the decimal digits of `number` to the letters `a` to `j`.
fn encode_as_letters(number: usize) -> String {
    let digits = number.to_string().into_bytes().into_iter();
    digits
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}

/// Generates rows that cycle through `labels`. For a given `seed`, the output for a smaller
/// `row_count` is a prefix of the output for a larger one.
pub fn generate_rows(labels: &[&str], row_count: usize, seed: u64) -> Vec<Row> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate_row = |&label: &&str| {
        let words = (0..12).map(|word_index| match word_index % 4 {
            0 => format!("{label}{}", encode_as_letters(rng.usize(..10))),
            _ => format!("word{}", encode_as_letters(rng.usize(..2000))),
        });
        Row {
            text: words.collect::<Vec<_>>().join(" "),
            label: label.to_owned(),
        }
    };
    labels
        .iter()
        .cycle()
        .take(row_count)
        .map(generate_row)
        .collect()
}

/// Replaces each label, with probability `noise_rate`, by the label of a random row.
pub fn add_label_noise(mut rows: Vec<Row>, noise_rate: f64) -> Vec<Row> {
    let mut rng = fastrand::Rng::with_seed(7);
    let labels: Vec<String> = rows.iter().map(|row| row.label.clone()).collect();
    for row in &mut rows {
        if rng.f64() < noise_rate {
            row.label.clone_from(&labels[rng.usize(..labels.len())]);
        }
    }
    rows
}

pub fn format_csv(rows: &[Row]) -> String {
    let mut csv = "text,label\n".to_owned();
    for Row { text, label } in rows {
        writeln!(csv, "{text},{label}").unwrap();
    }
    csv
}

pub fn generate_ticket_csv(row_count: usize, seed: u64) -> String {
    format_csv(&generate_rows(TICKET_LABELS, row_count, seed))
}

/// Generates a CSV corpus whose words are in the vocabulary of the tiny test encoder.
pub fn generate_topic_csv(row_count: usize) -> String {
    let pairs = crate::tiny_encoder::generate_rows(row_count, 1).into_iter();
    format_csv(&Vec::from_iter(
        pairs.map(|(text, label)| Row { text, label }),
    ))
}

/// Builds a JSON regression model that predicts `bias` for every text without the term `x`.
pub fn build_constant_model(bias: u64) -> String {
    format!(r#"{{"task": "regression", "bias": {bias}, "weights": {{"x": 0.5}}}}"#)
}

/// Generates rows for a task that needs hundreds of training examples. Each text has two words
/// from its label's vocabulary, one from a random label's vocabulary, and four uninformative words.
pub fn generate_difficult_rows(labels: &[&str], row_count: usize, seed: u64) -> Vec<Row> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate_row = |label_index: usize| {
        let mut sample_word = |vocabulary_index: Option<usize>, vocabulary_size: f64| {
            let vocabulary_index = vocabulary_index.unwrap_or_else(|| rng.usize(..labels.len()));
            let word_index = (rng.f64().powi(2) * vocabulary_size) as u64;
            // The indices are hashed so that no subword is correlated with the label.
            let hash = (vocabulary_index as u64 * 1000 + word_index + 1)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            encode_as_letters((hash >> 40) as usize)
        };
        let mut words = vec![
            sample_word(Some(label_index), 60.0),
            sample_word(Some(label_index), 60.0),
            sample_word(None, 60.0),
        ];
        words.extend((0..4).map(|_| sample_word(Some(labels.len()), 900.0)));
        Row {
            text: words.join(" "),
            label: labels[label_index].to_owned(),
        }
    };
    (0..labels.len())
        .cycle()
        .take(row_count)
        .map(generate_row)
        .collect()
}

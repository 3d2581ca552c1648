//! Uses each label's name, such as `card_arrival`, as an additional training sample for the label.

use termwise_core::text::{self, is_punctuation};

use crate::pretrained::TokenEmbeddings;

pub struct LabelNameSample {
    pub text: String,
    pub label_id: u32,
}

/// Builds a sample for each label whose name contains a word of the encoder's vocabulary. Returns
/// no samples unless at least three quarters of the labels qualify.
pub fn build_samples(
    labels: &[String],
    token_embeddings: &TokenEmbeddings,
) -> Vec<LabelNameSample> {
    let build_sample = |(label, label_id): (&String, u32)| {
        let words = split_label_name(label);
        let is_word = |word: &String| {
            word.len() > 2
                && !word.contains(char::is_numeric)
                && token_embeddings.find_whole_word(word).is_some()
        };
        words.iter().any(is_word).then(|| LabelNameSample {
            text: words.join(" "),
            label_id,
        })
    };
    let samples: Vec<_> = labels.iter().zip(0..).filter_map(build_sample).collect();
    // If most names are opaque codes, samples for the other labels would bias predictions to them.
    if 4 * samples.len() >= 3 * labels.len() {
        samples
    } else {
        Vec::new()
    }
}

fn split_label_name(label: &str) -> Vec<String> {
    let (mut spaced_name, mut previous_character) = (String::new(), ' ');
    for character in label.replace('_', " ").chars() {
        spaced_name
            .extend((previous_character.is_lowercase() && character.is_uppercase()).then_some(' '));
        spaced_name.push(character);
        previous_character = character;
    }
    text::words(&spaced_name)
        .into_iter()
        .filter(|word| !is_punctuation(word))
        .collect()
}

#[test]
fn label_names_split_on_case_and_punctuation() {
    for name in [
        "card_not_working",
        "CardNotWorking",
        "card.not-working?",
        "CARD NOT WORKING",
    ] {
        assert_eq!(split_label_name(name), ["card", "not", "working"]);
    }
}

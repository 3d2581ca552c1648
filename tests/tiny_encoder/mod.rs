//! A one-layer BERT whose token embeddings encode three topics. Tests use it instead of downloading
//! an encoder.

use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;

const HIDDEN_SIZE: usize = 16;
/// Each entry has the topic's label, six words that [`generate_rows`] uses, and two held-out words.
const TOPICS: [[&str; 9]; 3] = [
    [
        "billing",
        "invoice",
        "refund",
        "charged",
        "payment",
        "receipt",
        "overdraft",
        "reimburse",
        "fee",
    ],
    [
        "shipping",
        "parcel",
        "courier",
        "delivery",
        "tracking",
        "warehouse",
        "postcode",
        "postman",
        "freight",
    ],
    [
        "technical",
        "crash",
        "timeout",
        "browser",
        "install",
        "firmware",
        "reboot",
        "glitch",
        "bug",
    ],
];
const FILLER_WORDS: [&str; 12] = [
    "hello", "my", "the", "is", "about", "please", "today", "again", "help", "with", "for",
    "thanks",
];
/// Words that are in the vocabulary but belong to no topic.
const OFF_TOPIC_WORDS: [&str; 8] = [
    "volcano", "violin", "emperor", "saturn", "recipe", "poem", "tiger", "river",
];

/// Generates `(text, label)` pairs. Each text has one topic word among four filler words.
pub fn generate_rows(row_count: usize, seed: u64) -> Vec<(String, String)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate_row = |topic: &[&str; 9]| {
        let mut words: Vec<_> = (0..4)
            .map(|_| FILLER_WORDS[rng.usize(..FILLER_WORDS.len())])
            .collect();
        words.insert(rng.usize(..5), topic[rng.usize(1..7)]);
        (words.join(" "), topic[0].to_owned())
    };
    TOPICS
        .iter()
        .cycle()
        .take(row_count)
        .map(generate_row)
        .collect()
}

/// Writes `model.safetensors`, `tokenizer.json` and `config.json` into `directory`.
pub fn write_checkpoint(directory: &Path) {
    // Real vocabularies begin with about 100 function words, so padding tokens fill those IDs.
    let to_letter = |index: u8| char::from(b'a' + index);
    let padding_tokens =
        (0..90).map(|index| format!("q{}{}", to_letter(index / 10), to_letter(index % 10)));
    let neutral_tokens = ["[UNK]", "[CLS]", "[SEP]", "##s", "##ment"]
        .iter()
        .chain(&FILLER_WORDS)
        .map(|word| word.to_string());
    let neutral_tokens = neutral_tokens
        .chain(padding_tokens)
        .chain(OFF_TOPIC_WORDS.map(String::from))
        .map(|word| (word, None));
    let topic_tokens = (0..3).flat_map(|topic_index| {
        TOPICS[topic_index].map(|word| (word.to_owned(), Some(topic_index)))
    });
    let vocabulary: Vec<_> = neutral_tokens.chain(topic_tokens).collect();

    let mut rng = fastrand::Rng::with_seed(1);
    let mut generate_noise = |element_count: usize, amplitude: f32| -> Vec<f32> {
        (0..element_count)
            .map(|_| amplitude * (rng.f32() - 0.5))
            .collect()
    };
    let mut embeddings = generate_noise(vocabulary.len() * HIDDEN_SIZE, 0.3);
    for (embedding, (_, topic_index)) in embeddings.chunks_mut(HIDDEN_SIZE).zip(&vocabulary) {
        embedding[topic_index.unwrap_or(TOPICS.len())] += 1.0;
    }
    let mut tensors = vec![
        (
            "embeddings.word_embeddings.weight".to_owned(),
            vec![vocabulary.len(), HIDDEN_SIZE],
            embeddings,
        ),
        (
            "embeddings.position_embeddings.weight".to_owned(),
            vec![32, HIDDEN_SIZE],
            generate_noise(32 * HIDDEN_SIZE, 0.02),
        ),
    ];
    for (name, output_size, input_size) in [
        ("attention.self.query", HIDDEN_SIZE, HIDDEN_SIZE),
        ("attention.self.key", HIDDEN_SIZE, HIDDEN_SIZE),
        ("attention.self.value", HIDDEN_SIZE, HIDDEN_SIZE),
        ("attention.output.dense", HIDDEN_SIZE, HIDDEN_SIZE),
        ("intermediate.dense", 2 * HIDDEN_SIZE, HIDDEN_SIZE),
        ("output.dense", HIDDEN_SIZE, 2 * HIDDEN_SIZE),
    ] {
        tensors.push((
            format!("encoder.layer.0.{name}.weight"),
            vec![output_size, input_size],
            generate_noise(output_size * input_size, 0.2),
        ));
        tensors.push((
            format!("encoder.layer.0.{name}.bias"),
            vec![output_size],
            generate_noise(output_size, 0.02),
        ));
    }
    for name in [
        "embeddings",
        "encoder.layer.0.attention.output",
        "encoder.layer.0.output",
    ] {
        tensors.push((
            format!("{name}.LayerNorm.weight"),
            vec![HIDDEN_SIZE],
            vec![1.0; HIDDEN_SIZE],
        ));
        tensors.push((
            format!("{name}.LayerNorm.bias"),
            vec![HIDDEN_SIZE],
            vec![0.0; HIDDEN_SIZE],
        ));
    }
    let tensor_views = tensors.iter().map(|(name, shape, values)| {
        (
            name,
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap(),
        )
    });

    let token_ids: serde_json::Map<_, _> = vocabulary
        .into_iter()
        .zip(0..)
        .map(|((word, _), id)| (word, json!(id)))
        .collect();
    let tokenizer = json!({
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": token_ids},
    });
    let config = json!({"model_type": "bert", "hidden_size": HIDDEN_SIZE, "num_attention_heads": 2, "num_hidden_layers": 1});
    std::fs::create_dir_all(directory).unwrap();
    std::fs::write(
        directory.join("model.safetensors"),
        safetensors::serialize(tensor_views, None).unwrap(),
    )
    .unwrap();
    std::fs::write(directory.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    std::fs::write(directory.join("config.json"), config.to_string()).unwrap();
}

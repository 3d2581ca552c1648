//! The built-in starter model, which serves predictions until a model is trained. Its training rows
//! are model-written and model-labelled.

use termwise_core::model::Model;
use termwise_corpus::Corpus;
use termwise_train::{Control, TrainOptions};

use crate::api_error::ApiError;

const TRAINING_CSV: &str = include_str!("rows.csv");

pub fn train_model() -> Result<Model, ApiError> {
    let rows = csv::Reader::from_reader(TRAINING_CSV.as_bytes())
        .into_deserialize::<(String, String)>()
        .map(|row| row.expect("each row of rows.csv has a text and a label"));
    let options = TrainOptions {
        search: Some(false),
        ..TrainOptions::default()
    };
    let corpus = Corpus::from_pairs(rows);
    Ok(termwise_train::train(&corpus, None, &options, &Control::default())?.model)
}

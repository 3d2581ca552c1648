//! Integration tests of tokenization, prediction and training through the library API.

mod algorithms;
mod corpora;
mod features;
mod mail;
mod many_labels;
mod metrics;
mod normalization;
mod pretrained;
mod privacy;
mod properties;
mod recommendations;
mod records;
mod report;
mod support;
mod texts;
mod weight_tables;

#[path = "../tiny_encoder/mod.rs"]
mod tiny_encoder;

//! End-to-end tests of the CLI, which run the compiled binary.

mod label;
mod label_streams;
mod predict;
mod pretrained;
mod remote;
mod support;
mod terminal;
mod train;

#[path = "../tiny_encoder/mod.rs"]
mod tiny_encoder;

//! Integration tests that run the server binary and call it over HTTP on loopback.
#![cfg(unix)]

mod access_control;
mod api_keys;
mod compression;
mod config;
mod connections;
mod corruption;
mod crash_recovery;
mod drift;
mod erasure;
mod evaluation;
mod examples;
mod experiments;
mod feedback;
mod format_1;
mod format_2;
mod jobs;
mod memory;
mod metrics;
mod mock_s3;
mod model_settings;
mod models;
mod nginx;
mod openapi;
mod predict;
mod pretrained;
mod promotion_gate;
mod protocols;
mod readme;
mod records;
mod replicas;
mod request_limits;
mod retraining;
mod s3;
mod support;
mod train;
mod webhooks;

#[path = "../tiny_encoder/mod.rs"]
mod tiny_encoder;

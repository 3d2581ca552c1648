//! Compression of request and response bodies.

use std::io::{Read, Write};

use flate2::Compression;
use serde_json::{Value, json};

use crate::support::ServerBuilder;

fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn compressed_request_is_decoded_and_limited_by_its_decompressed_size() {
    let server = ServerBuilder::default()
        .with_setting("max_request_mb", 1)
        .start_with_spam_model();
    let body = br#"{"text": "viagra"}"#;
    let mut deflate_encoder = flate2::write::ZlibEncoder::new(Vec::new(), Compression::fast());
    deflate_encoder.write_all(body).unwrap();
    for (encoding, body) in [
        ("gzip", compress_gzip(body)),
        ("deflate", deflate_encoder.finish().unwrap()),
    ] {
        let response = server
            .with_header("content-encoding", encoding)
            .post("/predict", body);
        assert_eq!(response.expect_status(200)["label"], "spam");
    }
    let gzip_client = server.with_header("content-encoding", "gzip");
    gzip_client
        .post("/predict", compress_gzip(&vec![b' '; 2 << 20]))
        .assert_error(413, "too_large", "max_request_mb");
    gzip_client
        .post("/predict", body)
        .assert_error(400, "invalid_request", "Content-Encoding");
}

#[test]
fn only_large_responses_are_compressed_and_cors_does_not_change_the_body() {
    let server = ServerBuilder::default()
        .with_setting("cors_origins", "https://app.example")
        .start_with_spam_model();
    let browser_client = server
        .with_header("origin", "https://app.example")
        .with_header("accept-encoding", "gzip, br");
    let [small_request, large_request] =
        [1, 1000].map(|text_count| json!({"texts": vec!["viagra"; text_count]}));
    let response = browser_client.post_json("/predict", small_request.clone());
    assert_eq!(
        response.header("access-control-allow-origin"),
        Some("https://app.example")
    );
    assert_eq!(
        response.expect_status(200),
        server
            .post_json("/predict", small_request)
            .expect_status(200)
    );

    let response = browser_client.post_json("/predict", large_request.clone());
    assert_eq!(response.header("content-encoding"), Some("gzip"));
    let mut decompressed_body = String::new();
    flate2::read::GzDecoder::new(&response.body[..])
        .read_to_string(&mut decompressed_body)
        .unwrap();
    let decompressed_body: Value = serde_json::from_str(&decompressed_body).unwrap();
    assert_eq!(
        decompressed_body,
        server
            .post_json("/predict", large_request)
            .expect_status(200)
    );
}

#[test]
fn streamed_export_is_compressed_without_truncation() {
    let server = ServerBuilder::default().start();
    server
        .post(
            "/models/default/examples",
            crate::support::corpora::generate_ticket_csv(600, 1),
        )
        .expect_status(200);
    let gzip_client = server.with_header("accept-encoding", "gzip");
    for (filter, expected_line_count) in [("", 601), ("&label=absent", 1)] {
        let (response, mut csv) = (
            gzip_client.get(&format!("/models/default/examples?format=csv{filter}")),
            String::new(),
        );
        flate2::read::GzDecoder::new(&response.body[..])
            .read_to_string(&mut csv)
            .unwrap();
        assert_eq!(csv.lines().count(), expected_line_count);
    }
}

//! Downloading the encoder from a mock Hugging Face Hub, and the job's report on pretrained
//! resources.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::corpora::generate_topic_csv;
use crate::support::{ServerBuilder, list_files};
use crate::tiny_encoder;

const COMMIT_HASH: &str = "0123456789abcdef0123456789abcdef01234567";

/// How the mock hub responds to a request for the weights file.
#[derive(Clone, Copy)]
enum HubBehavior {
    Success,
    NotFound,
    TruncatedBody,
    CorruptBody,
    SlowBody,
    StalledBody,
}

/// Starts a mock hub, and returns the configuration of a server that downloads from it.
fn start_mock_hub(behavior: HubBehavior) -> ServerBuilder {
    let (builder, listener) = (
        ServerBuilder::default(),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let (directory, address) = (
        builder.resolve_path("published"),
        listener.local_addr().unwrap(),
    );
    tiny_encoder::write_checkpoint(&directory);
    std::fs::write(
        directory.join("main"),
        json!({"sha": COMMIT_HASH}).to_string(),
    )
    .unwrap();
    let handle_connection = move |mut stream: std::net::TcpStream| {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let request_lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let file_name = request_lines[0]
            .split(' ')
            .nth(1)
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap();
        let (body, behavior) = (
            std::fs::read(directory.join(file_name))?,
            if file_name == "model.safetensors" {
                behavior
            } else {
                HubBehavior::Success
            },
        );
        let status = if matches!(behavior, HubBehavior::NotFound) {
            404
        } else {
            200
        };
        write!(
            stream,
            "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        )?;
        let sleep_ms = |milliseconds| std::thread::sleep(Duration::from_millis(milliseconds));
        match behavior {
            HubBehavior::Success | HubBehavior::NotFound => stream.write_all(&body),
            HubBehavior::TruncatedBody => stream.write_all(&body[..body.len() / 2]),
            HubBehavior::CorruptBody => stream.write_all(&vec![7; body.len()]),
            HubBehavior::SlowBody => body
                .iter()
                .try_for_each(|&byte| stream.write_all(&[byte]).map(|()| sleep_ms(20))),
            HubBehavior::StalledBody => std::io::copy(&mut stream, &mut std::io::sink()).map(drop),
        }
    };
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .map(handle_connection)
            .for_each(drop)
    });
    builder
        .with_setting("encoder", "tests/tiny")
        .with_env("HF_HUB_OFFLINE", 0)
        .with_env("HF_ENDPOINT", format!("http://{address}"))
}

/// Starts a server, trains a model, and returns the `pretrained` field of the job.
fn train_and_get_pretrained_usage(builder: &ServerBuilder) -> Value {
    let job = builder
        .start()
        .train_model(&generate_topic_csv(30), "activate=always&pretrained=auto");
    assert_eq!(job["activated"], true);
    job["pretrained"].clone()
}

#[test]
fn first_job_downloads_the_encoder_and_later_jobs_use_the_cache() {
    let builder = start_mock_hub(HubBehavior::Success);
    let first_usage = train_and_get_pretrained_usage(&builder);
    assert_eq!(
        (&first_usage["used"], &first_usage["encoder"]),
        (&json!("encoder"), &json!("tests/tiny")),
        "first_usage={first_usage}"
    );
    let snapshot_directory = format!("hub-cache/hub/models--tests--tiny/snapshots/{COMMIT_HASH}");
    assert_eq!(
        list_files(&builder.resolve_path(snapshot_directory), "").len(),
        3
    );
    let builder = builder.with_env("HF_HUB_OFFLINE", 1);
    assert_eq!(train_and_get_pretrained_usage(&builder), first_usage);

    std::fs::remove_dir_all(builder.resolve_path("hub-cache")).unwrap();
    assert_eq!(
        builder.start().predict_text("reimburse me")["label"],
        "billing"
    );
    assert!(
        train_and_get_pretrained_usage(&builder)["note"]
            .as_str()
            .unwrap()
            .contains("HF_HUB_OFFLINE")
    );
}

#[test]
fn failed_download_does_not_fail_the_job_or_cache_corrupt_files() {
    let faults = [
        (HubBehavior::NotFound, "404"),
        (HubBehavior::TruncatedBody, "could not be fetched"),
        (HubBehavior::CorruptBody, "is corrupt"),
        (HubBehavior::SlowBody, "too slow"),
        (HubBehavior::StalledBody, "timed out"),
    ];
    std::thread::scope(|scope| {
        for (behavior, expected_fragment) in faults {
            scope.spawn(move || {
                let builder = start_mock_hub(behavior);
                let usage = train_and_get_pretrained_usage(&builder);
                assert!(
                    usage["used"] == "none"
                        && usage["note"].as_str().unwrap().contains(expected_fragment),
                    "usage={usage}"
                );
                let cached_files = list_files(&builder.resolve_path("hub-cache"), "");
                assert!(
                    cached_files
                        .iter()
                        .all(|file_path| file_path.ends_with("main")
                            || file_path
                                .extension()
                                .is_some_and(|extension| extension == "json")),
                    "cached_files={cached_files:?}"
                );
            });
        }
    });
}

#[test]
fn default_encoder_with_a_wrong_checksum_is_rejected() {
    let builder = start_mock_hub(HubBehavior::Success)
        .with_setting("encoder", "sentence-transformers/all-MiniLM-L6-v2");
    assert!(
        train_and_get_pretrained_usage(&builder)["note"]
            .as_str()
            .unwrap()
            .contains("checksum")
    );
    assert!(list_files(&builder.resolve_path("hub-cache"), "").is_empty());
}

#[test]
fn erasing_an_unlabelled_text_reports_the_version_distilled_on_it() {
    let builder = ServerBuilder::default().with_setting("encoder", "tiny");
    tiny_encoder::write_checkpoint(&builder.resolve_path("tiny"));
    let (server, corpus) = (builder.start(), generate_topic_csv(18));
    server.train_model(&corpus, "");
    let unlabelled_csv = "text\nrefund for Quillfeather please\nmy parcel again\n";
    let job = server
        .post_form(
            "/train?wait=true",
            &[("file", &corpus), ("unlabelled", unlabelled_csv)],
        )
        .expect_status(200);
    assert_eq!(job["pretrained"]["unlabelled"], 2, "job={job}");
    let erase_response =
        server.post_json("/models/default/erase", json!({"contains": "quillfeather"}));
    assert_eq!(
        erase_response.expect_status(200),
        json!({"erased": 1, "versions": [2]})
    );
}

#[test]
fn active_learning_without_a_model_selects_diverse_texts() {
    let mut texts: Vec<_> = (0..30)
        .map(|index| format!("refund my invoice number {index}"))
        .collect();
    texts.extend((0..5).flat_map(|index| {
        [
            format!("the parcel {index} is late"),
            format!("app crashes {index} times"),
        ]
    }));
    for (is_starter_enabled, model) in [(true, "default"), (false, "default"), (true, "new")] {
        let server = ServerBuilder::default()
            .with_setting("starter", is_starter_enabled)
            .start();
        let selection = server
            .post_json(
                "/worth-labelling",
                json!({"texts": texts, "count": 3, "model": model}),
            )
            .expect_status(200);
        assert!(selection.get("version").is_none());
        assert!(
            ["refund", "parcel", "crashes"]
                .iter()
                .all(|word| selection["results"].to_string().contains(word)),
            "selection={selection}"
        );
    }
}

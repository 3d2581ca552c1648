//! Precedence and validation of the server's configuration.

use crate::support::ServerBuilder;

#[test]
fn precedence_is_flag_then_environment_then_file_then_default() {
    let add_config_file = |builder: ServerBuilder| {
        let builder = builder.with_file("settings.conf", "store = 'from-file'");
        builder.with_flag("--config", "settings.conf")
    };
    let add_env_var =
        |builder: ServerBuilder| add_config_file(builder).with_setting("store", "from-variable");
    let add_flag = |builder: ServerBuilder| add_env_var(builder).with_flag("--store", "from-flag");
    for (builder, expected_store) in [
        (ServerBuilder::default(), "termwise-store"),
        (add_config_file(ServerBuilder::default()), "from-file"),
        (add_env_var(ServerBuilder::default()), "from-variable"),
        (add_flag(ServerBuilder::default()), "from-flag"),
    ] {
        builder.start();
        assert!(
            builder
                .resolve_path(expected_store)
                .join("format.json")
                .exists(),
            "expected_store={expected_store}"
        );
    }
}

#[test]
fn example_config_file_is_accepted_with_a_bom_and_crlf() {
    let config_text =
        include_str!("../../config/termwise.toml").replace("termwise-store", "elsewhere");
    let builder = ServerBuilder::default().with_file(
        "a.toml",
        format!("\u{feff}{}", config_text.replace('\n', "\r\n")),
    );
    let server = builder.with_setting("config", "a.toml").start();
    assert!(server.builder.resolve_path("elsewhere").exists());
    assert!(!server.read_log().contains("WARN"));
}

#[test]
fn invalid_setting_fails_startup_with_an_error_that_names_it() {
    let build_with_config = |content: &str| {
        ServerBuilder::default()
            .with_file("a.toml", content)
            .with_flag("--config", "a.toml")
    };
    for (builder, expected_fragment) in [
        (build_with_config("max_text = 5"), "max_text"),
        (build_with_config("max_texts = 'many'"), "max_texts"),
        (build_with_config("max_texts = "), "a.toml"),
        (
            ServerBuilder::default().with_flag("--config", "absent.toml"),
            "absent.toml",
        ),
        (
            ServerBuilder::default().with_setting("max_connections", 0),
            "max_connections",
        ),
        (
            ServerBuilder::default().with_setting("max_queued_jobs", -1),
            "max_queued_jobs",
        ),
        (
            ServerBuilder::default().with_setting("log_format", "xml"),
            "log_format",
        ),
        (
            ServerBuilder::default().with_setting("store", "gs://bucket"),
            "s3://BUCKET/PREFIX",
        ),
        (
            ServerBuilder::default().with_setting("listen", "no-port"),
            "--listen",
        ),
        (
            ServerBuilder::default().with_setting("batch_memory_mb", 8),
            "max_request_mb",
        ),
        (
            ServerBuilder::default().with_setting("prediction_key", "two words"),
            "prediction_key",
        ),
    ] {
        let error_output = builder.expect_startup_failure();
        assert!(
            error_output.contains(expected_fragment),
            "expected `{expected_fragment}` in the output: {error_output}"
        );
    }
}

#[test]
fn unknown_environment_variable_is_reported_without_its_value() {
    let unrelated_variable_log = ServerBuilder::default()
        .with_setting("service_port", "hush")
        .start()
        .read_log();
    let misspelled_variable_log = ServerBuilder::default()
        .with_setting("predict_key", "hush")
        .expect_startup_failure();
    for (log, expected_fragment) in [
        (unrelated_variable_log, "TERMWISE_SERVICE_PORT"),
        (
            misspelled_variable_log,
            "did you mean TERMWISE_PREDICTION_KEY",
        ),
    ] {
        assert!(
            log.contains(expected_fragment) && !log.contains("hush"),
            "log={log}"
        );
    }
}

#[test]
fn store_flag_overrides_a_model_from_the_environment() {
    let builder = ServerBuilder::default().with_setting("model", "absent.json");
    let server = builder.with_flag("--store", "from-flag").start();
    server.get("/models").expect_status(200);
}

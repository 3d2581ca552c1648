"""Tests that the Python package, the CLI and the server produce identical models and predictions."""

import json
import os
import re
import subprocess
import threading
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas
import pyarrow.parquet
import pytest
from conftest import (
    MODEL_VARIANTS,
    TrainedModelFactory,
    generate_rows,
    get_training_options,
    label_file,
    run_cli,
    write_json_lines,
)

import termwise

ADMIN_TOKEN = "test-admin-token"
EDGE_CASE_TEXTS = [
    "",
    " ",
    "zzz unknown words only",
    "REFUND!!!",
    "a\tb parcel",
    "<b>crash</b> &amp; login",
    "ｒｅｆｕｎｄ",
]


@pytest.fixture(scope="module")
def server_url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    directory = tmp_path_factory.mktemp("server")
    command_line = [os.environ["TERMWISE"], "serve", "--listen", "127.0.0.1:0", "--store", "store"]
    environment = {"TERMWISE_ADMIN_TOKEN": ADMIN_TOKEN, "HF_HUB_OFFLINE": "1", "HF_HOME": str(directory)}
    with subprocess.Popen(
        command_line, cwd=directory, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stderr
            url_matches = (re.search(r"listening on (http://[\d.:]+)", line) for line in process.stderr)
            url = next(filter(None, url_matches))[1]
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield url
        finally:
            process.kill()


def send_post_request(url: str, body: bytes, content_type: str) -> Any:
    request = urllib.request.Request(
        url, body, {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": content_type}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
        return json.load(response)


@pytest.mark.parametrize("variant", MODEL_VARIANTS)
def test_python_cli_and_server_predictions_match_on_ten_thousand_rows(
    variant: str, get_trained_model: TrainedModelFactory, server_url: str, tmp_path: Path
) -> None:
    trained_model = get_trained_model(variant)
    rows = [
        {name: row[name] for name in trained_model.model.columns}
        for row in generate_rows(variant, 10_000, seed=1)
    ]
    inputs: list[Any] = rows
    if variant == "records":
        lines, flags, request_field = [json.dumps(row) for row in rows], ["--records"], "records"
    else:
        rows[: len(EDGE_CASE_TEXTS)] = [{"text": text} for text in EDGE_CASE_TEXTS]
        inputs = lines = [row["text"] for row in rows]
        flags, request_field = [], "texts"

    python_predictions = trained_model.model.explain(inputs)
    stdout = run_cli("predict", "--model", trained_model.model_path, *flags, stdin="\n".join(lines) + "\n")
    assert python_predictions == [json.loads(line) for line in stdout.splitlines()]

    send_post_request(
        f"{server_url}/models/{variant}/versions",
        trained_model.model_path.read_bytes(),
        "application/octet-stream",
    )
    server_predictions = []
    for offset in range(0, len(inputs), 1000):
        body = json.dumps({"model": variant, request_field: inputs[offset : offset + 1000]}).encode()
        server_predictions += send_post_request(f"{server_url}/predict", body, "application/json")["results"]
    assert python_predictions == server_predictions
    assert len(server_predictions) == 10_000

    prediction_field = {"multilabel": "labels", "regression": "value"}.get(variant, "label")
    assert trained_model.model.predict(inputs) == [
        prediction[prediction_field] for prediction in server_predictions
    ]
    if variant != "regression":
        assert trained_model.model.predict_proba(inputs) == [
            prediction["probabilities"] for prediction in server_predictions
        ]

    output_path = tmp_path / "out.parquet"
    label_file(trained_model.model_path, write_json_lines(tmp_path / "in.jsonl", rows), output_path)
    output_columns = trained_model.model.label(pandas.DataFrame(rows))
    assert pyarrow.parquet.read_table(output_path, columns=list(output_columns)).to_pydict() == output_columns
    assert output_columns[f"predicted_{prediction_field}"] == [
        prediction[prediction_field] for prediction in server_predictions
    ]
    assert output_columns["prediction_uncertain"] == [
        prediction["uncertain"] for prediction in server_predictions
    ]


@pytest.mark.parametrize("variant", MODEL_VARIANTS)
def test_identical_rows_produce_identical_model_files(
    variant: str, get_trained_model: TrainedModelFactory
) -> None:
    trained_model, options = get_trained_model(variant), get_training_options(variant)
    frame = pandas.DataFrame(generate_rows(variant, 300))
    inputs = frame.drop(columns="label") if variant == "records" else list(frame["text"])
    models = [
        termwise.train(trained_model.corpus_path, **options),
        termwise.train(frame, **options, threads=1),
        termwise.train(inputs, frame["label"], **options),
    ]
    for model in models:
        assert model.to_bytes() == trained_model.model_path.read_bytes()
        assert model.report and model.report["metrics"] == trained_model.report["metrics"]


@pytest.mark.parametrize("variant", MODEL_VARIANTS)
def test_evaluation_report_matches_the_cli(
    variant: str, get_trained_model: TrainedModelFactory, tmp_path: Path
) -> None:
    trained_model, rows = get_trained_model(variant), generate_rows(variant, 100, seed=2)
    test_path = write_json_lines(tmp_path / "test.jsonl", rows)
    cli_report = json.loads(run_cli("evaluate", "--model", trained_model.model_path, test_path, "--json"))
    assert trained_model.model.evaluate(test_path) == cli_report
    labels = [row.pop("label") for row in rows]
    inputs = rows if variant == "records" else [row["text"] for row in rows]
    assert trained_model.model.evaluate(inputs, labels)["metrics"] == cli_report["metrics"]

"""Tests that Python's safetensors library can read a downloaded model file."""

import json
from pathlib import Path

import ml_dtypes  # noqa: F401 - registers the bfloat16 dtype of trained weights with NumPy
import numpy as np
from conftest import Server
from safetensors import safe_open
from safetensors.numpy import load_file


def download_model(server: Server, model_name: str, output_directory: Path) -> Path:
    path = output_directory / "model.safetensors"
    path.write_bytes(server.send_request("GET", f"/models/{model_name}/versions/1/file").content)
    return path


def test_an_imported_weight_table_round_trips(server: Server, tmp_path: Path) -> None:
    tensors = load_file(download_model(server, "default", tmp_path))

    words = tensors["words"].tobytes().decode().splitlines()
    weights = np.split(tensors["weights"].astype(float), np.cumsum(tensors["row_lengths"])[:-1])
    weights_by_word = {word: row.tolist() for word, row in zip(words, weights, strict=True) if row.size}
    assert weights_by_word == {"mother": [-1.0], "work": [-0.5], "nigeria": [3.0]}


def test_a_trained_model_has_its_labels_terms_and_sparse_weights(server: Server, tmp_path: Path) -> None:
    server.train_model("tickets")
    path = download_model(server, "tickets", tmp_path)

    with safe_open(path, framework="numpy") as file:
        metadata = json.loads(file.metadata()["termwise"])
    tensors = load_file(path)

    labels = metadata["model"]["labels"]
    assert metadata["format_version"] == 2
    assert labels == ["account", "billing", "shipping", "spam", "technical"]
    row_index = tensors["words"].tobytes().decode().splitlines().index("refund")
    row_offset = int(tensors["row_lengths"][:row_index].sum())
    row_slice = slice(row_offset, row_offset + int(tensors["row_lengths"][row_index]))
    # With five labels no weight is pruned, so the row is dense and stores no output indices.
    assert tensors["row_lengths"][row_index] == len(labels)
    assert labels[tensors["weights"][row_slice].astype(float).argmax()] == "billing"

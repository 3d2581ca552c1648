"""Shared fixtures: seeded synthetic corpora, one trained model per variant, and a CLI runner."""

import json
import os
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

import termwise

os.environ["HF_HUB_OFFLINE"] = "1"

TOPIC_KEYWORDS = {
    "billing": "invoice refund charged payment receipt card",
    "shipping": "parcel courier delivery tracking late address",
    "technical": "crash error login password update screen",
}
NOISE_WORDS = [
    "please",
    "the",
    "my",
    "is",
    "about",
    "today",
    "again",
    "help",
    "café",
    "naïve",
    "包裹",
    "😀",
    "@support",
    "=why",
    "it's",
    '"quoted"',
    "one,two",
]
MODEL_VARIANTS = ["classes", "binary", "multilabel", "regression", "records"]


def generate_sentence(rng: random.Random, topics: list[str]) -> str:
    words = rng.choices(NOISE_WORDS, k=rng.randint(2, 9))
    words += [word for topic in topics for word in rng.sample(TOPIC_KEYWORDS[topic].split(), 2)]
    rng.shuffle(words)
    return " ".join(words)


def generate_rows(variant: str, row_count: int, seed: int = 0) -> list[dict[str, Any]]:
    rng = random.Random(seed)
    rows: list[dict[str, Any]] = []
    for _ in range(row_count):
        topics = rng.sample(list(TOPIC_KEYWORDS), rng.randint(1, 2) if variant == "multilabel" else 1)
        row: dict[str, Any] = {"text": generate_sentence(rng, topics), "label": topics[0]}
        if variant == "binary":
            row["label"] = "spam" if topics == ["billing"] else "ham"
        elif variant == "multilabel":
            row["label"] = topics
        elif variant == "regression":
            row["label"] = round(list(TOPIC_KEYWORDS).index(topics[0]) * 2 + rng.random(), 3)
        elif variant == "records":
            seats = rng.choice([1, 5, None])
            label = "sales" if seats == 5 else topics[0]
            row = {"subject": generate_sentence(rng, []), "body": row["text"], "seats": seats, "label": label}
        rows.append(row)
    return rows


def get_training_options(variant: str) -> dict[str, Any]:
    record_options = {"text_column": "subject,body", "field_columns": "seats"}
    return {"pretrained": "none", **(record_options if variant == "records" else {})}


def write_json_lines(path: Path, rows: list[Any]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def run_cli(*arguments: object, stdin: str | None = None) -> str:
    """Run the binary whose path is in the environment variable TERMWISE, and return its stdout."""
    command_line = [os.environ["TERMWISE"], *map(str, arguments)]
    process = subprocess.run(command_line, input=stdin, capture_output=True, encoding="utf-8", check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


def label_file(model_path: Path, input_path: Path, output_path: Path) -> None:
    run_cli("label", "--model", model_path, input_path, "--out", output_path)


@dataclass
class TrainedModel:
    """A model that the CLI trained, with its corpus and its training report."""

    corpus_path: Path
    model_path: Path
    report: dict[str, Any]
    model: termwise.Model


TrainedModelFactory = Callable[[str], TrainedModel]


@pytest.fixture(scope="session")
def get_trained_model(tmp_path_factory: pytest.TempPathFactory) -> TrainedModelFactory:
    directory = tmp_path_factory.mktemp("models")
    cache: dict[str, TrainedModel] = {}

    def get_or_train_model(variant: str) -> TrainedModel:
        if variant not in cache:
            corpus_path = write_json_lines(directory / f"{variant}.jsonl", generate_rows(variant, 300))
            model_path = directory / f"{variant}.model"
            flags = [
                f"--{name.replace('_', '-')}={value}" for name, value in get_training_options(variant).items()
            ]
            report = json.loads(run_cli("train", corpus_path, "--out", model_path, "--json", *flags))
            cache[variant] = TrainedModel(corpus_path, model_path, report, termwise.load(model_path))
        return cache[variant]

    return get_or_train_model


@pytest.fixture
def model(get_trained_model: TrainedModelFactory) -> termwise.Model:
    return get_trained_model("classes").model

"""Loads the corpora, and converts their rows to the input format of each program."""

import functools
import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

MIN_SPEED_TEST_ROWS = 500


class RowSplit(NamedTuple):
    sample: list[Row]
    remainder: list[Row]


def tokenize_text(text: str) -> str:
    """Tokenize for the baselines: lowercase, and insert spaces around punctuation and CJK."""
    return " ".join(re.sub(r"([^\w\s]|[\u3040-\u9fff])", r" \1 ", text.lower()).split())


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    path.write_bytes(encode_jsonl(rows))
    return path


def encode_jsonl(rows: Iterable[Row]) -> bytes:
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def split_per_label(rows: list[Row], rows_per_label: int) -> RowSplit:
    """Split `rows` into the first `rows_per_label` rows of each label and the remainder."""
    label_counts: Counter[str] = Counter()
    split = RowSplit(sample=[], remainder=[])
    for row in rows:
        label_counts[row["label"]] += 1
        if label_counts[row["label"]] <= rows_per_label:
            split.sample.append(row)
        else:
            split.remainder.append(row)
    return split


def read_rows(path: Path) -> list[Row]:
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@dataclass(frozen=True)
class Corpus:
    """One corpus. Converted files are cached in `work_directory`, and conversion is not timed."""

    name: str
    source_directory: Path
    work_directory: Path

    def read_split(self, split: str) -> list[Row]:
        return read_rows(self.source_directory / f"{split}.jsonl.gz")

    def read_shuffled_split(self, split: str, seed: int) -> list[Row]:
        rows = self.read_split(split)
        random.Random(seed).shuffle(rows)
        return rows

    def read_texts(self, split: str) -> list[str]:
        return [row["text"] for row in self.read_split(split)]

    @functools.cached_property
    def task(self) -> str:
        rows = self.read_split("test")
        if "labels" in rows[0]:
            return "multilabel"
        return "regression" if isinstance(rows[0]["label"], float) else "classification"

    @functools.cached_property
    def label_ids(self) -> dict[str, int]:
        labels = {row["label"] for split in ("train", "test") for row in self.read_split(split)}
        return {label: label_id for label_id, label in enumerate(sorted(labels), 1)}

    def export_split(self, split: str, suffix: str, format_row: Callable[[Row], str]) -> Path:
        """Write one line per row unless the file is already cached, and return its path."""
        path = self.get_work_path(f"{split}.{suffix}")
        if not path.exists():
            content = "".join(format_row(row) + "\n" for row in self.read_split(split))
            path.write_text(content, encoding="utf-8")
        return path

    def export_jsonl(self, split: str) -> Path:
        return self.export_split(split, "jsonl", lambda row: json.dumps(row, ensure_ascii=False))

    def export_fasttext(self, split: str) -> Path:
        def format_row(row: Row) -> str:
            return f"__label__{self.label_ids[row['label']]} {tokenize_text(row['text'])}"

        return self.export_split(split, "txt", format_row)

    def export_vowpal(self, split: str) -> Path:
        def format_row(row: Row) -> str:
            tokens = tokenize_text(row["text"]).replace(":", "COLON").replace("|", "PIPE")
            return f"{self.label_ids[row['label']]} | {tokens}"

        return self.export_split(split, "vw", format_row)

    def get_work_path(self, suffix: str) -> Path:
        return self.work_directory / f"{self.name}.{suffix}"


class Corpora:
    """The corpora in a directory."""

    def __init__(self, directory: Path, work_directory: Path) -> None:
        work_directory.mkdir(parents=True, exist_ok=True)
        self.work_directory = work_directory
        corpus_directories = sorted(path.parent for path in directory.glob("*/train.jsonl.gz"))
        self.all = [Corpus(path.name, path, work_directory) for path in corpus_directories]

    def select_by_name(self, *names: str) -> list[Corpus]:
        """Return the corpora in the order of `names`, skipping any that do not exist."""
        return [corpus for name in names for corpus in self.all if corpus.name == name]

    def select_for_timing(self) -> list[Corpus]:
        """Return the classification corpora with enough test rows to time, smallest file first."""
        eligible_corpora = [
            corpus
            for corpus in self.all
            if corpus.task == "classification"
            and len(corpus.read_split("test")) >= MIN_SPEED_TEST_ROWS
        ]
        return sorted(
            eligible_corpora, key=lambda corpus: corpus.export_jsonl("train").stat().st_size
        )

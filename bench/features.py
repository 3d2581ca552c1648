"""Measures every feature through the library, the CLI and HTTP, to find performance outliers."""

import json
import random
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from commands import run_command, train_model
from corpora import Corpora, Corpus, Row, write_rows
from servers import start_termwise
from speed import measure_scoring_rate
from tables import format_rate, print_header, print_row

LATIN_LETTERS = "abcdefghijklmnopqrstuvwxyz"
LATIN_TO_CYRILLIC = str.maketrans(LATIN_LETTERS, "абцдефгхийклмнопярстувшжыз")
LATIN_TO_THAI = str.maketrans(LATIN_LETTERS, "ะบจดเฟกห\u0e34ชคลมนโปขรสท\u0e38วฝซยษ", " ")
CUSTOM_FEATURES_JSON = json.dumps(
    [
        {"name": "a link", "pattern": r"https?://\S+|www\.\S+"},
        {"name": "a long number", "pattern": r"\d{5,}", "count": True},
        {"name": "money", "words": ["cash", "prize", "free entry"]},
        {"name": "money and a link", "both": ["a link", "money"]},
    ]
)
TEXT_TRANSFORMS: dict[str, Callable[[str], str]] = {
    "Cyrillic letters": lambda text: text.lower().translate(LATIN_TO_CYRILLIC),
    "Thai letters": lambda text: text.lower().translate(LATIN_TO_THAI),
    "one emoji per word": lambda text: " ".join(
        word + chr(0x1F600 + len(word) % 64) for word in text.split()
    ),
}
CORPUS_DESCRIPTIONS = {
    "waimai-zh": "Chinese",
    "banking77": "77 labels",
    "reuters": "multi-label",
    "scale-regression": "regression",
}


class BenchmarkCase(NamedTuple):
    name: str
    train_rows: list[Row]
    test_rows: list[Row]
    training_flags: Sequence[str] = ()


def generate_sms_cases(corpus: Corpus) -> Iterator[BenchmarkCase]:
    train_rows, test_rows = corpus.read_split("train"), corpus.read_split("test")
    algorithms = "logistic", "svm", "linear", "naive_bayes", "naive_bayes_ir"
    flags_by_case = {
        "2 labels (sms-spam)": [],
        **{algorithm: ["--algorithm", algorithm] for algorithm in algorithms},
        "L1 penalty": ["--l1-ratio", "1"],
        "stemming": ["--stem", "english"],
        "custom features": ["--features", CUSTOM_FEATURES_JSON],
    }
    for name, flags in flags_by_case.items():
        yield BenchmarkCase(name, train_rows, test_rows, flags)
    for name, transform_text in TEXT_TRANSFORMS.items():
        yield BenchmarkCase(
            name,
            [{**row, "text": transform_text(row["text"])} for row in train_rows],
            [{**row, "text": transform_text(row["text"])} for row in test_rows],
        )
    rng = random.Random(0)
    random_rows = [
        {"text": " ".join("".join(rng.choices(LATIN_LETTERS, k=6)) for _ in range(12))}
        for _ in test_rows
    ]
    yield BenchmarkCase("out-of-vocabulary words", train_rows, random_rows)


def generate_cases(corpora: Corpora) -> Iterator[BenchmarkCase]:
    for corpus in corpora.select_by_name("sms-spam"):
        yield from generate_sms_cases(corpus)
    for corpus in corpora.select_by_name(*CORPUS_DESCRIPTIONS):
        name = f"{CORPUS_DESCRIPTIONS[corpus.name]} ({corpus.name})"
        yield BenchmarkCase(name, corpus.read_split("train"), corpus.read_split("test"))
    for corpus in corpora.select_by_name("banking77"):
        relabelled_rows = [
            {**row, "label": f"{row['label']} {len(row['text']) % 13}"}
            for row in corpus.read_split("train")
        ]
        yield BenchmarkCase("1,000 labels", relabelled_rows, corpus.read_split("test"))
    for corpus in corpora.select_by_name("imdb"):
        text = " ".join(corpus.read_texts("test"))[:1_000_000]
        yield BenchmarkCase("one 1 MB text (imdb)", corpus.read_split("train"), [{"text": text}])


def write_text_lines(path: Path, rows: list[Row], min_bytes: int) -> int:
    """Write one text per line, repeating `rows` to exceed `min_bytes`. Return the line count."""
    block = "".join(" ".join(row["text"].split()) + "\n" for row in rows).encode()
    repeat_count = min_bytes // len(block) + 1
    path.write_bytes(block * repeat_count)
    return repeat_count * len(rows)


def measure_cli_rate(model_path: Path, lines_path: Path, rows: list[Row]) -> float:
    line_count = write_text_lines(lines_path, rows, 10_000_000)
    command = "termwise", "predict", "--model", model_path, "--threads", 1, "--top-labels", 5
    with lines_path.open("rb") as stdin:
        return line_count / run_command(*command, stdin=stdin, capture_stdout=False).seconds


def measure_http_rate(model_path: Path, rows: list[Row]) -> float:
    with start_termwise("--model", model_path) as server:
        bodies = [{"text": row["text"], "top_labels": 5} for row in rows[:1000]]
        return server.measure_request_rate(bodies, seconds=1)


def benchmark_case(case: BenchmarkCase, model_path: Path, lines_path: Path) -> None:
    train_path = write_rows(model_path.with_suffix(".jsonl"), case.train_rows)
    training_run = train_model(train_path, model_path, "--pretrained", "none", *case.training_flags)
    test_path = write_rows(model_path.with_suffix(".test.jsonl"), case.test_rows)
    library_rate = measure_scoring_rate(model_path, test_path)
    rate_with_terms = measure_scoring_rate(model_path, test_path, top_terms=5)
    total_bytes = sum(len(row["text"].encode()) for row in case.test_rows)
    mb_per_text = total_bytes / len(case.test_rows) / 1e6
    print_row(
        case.name,
        f"{training_run.seconds:.2f}",
        format_rate(library_rate),
        f"{library_rate * mb_per_text:.0f}",
        format_rate(rate_with_terms),
        format_rate(measure_cli_rate(model_path, lines_path, case.test_rows)),
        format_rate(measure_http_rate(model_path, case.test_rows)),
    )


def benchmark_features(corpora: Corpora) -> None:
    model_path = corpora.work_directory / "feature.model"
    lines_path = corpora.work_directory / "feature.txt"
    library_columns = "Library, texts/s", "MB/s", "With terms"
    print_header("Case", "Training, s", *library_columns, "CLI with terms", "HTTP with terms")
    for case in generate_cases(corpora):
        benchmark_case(case, model_path, lines_path)
    for corpus in corpora.select_by_name("sms-spam"):
        train_model(corpus.export_jsonl("train"), model_path)
        benchmark_http_batches(model_path, corpus.read_split("test"))
        benchmark_stdin_streaming(model_path, lines_path, corpus.read_split("test"))


def benchmark_http_batches(model_path: Path, rows: list[Row]) -> None:
    print_header("HTTP batch size, SMS", "Texts/s", "With terms")
    with start_termwise("--model", model_path) as server:
        for batch_size in (1, 100, 10_000):
            texts = [rows[index % len(rows)]["text"] for index in range(max(batch_size, 1000))]
            offsets = range(0, len(texts), batch_size)
            batches = [texts[offset : offset + batch_size] for offset in offsets]
            cells = []
            for top_terms in (0, 5):
                bodies = [{"texts": batch, "top_terms": top_terms} for batch in batches]
                request_rate = server.measure_request_rate(bodies, connection_count=8)
                cells.append(format_rate(batch_size * request_rate))
            print_row(f"{batch_size:,}", *cells)


def benchmark_stdin_streaming(model_path: Path, lines_path: Path, rows: list[Row]) -> None:
    print_header("`termwise predict`, 2 threads, with terms", "Seconds", "Peak, MB")
    write_text_lines(lines_path, rows, 100_000_000)
    command = "termwise", "predict", "--model", model_path, "--threads", 2
    for input_size, repeat_count in (("100 MB", 1), ("1 GB", 10)):
        cat_command = ["cat", *[str(lines_path)] * repeat_count]
        with subprocess.Popen(cat_command, stdout=subprocess.PIPE) as cat_process:
            result = run_command(*command, stdin=cat_process.stdout, capture_stdout=False)
        print_row(input_size, f"{result.seconds:.1f}", f"{result.peak_mb:.0f}")

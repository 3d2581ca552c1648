"""Measures speed on types of text that the corpora lack, using synthetic corpora."""

import base64
import gzip
import random
from collections.abc import Callable
from typing import NamedTuple

from commands import run_baseline, train_model
from corpora import Corpora, Corpus, encode_jsonl
from features import LATIN_TO_CYRILLIC
from speed import REPEAT_COUNT, measure_scoring_rate, prepare_models, time_fasttext_training
from tables import format_ratio, print_header, print_row

RNG = random.Random(0)


def generate_id(length: int) -> str:
    return "".join(RNG.choices("abcdefghijklmnopqrstuvwxyzABCDEFGHIJK0123456789", k=length))


def format_raw_mail(text: str) -> str:
    """Add `Received` headers and, with probability 0.25, a base64 attachment."""
    attachment = RNG.randbytes(6000) if RNG.random() < 0.25 else b""
    headers = "".join(
        f"Received: from mx{RNG.randrange(99)}.example.net (10.{RNG.randrange(255)}.0.7)"
        f" by example.org with ESMTP id {generate_id(14)}\n"
        for _ in range(4)
    )
    return f"{headers}{text}\n{base64.encodebytes(attachment).decode()}"


def format_tweet(text: str) -> str:
    words = text.split()[:16]
    hashtag, emoji = "".join(words[:2]), chr(0x1F600 + RNG.randrange(64))
    return f"@{generate_id(8)} {' '.join(words)} #{hashtag} {emoji} https://t.co/{generate_id(10)}"


def format_html(text: str) -> str:
    paragraphs = (f'<p style="margin:0">{sentence}.&nbsp;</p>' for sentence in text.split(". "))
    return f'<html><body><div class="message">{"".join(paragraphs)}</div></body></html>'


class TextType(NamedTuple):
    name: str
    source_corpus_name: str
    max_rows: int
    transform_text: Callable[[str], str]


TEXT_TYPES = [
    TextType("raw-mail", "20news", 6000, format_raw_mail),
    TextType("tweets", "nyt-news", 47_000, format_tweet),
    TextType("html", "imdb", 10_000, format_html),
    TextType(
        "cyrillic", "nyt-news", 47_000, lambda text: text.lower().translate(LATIN_TO_CYRILLIC)
    ),
]


def generate_corpus(text_type: TextType, source_corpus: Corpus) -> Corpus:
    directory = source_corpus.work_directory / text_type.name
    directory.mkdir(exist_ok=True)
    RNG.seed(0)
    for split in ("train", "test"):
        source_rows = source_corpus.read_shuffled_split(split, 0)[: text_type.max_rows]
        rows = ({**row, "text": text_type.transform_text(row["text"])} for row in source_rows)
        (directory / f"{split}.jsonl.gz").write_bytes(gzip.compress(encode_jsonl(rows), 1))
    return Corpus(text_type.name, directory, source_corpus.work_directory)


def compare_with_fasttext(corpus: Corpus) -> None:
    train_path, model_path = corpus.export_jsonl("train"), corpus.get_work_path("termwise")
    fasttext_seconds = min(time_fasttext_training(corpus) for _ in range(REPEAT_COUNT))
    no_pretrained_run = min(
        train_model(train_path, model_path, "--pretrained", "none") for _ in range(REPEAT_COUNT)
    )
    default_run = train_model(train_path, model_path)
    fasttext_rate = run_baseline(
        "evaluate_fasttext", prepare_models(corpus).fasttext, corpus.export_fasttext("test")
    )["texts_per_second"]
    print_row(
        corpus.name,
        f"{train_path.stat().st_size / 1e6:.0f}",
        format_ratio(fasttext_seconds / no_pretrained_run.seconds),
        format_ratio(fasttext_seconds / default_run.seconds),
        format_ratio(measure_scoring_rate(model_path, corpus.export_jsonl("test")) / fasttext_rate),
    )


def benchmark_text_types(corpora: Corpora) -> None:
    print_header("Text type", "MB", "Training with `none`", "With defaults", "Scoring")
    for text_type in TEXT_TYPES:
        for source_corpus in corpora.select_by_name(text_type.source_corpus_name):
            compare_with_fasttext(generate_corpus(text_type, source_corpus))

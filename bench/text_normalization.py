"""Measures text normalization: mail cleaning, deobfuscation and PII redaction."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from commands import evaluate_model, run_command, train_model
from corpora import Corpora, Row, write_rows
from tables import print_header, print_row

# A language model wrote these templates without access to the cleaning code.
MAIL_TEMPLATES_PATH = Path(
    os.environ.get("MAIL_FORMS", Path(__file__).with_name("mail_forms.json"))
)
HOMOGLYPHS = str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")
OBFUSCATIONS: dict[str, Callable[[str], str]] = {
    "None": lambda text: text,
    "Cyrillic homoglyphs": lambda text: text.translate(HOMOGLYPHS),
    "Letter spacing in words of 5 or more letters": lambda text: re.sub(
        r"[A-Za-z]{5,}", lambda word_match: " ".join(word_match[0]), text
    ),
    "Letter spacing in all words": " ".join,
    "Letter spacing without word boundaries": lambda text: " ".join(text.replace(" ", "")),
}


def apply_template(template: str, row: Row, quoted_row: Row) -> Row:
    text = template.replace("{text}", row["text"]).replace("{other}", quoted_row["text"])
    return {**row, "text": text}


def benchmark_mail_templates(corpora: Corpora) -> None:
    [corpus] = corpora.select_by_name("banking77")
    model_path = corpus.work_directory / "mail.model"
    rows = corpus.read_shuffled_split("test", 0)
    train_model(corpus.source_directory / "train.jsonl.gz", model_path)

    def print_accuracy(title: str, template: str) -> None:
        mail_rows = (
            apply_template(template, row, quoted_row)
            for row, quoted_row in zip(rows, rows[1:] + rows[:1], strict=True)
        )
        test_path = write_rows(corpus.work_directory / "mail.jsonl", mail_rows)
        accuracy = evaluate_model(model_path, test_path)["metrics"]["accuracy"]
        print_row(title, f"{100 * accuracy:.1f}")

    print_header("Template", "Accuracy, %")
    print_accuracy("No template", "{text}")
    for category, templates in json.loads(MAIL_TEMPLATES_PATH.read_text()).items():
        for template in templates:
            print_accuracy(f"{category}: {template['name']}", template["form"])


def benchmark_obfuscation(corpora: Corpora) -> None:
    [corpus] = corpora.select_by_name("sms-spam")
    model_path = corpus.work_directory / "obfuscation.model"
    train_model(corpus.source_directory / "train.jsonl.gz", model_path)
    spam_texts = [row["text"] for row in corpus.read_split("test") if row["label"] == "spam"]
    print_header("Obfuscation", "Recall, %", "Uncertain, %", "Confident false negatives, %")
    for name, obfuscate_text in OBFUSCATIONS.items():
        stdout = run_command(
            "termwise", "predict", "--model", model_path, "--", *map(obfuscate_text, spam_texts)
        ).stdout
        predictions = [json.loads(line) for line in stdout.splitlines()]
        counts = (
            sum(prediction["label"] == "spam" for prediction in predictions),
            sum(prediction["uncertain"] for prediction in predictions),
            sum(
                prediction["label"] == "ham" and not prediction["uncertain"]
                for prediction in predictions
            ),
        )
        print_row(name, *(f"{100 * count / len(spam_texts):.1f}" for count in counts))
    check_number_redaction(model_path.read_bytes(), "\n".join(corpus.read_texts("train")))


def check_number_redaction(model_bytes: bytes, training_text: str) -> None:
    """Print how many long numbers of `training_text` occur in the model file."""
    plain_numbers = set(re.findall(r"\d{7,}", training_text))
    grouped_numbers = set(re.findall(r"\b0\d{3,4}[ -]\d{3,4}[ -]?\d{3,4}\b", training_text))
    leak_count = sum(number.encode() in model_bytes for number in plain_numbers)
    # The model file stores one term per line, so each digit group would be on a separate line.
    leak_count += sum(
        all(f"\n{group}\n".encode() in model_bytes for group in re.split("[ -]", number))
        for number in grouped_numbers
    )
    number_count = len(plain_numbers | grouped_numbers)
    print(f"\nLong numbers: {number_count} in training, {leak_count} in the model file.")

"""Measures the drift detection delay of a served model, and the overhead of its settings."""

import itertools
import json
import random
from typing import Any

from corpora import Corpora, encode_jsonl
from servers import Server, start_termwise_with_empty_store
from serving import read_request_texts
from tables import format_rate, print_header, print_row

BATCH_SIZE, IN_DOMAIN_TEXT_COUNT, ROUND_COUNT = 50, 100_000, 3
MAX_DETECTION_DELAY_TEXTS = 2000
OUT_OF_DOMAIN_FRACTION = 0.2


def predict_and_check_drift(server: Server, texts: list[str]) -> bool:
    """Send `texts` to `/predict`, and return whether the server then reports drift."""
    server.post_json("/predict", {"texts": texts, "top_terms": 0, "top_labels": 1})
    return bool(server.send_request("/models/default/live")["drifting"])


def count_false_alarms(server: Server, in_domain_texts: list[str], rng: random.Random) -> int:
    """Count the drift alarms on in-domain texts, which are sampled with replacement."""
    drift_states = [
        predict_and_check_drift(server, rng.choices(in_domain_texts, k=BATCH_SIZE))
        for _ in range(IN_DOMAIN_TEXT_COUNT // BATCH_SIZE)
    ]
    return sum(is_drifting for is_drifting, _ in itertools.groupby(drift_states))


def sample_mixed_batch(
    in_domain_texts: list[str], out_of_domain_texts: list[str], rng: random.Random
) -> list[str]:
    return [
        rng.choice(
            out_of_domain_texts if rng.random() < OUT_OF_DOMAIN_FRACTION else in_domain_texts
        )
        for _ in range(BATCH_SIZE)
    ]


def benchmark_drift_detection(corpora: Corpora) -> None:
    drift_corpora = corpora.select_by_name("sms-spam", "trec", "imdb")
    drift_columns = (f"{OUT_OF_DOMAIN_FRACTION:.0%} {corpus.name}" for corpus in drift_corpora)
    print_header("Model", "False alarms", *drift_columns)
    rng = random.Random(0)
    for corpus in corpora.select_by_name("banking77", "trec"):
        in_domain_texts = corpus.read_texts("test")
        with start_termwise_with_empty_store(cores="0,1") as server:
            server.send_request("/train?wait=true", encode_jsonl(corpus.read_split("train")))
            cells = [str(count_false_alarms(server, in_domain_texts, rng))]
            for drift_corpus in drift_corpora:
                # In-domain traffic clears the drift state that the previous corpus caused.
                predict_and_check_drift(server, rng.choices(in_domain_texts, k=1000))
                out_of_domain_texts = drift_corpus.read_texts("test")
                for text_count in range(BATCH_SIZE, MAX_DETECTION_DELAY_TEXTS + 1, BATCH_SIZE):
                    batch = sample_mixed_batch(in_domain_texts, out_of_domain_texts, rng)
                    if drift_corpus is corpus or predict_and_check_drift(server, batch):
                        cells.append("" if drift_corpus is corpus else f"after {text_count}")
                        break
                else:
                    cells.append(f"undetected after {MAX_DETECTION_DELAY_TEXTS:,}")
            print_row(corpus.name, *cells)


def apply_settings(server: Server, settings: dict[str, Any]) -> None:
    server.send_request("/models/default/settings", json.dumps(settings).encode(), "PUT")


def measure_authenticated_rate(server: Server, bodies: list[dict[str, str]]) -> float:
    api_key = server.post_json("/keys", {"name": "bench", "role": "predict", "models": ["default"]})
    headers = [f"Authorization: Bearer {api_key['key']}"]
    return max(server.measure_request_rate(bodies, headers=headers) for _ in range(ROUND_COUNT))


def benchmark_settings_overhead(corpora: Corpora) -> None:
    rules = [
        {"name": f"r{index}", "words": [f"word{index}"], "label": "spam"} for index in range(20)
    ]
    settings_by_case: dict[str, dict[str, Any]] = {
        "None": {},
        "Thresholds, fallback label and base rates": {
            "min_confidence": 0.9,
            "fallback_label": "review",
            "base_rates": {"spam": 0.01},
        },
        "20 rules": {"rules": rules},
        "Canary": {"canary": {"version": 1, "share": 0.1}},
        "Shadow": {"shadow": {"version": 1}},
        "Collecting 1%": {"collect": 0.01},
    }
    [corpus] = corpora.select_by_name("sms-spam")
    bodies = [{"text": text} for text in read_request_texts(corpus)]
    best_rates = dict.fromkeys(settings_by_case, 0.0)
    with start_termwise_with_empty_store() as server:
        upload = encode_jsonl(corpus.read_split("train"))
        for _ in range(2):
            server.send_request("/train?wait=true&activate=always", upload)
        for _ in range(ROUND_COUNT):
            for name, settings in settings_by_case.items():
                apply_settings(server, settings)
                best_rates[name] = max(best_rates[name], server.measure_request_rate(bodies))
        apply_settings(server, {})
        best_rates["None, with an API key"] = measure_authenticated_rate(server, bodies)
    print_header("Settings", "Requests/s", "Relative to none")
    for name, rate in best_rates.items():
        print_row(name, format_rate(rate), f"{rate / best_rates['None']:.0%}")

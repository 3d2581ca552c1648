"""Benchmark termwise and its baselines on a directory of corpora, and print Markdown tables.

A corpus is a subdirectory with `train.jsonl.gz` and `test.jsonl.gz`, whose rows are
`{"text", "label"}` or `{"text", "labels"}`.
"""

import argparse
from pathlib import Path

import accuracy
import active_model
import bulk
import examples
import features
import file_formats
import idle_replica
import memory
import python_api
import retraining
import scalability
import serving
import small_corpora
import speed
import text_normalization
import text_types
from corpora import Corpora

SECTIONS = {
    "accuracy": accuracy.benchmark_accuracy,
    "small": small_corpora.benchmark_accuracy,
    "unlabelled": small_corpora.benchmark_unlabelled_texts,
    "off-topic": small_corpora.benchmark_out_of_distribution_detection,
    "interval-coverage": small_corpora.benchmark_interval_coverage,
    "label-noise": accuracy.benchmark_label_noise,
    "mail": text_normalization.benchmark_mail_templates,
    "obfuscation": text_normalization.benchmark_obfuscation,
    "training": speed.benchmark_training,
    "scoring": speed.benchmark_scoring,
    "text-types": text_types.benchmark_text_types,
    "python": python_api.benchmark_scoring,
    "bulk": bulk.benchmark_bulk_labelling,
    "serving": serving.benchmark_throughput,
    "cors": serving.benchmark_cors,
    "settings": active_model.benchmark_settings_overhead,
    "drift": active_model.benchmark_drift_detection,
    "idle": idle_replica.benchmark_idle_replica,
    "footprint": serving.benchmark_footprint,
    "corpus-size": speed.benchmark_corpus_size,
    "labels": scalability.benchmark_label_count,
    "models": scalability.benchmark_model_count,
    "features": features.benchmark_features,
    "file-formats": file_formats.benchmark_file_formats,
    "gate": retraining.benchmark_promotion_gate,
    "feedback-loop": retraining.benchmark_feedback_loop,
    "examples": examples.benchmark_examples,
    "memory": memory.benchmark_memory_limits,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("sections", nargs="*", help=f"default: {' '.join(SECTIONS)}")
    parser.add_argument("--work", type=Path, required=True, help="directory for generated files")
    args = parser.parse_args()
    if unknown_sections := set(args.sections) - set(SECTIONS):
        parser.error(f"unknown sections: {', '.join(unknown_sections)}")
    corpora = Corpora(args.corpora, args.work)
    for section_name in args.sections or SECTIONS:
        print(f"\n## {section_name}", flush=True)
        SECTIONS[section_name](corpora)


if __name__ == "__main__":
    main()

"""Runs subprocesses, and measures their time and peak memory."""

import csv
import io
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

Argument = str | Path | int | float

BASELINES_SCRIPT = Path(__file__).with_name("baselines.py")


@dataclass(frozen=True, order=True)
class CommandResult:
    """The measurements of one process. Results sort by `seconds`, so `min` returns the fastest."""

    seconds: float
    peak_mb: float
    stdout: str
    cpu_seconds: float

    def parse_json(self) -> Any:
        return json.loads(self.stdout)


def run_command(
    *command: Argument, stdin: IO[bytes] | None = None, capture_stdout: bool = True
) -> CommandResult:
    # GNU time measures the command, because a direct child process would inherit the peak
    # resident set size of this process.
    with tempfile.NamedTemporaryFile("r") as usage_file:
        arguments = [str(argument) for argument in command]
        timed_command = ["/usr/bin/time", "-f", "%M %U %S", "-o", usage_file.name, *arguments]
        stdout = subprocess.PIPE if capture_stdout else subprocess.DEVNULL
        start_time = time.perf_counter()
        process = subprocess.run(
            timed_command,
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start_time
        if process.returncode != 0:
            sys.exit(
                f"`{' '.join(arguments)}` exited with status {process.returncode}:\n{process.stderr}"
            )
        peak_kib, user_seconds, system_seconds = map(float, usage_file.read().split())
        return CommandResult(
            seconds=seconds,
            peak_mb=peak_kib * 1024 / 1e6,
            stdout=process.stdout or "",
            cpu_seconds=user_seconds + system_seconds,
        )


def run_baseline(function_name: str, *arguments: Argument) -> Any:
    """Call a function of baselines.py in a new process, and return its result."""
    return run_command(sys.executable, BASELINES_SCRIPT, function_name, *arguments).parse_json()


def train_model(corpus_path: Path, model_path: Path, *flags: Argument) -> CommandResult:
    return run_command(
        "termwise", "train", corpus_path, "--out", model_path, "--threads", 2, "--json", *flags
    )


def evaluate_model(model_path: Path, corpus_path: Path) -> Any:
    result = run_command("termwise", "evaluate", "--model", model_path, corpus_path, "--json")
    return result.parse_json()


def measure_uncertain_fraction(model_path: Path, corpus_path: Path) -> float:
    """Return the fraction of rows whose prediction is flagged as uncertain."""
    labelled_csv = run_command(
        "termwise", "label", "--model", model_path, corpus_path, "--text-column", "text"
    ).stdout
    csv.field_size_limit(sys.maxsize)
    flags = [row["prediction_uncertain"] for row in csv.DictReader(io.StringIO(labelled_csv))]
    return flags.count("true") / len(flags)

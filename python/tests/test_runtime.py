"""Tests threading, signal handling, forking and pickling."""

import copy
import multiprocessing
import pickle
import signal
import threading
import time
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import generate_rows

import termwise

LONG_TEXT = "please refund my invoice for the late parcel " * 200


def test_predict_releases_the_gil(model: termwise.Model) -> None:
    # The input is a single text, so other threads cannot acquire the GIL between batches.
    worker = threading.Thread(target=model.predict, args=(LONG_TEXT * 4000,))
    timestamps = [time.perf_counter()]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        timestamps.append(time.perf_counter())
    assert len(timestamps) > 10


def test_large_batch_runs_on_multiple_threads(model: termwise.Model) -> None:
    def measure_calling_thread_cpu_fraction(threads: int | None) -> float:
        thread_start_time, process_start_time = time.thread_time(), time.process_time()
        assert len(model.predict([LONG_TEXT] * 2000, threads=threads)) == 2000
        return (time.thread_time() - thread_start_time) / (time.process_time() - process_start_time)

    assert measure_calling_thread_cpu_fraction(None) < 0.5 < measure_calling_thread_cpu_fraction(1)


def measure_interrupt_latency(operation: Callable[[], object]) -> float:
    # A shell starts background jobs with SIGINT ignored, so the default handler is restored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    start_time = time.perf_counter()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            operation()
    finally:
        timer.cancel()
    return time.perf_counter() - start_time - 0.5


def test_sigint_interrupts_prediction(model: termwise.Model) -> None:
    large_batch = [LONG_TEXT] * 2_000_000
    assert measure_interrupt_latency(lambda: model.predict(large_batch)) < 3
    assert model.predict("late parcel") == "shipping"


def test_sigint_interrupts_training(tmp_path: Path) -> None:
    rows = (f"w{i % 9973} w{i % 7919} w{i % 997} x{i % 101},c{i % 211}\n" for i in range(200_000))
    (tmp_path / "large.csv").write_text("text,label\n" + "".join(rows))
    assert measure_interrupt_latency(lambda: termwise.train(tmp_path / "large.csv", pretrained="none")) < 3


def test_model_and_explanation_round_trip_through_pickle() -> None:
    model = termwise.train(generate_rows("classes", 100), pretrained="none")
    for restored_model in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert (restored_model.to_bytes(), restored_model.report) == (model.to_bytes(), model.report)
    explanation = model.explain("late parcel")
    assert pickle.loads(pickle.dumps(explanation))._repr_html_() == explanation._repr_html_()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_predict_works_in_a_child_forked_after_a_prediction(model: termwise.Model) -> None:
    texts = [LONG_TEXT] * 100
    expected_labels = model.predict(texts)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(model.predict, [texts]).get(timeout=30) == expected_labels

"""Tests the HTML rendering of explanations for Jupyter."""

import html
import re
from typing import NamedTuple

from conftest import MODEL_VARIANTS, TrainedModelFactory

import termwise

WEIGHT_TABLE_JSON = b'{"labels": ["ham", "<spam>"], "weights": {"cash": {"<spam>": 2}, "mum": {"<spam>": -1}, "free cash": {"<spam>": 1}}}'


class Highlight(NamedTuple):
    text: str
    is_positive: bool


def parse_highlights(html_text: str) -> list[Highlight]:
    matches = re.findall(r'<mark style="background:rgba\((\d+)[^>]*>(.*?)</mark>', html_text)
    return [
        Highlight(html.unescape(text), is_positive=int(red_channel) < 100) for red_channel, text in matches
    ]


def test_terms_are_highlighted_at_their_offsets() -> None:
    html_text = (
        termwise.Model.from_bytes(WEIGHT_TABLE_JSON).explain("😀 1 < 2 & Free cash, Mum")._repr_html_()
    )
    assert parse_highlights(html_text) == [("Free ", True), ("cash", True), ("Mum", False)]
    assert "😀 1 &lt; 2 &amp; " in html_text
    assert "<b>&lt;spam&gt;</b> 88%" in html_text
    assert "<spam>" not in html_text


def test_record_terms_are_highlighted_in_their_source_fields(get_trained_model: TrainedModelFactory) -> None:
    record = {"subject": "hello", "body": "zzz invoice", "seats": 5}
    html_text = get_trained_model("records").model.explain(record)._repr_html_()
    assert {("invoice", False), ("5", True)} <= set(parse_highlights(html_text))


def test_batch_rendering_is_truncated_for_every_task(get_trained_model: TrainedModelFactory) -> None:
    for variant in MODEL_VARIANTS:
        html_text = (
            get_trained_model(variant).model.explain([None, "zzz", *["late parcel"] * 58])._repr_html_()
        )
        assert all(
            fragment in html_text
            for fragment in ("<i>null</i>", "uncertain: no evidence", "<mark", "and 10 more")
        )

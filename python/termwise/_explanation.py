"""A prediction with its term contributions, which Jupyter renders as highlighted text."""

from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

from ._native import flatten_record

_MAX_DISPLAYED_ROWS = 50
# These colors are rendered with transparency, so that they suit light and dark themes.
_POSITIVE_RGB, _NEGATIVE_RGB = "26,160,90", "225,70,60"


class _TermSpan(NamedTuple):
    start: int
    end: int
    term: dict[str, Any]


class Explanation(dict[str, Any]):
    """The fields of a `/predict` result, as keys and as attributes. `row` is the input text or record."""

    row: Any

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def _repr_html_(self) -> str:
        terms = self.get("terms", [])
        max_contribution = max((abs(term["contribution"]) for term in terms), default=0) or 1
        if isinstance(self.row, str):
            body = _highlight_terms(self.row, terms, max_contribution)
        else:
            body = "\n".join(
                _render_field(name, value, terms, max_contribution)
                for name, value in flatten_record(self.row)
                if value is not None
            )
        caption = ", ".join(f"{escape(term['term'])} {term['contribution']:+.2f}" for term in terms)
        if terms and self.get("explained"):
            caption = f"For and against {escape(self['explained'])}: {caption}"
        return (
            f'<div style="margin:.5em 0"><div>{self._render_heading()}</div>'
            f'<div style="white-space:pre-wrap">{body}</div><small>{caption}</small></div>'
        )

    def _render_heading(self) -> str:
        def render_label(label: str) -> str:
            probability = self["probabilities"].get(label)
            return f"<b>{escape(label)}</b>" + ("" if probability is None else f" {probability:.0%}")

        if "value" in self:
            heading = f"<b>{self['value']:g}</b>"
        else:
            labels = [self["label"]] if "label" in self else self["labels"]
            heading = ", ".join(map(render_label, labels)) or "<i>no label</i>"
        uncertainty_reason = self.get("reason", "").replace("_", " ")
        return heading + (f" <i>(uncertain: {uncertainty_reason})</i>" if uncertainty_reason else "")


class Explanations(list[Explanation | None]):
    """An `Explanation` for each input row, or None for a null row."""

    def _repr_html_(self) -> str:
        fragments = [
            "<div><i>null</i></div>" if explanation is None else explanation._repr_html_()
            for explanation in self[:_MAX_DISPLAYED_ROWS]
        ]
        if len(self) > _MAX_DISPLAYED_ROWS:
            fragments.append(f"<div><i>and {len(self) - _MAX_DISPLAYED_ROWS:,} more</i></div>")
        return "".join(fragments)


def _render_field(name: str, value: str, terms: list[Any], max_contribution: float) -> str:
    field_terms = [term for term in terms if term.get("field", "").strip().lower() == name.strip().lower()]
    return f"<small>{escape(name)}:</small> {_highlight_terms(value, field_terms, max_contribution)}"


def _highlight_terms(text: str, terms: list[Any], max_contribution: float) -> str:
    """Render `text` as HTML. N-grams overlap, so each segment is colored by the sum of its terms."""
    spans = [_TermSpan(start, end, term) for term in terms for start, end in term["spans"]]
    boundaries = sorted({0, len(text)} | {offset for span in spans for offset in (span.start, span.end)})
    fragments = []
    for start, end in pairwise(boundaries):
        fragment = escape(text[start:end])
        if segment_terms := [span.term for span in spans if span.start <= start < span.end]:
            contribution = sum(term["contribution"] for term in segment_terms)
            opacity = 0.15 + 0.4 * min(abs(contribution) / max_contribution, 1)
            color = f"rgba({_POSITIVE_RGB if contribution > 0 else _NEGATIVE_RGB},{opacity:.2f})"
            title = escape(", ".join(f"{term['term']} {term['contribution']:+.3f}" for term in segment_terms))
            fragment = f'<mark style="background:{color};color:inherit" title="{title}">{fragment}</mark>'
        fragments.append(fragment)
    return "".join(fragments)

"""Emits the warnings of a training or evaluation report as Python warnings."""

import warnings
from typing import Any


class DataWarning(UserWarning):
    """A warning about an assumption made while parsing the data, or about the quality of a model."""


def emit_report_warnings(report: dict[str, Any]) -> None:
    """Emit each warning in `report`, attributed to the caller of the public function that calls this one."""
    for section in (report["corpus"], report.get("test", {}), report):
        for warning in section.get("warnings", ()):
            warnings.warn(warning, DataWarning, stacklevel=3)

"""The report as strict JSON. docs/json.md describes the documents."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rarescore.analysis.statements import Statement
from rarescore.report.language import Words
from rarescore.report.report import Report
from rarescore.report.tables import flattened
from rarescore.uncertainty.interval import Interval

FORMAT_VERSION = 1


def document(report: Report, words: Words) -> dict[str, Any]:
    body: dict[str, Any] = {"format_version": FORMAT_VERSION, "kind": report.kind}
    for section in report.sections:
        for key, value in section.json().items():
            body[key] = {**body[key], **value} if key in body else value
    body["verdict"] = report.verdict
    body["findings"] = [
        {
            "code": finding.code,
            "message": words.finding(finding) or Words(words.lang).finding(finding),
            "values": finding.values,
        }
        for finding in report.findings()
    ]
    return _plain(body, words)


def render(report: Report, lang: str, log_fpr: bool = False) -> bytes:
    text = json.dumps(
        document(report, Words(lang, report.field)), indent=2, ensure_ascii=False, allow_nan=False
    )
    return (text + "\n").encode(errors="backslashreplace")


def _plain(value: Any, words: Words) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = float(value) if isinstance(value, np.floating) else value.tolist()
    if isinstance(value, float):
        if math.isfinite(value):
            return value
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Report):
        return document(value, words)
    if isinstance(value, Interval) or hasattr(value, "_fields"):
        value = vars(value) if isinstance(value, Interval) else flattened(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item, words) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return str(value)  # a label or a segment's name, such as a date
    if value and isinstance(value[0], Statement):
        return words.paragraph(value)
    return [_plain(item, words) for item in value]

"""Results as strict JSON values. docs/json.md describes the documents."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from rarescore.inputs.checks import CLUSTER, LABEL, WEIGHT
from rarescore.inputs.gate import Provenance
from rarescore.inputs.sample import Sample
from rarescore.results.findings import Finding
from rarescore.results.table import Table
from rarescore.uncertainty.interval import Interval

FORMAT_VERSION = 1


def document(kind: str, body: Mapping[str, Any], findings: Iterable[Finding], lang: str) -> Any:
    listed = [
        {"code": finding.code, "message": finding.in_language(lang), "values": finding.values}
        for finding in findings
    ]
    return json_ready({"format_version": FORMAT_VERSION, "kind": kind, **body, "findings": listed})


def json_ready(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = float(value) if isinstance(value, np.floating) else value.tolist()
    if isinstance(value, float):
        if math.isfinite(value):
            return value
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Table):
        value = value.to_dicts()
    elif isinstance(value, Interval):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {str(key): json_ready(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item) for item in value]
    return str(value)  # a label or a segment's name, such as a date


def what_was_evaluated(sample: Sample, provenance: Provenance) -> dict[str, Any]:
    names = provenance.names
    return {
        "source": {
            "file": provenance.file,
            "label": names.get(LABEL),
            "score": names.get(sample.score),
            "weight": names.get(WEIGHT),
            "cluster": names.get(CLUSTER),
        },
        "pos_label": provenance.pos_label,
        "neg_label": provenance.neg_label,
        "direction": "lower" if sample.scale.lower else "higher",
        "n_dropped": provenance.n_dropped,
        "stated_prevalence": sample.stated_prevalence,
    }

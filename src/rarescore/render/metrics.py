"""A report's figures as one flat dict of floats, which is what experiment trackers take."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rarescore.report.formats import to_float
from rarescore.report.report import Section

# MLflow takes keys of up to 250 characters.
_LONGEST_NAME = 120


def flat_metrics(sections: Sequence[Section], prefix: str) -> dict[str, float]:
    flat = {key: value for each in sections for key, value in _flat(each.metrics(), prefix)}
    of_each = {name: own for each in sections for name, own in each.metrics_of_each().items()}
    for name, metrics in of_each.items():
        stem = prefix + re.sub(r"[^\w-]", "_", str(name))[:_LONGEST_NAME]
        own, twin = dict(_flat(metrics, f"{stem}_")), 1
        while not flat.keys().isdisjoint(own):
            twin += 1
            own = dict(_flat(metrics, f"{stem}_{twin}_"))
        flat |= own
    return flat


def _flat(metrics: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    for name, value in metrics.items():
        key = prefix + name.replace(".", "_")
        yield key, to_float(getattr(value, "estimate", value))
        if hasattr(value, "low"):
            yield from ((f"{key}_low", float(value.low)), (f"{key}_high", float(value.high)))

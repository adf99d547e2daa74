"""Whether one model does better on one segment than on another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rarescore.analysis.model import Model, check_method
from rarescore.analysis.segment_figures import of_each, spread_of_segment
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.uncertainty import differences
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.segment_rates import independent_rates, rate_of


def rate_test(
    segments: Sequence[tuple[Any, Sample]], cut: Any, rate: str, method: str | None, level: float
) -> Difference:
    """Between two named segments, either of which may have one class."""
    if method is not None:
        raise InputError(f"A rate has one test. Leave out {option('method')}.")
    samples = [sample for _, sample in segments]
    spreads = of_each(lambda sample: spread_of_segment(sample, cut), samples)
    for (name, _), spread in zip(segments, spreads, strict=True):
        if not math.isfinite(rate_of(spread, rate)):
            raise InputError(
                f"{rate} has no finite value in segment {quoted(name)} at this threshold, so it "
                "cannot be tested. Choose another rate or threshold."
            )
    return independent_rates(samples, spreads, cut, rate, level)


def segment_test(
    one: Model, other: Model, metric: str, method: str | None = None, level: float = 0.95
) -> Difference:
    check_method(metric, method)
    if metric == "gini":
        return segment_test(one, other, "roc_auc", method, level).times(2)
    if method == "bootstrap":
        raise InputError(f"Segments have no bootstrap test. Leave out {option('method')}.")
    # Segments share no rows, but a cluster may have rows in both.
    correlation = differences.correlation_through_clusters(one.sample, other.sample, metric)
    if method == "delong":
        return differences.independent_delong(one.sample, other.sample, level, correlation)
    estimates = one.estimates[metric], other.estimates[metric]
    return differences.independent(*estimates, level, correlation)

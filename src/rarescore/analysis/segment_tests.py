"""Whether one model does better on one segment than on another."""

from __future__ import annotations

from rarescore.analysis.model import Model, check_method
from rarescore.errors import InputError, option
from rarescore.uncertainty import differences
from rarescore.uncertainty.differences import Difference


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

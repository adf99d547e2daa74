"""Ranks of models or segments, and tests between every pair."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from rarescore.measures.declared import METRICS
from rarescore.uncertainty.differences import Difference, holm

SIGNIFICANT = 0.05


class PairTest(NamedTuple):
    """`better` is None where the data cannot tell."""

    first: Any
    second: Any
    metric: str
    difference: float
    low: float
    high: float
    statistic: float
    p_value: float
    p_adjusted: float
    method: str
    better: Any


def pair_tests(
    names: Sequence[Any], test: Callable[[Any, Any], Mapping[str, Difference]], baseline: Any = None
) -> list[PairTest]:
    """Of every pair, or of each against the baseline. Holm's correction spans them all, and
    every metric, as a verdict may rest on any."""
    against = [(name, baseline) for name in names if name != baseline]
    pairs = combinations(names, 2) if baseline is None else against
    tests = [(*pair, *each) for pair in pairs for each in test(*pair).items()]
    corrected = holm([found.p_value for *_, found in tests]).tolist()
    rows = []
    for (first, second, metric, found), p in zip(tests, corrected, strict=True):
        leader = first if (found.difference > 0) == (METRICS[metric].better == "higher") else second
        numbers = found.difference, found.low, found.high, found.statistic, found.p_value, p
        better = leader if p < SIGNIFICANT else None
        rows.append(PairTest(first, second, metric, *numbers, found.method, better))
    return rows


def ranks_of(merits: Sequence[Any]) -> list[int]:
    """From 1 for the highest. Equal merits share a rank."""
    ascending = sorted(merits)
    return [len(merits) - bisect_right(ascending, merit) + 1 for merit in merits]

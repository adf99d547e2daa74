"""The ends of the score range, where alerts are raised and PSI sees almost nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.statements import Finding
from rarescore.inputs.sample import Sample
from rarescore.tally.order import cells_around, scores_crossing
from rarescore.tally.planner import run
from rarescore.tally.spread import spread_of
from rarescore.uncertainty.rates import share_limits

_OUTER_SHARES = {"top_0.1%": 0.999, "top_1%": 0.99, "bottom_1%": 0.01, "bottom_0.1%": 0.001}
# A tail takes in the ties at its edge unless they would make it wider than this.
_WIDEST = 0.05
# The chance of any finding where nothing has changed, and the least change worth one.
_FALSE_ALARMS, _FACTOR = 0.02, 1.5


class Tail(NamedTuple):
    """The scores that are `side` of the edge: "above", "at_or_above", "below" or "at_or_below"."""

    tail: str
    side: str
    edge: Any
    reference_rows: float
    current_rows: float
    reference_share: float
    current_share: float
    changed: bool


def tails_of(samples: Sequence[Sample], threshold: float | None, direction: str) -> list[Tail]:
    """The samples' cuts run from the lowest score up."""
    scale, shares = samples[0].scale, np.array(list(_OUTER_SHARES.values()))
    found = run(scores_crossing(samples[0], shares, of_total=True))
    edges = {
        name: (cut, name.startswith("top")) for name, cut in zip(_OUTER_SHARES, found, strict=True)
    }
    if threshold is not None:
        own = replace(scale, lower=direction == "lower")
        if (cut := own.cut(threshold)) is not None:
            edges = {"threshold": (scale.cut(own.score(cut)), not own.lower), **edges}
    cuts = np.unique([cut for cut, _ in edges.values()])[::-1]
    spreads = [run(spread_of(sample, run(cells_around(sample, cuts)))) for sample in samples]
    cells = np.arange(2 * len(cuts) + 1)
    tails: dict[tuple[str, Any], Tail] = {}
    for name, (cut, is_top) in edges.items():
        at = 2 * np.count_nonzero(cuts > cut) + 1
        inside, side = (cells >= at, "above") if is_top else (cells <= at, "below")
        weights = spreads[0].totals.sum(axis=1)
        if name != "threshold" and weights[inside].sum() > _WIDEST * weights.sum():
            inside = inside & (cells != at)
        else:
            side = f"at_or_{side}"
        part = np.column_stack([inside, inside])
        rows = [float(spread.totals[part].sum()) for spread in spreads]
        before, after = (
            own / float(each.totals.sum()) for own, each in zip(rows, spreads, strict=True)
        )
        (_, high), (low, _) = (
            share_limits(spreads[place], part, ~part, _FALSE_ALARMS / (2 * len(edges)))
            for place in ((0, 1) if before < after else (1, 0))
        )
        less, more = sorted([before, after])
        is_changed = more >= _FACTOR * less and more - less > np.hypot(high - less, more - low)
        rows = [
            round(own) if s.weight is None else own for own, s in zip(rows, samples, strict=True)
        ]
        if more or name == "threshold":
            edge = threshold if name == "threshold" else scale.score(cut)
            tail = Tail._make([name, side, edge, *rows, before, after, bool(is_changed)])
            tails.setdefault((side, cut), tail)
    return list(tails.values())


def about_tails(tails: Sequence[Tail]) -> list[Finding]:
    """One finding for each end that changed: at the threshold if it did, else the widest."""
    ends: dict[bool, Tail] = {}
    for tail in sorted(tails, key=lambda tail: (tail.tail != "threshold", -tail.reference_share)):
        if tail.changed:
            ends.setdefault(tail.side.endswith("above"), tail)
    worst_first = sorted(ends.items(), key=lambda end: (end[1].tail != "threshold", not end[0]))
    return [
        Finding("tail_shift", dict(zip(Tail._fields[:-1], tail, strict=False)))
        for _, tail in worst_first
    ]

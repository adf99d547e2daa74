"""Three zones between two thresholds: block, review and pass."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.carried import carried
from rarescore.analysis.model import Model
from rarescore.analysis.point import OperatingPoint, point_at
from rarescore.arrays import Array, Floats
from rarescore.errors import InputError
from rarescore.inputs.grades import score_for
from rarescore.tally.planner import Plan, run, together
from rarescore.uncertainty.chosen import moved_to, without_optimism
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import share_interval, share_of

ZONES = ("block", "review", "pass")
_POSITIVES = np.array([[False, True]] * len(ZONES))
# What is left of an empty zone when one sum of weights is taken from another, as a share.
_ROUNDING = 1e-13


class Zone(NamedTuple):
    """`share` is of the rows, `capture` of the positives, and `rate` the zone's own prevalence."""

    zone: str
    rows: float
    positives: float
    negatives: float
    share: Interval
    rate: Interval
    capture: Interval
    negative_share: Interval


class Review(NamedTuple):
    review: OperatingPoint
    block: OperatingPoint
    review_text: str | None
    block_text: str | None
    zones: list[Zone]


def placed(model: Model, threshold: Any) -> OperatingPoint:
    """The point on these rows of a number, a grade, or any evaluation's point."""
    if isinstance(threshold, OperatingPoint):
        return carried(model, threshold)
    grades = model.provenance.grades.get(model.sample.score)
    return run(point_at(model, score_for(threshold, grades)))


def review_between(review: OperatingPoint, block: OperatingPoint) -> Plan[Review]:
    loose, strict = review.choice.cut, block.choice.cut
    if strict is not None and (loose is None or loose > strict):
        side = "above" if block.model.direction == "lower" else "below"
        raise InputError(
            f"The threshold for review, {review.threshold}, flags less than that for blocking, "
            f"{block.threshold}. Put it {side} that one."
        )
    review_text, block_text, outer, inner = yield from together(
        review.text(), block.text(), review.spread(), block.spread()
    )
    spread = inner._replace(
        totals=_zoned(inner.totals, outer.totals),
        squares=_zoned(inner.squares, outer.squares),
        by_cluster=None if inner.by_cluster is None else _zoned(inner.by_cluster, outer.by_cluster),
    )
    honest = _zoned(_honest_totals(block), _honest_totals(review))

    def interval(part: Array, among: Array, *, is_chosen: bool) -> Interval:
        cells = part & among, ~part & among
        fixed = share_interval(spread, *cells, 0.95)
        return moved_to(fixed, share_of(honest, *cells), (0.0, 1.0)) if is_chosen else fixed

    zones, everything = [], np.ones_like(_POSITIVES)
    for place, edges in enumerate([[block], [block, review], [review]]):
        own = everything & (np.arange(len(ZONES)) == place)[:, None]
        is_chosen = any(edge.optimism is not None for edge in edges)
        shares = (own, everything), (_POSITIVES, own), (own, _POSITIVES), (own, ~_POSITIVES)
        kind = int if block.model.sample.counts_rows else float
        negatives, positives = map(kind, spread.totals[place])
        share, rate, capture, others = (interval(a, b, is_chosen=is_chosen) for a, b in shares)
        rows = negatives + positives
        zones.append(Zone(ZONES[place], rows, positives, negatives, share, rate, capture, others))
    return Review(review, block, review_text, block_text, zones)


def _honest_totals(point: OperatingPoint) -> Floats:
    gaps = point.optimism
    return point.totals if gaps is None else without_optimism(point.totals, gaps[0])


def _zoned(inner: Floats, outer: Floats) -> Floats:
    """From the two cells of the strict threshold and the two of the loose one."""
    between = outer[..., 0, :] - inner[..., 0, :]
    between[between <= _ROUNDING * outer.sum(axis=-2)] = 0.0
    return np.stack([inner[..., 0, :], between, outer[..., 1, :]], axis=-2)

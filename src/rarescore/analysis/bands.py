"""Cut the rows into bands of score, for gains and calibration."""

from __future__ import annotations

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.errors import InputError, option
from rarescore.inputs.sample import Sample
from rarescore.measures.bands import band_starts, equal_bands
from rarescore.options import checked_count
from rarescore.tally.extent import probability_obstacle
from rarescore.tally.order import cell_ranges, cells_around, landmarks, scores_crossing
from rarescore.tally.planner import Plan, together
from rarescore.tally.spread import Spread, spread_of
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import share_limits

MOST_BANDS = 1000
MOST_GRADES = 25


class Bands(NamedTuple):
    """Riskiest first. Band i is the cells from `starts[i]` up to the next start.

    `contents` has each band's lowest score, highest score, rows and positives.
    """

    starts: Array
    spread: Spread
    contents: list[tuple[Any, Any, float, float]]

    def share(self, part: Any, rest: Any, tail: float = 0.025) -> Interval:
        """The weight at the index `part` of the totals, as a share of it and that at `rest`."""
        inside, outside = np.zeros((2, *self.spread.totals.shape), bool)
        inside[part] = outside[rest] = True
        outside &= ~inside
        total = self.spread.totals[inside].sum()
        estimate = total / (total + self.spread.totals[outside].sum())
        limits = share_limits(self.spread, inside, outside, tail)
        return Interval.around(estimate, *limits, 1 - 2 * tail, "clopper-pearson")

    def rate(self, band: int, tail: float = 0.025) -> Interval:
        return self.share((band, 1), (band, 0), tail)


def band_cuts(sample: Sample, bins: object) -> Plan[tuple[Array, int]]:
    """The arguments of `bands_around`, for a number of equal bands or for their thresholds."""
    if isinstance(bins, Real):
        count = checked_count("bins", bins, 1, MOST_BANDS)
        crossings = yield from scores_crossing(sample, np.arange(count) / count, of_total=True)
        return np.unique(crossings)[::-1], count
    thresholds = checked_thresholds("bins", bins)
    if len(thresholds) > 1 and not (yield from probability_obstacle(sample)):
        thresholds = thresholds[thresholds != 1]  # the end of the scale, not a band of its own
    return cuts_for(sample, thresholds), 0


def bands_around(sample: Sample, cuts: Array, count: int) -> Plan[Bands]:
    """`count` equal bands or, where that is 0, a band down to each cut."""
    cells, (occupied, lowest, highest) = yield from together(
        cells_around(sample, cuts), cell_ranges(sample, cuts)
    )
    weights = cells.positives + cells.negatives
    bands = equal_bands(weights, count) if count else np.arange(len(weights)) // 2
    starts = band_starts(bands, occupied)
    last = np.maximum.reduceat(np.arange(len(occupied)) * occupied, starts)
    ends = sample.scale.scores(lowest[last]).tolist(), sample.scale.scores(highest[starts]).tolist()
    spread = (yield from spread_of(sample, cells)).merged(starts)
    totals = spread.totals.astype(int) if sample.counts_rows else spread.totals
    contents = [
        (min(scores), max(scores), sum(total), total[1])
        for *scores, total in zip(*ends, totals.tolist(), strict=True)
    ]
    return Bands(starts, spread, contents)


def checked_thresholds(keyword: str, values: Any) -> Floats:
    thresholds = np.atleast_1d(values)
    is_usable = thresholds.dtype.kind in "fiu" and thresholds.ndim == 1
    if not is_usable or not 0 < len(thresholds) <= MOST_BANDS or np.isnan(thresholds).any():
        raise InputError(f"{option(keyword)} must be a list of 1 to {MOST_BANDS:,} scores.")
    return thresholds


def cuts_for(sample: Sample, thresholds: Array) -> Array:
    """The distinct descending cuts of those thresholds that could flag anything."""
    cuts = [sample.scale.cut(threshold) for threshold in thresholds.tolist()]
    dtype = sample.scale.oriented(np.empty(0, sample.scale.dtype)).dtype
    return np.unique(np.array([cut for cut in cuts if cut is not None], dtype))[::-1]


def grade_cuts(sample: Sample) -> Plan[Array | None]:
    """A cut at every distinct score, if they are few enough to be grades."""
    cuts = yield from landmarks(sample)
    while len(cuts) <= MOST_GRADES:
        occupied, _, highest = yield from cell_ranges(sample, cuts)
        if not occupied[::2].any():
            return cuts
        cuts = highest[occupied]
    return None

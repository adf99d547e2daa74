"""Cut the rows into bands of score, for gains and calibration."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.errors import InputError, option
from rarescore.inputs.sample import Sample
from rarescore.measures.bands import band_starts, bands_closing_at
from rarescore.options import checked_count
from rarescore.tally.extent import probability_obstacle
from rarescore.tally.order import cell_ranges, cells_around, few_scores, scores_crossing
from rarescore.tally.planner import Plan, together
from rarescore.tally.spread import Spread, spread_of
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import shares_with_limits

MOST_BANDS = 1000
MOST_GRADES = 25
DECILES = np.arange(1, 10) / 10
# Where people act, when positives are rare. A band of under ten rows would say nothing.
_TOP_SHARES, _FEWEST_ROWS = np.array([0.001, 0.005, 0.01, 0.02, 0.05]), 10


class Bands(NamedTuple):
    """Riskiest first. Band i is the cells from `starts[i]` up to the next start.

    `contents` has each band's lowest score, highest score, rows and positives.
    """

    starts: Array
    spread: Spread
    contents: list[tuple[Any, Any, float, float]]

    def shares(self, sides: Sequence[tuple[Any, Any]], tail: float = 0.025) -> list[Interval]:
        """The weight at each first index of the totals, as a share of that at either index."""
        n_bands, level = len(self.starts), 1 - 2 * tail
        part, rest = np.zeros((2, len(sides), n_bands, 2), bool)
        for own_part, own_rest, (inside, outside) in zip(part, rest, sides, strict=True):
            own_part[inside] = own_rest[outside] = True
        rest &= ~part
        masks = part.swapaxes(0, 1), rest.swapaxes(0, 1)
        found = shares_with_limits(self.spread.for_many(), *masks, tail).tolist()
        return [Interval(own, low, high, level, "clopper-pearson") for own, low, high in found]

    def top(self, wider: Bands) -> int:
        """How many of these bands come before the end of the first of the wider ones."""
        return int(np.count_nonzero(self.starts < np.r_[wider.starts, np.inf][1]))

    def rates(self, among: Iterable[Any] | None = None, tail: float = 0.025) -> list[Interval]:
        """Of positives, in each band or run of bands; by default, in every band."""
        among = range(len(self.starts)) if among is None else among
        return self.shares([((each, 1), (each, 0)) for each in among], tail)


class Banding(NamedTuple):
    """Cuts, and the shares that close each wanted set of bands. None closes at each cut."""

    cuts: Array
    closings: Sequence[Floats | None]


def banding(sample: Sample, bins: object) -> Plan[Banding]:
    """For a number of equal bands, or their thresholds. None gives deciles, then finer bands."""
    if bins is None:
        top = _TOP_SHARES[_TOP_SHARES * sample.rows.count >= _FEWEST_ROWS]
        return (yield from banding_at(sample, DECILES, np.r_[top, DECILES]))
    if isinstance(bins, Real):
        count = checked_count("bins", bins, 1, MOST_BANDS)
        return (yield from banding_at(sample, np.arange(1, count) / count))
    thresholds = checked_thresholds("bins", bins)
    if len(thresholds) > 1 and not (yield from probability_obstacle(sample)):
        thresholds = thresholds[thresholds != 1]  # the end of the scale, not a band of its own
    return Banding(cuts_for(sample, thresholds), [None])


def banding_at(sample: Sample, *closings: Floats) -> Plan[Banding]:
    """The last closings include all the others."""
    crossings = yield from scores_crossing(sample, np.r_[0, closings[-1]], of_total=True)
    return Banding(np.unique(crossings)[::-1], closings)


def bands_of(sample: Sample, how: Banding) -> Plan[list[Bands]]:
    cells, (occupied, lowest, highest) = yield from together(
        cells_around(sample, how.cuts), cell_ranges(sample, how.cuts)
    )
    weights, by_cell = cells.positives + cells.negatives, (yield from spread_of(sample, cells))

    def closing_at(shares: Floats | None) -> Bands:
        bands = (
            np.arange(len(weights)) // 2 if shares is None else bands_closing_at(weights, shares)
        )
        starts = band_starts(bands, occupied)
        last = np.maximum.reduceat(np.arange(len(occupied)) * occupied, starts)
        ends = (sample.scale.scores(each).tolist() for each in (lowest[last], highest[starts]))
        spread = by_cell.merged(starts)
        totals = spread.totals.astype(int) if sample.counts_rows else spread.totals
        contents = [
            (min(scores), max(scores), sum(total), total[1])
            for *scores, total in zip(*ends, totals.tolist(), strict=True)
        ]
        return Bands(starts, spread, contents)

    return list(map(closing_at, how.closings))


def closing_cuts(sample: Sample, bands: Bands) -> Array:
    """The cut that flags down to the end of each band but the last."""
    ends = [held[1 if sample.scale.lower else 0] for held in bands.contents[:-1]]
    return cuts_for(sample, np.array(ends, object))


def checked_thresholds(keyword: str, values: Any) -> Floats:
    thresholds = np.atleast_1d(values)
    is_usable = thresholds.dtype.kind in "fiu" and thresholds.ndim == 1
    if not is_usable or not 0 < len(thresholds) <= MOST_BANDS or np.isnan(thresholds).any():
        raise InputError(f"{option(keyword)} must be a list of 1 to {MOST_BANDS:,} numbers.")
    return thresholds


def cuts_for(sample: Sample, thresholds: Array) -> Array:
    """The distinct descending cuts of those thresholds that could flag anything."""
    cuts = [sample.scale.cut(threshold) for threshold in thresholds.tolist()]
    dtype = sample.scale.oriented(np.empty(0, sample.scale.dtype)).dtype
    return np.unique(np.array([cut for cut in cuts if cut is not None], dtype))[::-1]


def grade_cuts(sample: Sample) -> Plan[Array | None]:
    """A cut at every distinct score, if they are few enough to be grades."""
    return few_scores(sample, MOST_GRADES)

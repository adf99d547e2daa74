"""Bins of about equal weight that never split ties, and so cannot hide a shift."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.sample import Sample
from rarescore.tally.order import CellRanges, cell_ranges, cells_around, few_scores, scores_crossing
from rarescore.tally.planner import Plan, together

# A value that fills a bin exactly is not heavier than one, however the weights rounded.
_ROUNDING = 1e-12


def quantile_cuts(samples: Sequence[Sample], bins: int, few: int) -> Plan[Array]:
    """The last cut of every bin but the final one, which is open.

    The quantiles are those of the first sample that has any rows. With `few` distinct values in
    all the samples together, each is a bin.
    """
    each = yield from together(*(few_scores(sample, few) for sample in samples))
    if (
        all(own is not None for own in each)
        and len(every := reduce(np.union1d, each, each[0][:0])) <= few
    ):
        return every[:0:-1]
    reference = next(one for one, own in zip(samples, each, strict=True) if own is None or len(own))
    heavy, quantiles = yield from _heavy_values_and_quantiles(reference, bins)
    if not len(heavy):
        return quantiles
    cuts = np.union1d(heavy, quantiles)[::-1]
    ranges = yield from ranges_in_all(samples, cuts)
    # A heavy value stands alone once the score just before it closes a bin too.
    before = 2 * np.flatnonzero(np.isin(cuts, heavy))
    ascending = np.union1d(cuts, ranges.lowest[before[ranges.occupied[before]]])
    return ascending[::-1] if ranges.occupied[-1] else ascending[:0:-1]


def ranges_in_all(samples: Sequence[Sample], cuts: Array) -> Plan[CellRanges]:
    return reduce(or_, (yield from together(*(cell_ranges(sample, cuts) for sample in samples))))


def _heavy_values_and_quantiles(reference: Sample, bins: int) -> Plan[tuple[Array, Array]]:
    """Setting heavy values aside shrinks the other bins, which may make more values heavy."""
    heavy = reference.scale.oriented(np.empty(0, reference.scale.dtype))
    while True:
        weights = yield from _weights_around(reference, heavy)
        lengths = weights[::2]
        starts = np.cumsum(weights)[::2] - lengths
        if not (size := lengths.sum() / max(bins - len(heavy), 1)):
            return heavy, heavy
        shares = np.maximum(np.ceil(lengths / size - 0.5 - _ROUNDING), 1)
        # Just short of each quantile, so that a score which ends a bin exactly closes that bin.
        edges = _steps(starts, lengths / shares, shares) - size * _ROUNDING
        # Any value heavier than a bin lies across one of these.
        probes = _steps(starts - size / 2, np.full(len(starts), size), lengths // size + 2)
        found = yield from scores_crossing(reference, np.concatenate([edges, probes]))
        candidates = np.union1d(found, heavy)[::-1]
        weights = yield from _weights_around(reference, candidates)
        is_heavy = weights[1::2] > size * (1 + _ROUNDING)
        if np.count_nonzero(is_heavy) <= len(heavy):
            return heavy, np.unique(found[: len(edges)])[::-1]
        heavy = candidates[is_heavy]


def _weights_around(sample: Sample, cuts: Array) -> Plan[Floats]:
    return (yield from cells_around(sample, cuts)).by_class().sum(axis=1)


def _steps(starts: Floats, widths: Floats, counts: Floats) -> Floats:
    """The points that divide each stretch into its count of steps."""
    stretches = zip(starts, widths, counts, strict=True)
    return np.concatenate([start + width * np.arange(1, n) for start, width, n in stretches])

"""Bins for the population stability index, cut so that none can hide a shift."""

from __future__ import annotations

import numpy as np

from rarescore.analysis.bands import MOST_GRADES, grade_cuts
from rarescore.arrays import Array, Floats
from rarescore.inputs.sample import Sample
from rarescore.tally.order import cell_ranges, cells_around, scores_crossing
from rarescore.tally.planner import run

# A value that fills a bin exactly is not heavier than one, however the weights rounded.
_ROUNDING = 1e-12


def stability_cuts(reference: Sample, current: Sample, bins: int) -> Array:
    """The last cut of every bin but the final one, which is open."""
    own = run(grade_cuts(reference))
    other = None if own is None else run(grade_cuts(current))
    if own is not None and other is not None and len(both := np.union1d(own, other)) <= MOST_GRADES:
        return both[:0:-1]
    heavy, quantiles = _heavy_values_and_quantiles(reference, bins)
    if not len(heavy):
        return quantiles
    cuts = np.union1d(heavy, quantiles)[::-1]
    ranges = run(cell_ranges(reference, cuts)) | run(cell_ranges(current, cuts))
    # A heavy value stands alone once the score just before it closes a bin too.
    before = 2 * np.flatnonzero(np.isin(cuts, heavy))
    ascending = np.union1d(cuts, ranges.lowest[before[ranges.occupied[before]]])
    return ascending[::-1] if ranges.occupied[-1] else ascending[:0:-1]


def _heavy_values_and_quantiles(reference: Sample, bins: int) -> tuple[Array, Array]:
    """Setting heavy values aside shrinks the other bins, which may make more values heavy."""
    heavy = reference.scale.oriented(np.empty(0, reference.scale.dtype))
    while True:
        weights = _weights_around(reference, heavy)
        lengths = weights[::2]
        starts = np.cumsum(weights)[::2] - lengths
        if not (size := lengths.sum() / max(bins - len(heavy), 1)):
            return heavy, heavy
        shares = np.maximum(np.ceil(lengths / size - 0.5 - _ROUNDING), 1)
        # Just short of each quantile, so that a score which ends a bin exactly closes that bin.
        edges = _steps(starts, lengths / shares, shares) - size * _ROUNDING
        # Any value heavier than a bin lies across one of these.
        probes = _steps(starts - size / 2, np.full(len(starts), size), lengths // size + 2)
        found = run(scores_crossing(reference, np.concatenate([edges, probes])))
        candidates = np.union1d(found, heavy)[::-1]
        is_heavy = _weights_around(reference, candidates)[1::2] > size * (1 + _ROUNDING)
        if np.count_nonzero(is_heavy) <= len(heavy):
            return heavy, np.unique(found[: len(edges)])[::-1]
        heavy = candidates[is_heavy]


def _weights_around(sample: Sample, cuts: Array) -> Floats:
    return run(cells_around(sample, cuts)).by_class().sum(axis=1)


def _steps(starts: Floats, widths: Floats, counts: Floats) -> Floats:
    """The points that divide each stretch into its count of steps."""
    stretches = zip(starts, widths, counts, strict=True)
    return np.concatenate([start + width * np.arange(1, n) for start, width, n in stretches])

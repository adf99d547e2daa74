"""Resample a tally's cells. No row is sorted or searched again for a replicate."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from rarescore.arrays import Floats, Numbers
from rarescore.inputs.sample import Sample
from rarescore.measures.influence import thinned
from rarescore.options import checked_count
from rarescore.tally.counting import tally_of
from rarescore.tally.planner import run
from rarescore.tally.pooling import resampling_totals
from rarescore.tally.tally import Cells, Tally
from rarescore.uncertainty.interval import Interval, tail_of

MOST_CUTS = 256
_MOST_GROUPS = 2048
_AT_A_TIME = 1000


class Resampler:
    """Draws replicates of some cells, which run along a second axis.

    Plain rows are drawn straight from each class's cell counts. With weights or clusters, or when
    `paired`, whole groups of rows are drawn, and the same seed draws the same rows for every
    sample on them.
    """

    def __init__(self, sample: Sample, cells: Cells, seed: int, *, paired: bool = False) -> None:
        self._cells, self._factor = cells, sample.negative_factor
        self._random = np.random.default_rng(seed)
        self._table = None
        if paired or not sample.is_plain:
            totals = run(resampling_totals(sample, cells.cuts, _MOST_GROUPS, seed))
            self._table = _summable_exactly(totals)

    def bootstrap(self, count: int) -> Cells:
        if self._table is None:
            return self._each_class(
                lambda rows: self._random.multinomial(rows.sum(), rows / rows.sum(), count).T
            )
        n_groups = len(self._table)
        drawn = self._random.integers(n_groups, size=(count, n_groups))
        drawn += n_groups * np.arange(count)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        return self._weighted(self._table, times)

    def folds(self, n_folds: int, repeats: int) -> Cells:
        """Each fold of each repeated split. In a repeat, every row is in exactly one fold."""
        if self._table is None:
            chances = np.full(n_folds, 1 / n_folds)
            return self._each_class(
                lambda rows: self._random.multinomial(rows[:, None], chances, (len(rows), repeats))
            )
        fold = self._random.integers(n_folds, size=(repeats, 1, len(self._table)))
        member = fold == np.arange(n_folds)[:, None]
        return self._weighted(self._table, member.reshape(-1, len(self._table)))

    def _each_class(self, draw: Callable[[Numbers], Numbers]) -> Cells:
        cuts, positives, negatives = self._cells
        drawn = []
        for weights, factor in (positives, 1.0), (negatives, self._factor):
            rows = np.rint(weights / factor).astype(np.int64)
            held = np.flatnonzero(rows)
            counts = draw(rows[held]).reshape(len(held), -1)
            drawn.append(np.zeros((len(rows), counts.shape[1])))
            drawn[-1][held] = counts * factor
        return Cells(cuts, *drawn)

    def _weighted(self, table: Floats, times: Numbers) -> Cells:
        totals = table.reshape(len(table), -1).T @ times.T.astype(np.float64)
        return Cells(self._cells.cuts, totals[1::2], totals[0::2])


def _summable_exactly(table: Floats) -> Floats:
    """Round off the last bits, so that the sums are exact in whatever order threads add them."""
    _, exponents = np.frexp(table.sum(axis=(0, 1)))
    unit = np.ldexp(1.0, exponents - 46)
    return np.rint(table / unit) * unit


def at_stated_prevalence(sample: Sample, replicates: Tally) -> Tally:
    if sample.stated_prevalence is None:
        return replicates
    odds = (1 - sample.stated_prevalence) / sample.stated_prevalence
    return replicates.with_negatives_times(odds * replicates.positives / replicates.negatives)


def replicated(
    sample: Sample,
    measure: Callable[[Tally], Numbers],
    resamples: int,
    seed: int,
    *,
    paired: bool = False,
) -> Floats:
    """The measure on each replicate; NaN where one lacks a class."""
    resamples = checked_count("resamples", resamples, 20, 1_000_000)
    tally = tally_of(sample)
    cells = thinned(tally, MOST_CUTS)
    resampler = Resampler(sample, cells, checked_count("seed", seed, 0, 2**63), paired=paired)
    # Cuts that were left out tie some rows together, which shifts every replicate alike.
    shift = measure(tally) - measure(cells.tally())

    def each_lot() -> Iterator[Floats]:
        for done in range(0, resamples, _AT_A_TIME):
            replicates = resampler.bootstrap(min(_AT_A_TIME, resamples - done)).tally()
            usable = np.minimum(replicates.positives, replicates.negatives) > 1e-150
            with np.errstate(all="ignore"):
                yield np.where(usable, measure(at_stated_prevalence(sample, replicates)), np.nan)

    return np.concatenate(list(each_lot())) + shift


def percentile_interval(
    sample: Sample, measure: Callable[[Tally], Numbers], level: float, resamples: int, seed: int
) -> Interval:
    tail = tail_of(level)
    limits = np.nanquantile(replicated(sample, measure, resamples, seed), [tail, 1 - tail])
    low, high = limits.clip(0, 1)
    return Interval.around(measure(tally_of(sample)), low, high, level, "bootstrap")

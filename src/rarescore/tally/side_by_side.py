"""The rows of many small groups with weights or clusters, summed for all of the groups at once.

Arrays have an axis of groups just before that of the classes, as the formulas expect of replicates.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import MOST_GROUPS
from rarescore.tally.distinct import distinct
from rarescore.tally.search import locator
from rarescore.tally.sizes import BANDS, Sizes, band_ends, of_weights, with_clusters
from rarescore.tally.spread import Spread
from rarescore.tally.tally import Cells
from rarescore.tally.weights import Sums

_ENTRIES_AT_ONCE = 1 << 19


@dataclass(frozen=True, eq=False)
class SideBySide:
    """Groups that all have both classes or all lack one, and then have no cuts.

    Each row has a `group`, which is a place in `codes`, a `cell` among its group's cuts, and a
    `unit` that numbers its cluster within the group. Shorter tallies end with empty cells.
    """

    sample: Sample
    batch: Batch
    codes: Array
    n_cuts: Array
    group: Array
    cell: Array
    unit: Array | None

    @cached_property
    def cells(self) -> Cells:
        """In population weight."""
        totals = self._summed(self.cell, self._n_cells, self._weights)
        return Cells(np.empty(0), totals[..., 1], totals[..., 0])

    @cached_property
    def sizes(self) -> Sizes:
        sample, batch = self.sample, self.batch
        ends = band_ends(self.n_cuts, min(int(self.n_cuts[0]), BANDS))
        cells, n_bands = np.arange(self._n_cells)[:, None, None], 2 * ends.shape[-1] + 1
        band = (cells - 2 * ends).clip(0, 2).sum(axis=-1)[self.cell, self.group]
        weights, counts = sample.weights_of_one(batch), sample.counts(batch)
        given: Any = sample.given_weights(batch)
        squares = totals = self._summed(band, n_bands, given)
        sizes = Sizes(*[totals.sum(axis=0)] * 5)
        if weights is not None:
            squares = self._summed(band, n_bands, given * weights)
            rows = self._summed(band, n_bands, (weights > 0) * (1.0 if counts is None else counts))
            sums = Sums(totals, squares, rows, *self._extremes(weights, given))
            sizes = of_weights(sums, sample.unseen_positive)
        if self.unit is not None:
            sizes = with_clusters(sizes, self._by_unit(band, n_bands, given), squares)
        return sizes.with_negatives_times(sample.negative_factor)

    def spread_at(self, cut: Any) -> Spread:
        """Of the rows that are flagged, then the rest."""
        scores = self.sample.scores(self.batch)
        cell = np.ones(len(scores), np.intp) if cut is None else (scores < cut).astype(np.intp)
        totals, squares = (self._summed(cell, 2, each) for each in (self._weights, self._squares))
        clusters = None if self.unit is None else self._by_unit(cell, 2, self._weights)
        return Spread(totals, squares, clusters, self.sizes, classes_fixed=False)

    def summed_squares(self, tables: Floats) -> Floats:
        """Of the rows' or the clusters' influence, by statistic and group."""
        if self.unit is None:
            squares = self._summed(self.cell, self._n_cells, self._squares)
            return np.einsum("scgj,cgj->sg", tables**2, squares)
        places, size = self._places(self.cell), len(self.codes)
        units = self.unit * size + self.group
        sums = (
            np.bincount(units, table.take(places) * self._weights, self._n_units * size)
            for table in tables
        )
        return np.array([(each.reshape(-1, size) ** 2).sum(axis=0) for each in sums])

    @cached_property
    def _n_cells(self) -> int:
        return 2 * int(self.n_cuts.max()) + 1

    @cached_property
    def _n_units(self) -> int:
        return 1 if self.unit is None else int(self.unit.max()) + 1

    @cached_property
    def _weights(self) -> Floats:
        return self.sample.weights(self.batch)

    @cached_property
    def _squares(self) -> Floats:
        return self.sample.squared(self.batch, self._weights)

    def _places(self, cell: Array) -> Array:
        return 2 * (cell * len(self.codes) + self.group) + self.sample.positives(self.batch)

    def _summed(self, cell: Array, n_cells: int, values: Array | None) -> Floats:
        sums = np.bincount(self._places(cell), values, 2 * n_cells * len(self.codes))
        return sums.reshape(n_cells, -1, 2).astype(np.float64, copy=False)

    def _by_unit(self, cell: Array, n_cells: int, values: Floats | None) -> Floats:
        assert self.unit is not None
        sums = self._summed(self.unit * n_cells + cell, self._n_units * n_cells, values)
        return sums.reshape(self._n_units, n_cells, -1, 2)

    def _extremes(self, weights: Floats, given: Any) -> tuple[Any, ...]:
        """The last five of the `Sums`."""

        def extreme(pick: np.ufunc, values: Array, among: Bools) -> Array:
            start = values.min() if pick is np.maximum else values.max()
            found, rows = np.full(len(self.codes), start), np.flatnonzero(among)
            pick.at(found, self.group.take(rows), values.take(rows))
            return found

        is_positive, held = self.sample.positives(self.batch), weights > 0
        positive, negative = is_positive & held, ~is_positive & held
        cubes = np.bincount(self.group, given * weights**2 * positive, len(self.codes))
        of_positives, of_negatives = [], []
        for pick in np.maximum, np.minimum:
            of_positives.append(extreme(pick, weights, positive))
            weight = extreme(pick, weights, negative)
            at_it = negative & (weights == weight.take(self.group))
            of_negatives.append((weight, extreme(pick, self.sample.scores(self.batch), at_it)))
        return cubes, *of_positives, *of_negatives


def side_by_side(
    sample: Sample, batch: Batch, key: str, counts: Array, most_cuts: int
) -> Iterator[SideBySide]:
    """`batch` has all the rows, and `counts` their number by the code in `key` and by class.

    Left out are the groups whose cuts would be thinned or clusters pooled, and those in which a
    class has rows but no weight to speak of.
    """
    codes, positive = batch[key].astype(np.intp), sample.positives(batch)
    weights = sample.weights_of_one(batch)
    squares = np.bincount(
        2 * codes + positive, None if weights is None else weights**2, counts.size
    )
    is_usual = ((squares.reshape(-1, 2) > 0) == (counts > 0)).all(axis=1) & counts.any(axis=1)
    at_cut = positive & counts.all(axis=1).take(codes) & (True if weights is None else weights > 0)
    cell, n_cuts = _cells_within(sample, sample.scores(batch), at_cut, codes, len(counts))
    unit, n_units = None, np.ones(len(counts), int)
    if sample.cluster is not None:
        unit, n_units = _numbered_within(batch[sample.cluster], codes, len(counts))
    is_usual &= (n_cuts <= most_cuts) & (n_units <= MOST_GROUPS)

    sets = list(_alike(np.flatnonzero(is_usual), n_cuts, n_units))
    set_of, group_of = np.full(len(counts), len(sets), np.uint16), np.zeros(len(counts), np.intp)
    for number, own in enumerate(sets):
        set_of[own], group_of[own] = number, np.arange(len(own))
    numbers = set_of.take(codes)
    each_rows = np.split(numbers.argsort(kind="stable"), np.bincount(numbers).cumsum())
    for own, rows in zip(sets, each_rows, strict=False):
        group, units = group_of.take(codes.take(rows)), None if unit is None else unit.take(rows)
        yield SideBySide(sample, batch.taken(rows), own, n_cuts[own], group, cell.take(rows), units)


def _alike(codes: Array, n_cuts: Array, n_units: Array) -> Iterator[Array]:
    """Sets of groups with equally many bands, and within a factor of two in cuts and clusters."""
    cuts, units = (2 ** np.frexp(each[codes])[1].astype(int) for each in (n_cuts, n_units))
    kinds = np.where(n_cuts[codes] < BANDS, n_cuts[codes], cuts) + 1j * units
    for kind in np.unique(kinds):
        own = codes[kinds == kind]
        entries = 4 * (kind.real + kind.imag * (min(kind.real, BANDS) + 1))
        yield from np.array_split(
            own, min(int(len(own) * entries) // _ENTRIES_AT_ONCE + 1, len(own))
        )


def _cells_within(
    sample: Sample, scores: Array, at_cut: Bools, codes: Array, size: int
) -> tuple[Array, Array]:
    """Each row's cell among the cuts of its own group, and each group's number of cuts."""
    every = distinct(scores[at_cut])[0][::-1]
    span = 2 * len(every) + 1
    # These fall by group and then by score, so one search serves every group.
    keys = -(codes * span + locator(sample, every)(scores))
    cuts = distinct(keys[at_cut])[0][::-1]
    n_cuts = np.bincount(-cuts // span, minlength=size)
    return locator(sample, cuts)(keys) - 2 * (n_cuts.cumsum() - n_cuts).take(codes), n_cuts


def _numbered_within(keys: Array, codes: Array, size: int) -> tuple[Array, Array]:
    """Each row's key as a number from 0 in its own group, and each group's number of keys."""
    order = keys.argsort()
    order = order.take(codes.astype(np.uint16).take(order).argsort(kind="stable"))
    keys, own = keys.take(order), codes.take(order)
    is_new = np.r_[True, (keys[1:] != keys[:-1]) | (own[1:] != own[:-1])]
    counts, numbers = np.bincount(own[is_new], minlength=size), np.empty(len(keys), np.intp)
    numbers[order] = is_new.cumsum() - 1 - (counts.cumsum() - counts).take(own)
    return numbers, counts

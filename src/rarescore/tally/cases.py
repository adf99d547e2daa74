"""Cases: the positives that share a key, such as a customer, counted once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.clusters import NO_KEY
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.planner import Plan, Question, ask
from rarescore.tally.spread import Spread


class Cases(NamedTuple):
    """Of each case's positives: their number, their total weight, and whether any is flagged.

    A case that spans clusters is put in the one with the least key.
    """

    keys: Array
    rows: Floats
    weights: Floats
    flagged: Array
    clusters: Array

    @property
    def rows_without_key(self) -> int:
        return int(self.rows[self.keys == NO_KEY].sum())


def _by_key(parts: list[Cases]) -> Cases:
    joined = Cases(*map(np.concatenate, zip(*parts, strict=True)))
    order = joined.keys.argsort(kind="stable")
    starts = np.unique(joined.keys[order], return_index=True)[1]
    merges: list[Any] = [np.minimum, np.add, np.add, np.logical_or, np.minimum]
    return Cases(*(m.reduceat(c[order], starts) for m, c in zip(merges, joined, strict=True)))


@dataclass(frozen=True)
class PositiveCases(Question[list[Cases]]):
    key: str
    cut: Any

    def of_batch(self, sample: Sample, batch: Batch) -> list[Cases]:
        weights, counts = sample.weights(batch), sample.counts(batch)
        kept = np.flatnonzero(sample.positives(batch) & (weights > 0))
        keys, scores = batch[self.key][kept], sample.scores(batch)[kept]
        rows = np.ones(len(kept)) if counts is None else counts[kept]
        flagged = np.zeros(len(kept), bool) if self.cut is None else scores >= self.cut
        clusters = keys if sample.cluster is None else batch[sample.cluster][kept]
        return [_by_key([Cases(keys, rows, weights[kept], flagged, clusters)])]


def cases_at(sample: Sample, key: str, cut: Any) -> Plan[Cases]:
    return _by_key((yield from ask(sample, PositiveCases(key, cut))))


def spread_of_cases(cases: Cases, of_rows: Spread) -> Spread:
    """The threshold's spread, with cases in place of the positives. A case has their mean weight.

    The negatives stay, as they show what a case that was not drawn may weigh.
    """
    weights, cells = cases.weights / cases.rows, (~cases.flagged).astype(np.intp)
    totals, squares = of_rows.totals.copy(), of_rows.squares.copy()
    totals[:, 1], squares[:, 1] = np.bincount(cells, weights, 2), np.bincount(cells, weights**2, 2)
    spread = of_rows._replace(totals=totals, squares=squares)
    if of_rows.by_cluster is None:
        return spread
    keys, groups = np.unique(cases.clusters, return_inverse=True)
    by_cluster = np.zeros((len(keys), 2, 2))
    np.add.at(by_cluster[..., 1], (groups, cells), weights)
    each = np.bincount(groups)
    alike = min(of_rows.sizes.rows_per_unit, float((each**2).sum() / each.sum()))
    return spread._replace(by_cluster=by_cluster, sizes=spread.sizes._replace(rows_per_unit=alike))

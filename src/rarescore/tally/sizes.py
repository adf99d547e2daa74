"""The independent units of a sample, which are its rows or its clusters, and their sizes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Floats, Numbers, ratio
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import GroupTotals, cluster_groups
from rarescore.tally.counting import given_tally
from rarescore.tally.planner import ask, run
from rarescore.tally.search import locator
from rarescore.tally.weights import Sums, WeightSums, chance_of_light_top, exchange_of

# The design is read from this many bands of score, which share the positives equally.
_BANDS = 8


class Sizes(NamedTuple):
    """Arrays end with an axis of classes, negatives first. Weights are population weights.

    Effective counts are Kish's: how many equal units would be as informative.
    """

    totals: Floats
    rows: Floats  # that carry weight
    effective_rows: Floats
    effective_units: Floats
    units: Floats
    # What a row may weigh, for each unit that the other class's rows weigh at the same score.
    exchange: Floats | None = None
    # What an unseen row may weigh at any score.
    unseen_anywhere: Numbers = 0.0
    # What an unseen row may weigh among the highest scores, then among the rest.
    unseen_at_ends: Floats | None = None
    rows_per_unit: float = 1.0  # how many rows of a cluster score as one
    design_effect: float = 1.0  # how many times clusters multiply the variance of a ranking
    freedom: float = np.inf  # of a variance that is measured between clusters

    @property
    def row_weights(self) -> Floats:
        return ratio(self.totals, self.effective_rows, undefined=1.0)

    @property
    def correction(self) -> float:
        """The n / (n - 1) of a variance, for the class that has the fewest units, if any."""
        units = min((count for count in self.units.tolist() if count), default=1.0)
        return units / max(units - 1, 1)

    @property
    def evidence(self) -> Floats:
        """How many independent rows each class is worth."""
        return np.maximum(self.effective_rows / self.design_effect, self.effective_units)

    @property
    def evidence_at_ends(self) -> Floats:
        """The same, in rows as heavy as an unseen one: at the highest scores, then at the rest."""
        evidence = self.evidence
        if self.unseen_at_ends is None:
            return np.array([evidence, evidence])
        return 1 + (evidence - 1) * self.row_weights / self.unseen_at_ends

    def unseen_weights(self, totals: Floats, squares: Floats) -> Floats:
        """What a row that was not drawn may weigh, in cells with these sums of weights.

        It may weigh as the rows there do, of either class: where labels were sampled by score, a
        cell's negatives are all that shows how many positives a missed one would stand for.
        """
        if self.exchange is None:
            return np.full(totals.shape, self.row_weights)
        own = ratio(squares, totals, undefined=0.0)
        either = np.maximum(own, own[..., ::-1] * self.exchange)
        return np.where(either > 0, np.maximum(either, self.unseen_anywhere), self.row_weights)


def sizes_of(sample: Sample) -> Sizes:
    if Sizes not in sample.answers:
        sample.answers[Sizes] = _given_sizes(sample)
    given: Sizes = sample.answers[Sizes]
    if sample.negative_factor == 1:
        return given
    factors = np.array([sample.negative_factor, 1.0])
    sizes = given._replace(totals=given.totals * factors)
    if given.exchange is None or given.unseen_at_ends is None:
        return sizes
    return sizes._replace(
        exchange=given.exchange * factors / factors[::-1],
        unseen_anywhere=given.unseen_anywhere * factors,
        unseen_at_ends=given.unseen_at_ends * factors,
    )


def _given_sizes(sample: Sample) -> Sizes:
    rows = np.array([sample.n_negative, sample.n_positive], np.float64)
    sizes = Sizes(rows, rows, rows, rows, rows)
    if sample.is_plain:
        return sizes
    cuts = given_tally(sample).cuts if rows.all() else np.empty(0)
    cuts = cuts[(np.arange(1, _BANDS + 1) * len(cuts) - 1) // _BANDS] if len(cuts) else cuts
    cuts = np.unique(cuts)[::-1]
    locate, n_cells, squares = locator(sample, cuts), 2 * len(cuts) + 1, None
    if sample.weight is not None:
        sums = run(ask(sample, WeightSums(locate, n_cells)))
        sizes, squares = _of_weights(sums, sample.unseen_positive), sums.squares
    if sample.cluster is None:
        return sizes
    table = run(ask(sample, GroupTotals(cluster_groups(sample), locate, n_cells))) * 1.0
    return _with_clusters(sizes, table, table.sum(axis=0) if squares is None else squares)


def _of_weights(sums: Sums, unseen_positive: float) -> Sizes:
    totals, squares, rows = (each.sum(axis=0) for each in sums[:3])
    effective = ratio(totals**2, squares, undefined=0.0)
    sizes = Sizes(totals, rows, effective, effective, rows)
    if not effective.all():
        return sizes._replace(exchange=np.zeros(2))
    sizes = sizes._replace(exchange=exchange_of(sums, *sizes.row_weights))
    top_cells = 2 * max(len(sums.totals) // 8, 1)  # those of the top quarter of the positives
    ends = sizes.unseen_weights(*(np.add.reduceat(each, [0, top_cells]) for each in sums[:2]))
    chance = chance_of_light_top(sums, ends[0, 0], sums.rows[:top_cells].sum())
    anywhere = np.maximum(sizes.unseen_weights(totals, squares) * chance, (0, unseen_positive))
    return sizes._replace(unseen_anywhere=anywhere, unseen_at_ends=np.maximum(ends, anywhere))


def _with_clusters(sizes: Sizes, table: Floats, squares: Floats) -> Sizes:
    """`table` has the weight by cluster, cell and class, and `squares` the rows' squared weight."""
    by_cluster, by_cell = np.einsum("gcs->gs", table), table.sum(axis=0)
    effective = ratio(sizes.totals**2, (by_cluster**2).sum(axis=0), undefined=0.0)
    sizes = sizes._replace(effective_units=effective, units=np.count_nonzero(by_cluster, 0) * 1.0)
    if not effective.any():
        return sizes
    rarer = np.where(effective > 0, sizes.effective_rows, np.inf).argmin()
    most = max(sizes.effective_rows[rarer] / effective[rarer], 1.0)
    fewest = effective[effective > 0].min()
    if fewest < 2:  # nothing shows how clusters differ, so each counts as one row
        return sizes._replace(rows_per_unit=most, design_effect=most)

    shares = ratio(by_cell, sizes.totals, undefined=0.0)
    ranks = np.cumsum(shares, axis=0) - shares / 2

    def variances(values: Floats) -> tuple[float, float]:
        """Of the classes' summed means of the values: between clusters, and between rows."""
        influence = ratio(values - (values * shares).sum(axis=0), sizes.totals, undefined=0.0)
        between = (np.einsum("gcs,cs->g", table, influence) ** 2).sum() * fewest / (fewest - 1)
        return float(between), float((influence**2 * squares).sum())

    # Ranks within a class show how alike a cluster's rows are, even where the model never errs.
    between, within = variances(ranks * (np.arange(2) == rarer))
    is_measurable = np.count_nonzero(by_cell[:, rarer]) > 1
    alike = min(max(between / within, 1.0), most) if is_measurable else most
    # ROC AUC's own design effect, counting one more such cluster that is ranked wrongly.
    between, within = variances(ranks[:, ::-1] * (1, -1))
    one_row = sizes.effective_rows[rarer] ** -2
    effect = (between + alike**2 * one_row) / (within + alike * one_row)
    return sizes._replace(rows_per_unit=alike, design_effect=max(effect, 1.0), freedom=fewest - 1)

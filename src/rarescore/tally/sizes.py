"""The independent units of a sample, which are its rows or its clusters, and their sizes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, dot, larger, pair, ratio, smaller, where
from rarescore.inputs.sample import Sample
from rarescore.tally.clusters import GroupTotals, cluster_groups
from rarescore.tally.counting import given_tally
from rarescore.tally.planner import ask, run
from rarescore.tally.search import locator
from rarescore.tally.weights import Sums, WeightSums, chance_of_light_top, exchange_of

# The design is read from this many bands of score, which share the positives equally.
BANDS = 8


class Sizes(NamedTuple):
    """Arrays end with an axis of classes, negatives first. Weights are population weights.

    Effective counts are Kish's: how many equal units would be as informative. Many samples may lie
    side by side, along an axis before the last.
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
    rows_per_unit: Numbers = 1.0  # how many rows of a cluster score as one
    design_effect: Numbers = 1.0  # how many times clusters multiply the variance of a ranking
    freedom: Numbers = np.inf  # of a variance that is measured between clusters

    @property
    def row_weights(self) -> Floats:
        return ratio(self.totals, self.effective_rows, undefined=1.0)

    @property
    def correction(self) -> Numbers:
        """The n / (n - 1) of a variance, for the class that has the fewest units, if any."""
        units = np.where(self.units > 0, self.units, self.units[..., ::-1]).min(axis=-1)
        return larger(units, 1.0) / larger(units - 1, 1.0)

    @property
    def evidence(self) -> Floats:
        """How many independent rows each class is worth."""
        effect = np.asarray(self.design_effect)[..., None]
        return np.maximum(self.effective_rows / effect, self.effective_units)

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

    def with_negatives_times(self, factor: float) -> Sizes:
        if factor == 1:
            return self
        factors = np.array([factor, 1.0])
        sizes = self._replace(totals=self.totals * factors)
        if self.exchange is None or self.unseen_at_ends is None:
            return sizes
        return sizes._replace(
            exchange=self.exchange * factors / factors[::-1],
            unseen_anywhere=self.unseen_anywhere * factors,
            unseen_at_ends=self.unseen_at_ends * factors,
        )


def sizes_of(sample: Sample) -> Sizes:
    if Sizes not in sample.answers:
        sample.answers[Sizes] = _given_sizes(sample)
    return sample.answers[Sizes].with_negatives_times(sample.negative_factor)


def units_of(sample: Sample) -> Floats:
    """The same as `sizes_of(sample).units`, but spares clusters the rest of that work."""
    if sample.cluster is None or Sizes in sample.answers:
        return sizes_of(sample).units
    totals = run(ask(sample, GroupTotals(cluster_groups(sample))))[:, 0]
    return np.array([np.count_nonzero(each) for each in totals.T], np.float64)


def band_ends(n_cuts: Numbers, n_bands: int) -> Array:
    """The place of each band's last cut, along a new last axis."""
    return (np.multiply.outer(n_cuts, np.arange(1, n_bands + 1)) - 1) // max(n_bands, 1)


def _given_sizes(sample: Sample) -> Sizes:
    rows = np.array([sample.n_negative, sample.n_positive], np.float64)
    sizes = Sizes(rows, rows, rows, rows, rows)
    if sample.is_plain:
        return sizes
    cuts = given_tally(sample).cuts if rows.all() else np.empty(0)
    cuts = cuts[band_ends(len(cuts), min(len(cuts), BANDS))]
    locate, n_cells, squares = locator(sample, cuts), 2 * len(cuts) + 1, None
    if sample.weight is not None:
        sums = run(ask(sample, WeightSums(locate, n_cells)))
        sizes, squares = of_weights(sums, sample.unseen_positive), sums.squares
    if sample.cluster is None:
        return sizes
    table = run(ask(sample, GroupTotals(cluster_groups(sample), locate, n_cells)))
    return with_clusters(sizes, table, squares)


def of_weights(sums: Sums, unseen_positive: float) -> Sizes:
    totals, squares, rows = (each.sum(axis=0) for each in sums[:3])
    effective = ratio(totals**2, squares, undefined=0.0)
    sizes = Sizes(totals, rows, effective, effective, rows)
    if not effective.all():
        return sizes._replace(exchange=np.zeros(2))
    sizes = sizes._replace(exchange=exchange_of(sums, *sizes.row_weights.T))
    top_cells = 2 * max(len(sums.totals) // 8, 1)  # those of the top quarter of the positives
    ends = sizes.unseen_weights(*(np.add.reduceat(each, [0, top_cells]) for each in sums[:2]))
    chance = chance_of_light_top(sums, ends[0, ..., 0], sums.rows[:top_cells].sum(axis=(0, -1)))
    anywhere = np.maximum(
        sizes.unseen_weights(totals, squares) * pair(chance, chance), (0, unseen_positive)
    )
    return sizes._replace(unseen_anywhere=anywhere, unseen_at_ends=np.maximum(ends, anywhere))


def with_clusters(sizes: Sizes, table: Floats, squares: Floats | None) -> Sizes:
    """`table` has the weight by cluster, cell and class, and `squares` the rows' squared weight."""
    by_cell = np.einsum("gc...->c...", table)
    # With the classes apart, the sums run along the cells, which is several times as quick.
    by_class = [np.einsum("gc...->g...", table[..., side]) for side in (0, 1)]
    units = pair(*(np.count_nonzero(each, 0) * np.float64(1) for each in by_class))
    effective = ratio(sizes.totals**2, pair(*(dot(each, each) for each in by_class)), undefined=0.0)
    rarer = np.where(effective > 0, sizes.effective_rows, np.inf).argmin(axis=-1)
    is_rarer = np.equal.outer(rarer, (0, 1))
    rows, own_units, own_cells = (
        (each * is_rarer).sum(axis=-1)
        for each in (sizes.effective_rows, effective, np.count_nonzero(by_cell, 0))
    )
    most = larger(ratio(rows, own_units, undefined=1.0), 1.0)
    fewest = np.where(effective > 0, effective, effective[..., ::-1]).min(axis=-1)
    shares = ratio(by_cell, sizes.totals, undefined=0.0)
    ranks = np.cumsum(shares, axis=0) - shares / 2

    def variances(values: Floats) -> tuple[Numbers, Numbers]:
        """Of the classes' summed means of the values: between clusters, and between rows."""
        influence = ratio(values - (values * shares).sum(axis=0), sizes.totals, undefined=0.0)
        sums = np.einsum("gc...s,c...s->g...", table, influence)
        within = (influence**2 * (by_cell if squares is None else squares)).sum(axis=(0, -1))
        return dot(sums, sums) * fewest / (fewest - 1), within

    with np.errstate(divide="ignore", invalid="ignore"):  # such figures go unused
        # Ranks within a class show how alike a cluster's rows are, even where the model never errs.
        between, within = variances(ranks * is_rarer)
        alike = where(own_cells > 1, smaller(larger(between / within, 1.0), most), most)
        # ROC AUC's own design effect, counting one more such cluster that is ranked wrongly.
        between, within = variances(ranks[..., ::-1] * (1, -1))
        effect = (between + (alike / rows) ** 2) / (within + alike / rows**2)
    is_lone = fewest < 2  # nothing shows how clusters differ, so each counts as one row
    return sizes._replace(
        effective_units=effective,
        units=units,
        rows_per_unit=where(is_lone, most, alike),
        design_effect=where(is_lone, most, larger(effect, 1.0)),
        freedom=where(is_lone, np.inf, fewest - 1),
    )

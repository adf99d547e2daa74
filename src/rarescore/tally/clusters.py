"""The independent units of a sample, which are its rows or its clusters, and their sizes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, ratio
from rarescore.inputs.rows import Batch, Batches
from rarescore.inputs.sample import Sample
from rarescore.tally.counting import given_tally
from rarescore.tally.distinct import distinct
from rarescore.tally.planner import Question, ask, run
from rarescore.tally.search import locator

# Independent clusters pooled at random are still independent, so past this many they are pooled:
# a variance stays unbiased, gains about 0.5% of noise, and takes bounded memory.
MOST_GROUPS = 1 << 16
# The design is read from this many bands of score, which share the positives equally.
_BANDS = 8


class Groups(NamedTuple):
    of: Callable[[Batch], Array]
    size: int


def cluster_groups(sample: Sample, most: int = MOST_GROUPS) -> Groups:
    """Number each row's cluster, pooling clusters where there are more than `most`."""
    column = sample.cluster
    assert column is not None
    keys = run(ask(sample, ClusterKeys(column)))
    if len(keys) > most:
        return pooled_groups(column, most)
    locate = locator(sample, keys[::-1])
    return Groups(lambda batch: locate(batch[column]) >> 1, len(keys))


def pooled_groups(column: str, most: int = MOST_GROUPS) -> Groups:
    """Pool clusters by their keys alone, so that a cluster has one number in every segment."""
    size = 1 << (most.bit_length() - 1)  # so that a key's last bits are its group
    return Groups(lambda batch: batch[column].view(np.int64) & (size - 1), size)


def resampling_groups(sample: Sample, most: int, seed: int) -> Groups:
    """Groups to draw in place of rows: the clusters, or else rows pooled at random."""
    if sample.cluster is not None:
        return cluster_groups(sample, most)
    return Groups(
        lambda batch: np.random.default_rng([seed, batch.seed]).integers(most, size=batch.size),
        most,
    )


@dataclass(frozen=True)
class ClusterKeys(Question[Array]):
    """The ascending distinct keys, or just enough of them to show that there are too many."""

    is_kept = True
    column: str

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        keys = batch[self.column]
        head = self.merge(keys[: 2 * MOST_GROUPS], keys[:0])
        is_settled = len(head) > MOST_GROUPS or batch.size <= 2 * MOST_GROUPS
        return head if is_settled else self.merge(keys, keys[:0])

    def merge(self, first: Array, second: Array) -> Array:
        return distinct(np.concatenate([first, second]))[0][: MOST_GROUPS + 1]


@dataclass(frozen=True)
class GroupTotals(Question[Array]):
    """Given weight by group, cell and class. Without `locate`, all rows are in one cell."""

    groups: Groups
    locate: Callable[[Array], Array] | None = None
    n_cells: int = 1

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        cells = self.groups.of(batch)
        if self.locate:
            cells = cells * self.n_cells + self.locate(sample.scores(batch))
        places, size = 2 * cells + sample.positives(batch), 2 * self.groups.size * self.n_cells
        return np.bincount(places, sample.given_weights(batch), size).reshape(-1, self.n_cells, 2)

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, 1 << 20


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
            return np.broadcast_to(self.row_weights, totals.shape)
        own = ratio(squares, totals, undefined=0.0)
        either = np.maximum(own, own[..., ::-1] * self.exchange)
        return np.where(either > 0, either, self.row_weights)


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
        sizes, squares = _of_weights(sums), sums.squares
    if sample.cluster is None:
        return sizes
    table = run(ask(sample, GroupTotals(cluster_groups(sample), locate, n_cells))) * 1.0
    return _with_clusters(sizes, table, table.sum(axis=0) if squares is None else squares)


class Sums(NamedTuple):
    """Of the given weights: the first two by cell and class, the others by class."""

    totals: Floats
    squares: Floats
    rows: Floats
    heaviest: Floats


@dataclass(frozen=True)
class WeightSums(Question[Sums]):
    locate: Callable[[Array], Array]
    n_cells: int

    def of_batch(self, sample: Sample, batch: Batch) -> Sums:
        weights, positive = sample.given_weights(batch), sample.positives(batch)
        assert weights is not None
        places = 2 * self.locate(sample.scores(batch)) + positive
        totals, squares = (
            np.bincount(places, each, 2 * self.n_cells).reshape(-1, 2).astype(np.float64)
            for each in (weights, weights**2)
        )
        classes = weights[~positive], weights[positive]
        rows, heaviest = np.array([[np.count_nonzero(w), w.max(initial=0)] for w in classes]).T
        return Sums(totals, squares, rows, heaviest)

    def merge(self, first: Sums, second: Sums) -> Sums:
        return Sums._make([*map(np.add, first[:3], second[:3]), np.maximum(first[3], second[3])])


def _of_weights(sums: Sums) -> Sizes:
    totals = sums.totals.sum(axis=0)
    effective = ratio(totals**2, sums.squares.sum(axis=0), undefined=0.0)
    sizes = Sizes(totals, sums.rows, effective, effective, sums.rows)
    if not effective.all():
        return sizes._replace(exchange=np.zeros(2))

    def joined(starts: Array) -> list[Floats]:
        return [np.add.reduceat(each, starts) for each in (sums.totals, sums.squares)]

    # Where the classes meet, their weights show whether they were sampled at different rates.
    band_totals, band_squares = joined(np.arange(0, len(sums.totals), 2))
    typical = ratio(band_squares, band_totals, undefined=0.0)
    ratios = sorted(positive / negative for negative, positive in typical if negative and positive)
    if ratios:
        exchange = np.array([1 / ratios[len(ratios) // 2], ratios[len(ratios) // 2]])
    else:  # they never meet, so either the class or the score may have set the weights
        exchange = np.array([np.divide(*sizes.row_weights), 1.0])
    # Amounts are skewed: the next positive may be as heavy as any so far (Fay and Feuer).
    exchange[1] = max(exchange[1], sums.heaviest[1] / sums.heaviest[0])
    sizes = sizes._replace(exchange=exchange)
    top_cells = 2 * max(len(sums.totals) // 8, 1)
    return sizes._replace(unseen_at_ends=sizes.unseen_weights(*joined(np.array([0, top_cells]))))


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

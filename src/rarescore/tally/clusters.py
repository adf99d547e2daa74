"""The independent units of a sample, which are its rows or its clusters, and their sizes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, Numbers, ratio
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


class Sums(NamedTuple):
    """Of the given weights. The arrays are by cell and class."""

    totals: Floats
    squares: Floats
    rows: Floats
    positives_cubes: float
    heaviest_positive: float
    lightest_positive: float
    heaviest_negative: tuple[float, Any]  # with the highest score at that weight
    lightest_negative: tuple[float, Any]  # with the lowest score at that weight


@dataclass(frozen=True)
class WeightSums(Question[Sums]):
    locate: Callable[[Array], Array]
    n_cells: int

    def of_batch(self, sample: Sample, batch: Batch) -> Sums:
        scores, positive = sample.scores(batch), sample.positives(batch)
        weights, counts = sample.weights_of_one(batch), sample.counts(batch)
        assert weights is not None
        places, held = 2 * self.locate(scores) + positive, weights > 0
        summed = weights if counts is None else weights * counts
        copies = (None if held.all() else held) if counts is None else counts * held
        totals, squares, rows = (
            np.bincount(places, each, 2 * self.n_cells).reshape(-1, 2).astype(np.float64)
            for each in (summed, summed * weights, copies)
        )
        positives, kept = weights[positive & held], ~positive & held
        extremes = (0.0, 0), (np.inf, 0)
        if len(negatives := weights[kept]):
            most, least, scores = negatives.max(), negatives.min(), scores[kept]
            extremes = (
                (most, scores[negatives == most].max()),
                (least, scores[negatives == least].min()),
            )
        cubes = positives**3 if counts is None else positives**3 * counts[positive & held]
        of_positives = cubes.sum(), positives.max(initial=0), positives.min(initial=np.inf)
        return Sums(totals, squares, rows, *of_positives, *extremes)

    def merge(self, first: Sums, second: Sums) -> Sums:
        joins: list[Any] = [np.add] * 4 + [max, min, max, min]
        return Sums._make(join(a, b) for join, a, b in zip(joins, first, second, strict=True))


def _of_weights(sums: Sums, unseen_positive: float) -> Sizes:
    totals, squares, rows = (each.sum(axis=0) for each in sums[:3])
    effective = ratio(totals**2, squares, undefined=0.0)
    sizes = Sizes(totals, rows, effective, effective, rows)
    if not effective.all():
        return sizes._replace(exchange=np.zeros(2))
    sizes = sizes._replace(exchange=_exchange(sums, *sizes.row_weights))
    top_cells = 2 * max(len(sums.totals) // 8, 1)  # those of the top quarter of the positives
    ends = sizes.unseen_weights(*(np.add.reduceat(each, [0, top_cells]) for each in sums[:2]))
    chance = _chance_of_light_top(sums, ends[0, 0], sums.rows[:top_cells].sum())
    anywhere = np.maximum(sizes.unseen_weights(totals, squares) * chance, (0, unseen_positive))
    return sizes._replace(unseen_anywhere=anywhere, unseen_at_ends=np.maximum(ends, anywhere))


def _exchange(sums: Sums, negative: float, positive: float) -> Floats:
    """Where the classes meet, their weights show whether they were sampled at different rates."""
    bands = np.arange(0, len(sums.totals), 2)
    totals, squares = (np.add.reduceat(each, bands) for each in sums[:2])
    ratios = sorted(b / a for a, b in ratio(squares, totals, undefined=0.0) if a and b)
    # If they never meet, either the class or the score may have set the weights.
    to_negative, to_positive = negative / positive, 1.0
    if ratios:
        to_positive = ratios[len(ratios) // 2]
        to_negative = 1 / to_positive
    if sums.lightest_positive == sums.lightest_negative[0]:  # one stratum holds both classes
        to_positive = max(to_positive, 1.0)
    # Amounts are skewed. The next positive may be as heavy as those that make their variance,
    # and beside negatives of one weight, as the heaviest so far (Fay and Feuer).
    skewed = sums.positives_cubes / sums.squares[:, 1].sum() / negative
    heaviest = sums.heaviest_positive / sums.heaviest_negative[0]
    return np.array([to_negative, max(to_positive, skewed, heaviest)])


def _chance_of_light_top(sums: Sums, top_weight: float, top_rows: float) -> float:
    """That the top rows are so light although this score did not set the weights."""
    (heaviest, highest_heavy), (_, lowest_light) = sums.heaviest_negative, sums.lightest_negative
    excess = sums.totals[:, 0].sum() / sums.rows[:, 0].sum() - top_weight
    # Light rows below heavy ones show that something else did, such as another model's score.
    if lowest_light < highest_heavy or excess <= 1e-9 * top_weight:
        return 1.0
    heavier = min(excess / (heaviest - top_weight), 1)  # at least this share outweighs the top
    return (1 - heavier) ** top_rows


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

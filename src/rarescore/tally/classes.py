"""Passes over rows with several classes, where each sample is one class against the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.checks import LABEL
from rarescore.inputs.rows import Batch, add_each
from rarescore.inputs.sample import Sample
from rarescore.tally.counting import assemble, check_class_totals, negatives_around, tally_of
from rarescore.tally.distinct import distinct
from rarescore.tally.planner import Plan, Question, ask, run
from rarescore.tally.search import locator
from rarescore.tally.sizes import sizes_of
from rarescore.tally.tally import Cells, Tally

_REWEIGHTED = "reweighted"


def at_class_shares(samples: Sequence[Sample], shares: Sequence[float]) -> list[Sample]:
    """Reweight each class by one factor, to these shares of the same total."""
    negatives, totals = np.array([sizes_of(sample).totals for sample in samples]).T
    for own, rest in zip(totals, negatives, strict=True):
        check_class_totals(own, rest)
    factors = np.divide(shares, sum(shares)) * totals.sum() / totals
    rows = samples[0].rows.derive(_REWEIGHTED, partial(_reweighted, samples[0].weight, factors))
    return [sample.with_columns(rows=rows, weight=_REWEIGHTED) for sample in samples]


def _reweighted(weight: str | None, factors: Floats, batch: Batch) -> Floats:
    return factors.take(batch[LABEL]) * (1 if weight is None else batch[weight])


def predicted_classes(samples: Sequence[Sample], batch: Batch) -> Array:
    """The class with the best score; of equals, the first."""
    best, predicted = samples[0].scores(batch), np.zeros(batch.size, np.intp)
    for place, sample in enumerate(samples[1:], 1):
        scores = sample.scores(batch)
        predicted[scores > best] = place
        best = np.maximum(best, scores)
    return predicted


@dataclass(frozen=True)
class ClassConfusion(Question[Array]):
    """Weight by true class and best-scoring class."""

    samples: Sequence[Sample]

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        count = len(self.samples)
        places = batch[LABEL].astype(np.intp) * count + predicted_classes(self.samples, batch)
        totals = np.bincount(places, sample.given_weights(batch), count**2).reshape(count, count)
        return totals.astype(np.int64, copy=False) if sample.weight is None else totals


@dataclass(frozen=True)
class OutrankedByClass(Question[Array]):
    """For each class, the weight of its pairs in which one of the sample's positives is ahead."""

    locate: Callable[[Array], Array]
    outranking: Floats
    n_classes: int

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        pairs = self.outranking.take(self.locate(sample.scores(batch))) * sample.weights(batch)
        return np.bincount(batch[LABEL], pairs, self.n_classes)


def pairwise_aucs(samples: Sequence[Sample]) -> Floats:
    """At [i, j], the ROC AUC of class i against class j alone, on class i's scores."""

    def against_each(sample: Sample) -> Plan[Array]:
        cells = Cells.of(tally_of(sample))
        outranking = np.cumsum(cells.positives) - cells.positives / 2
        return ask(sample, OutrankedByClass(locator(sample, cells.cuts), outranking, len(samples)))

    totals = np.array([tally_of(sample).positives for sample in samples])
    return np.array([run(against_each(sample)) for sample in samples]) / np.outer(totals, totals)


def pooled_tally(samples: Sequence[Sample]) -> Tally:
    """The tally of all the samples' rows together, from which micro averages come."""
    ascending, weights = pooled_positives(samples)
    each = (run(negatives_around(sample, ascending[::-1])) for sample in samples)
    return assemble(ascending, weights, reduce(add_each, each))


def pooled_positives(samples: Sequence[Sample]) -> tuple[Array, Floats]:
    """The ascending distinct scores of all the samples' positives, and the weight at each."""
    tallies = [tally_of(sample) for sample in samples]
    return distinct(
        np.concatenate([tally.cuts for tally in tallies]),
        np.concatenate([tally.positives_at_cut for tally in tallies]),
    )

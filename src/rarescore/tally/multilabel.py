"""Passes over rows with many labels, where each sample is one label's truth and scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.rows import ONE_BATCH, Batch, Batches, add_each
from rarescore.inputs.sample import Sample
from rarescore.runtime import in_parallel
from rarescore.tally.classes import pooled_positives
from rarescore.tally.counting import NegativesSorted, assemble, given_tally
from rarescore.tally.planner import Question, ask, run
from rarescore.tally.ranked import ROWS_PER_CUT, Ranked
from rarescore.tally.tally import Tally


@dataclass(frozen=True)
class PositivesByLabel(Question[Array]):
    samples: Sequence[Sample]

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        return np.array([own.rows_among(batch, own.positives(batch)) for own in self.samples])


def tallied(samples: Sequence[Sample]) -> list[Sample]:
    """The samples with their positives counted, and with their tallies known."""
    counts = run(ask(samples[0], PositivesByLabel(samples))).tolist()
    counted = [replace(own, n_positive=n) for own, n in zip(samples, counts, strict=True)]
    # The threads take a label each, unless it is so short that they would only queue.
    each = in_parallel if samples[0].rows.size > ONE_BATCH // 4 else map
    list(each(partial(given_tally, last_question=True), counted))
    return counted


@dataclass(frozen=True)
class PooledNegatives(NegativesSorted):
    """All the labels' cuts may outnumber one label's rows, so several labels are sorted as one."""

    samples: Sequence[Sample]

    def of_batch(self, sample: Sample, batch: Batch) -> Any:
        weights = sample.given_weights(batch)

        def around(some: Sequence[Sample]) -> Any:
            scores = np.concatenate([own.scores(batch) for own in some])
            negative = ~np.concatenate([own.positives(batch) for own in some])
            repeated = None if weights is None else np.tile(weights, len(some))
            return Ranked.of(scores, negative, repeated).weight_around(self.cuts)

        step = 1 + ROWS_PER_CUT * len(self.cuts) // max(batch.size, 1)
        groups = [self.samples[start : start + step] for start in range(0, len(self.samples), step)]
        return reduce(add_each, in_parallel(around, groups))

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, ROWS_PER_CUT * len(self.cuts) // len(self.samples)


def pooled_labels(samples: Sequence[Sample]) -> Tally:
    """The tally of every pair of a row and a label, from which micro averages come."""
    ascending, weights = pooled_positives(samples)
    around = run(ask(samples[0], PooledNegatives(ascending[::-1], samples)))
    return assemble(ascending, weights, around)

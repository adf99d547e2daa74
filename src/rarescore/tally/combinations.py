"""The combinations of several binned columns that occur among the rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.inputs.source import listed
from rarescore.tally.binning import Binned
from rarescore.tally.planner import Plan, Question, ask


@dataclass(frozen=True)
class Combinations(Question[Array]):
    """Each one's number, ascending, or just enough of them to show that there are too many."""

    keys: Sequence[str]
    sizes: Sequence[int]
    most: int

    def numbers(self, batch: Batch) -> Array:
        return np.asarray(np.ravel_multi_index([batch[key] for key in self.keys], self.sizes))

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        return np.unique(self.numbers(batch))[: self.most + 1]

    def merge(self, first: Array, second: Array) -> Array:
        return np.union1d(first, second)[: self.most + 1]


def combined(
    sample: Sample, columns: Sequence[Binned], most: int
) -> Plan[tuple[Sample, str, Array]]:
    """The sample with a column of codes, that column's key, and each code's bin in each column."""
    sizes = [len(column.bins) for column in columns]
    question = Combinations([column.key for column in columns], sizes, most)
    found = (yield from ask(sample, question)) if math.prod(sizes) < 2**63 else None
    if found is None or len(found) > most:
        raise InputError(
            f"{listed([column.title for column in columns])} have more than {most:,} combinations, "
            "which is the limit. Cross fewer columns, or put their numbers in bins."
        )
    key = f"combination {len(sample.rows.derived)}"
    rows = sample.rows.derive(key, partial(_codes, question, found))
    return replace(sample, rows=rows), key, np.transpose(np.unravel_index(found, sizes))


def _codes(question: Combinations, found: Array, batch: Batch) -> Array:
    return found.searchsorted(question.numbers(batch))

"""The combinations of several binned columns that occur among the rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.inputs.source import listed
from rarescore.tally.binning import Binned
from rarescore.tally.distinct import distinct
from rarescore.tally.planner import Plan, Question, ask

# Up to this many possible combinations, an array has a place for each.
_MOST_LISTED = 1 << 16


@dataclass(frozen=True)
class Combinations(Question[Array]):
    """Each one's number, ascending, or just enough of them to show that there are too many."""

    keys: Sequence[str]
    sizes: Sequence[int]
    most: int

    def numbers(self, batch: Batch) -> Array:
        numbers = batch[self.keys[0]].astype(np.int64)
        for key, size in zip(self.keys[1:], self.sizes[1:], strict=True):
            numbers *= size
            numbers += batch[key]
        return numbers

    def of_batch(self, sample: Sample, batch: Batch) -> Array:
        numbers, is_small = self.numbers(batch), math.prod(self.sizes) <= _MOST_LISTED
        found = np.flatnonzero(np.bincount(numbers)) if is_small else distinct(numbers)[0]
        return found[: self.most + 1]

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
    code_of: Callable[[Array], Array] = found.searchsorted
    if math.prod(sizes) <= _MOST_LISTED:
        code_of = code_of(np.arange(math.prod(sizes))).astype(np.uint16).take
    rows = sample.rows.derive(key, partial(_codes, question, code_of))
    return replace(sample, rows=rows), key, np.transpose(np.unravel_index(found, sizes))


def _codes(question: Combinations, code_of: Callable[[Array], Array], batch: Batch) -> Array:
    return code_of(question.numbers(batch))

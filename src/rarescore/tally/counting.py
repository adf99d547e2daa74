"""Fill the tally: collect the positives' scores, then count the negatives around them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.errors import InputError
from rarescore.inputs.rows import Batch, Batches, add_each
from rarescore.inputs.sample import Sample
from rarescore.tally.distinct import ValueCounts
from rarescore.tally.planner import Plan, Question, ask, run
from rarescore.tally.ranked import ROWS_PER_CUT, Ranked, RankedQuestion, select
from rarescore.tally.search import compiled_search
from rarescore.tally.tally import Tally

MOST_STREAMED_CUTS = 30_000_000
# Past this the search outgrows the cache, and rows are better sorted first.
_CUTS_IN_CACHE = 500_000
# Products of four totals must not overflow or vanish.
_LEAST_TOTAL, _MOST_TOTAL = 1e-70, 1e70

Around = tuple[Floats, Floats, float]


def tally_of(sample: Sample) -> Tally:
    """The sample's exact tally, counted once, at its stated prevalence."""
    return given_tally(sample).with_negatives_times(sample.negative_factor)


def given_tally(sample: Sample, *, last_question: bool = False) -> Tally:
    """The tally with the weights as given. Either class may be empty.

    For a `last_question`, rows sorted on the way are not kept.
    """
    if Tally not in sample.answers:
        ascending, weights = positive_scores(sample)
        around = run(negatives_around(sample, ascending[::-1], last_question=last_question))
        sample.answers[Tally] = assemble(ascending, weights, around)
    return sample.answers[Tally]


def share_negatives(sample: Sample, other: Sample) -> None:
    """Tally `sample`, whose negatives are those of `other` and whose positives are among its."""
    (ascending, weights), known = positive_scores(sample), given_tally(other)
    is_same = len(ascending) == len(known.cuts)
    own = slice(None) if is_same else -1 - known.cuts[::-1].searchsorted(ascending)[::-1]
    around = known.fp_above[own], known.fp[own], known.negatives
    sample.answers[Tally] = assemble(ascending, weights, around)


def assemble(ascending: Array, weights: Floats, negatives: Around) -> Tally:
    # Counting is far quicker than adding up ones.
    is_ones = len(weights) > 4096 and bool((weights == 1).all())
    at_cut = weights if is_ones else weights[::-1]
    tp = np.arange(1.0, len(weights) + 1) if is_ones else np.add.accumulate(at_cut)
    fp_above, fp, total = negatives
    return Tally(
        ascending[::-1], at_cut, tp, fp, fp_above, float(tp[-1]) if len(tp) else 0.0, total
    )


def checked_totals(tally: Tally) -> Tally:
    check_class_totals(tally.positives, tally.negatives)
    return tally


def check_class_totals(positives: float, negatives: float) -> None:
    for name, total in ("positive", positives), ("negative", negatives):
        if not total:
            raise InputError(
                f"A class has zero total weight: every {name} row weighs nothing. "
                "Give both classes some weight."
            )
        if not _LEAST_TOTAL < total < _MOST_TOTAL:
            raise InputError(
                f"The {name} rows weigh {total:.3g} in all, which is too extreme to compute "
                "with. Rescale the weights."
            )


class PositiveScores(Question[ValueCounts]):
    def of_batch(self, sample: Sample, batch: Batch) -> ValueCounts:
        scores, weights = select(
            batch[sample.score], sample.positives(batch), sample.given_weights(batch)
        )
        limit = MOST_STREAMED_CUTS if sample.rows.table.streamed else np.inf
        return ValueCounts(sample.scale.oriented(scores), weights, limit)

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, 1 << 20


def positive_scores(sample: Sample) -> tuple[Array, Floats]:
    """The positives' ascending distinct scores, and their weight at each."""
    return run(ask(sample, PositiveScores())).distinct()


def negatives_around(sample: Sample, cuts: Array, *, last_question: bool = False) -> Plan[Around]:
    """The negatives' given weight above each descending cut, at or above it, and in all."""
    question: NegativesSorted = NegativesRanked(cuts)
    if last_question or sample.answers.ranked is None:
        sorting = NegativesSorted(cuts) if last_question else question
        question = searching(cuts, sample.rows.size, is_weighted=sample.has_weights) or sorting
    return question.around((yield from ask(sample, question)))


def searching(cuts: Array, rows: int, *, is_weighted: bool) -> NegativesSearched | None:
    search = compiled_search(cuts, rows, needs_order=is_weighted)
    dtype = np.float64 if is_weighted or rows >= 2**32 else np.uint32
    return search and NegativesSearched(cuts, search, dtype)


@dataclass(frozen=True)
class NegativesSorted(Question[Any]):
    """Sort each batch, look the cuts up in it, and let it go."""

    cuts: Array

    def of_batch(self, sample: Sample, batch: Batch) -> Any:
        columns = sample.scores(batch), sample.positives(batch), sample.given_weights(batch)
        return self.of_arrays(*columns)

    def of_arrays(self, scores: Array, positive: Bools, weights: Floats | None) -> Any:
        return Ranked.of(scores, ~positive, weights).weight_around(self.cuts)

    def merge(self, first: Any, second: Any) -> Any:
        return add_each(first, second)

    def around(self, merged: Any) -> Around:
        return merged

    @property
    def least_rows(self) -> int:
        return ROWS_PER_CUT * len(self.cuts)

    def batches(self, sample: Sample) -> tuple[Batches, int]:
        return sample.rows, self.least_rows


class NegativesRanked(RankedQuestion[Any], NegativesSorted):
    """The same, from the ranked batches that later questions will use too."""

    def of_classes(self, *classes: Ranked) -> Around:
        return classes[1].weight_around(self.cuts)


@dataclass(frozen=True)
class NegativesSearched(NegativesSorted):
    """Find each row's cell by the compiled search, and total the cells in `dtype`."""

    search: Any
    dtype: Any

    def of_arrays(self, scores: Array, positive: Bools, weights: Floats | None) -> Array:
        if weights is None and len(self.cuts) > _CUTS_IN_CACHE:
            return self.search.count_in_order(scores, positive, self.dtype)
        return self.search.count(scores, positive, weights, self.dtype)

    def merge(self, first: Array, second: Array) -> Array:
        first += second
        return first

    def around(self, merged: Array) -> Around:
        return self.search.accumulate(merged)

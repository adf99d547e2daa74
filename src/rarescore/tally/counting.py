"""Fill the tally: collect the positives' scores, then count the negatives around them."""

from __future__ import annotations

import operator

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.errors import InputError
from rarescore.inputs.rows import Batch, add_each
from rarescore.inputs.sample import Sample
from rarescore.tally.distinct import Bag, distinct
from rarescore.tally.ranked import ROWS_PER_CUT, Ranked, reduce_ranked, select
from rarescore.tally.search import is_worth_compiling, search_tree
from rarescore.tally.tally import Tally

MOST_STREAMED_CUTS = 30_000_000
# Past this the tree outgrows the cache, and rows are better sorted before they descend it.
_CUTS_IN_CACHE = 1_500_000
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
    if "tally" not in sample.memo:
        ascending, weights = positive_scores(sample)
        negatives = negatives_around(sample, ascending[::-1], last_question=last_question)
        sample.memo["tally"] = assemble(ascending, weights, negatives)
    return sample.memo["tally"]


def share_negatives(sample: Sample, other: Sample, factor: float) -> None:
    """Tally `sample`, whose negatives are those of `other` with their weights times `factor`."""
    ascending, weights = positive_scores(sample)
    counted = assemble(ascending, weights, negatives_around(other, ascending[::-1]))
    sample.memo["tally"] = counted.with_negatives_times(factor)


def tally_of_arrays(positive: Bools, scores: Array, weights: Floats | None = None) -> Tally:
    """The tally of one small batch, with none of the machinery for many."""
    ascending, at_cut = distinct(*select(scores, positive, weights))
    negatives = Ranked.of(scores, ~positive, weights)
    return assemble(ascending, at_cut, negatives.weight_around(ascending[::-1]))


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


def positive_scores(sample: Sample) -> tuple[Array, Floats]:
    """The positives' ascending distinct scores, and their weight at each."""
    limit = MOST_STREAMED_CUTS if sample.rows.table.streamed else np.inf

    def collect(batch: Batch) -> Bag:
        scores, weights = select(
            batch[sample.score], sample.positives(batch), sample.given_weights(batch)
        )
        return Bag(sample.scale.oriented(scores), weights, limit)

    return sample.rows.reduce(collect, at_least=1 << 20).distinct()


def negatives_around(sample: Sample, cuts: Array, *, last_question: bool = False) -> Around:
    """The negatives' given weight above each descending cut, at or above it, and in all."""
    if is_worth_compiling(sample):
        return _count_in_tree(sample, cuts)
    if not last_question:
        return reduce_ranked(
            sample, lambda _, negatives: negatives.weight_around(cuts), add_each, len(cuts)
        )

    def sort_and_count(batch: Batch) -> Around:
        columns = sample.scores(batch), ~sample.positives(batch), sample.given_weights(batch)
        return Ranked.of(*columns).weight_around(cuts)

    return sample.rows.reduce(sort_and_count, add_each, ROWS_PER_CUT * len(cuts))


def _count_in_tree(sample: Sample, cuts: Array) -> Around:
    tree = search_tree(cuts)
    small = sample.weight is None and sample.rows.count < 2**32
    dtype = np.uint32 if small else np.float64

    def count(batch: Batch) -> Array:
        scores, positive = sample.scores(batch), sample.positives(batch)
        if sample.weight is None and len(cuts) > _CUTS_IN_CACHE:
            scores = Ranked.of(scores, ~positive).scores
            positive = np.zeros(len(scores), bool)
        return tree.count(scores, positive, sample.given_weights(batch), dtype)

    return tree.accumulate(sample.rows.reduce(count, operator.iadd, ROWS_PER_CUT * len(cuts)))

"""Tally local rows with little memory and no Numba, for a sample of which little else is asked.

Elsewhere each batch's answer is as long as the cuts. Here all batches add to one pair of totals.
"""

from __future__ import annotations

import numpy as np

from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.counting import assemble, positive_scores
from rarescore.tally.ranked import ROWS_PER_CUT, Ranked
from rarescore.tally.tally import Tally

# So many cuts, and the rows among them, stay in the cache while they are searched.
CUTS_AT_ONCE = 1 << 14
# Sorting rows with their weights is slow enough that, past this, Numba repays its loading.
_MOST_WEIGHTED_ROWS = 65_000_000


def tally_frugally(sample: Sample) -> None:
    """Leave the tally among the sample's answers, unless the usual way is the better one."""
    if sample.has_weights and sample.rows.size > _MOST_WEIGHTED_ROWS:
        return
    ascending, weights = positive_scores(sample)
    cuts = ascending[::-1]
    # The weight above each cut and at or above it, then that of all the negatives.
    totals, total = np.zeros((2, len(cuts))), np.zeros(())

    def rank(batch: Batch) -> Ranked:
        return Ranked.of(
            sample.scores(batch), ~sample.positives(batch), sample.given_weights(batch)
        )

    def add(ranked: Ranked) -> None:
        scores = ranked.scores
        for start in range(0, len(cuts), CUTS_AT_ONCE):
            block = cuts[start : start + CUTS_AT_ONCE]
            low, high = scores.searchsorted(block[-1]), scores.searchsorted(block[0], "right")
            for own, rows in zip(totals, Ranked(scores[low:high]).rows_around(block), strict=True):
                own[start : start + CUTS_AT_ONCE] += ranked.weight_of_top(
                    rows + (len(scores) - high)
                )
        total[()] += ranked.weight_of_top(np.array(len(scores)))

    def add_the_first(first: Ranked, second: Ranked) -> Ranked:
        add(first)
        return second

    add(sample.rows.reduce(rank, add_the_first, ROWS_PER_CUT // 4 * len(cuts)))
    sample.answers[Tally] = assemble(ascending, weights, (totals[0], totals[1], float(total)))

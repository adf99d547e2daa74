"""The range of the scores, which says whether they could be probabilities."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.tally.planner import Plan, Question, ask


class Extent(NamedTuple):
    """Of the scores on the user's scale that carry weight."""

    lowest: Any
    highest: Any
    only_zero_and_one: bool
    certain_mistakes: int  # positives scored exactly 0, and negatives scored exactly 1


@dataclass(frozen=True)
class ScoreExtent(Question[list[Extent]]):
    is_kept = True

    def of_batch(self, sample: Sample, batch: Batch) -> list[Extent]:
        scores, weights = batch[sample.score], sample.given_weights(batch)
        kept = slice(None) if weights is None or weights.all() else weights > 0
        if not len(scores := scores[kept]):
            return []
        low, high = scores.min().item(), scores.max().item()
        hard = {low, high} <= {0, 1} and np.count_nonzero(scores) == np.count_nonzero(scores == 1)
        may_be_certain = 0 <= low <= high <= 1 and (low == 0 or high == 1)
        wrong = 0
        if may_be_certain:
            is_wrong = batch[sample.score] == ~sample.positives(batch)
            wrong = sample.rows_among(
                batch, is_wrong if weights is None else is_wrong & (weights > 0)
            )
        return [Extent(low, high, bool(hard), wrong)]


def extent(sample: Sample) -> Plan[Extent]:
    lows, highs, hard, wrong = zip(*(yield from ask(sample, ScoreExtent())), strict=True)
    return Extent(min(lows), max(highs), all(hard), sum(wrong))


def probability_obstacle(sample: Sample) -> Plan[str | None]:
    """Why the scores cannot be read as the positive's probability, or None if they can."""
    if sample.scale.lower:
        return "direction_lower"
    found = yield from extent(sample)
    return None if 0 <= found.lowest <= found.highest <= 1 else "not_probabilities"

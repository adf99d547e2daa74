"""One out-of-fold score a row, on one scale.

A fold with many positives leaves few to train on, so its model scores every row lower. A fold that
bears out the pattern leaves less of it to learn, so its model spreads the scores less. Pooled as
they come, scores read too low on both counts, so each model is moved to the models' common level
and spread. Both are taken over the same rows, so folds that truly differ still do.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rarescore.arrays import Array, Floats, ratio
from rarescore.integrations.folds import Folds, FoldScores
from rarescore.measures.roc import roc_auc
from rarescore.tally.unchecked import tally_if_clean

_MOST_STRETCH = 4
# A vote of 0 has no logarithm, so the spread takes it as this.
_LEAST_PROBABILITY = 1e-6


def pooled_scores(folds: Folds, scores: Sequence[FoldScores], method: str) -> Floats:
    """With a column a class, and NaN in the rows that no fold tests."""
    moved = np.concatenate((_probabilities if method == "predict_proba" else _margins)(scores))
    rows = np.concatenate([split.test for split in folds.splits])
    kept = _typical_round(rows, moved, folds.codes[rows])
    pooled = np.full((len(folds.codes), moved.shape[1]), np.nan)
    pooled[rows[kept]] = moved[kept]
    return pooled


def _margins(scores: Sequence[FoldScores]) -> list[Floats]:
    means = [_mean(each.probe) for each in scores]
    common, stretches = np.mean(means, axis=0), _stretches([_spread(s.probe) for s in scores])
    return [
        (each.tested - mean) * stretch + common
        for each, mean, stretch in zip(scores, means, stretches, strict=True)
    ]


def _probabilities(scores: Sequence[FoldScores]) -> list[Floats]:
    """The same for the log-odds, where a shift is Bayes' rule for other shares of the classes."""
    means = [_mean(each.probe) for each in scores]
    logs = (np.log(each.probe.clip(_LEAST_PROBABILITY)) for each in scores)
    stretches = _stretches([_spread(own - own.mean(axis=1, keepdims=True)) for own in logs])
    common, moved = np.mean(means, axis=0), []

    def rescaled(own: Floats, mean: Floats, power: float = 1.0) -> Floats:
        odds = ratio(own, mean, undefined=0.0) ** power * common
        return np.asarray(ratio(odds, odds.sum(axis=1, keepdims=True)))

    for each, mean, stretch in zip(scores, means, stretches, strict=True):
        tested, probe = (rescaled(own, mean, stretch) for own in each)
        moved.append(rescaled(tested, _mean(probe)))  # stretching has moved the mean again
    return moved


def _mean(scores: Floats) -> Floats:
    """Taken about one row, so that constant scores have exactly their own mean and stay tied."""
    return scores[0] + (scores - scores[0]).mean(axis=0)


def _spread(scores: Floats) -> float:
    return float(np.square(scores - _mean(scores)).mean() ** 0.5)


def _stretches(spreads: Sequence[float]) -> Floats:
    factors = ratio(np.full(len(spreads), np.mean(spreads)), np.array(spreads), undefined=1.0)
    return np.clip(factors, 1 / _MOST_STRETCH, _MOST_STRETCH)


def _typical_round(rows: Array, scores: Floats, codes: Array) -> Array:
    """The places of one test of each row: of its first, its second and so on, the most typical.

    Averaging a row's scores would judge an ensemble, which ranks better than any one fit.
    """
    order = np.argsort(rows, kind="stable")
    _, starts, times = np.unique(rows[order], return_index=True, return_counts=True)
    rounds = [order[starts + turn % times] for turn in range(-(-len(rows) // len(times)))]
    if len(rounds) == 1:
        return rounds[0]

    def area(kept: Array) -> float:
        tallies = (tally_if_clean(codes[kept] == n, own[kept]) for n, own in enumerate(scores.T))
        return sum(roc_auc(tally) for tally in tallies if tally is not None)

    areas = np.array([area(kept) for kept in rounds])
    return rounds[np.abs(areas - areas.mean()).argmin()]

"""Where a point that a rule defines, such as that of 10% FPR, may lie in the population.

The rule is applied to ROC curves drawn as in a Bayesian bootstrap. For one limit, each class also
gets one unseen row at its worst end of the scores; for the other, at its best.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, ratio
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.measures.thresholds import first_best
from rarescore.tally.counting import tally_of
from rarescore.tally.spread import Spread
from rarescore.tally.tally import Cells, Tally
from rarescore.uncertainty.chosen import angle
from rarescore.uncertainty.interval import tail_of
from rarescore.uncertainty.rates import FN, FP, TN, TP, lower_share, share_limits

_DRAWS_IN_A_TAIL, _MOST_DRAWS, _SCOUTING_DRAWS = 25, 20_000, 100
_FINE_CUTS = 48

# From the candidates, strictest first, to the counts at a rule's point. Draws run along axis 1.
Place = Callable[[Confusion], Confusion]


class Plausible(NamedTuple):
    """The counts at the point in each draw."""

    pessimistic: Confusion
    optimistic: Confusion


def counts_at(candidates: Confusion, index: Array) -> Confusion:
    return Confusion(*(np.take_along_axis(cell, index[None], axis=0)[0] for cell in candidates))


def best_of(merits: Callable[[Confusion], Floats], candidates: Confusion) -> Confusion:
    return counts_at(candidates, first_best(merits(candidates)))


def plausible(sample: Sample, spread: Spread, place: Place, level: float) -> Plausible:
    """`spread` is that of a cut at or beside the sample's own point."""
    tally, tail, random = tally_of(sample), tail_of(level), np.random.default_rng(0)
    fpr_down, fpr_up = _rows_worth(spread, FP, TN, tail)
    recall_down, recall_up = _rows_worth(spread, TP, FN, tail)

    def drawn(kept: Array, count: int) -> Plausible:
        cells = Cells.of(tally, kept)

        def curves(recall_rows: float, fpr_rows: float, *, is_best: bool) -> Confusion:
            tp = _running(random, cells.positives, recall_rows, count, unseen_first=is_best)
            fp = _running(random, cells.negatives, fpr_rows, count, unseen_first=not is_best)
            if spread.classes_fixed:
                fp *= tp[-1] / fp[-1] * (tally.negatives / tally.positives)
            return Confusion.of(tp, fp, tp[-1], fp[-1])

        return Plausible(
            place(curves(recall_down, fpr_up, is_best=False)),
            place(curves(recall_up, fpr_down, is_best=True)),
        )

    kept = np.arange(len(tally.cuts))
    if len(kept) > _FINE_CUTS:
        kept = _cuts_that_matter(tally, spread, lambda cuts: drawn(cuts, _SCOUTING_DRAWS))
    return drawn(kept, min(round(_DRAWS_IN_A_TAIL / tail), _MOST_DRAWS))


def limits_of(points: Plausible, rate: str, level: float) -> tuple[float, float]:
    """A draw in which the rate is undefined is left out."""
    tail = tail_of(level)
    each = [getattr(counts, rate) for counts in points]
    ends = [np.quantile(v[v == v], [tail, 1 - tail]) for v in each if (v == v).any()]
    return (float(np.min(ends)), float(np.max(ends))) if ends else (np.nan, np.nan)


def _running(
    random: np.random.Generator, weights: Floats, rows: float, count: int, *, unseen_first: bool
) -> Floats:
    """Draws of the running total, from 0, of one class's cells, which are worth `rows` rows."""
    unit = weights.sum() / rows
    # Rounded, so that the order in which weights were added changes no draw.
    shapes = np.concatenate([[0, unseen_first], (weights / unit).round(6), [not unseen_first]])
    is_held = shapes > 0
    running = np.zeros((np.count_nonzero(is_held) + 1, count))
    running[1:] = unit * random.standard_gamma(shapes[is_held, None], running[1:].shape)
    return running.cumsum(axis=0)[is_held.cumsum()]


def _rows_worth(spread: Spread, part: Array, rest: Array, tail: float) -> Floats:
    """How many plain rows would give a class's flagged share its lower limit, and its upper."""
    inside, outside = spread.totals[part].sum(), spread.totals[rest].sum()
    shares = np.array([inside, outside]) / (inside + outside)
    low, high = share_limits(spread, part, rest, tail)
    wanted = angle(shares) - angle(np.array([low, 1 - high]))
    rows = np.full(2, spread.sizes.effective_rows[int(part[:, 1].any())])
    for _ in range(4):  # a margin shrinks as the root of the rows
        margins = angle(shares) - angle(lower_share(shares, 1 / rows, 1 - shares, 1 / rows, tail))
        rows = rows * ratio(margins, wanted, 1.0) ** 2
    return np.where(shares > 0, rows, rows[::-1])


def _cuts_that_matter(tally: Tally, spread: Spread, scout: Callable[[Array], Plausible]) -> Array:
    """Cuts ever further from the sample's point, and close ones wherever draws put theirs."""
    last = len(tally.cuts) - 1
    steps = 2 ** np.arange(last.bit_length() + 1)
    own = tally.tp.searchsorted(spread.totals[TP].sum())
    coarse = np.unique(np.clip(own + np.concatenate([-steps, [0], steps]), 0, last))
    recalls = np.array(limits_of(scout(coarse), "recall", 0.99))
    start, stop = tally.tp.searchsorted(recalls * tally.positives).clip(0, last)
    fine = np.linspace(start, stop, _FINE_CUTS).round().astype(int)
    return np.union1d(coarse, fine)

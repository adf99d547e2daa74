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
_FINE_CUTS = 64
_CLUMP_GAP = 0.25  # of the width of the draws before it; far more than a smooth spread leaves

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
    each = [values[values == values] for values in each if (values == values).any()]
    low = min((_lower_limit(values, tail) for values in each), default=np.nan)
    return low, max((-_lower_limit(-values, tail) for values in each), default=np.nan)


def _lower_limit(draws: Floats, tail: float) -> float:
    """On grades the draws fall in clumps. If the limit is in one, it is that clump's own limit."""
    draws = np.sort(draws)
    ends_clump = np.append(np.diff(draws) > _CLUMP_GAP * (draws[:-1] - draws[0]), True)
    reached = int(tail * len(draws))
    return float(np.quantile(draws[: reached + ends_clump[reached:].argmax() + 1], tail))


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
    steps = np.geomspace(1, last, 2 * last.bit_length()).round().astype(int)
    own = tally.tp.searchsorted(spread.totals[TP].sum())
    coarse = np.unique(np.clip(own + np.concatenate([-steps, [0], steps]), 0, last))
    points = scout(coarse)
    # A rule may pin either rate, so both are needed to show how far its cut moves.
    reached = np.concatenate(
        [
            (tally.tp / tally.positives).searchsorted(limits_of(points, "recall", 0.99)),
            (tally.fp / tally.negatives).searchsorted(limits_of(points, "fpr", 0.99)),
        ]
    )
    around = coarse.searchsorted([reached.min(), reached.max()])
    start, stop = coarse[max(around[0] - 1, 0)], coarse[min(around[1], len(coarse) - 1)]
    fine = np.linspace(start, stop, _FINE_CUTS).round().astype(int)
    return np.union1d(coarse, fine)

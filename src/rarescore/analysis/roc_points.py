"""Figures read off the ROC curve, whose threshold is itself an estimate."""

from __future__ import annotations

from functools import partial

import numpy as np

from rarescore.arrays import pair
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.measures.thresholds import meets, merits
from rarescore.options import checked_share
from rarescore.tally.counting import tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.planner import run
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.plausible import Place, best_of, counts_at, limits_of, plausible


def recall_at_fpr(sample: Sample, max_fpr: float, level: float) -> Interval:
    limit = checked_share("max_fpr", max_fpr, ends=True)
    place = partial(best_of, partial(merits, "max_fpr", setting=limit))
    return _read(sample, place, "recall", level)


def fpr_at_recall(sample: Sample, min_recall: float, level: float) -> Interval:
    limit = checked_share("min_recall", min_recall, ends=True)

    def first_to_reach(candidates: Confusion) -> Confusion:
        return counts_at(candidates, meets("min_recall", candidates.recall, limit).argmax(axis=0))

    return _read(sample, first_to_reach, "fpr", level)


def equal_error_rate(sample: Sample, level: float) -> Interval:
    return _read(sample, _equal_errors, "fpr", level)


def _equal_errors(candidates: Confusion) -> Confusion:
    past = (candidates.fpr >= candidates.fnr).argmax(axis=0)
    before, after = counts_at(candidates, past - 1), counts_at(candidates, past)
    short, over = before.fnr - before.fpr, after.fpr - after.fnr
    return Confusion(
        *((a * over + b * short) / (short + over) for a, b in zip(before, after, strict=True))
    )


def _read(sample: Sample, place: Place, rate: str, level: float) -> Interval:
    tally = tally_of(sample)
    # Each cut has two corners: before its ties are flagged, and after.
    tp = np.concatenate([[0.0, 0.0], tally.tp.repeat(2)])
    fp = np.concatenate([[0.0], pair(tally.fp_above, tally.fp).ravel(), [tally.negatives]])
    own = place(Confusion.of(tp, fp, tally.positives, tally.negatives))
    cut = tally.cuts[min(tally.tp.searchsorted(own.tp * (1 - 1e-12)), len(tally.cuts) - 1)]
    spread = run(spread_at(sample, cut, run(totals_at(sample, cut))))
    limits = limits_of(plausible(sample, spread, place, level), rate, level)
    return Interval.around(getattr(own, rate), *limits, level, "bayesian-bootstrap")

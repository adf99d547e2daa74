"""The cut-off strategy: what each cut-off approves, and how much of that is bad."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import (
    Banding,
    Bands,
    banding,
    banding_at,
    bands_of,
    checked_thresholds,
    closing_cuts,
    grade_cuts,
)
from rarescore.analysis.model import Model
from rarescore.analysis.threshold_text import threshold_texts
from rarescore.errors import InputError
from rarescore.inputs.grades import Grades, score_for
from rarescore.tally.planner import Plan
from rarescore.uncertainty.interval import Interval

_STEPS = 20
_LARGEST_EXACT = 2**53


class CutOff(NamedTuple):
    """It declines what `threshold` flags. The marginal rows are those that it newly approves."""

    threshold: Any
    riskiest_approved: Any
    approval_rate: Interval
    bad_rate: Interval
    approved: float
    approved_bads: float
    marginal_bad_rate: Interval
    declined_bad_rate: Interval
    bads_declined: Interval
    goods_declined: Interval


class Strategy(NamedTuple):
    """The strictest first. The last approves everything, and has no text for its threshold."""

    cut_offs: list[CutOff]
    texts: list[str | None]
    grades: Grades
    direction: str


def strategy_of(model: Model, bins: object = None, approval: object = None) -> Plan[Strategy]:
    sample, how = model.sample, (yield from _banding(model, bins, approval))
    (bands,) = yield from bands_of(sample, how)
    if how.closings[0] is None:
        cuts = how.cuts
        declined = np.searchsorted(bands.starts // 2, np.arange(len(cuts)), "right").tolist()
    else:
        cuts = closing_cuts(sample, bands)
        declined = list(range(1, len(cuts) + 1))
    texts = yield from threshold_texts(sample, cuts)
    beyond = -np.inf if sample.scale.lower else np.inf
    thresholds = [beyond, *map(_as_float, sample.scale.scores(cuts).tolist())]
    rows = _cut_offs(bands, thresholds, [0, *declined], is_lower=sample.scale.lower)
    grades = model.provenance.grades.get(sample.score, ())
    return Strategy(rows[::-1], [*texts[::-1], None], grades, model.direction)


def _banding(model: Model, bins: Any, approval: object) -> Plan[Banding]:
    sample = model.sample
    if approval is not None:
        if bins is not None:
            raise InputError("Give the cut-offs as either bins= or approval=, not both.")
        rates = np.unique(checked_thresholds("approval", approval))
        if not 0 < rates[0] <= rates[-1] <= 1:
            raise InputError(
                "approval= must be shares of the rows, over 0 and up to 1, such as 0.8."
            )
        return (yield from banding_at(sample, 1 - rates[::-1]))
    if bins is None and (grades := (yield from grade_cuts(sample))) is not None:
        return Banding(grades[:-1], [None])
    if isinstance(bins, list | tuple):
        bins = [score_for(each, model.provenance.grades.get(sample.score)) for each in bins]
    return (yield from banding(sample, _STEPS if bins is None else bins))


def _as_float(score: Any) -> Any:
    """So that the column has one type with the infinity in it."""
    return float(score) if abs(score) <= _LARGEST_EXACT else score


def _cut_offs(
    bands: Bands, thresholds: list[Any], firsts: list[int], *, is_lower: bool
) -> list[CutOff]:
    """Each approves the bands from its own first one on."""
    approved, declined = [np.s_[first:] for first in firsts], [np.s_[:first] for first in firsts]
    both, held = list(zip(approved, declined, strict=True)), [bands.contents[a] for a in approved]
    columns = (
        thresholds,
        [own[0][0 if is_lower else 1] if own else np.nan for own in held],
        bands.shares(both),
        bands.rates(approved),
        [sum(band[2] for band in own) for own in held],
        [sum(band[3] for band in own) for own in held],
        bands.rates(map(slice, firsts, [*firsts[1:], None])),
        bands.rates(declined),
        bands.shares([((out, 1), (kept, 1)) for kept, out in both]),
        bands.shares([((out, 0), (kept, 0)) for kept, out in both]),
    )
    return list(map(CutOff, *columns))

"""What acting on the probabilities is worth, at each risk threshold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rarescore.analysis.bands import checked_thresholds, cuts_for
from rarescore.analysis.calibration import require_probabilities
from rarescore.analysis.model import Model
from rarescore.arrays import Floats, Numbers
from rarescore.errors import InputError
from rarescore.measures.confusion import Confusion
from rarescore.tally.order import cells_around
from rarescore.tally.planner import Plan
from rarescore.tally.spread import spread_of
from rarescore.uncertainty.interval import Interval, tail_of
from rarescore.uncertainty.rates import COUNTS_METHOD, counts_limits

_LEVEL = 0.95


class NetBenefit(NamedTuple):
    threshold: float
    model: Interval
    treat_all: float
    treat_none: float = 0.0


def net_benefits(model: Model, thresholds: object = None) -> Plan[list[NetBenefit]]:
    sample, tally = model.sample, model.tally
    yield from require_probabilities(sample, "Net benefit")
    if thresholds is None:
        # Up to well past the prevalence, where treating everyone has stopped paying.
        top = min(float(f"{max(10 * tally.prevalence, 0.02):.1g}"), 0.8)
        thresholds = np.round(np.linspace(0, top, 21)[1:], 6)
    given = checked_thresholds("thresholds", thresholds)
    if not 0 <= given.min() <= given.max() < 1:
        raise InputError("Net benefit needs thresholds from 0 up to, but not including, 1.")
    cuts = cuts_for(sample, given)
    spread = yield from spread_of(sample, (yield from cells_around(sample, cuts)))
    everyone = Confusion(tally.positives, tally.negatives, 0.0, 0.0)

    risks = given.astype(float)

    def benefit(totals: Floats) -> Numbers:
        return Confusion.of_totals(totals).net_benefit(risks)

    flagged = [2 * np.count_nonzero(cuts >= sample.scale.cut(risk)) for risk in risks.tolist()]
    limits = counts_limits(spread.parted_at(np.array(flagged)), benefit, tail_of(_LEVEL))
    return [
        NetBenefit(risk, Interval.around(own, low, high, _LEVEL, COUNTS_METHOD), treat_all)
        for risk, treat_all, own, low, high in np.transpose(
            [risks, everyone.net_benefit(risks), *limits]
        ).tolist()
    ]

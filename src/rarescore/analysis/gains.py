"""The gains table."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import Bands, banding, banding_at, bands_of, checked_thresholds
from rarescore.analysis.model import Model
from rarescore.errors import InputError, option
from rarescore.inputs.grades import Grades
from rarescore.measures.confusion import Confusion
from rarescore.tally.planner import Plan
from rarescore.uncertainty.interval import Interval

# The chance of marking any break in a table whose true rates never rise.
_FALSE_BREAKS = 0.05


class GainsBand(NamedTuple):
    band: int
    score_min: Any
    score_max: Any
    rows: float
    positives: float
    rate: Interval
    cumulative_share: float
    capture: Interval
    lift: Interval
    cumulative_lift: float
    ks: float
    rank_break: bool


class Gains(NamedTuple):
    """`fine` bands are the same, but that the first is split into its `top` ones."""

    bands: list[GainsBand]
    fine: list[GainsBand]
    top: list[GainsBand]
    grades: Grades


def gains_of(model: Model, bins: object = None, shares: object = None) -> Plan[Gains]:
    if shares is None:
        how = yield from banding(model.sample, bins)
    else:
        closings = np.unique(checked_thresholds("shares", shares))
        if not 0 < closings[0] <= closings[-1] <= 1:
            raise InputError(
                f"{option('shares')} must be shares of the rows, over 0 and up to 1, such as 0.01."
            )
        how = yield from banding_at(model.sample, closings)
    each = yield from bands_of(model.sample, how)
    rows, top = [gains_rows(bands) for bands in each], each[-1].top(each[0])
    grades = model.provenance.grades.get(model.sample.score, ())
    return Gains(rows[0], rows[-1], rows[-1][:top] if top > 1 else [], grades)


def gains_rows(bands: Bands) -> list[GainsBand]:
    running = np.cumsum(bands.spread.totals, axis=0)
    total, every_positive = running[-1].sum(), np.s_[:, 1]
    every, rates = range(len(running)), bands.rates()
    captures = bands.shares([(np.s_[: band + 1, 1], every_positive) for band in every])
    own_shares = bands.shares([((band, 1), every_positive) for band in every])

    def row(band: int) -> GainsBand:
        held, (fp, tp) = bands.contents[band], running[band]
        down_to_here = Confusion.of(tp, fp, *running[-1, ::-1])
        return GainsBand(
            band + 1,
            *held,
            rates[band],
            down_to_here.flagged / total,
            captures[band],
            own_shares[band].rescaled(partial(operator.mul, total / held[2])),
            down_to_here.lift,
            abs(down_to_here.youden),
            _breaks_rank_order(bands, band),
        )

    return list(map(row, every))


def _breaks_rank_order(bands: Bands, band: int) -> bool:
    """Whether this band's rate is above that of the riskier one before it, beyond noise."""
    if not band:
        return False
    (negatives_before, positives_before), (negatives, positives) = bands.spread.totals[band - 1 :][
        :2
    ]
    if positives * negatives_before <= positives_before * negatives:
        return False
    tail = _FALSE_BREAKS / (len(bands.starts) - 1)
    own, before = bands.rates([band, band - 1], tail)
    margin = np.hypot(own.estimate - own.low, before.high - before.estimate)
    return bool(own.estimate - before.estimate > margin)

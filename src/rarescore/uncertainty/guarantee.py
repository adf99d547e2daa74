"""Thresholds at which the population's rate, not just the sample's, meets a limit."""

from __future__ import annotations

import numpy as np

from rarescore.arrays import Array, Floats, pair, ratio
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import RATES, Confusion
from rarescore.measures.thresholds import LIMITS, meets
from rarescore.tally.counting import tally_of
from rarescore.tally.planner import run
from rarescore.tally.sizes import sizes_of
from rarescore.tally.spread import squared_weights
from rarescore.tally.tally import Cells
from rarescore.uncertainty.interval import widening
from rarescore.uncertainty.rates import lower_share

# Precision can rise and fall along the cuts, so one of many may pass by luck. The search starts
# only at a cut that passes with this share of the risk, and stops at the first failure after it.
_RISK_TO_START = 1 / 14
# Under uneven weights the bound is no longer exact: a search tends to stop just short of a heavy
# row, and was seen to fail a little too often.
_RISK_UNDER_WEIGHTS = 0.6


class Bounds:
    """One-sided exact binomial bounds on a rule's rate, at each cut."""

    def __init__(self, sample: Sample, rule: str, design_effect: float) -> None:
        tally = tally_of(sample)
        self._rule = rule
        self._totals = Confusion.at_cuts(tally)
        running = np.cumsum(run(squared_weights(sample, Cells.of(tally))), axis=0)
        squares = Confusion.of(*running[1::2].T[::-1], *running[-1, ::-1])
        sizes = sizes_of(sample)
        is_uneven = (sizes.effective_rows < 0.99 * sizes.rows).any()
        self._usable_risk = _RISK_UNDER_WEIGHTS if is_uneven else 1.0
        self._effect, self._freedom = design_effect, sizes.freedom
        # By cut, then flagged or not, then class.
        sums = [
            np.stack([pair(each.fp, each.tp), pair(each.tn, each.fn)], axis=1)
            for each in (self._totals, squares)
        ]
        unseen = sizes.unseen_weights(*sums)
        units = np.where((sums[0] > 0) & (sums[1] > 0), ratio(sums[1], sums[0]), unseen)
        self._units, self._unseen = (
            Confusion.of_totals(np.moveaxis(each, 0, -1)) for each in (units, unseen)
        )

    def at(self, cuts: Array, risk: float) -> Floats:
        """The worst value of the rate that the data leaves open."""
        rate = RATES[LIMITS[self._rule][0]]
        assert rate.share is not None
        is_floor = rate.better == "higher"
        part, rest = rate.share if is_floor else rate.share[::-1]
        effect = self._effect * widening(self._freedom, risk)
        bound = lower_share(
            getattr(self._totals, part)[cuts],
            getattr(self._units, part)[cuts] * effect,
            getattr(self._totals, rest)[cuts],
            getattr(self._units, rest)[cuts] * effect,
            risk * self._usable_risk,
            unseen=getattr(self._unseen, rest)[cuts] * effect,
        )
        return bound if is_floor else 1 - bound

    def passing(self, target: float, confidence: float) -> Array:
        """The cuts that can be promised to meet the target."""
        risk, rate = 1 - confidence, getattr(self._totals, LIMITS[self._rule][0])
        cuts = np.flatnonzero(meets(self._rule, rate, target))

        def passes(among: Array, risk: float) -> Array:
            return meets(self._rule, self.at(among, risk), target)

        if self._rule != "min_precision":
            return cuts[passes(cuts, risk)]
        starts = cuts[passes(cuts, risk * _RISK_TO_START)]
        if not len(starts):
            return starts
        later = np.arange(starts[-1], cuts[-1] + 1)
        return later[np.logical_and.accumulate(passes(later, risk))]

    def best_promise(self, confidence: float) -> float:
        risk = (1 - confidence) * (_RISK_TO_START if self._rule == "min_precision" else 1)
        bounds = self.at(np.arange(len(self._totals.tp)), risk)
        return float(bounds.min() if self._rule == "max_fpr" else bounds.max())

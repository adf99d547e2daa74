"""The swap set: who changes sides when one model replaces another at the same approval rate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.choosing import Choice
from rarescore.analysis.cutoffs import joint
from rarescore.analysis.model import Model
from rarescore.analysis.pairs import SIGNIFICANT
from rarescore.analysis.point import OperatingPoint, point_of
from rarescore.analysis.statements import Statement, say
from rarescore.arrays import ratio
from rarescore.options import checked_share
from rarescore.tally.agreement import BOTH, FIRST_ONLY, NEITHER, SECOND_ONLY
from rarescore.tally.flagging import loosest_within
from rarescore.tally.planner import Plan, run, together
from rarescore.tally.spread import Spread
from rarescore.uncertainty.differences import Difference, independent
from rarescore.uncertainty.interval import Interval, tail_of
from rarescore.uncertainty.rates import share_limits

# What is not flagged is approved.
_GROUPS = {"both": NEITHER, "swap_in": SECOND_ONLY, "swap_out": FIRST_ONLY, "neither": BOTH}
# Swap groups are of one size if the smaller is at least this share of the larger.
_EVEN = 0.95
_ROUNDING = 1e-13


class SwapGroup(NamedTuple):
    group: str
    rows: float
    share: float
    positives: float
    bad_rate: Interval


class Approvals(NamedTuple):
    """One model's side. Scores at or past the threshold are declined."""

    model: Any
    threshold: Any
    approval_rate: float
    bad_rate: Interval


class BadRate(NamedTuple):
    """The positives' share of some of the four cells."""

    spread: Spread
    cells: list[int]

    @property
    def value(self) -> float:
        totals = self.spread.totals[self.cells]
        return float(ratio(totals[:, 1].sum(), totals.sum()))

    def limits(self, tail: float) -> tuple[float, float]:
        part = np.zeros((4, 2), bool)
        part[self.cells, 1] = True
        return share_limits(self.spread, part, part[:, ::-1], tail)

    def interval(self) -> Interval:
        limits = (np.nan, np.nan) if np.isnan(self.value) else self.limits(tail_of(0.95))
        return Interval.around(self.value, *limits, 0.95, "clopper-pearson")


@dataclass(frozen=True, eq=False)
class Swaps:
    """The first of the `names` replaces the second."""

    names: tuple[Any, Any]
    points: tuple[OperatingPoint, OperatingPoint]
    approval: float
    spread: Spread

    @cached_property
    def groups(self) -> list[SwapGroup]:
        totals = self.spread.totals
        count = int if self.points[0].model.sample.counts_rows else float
        return [
            SwapGroup(
                name,
                count(totals[cell].sum()),
                float(totals[cell].sum() / totals.sum()),
                count(totals[cell, 1]),
                BadRate(self.spread, [cell]).interval(),
            )
            for name, cell in _GROUPS.items()
        ]

    @cached_property
    def sides(self) -> list[Approvals]:
        totals, approved = self.spread.totals, ([NEITHER, SECOND_ONLY], [NEITHER, FIRST_ONLY])
        return [
            Approvals(
                name,
                point.threshold,
                float(totals[cells].sum() / totals.sum()),
                BadRate(self.spread, cells).interval(),
            )
            for name, point, cells in zip(self.names, self.points, approved, strict=True)
        ]

    @cached_property
    def difference(self) -> Difference:
        """The bad rate of the swap-ins minus that of the swap-outs."""
        swapped = [BadRate(self.spread, [_GROUPS[name]]) for name in ("swap_in", "swap_out")]
        if any(np.isnan(each.value) for each in swapped):
            return Difference(np.nan, np.nan, np.nan, np.nan, np.nan, 0.95, "mover")
        return independent(swapped[0], swapped[1], 0.95)

    def verdict(self) -> Iterator[Statement]:
        (first, second), (_, ins, outs, _), test = self.sides, self.groups, self.difference
        names = {"first": first.model, "second": second.model}
        yield say(
            "verdict.swap_rates", **names,
            first_rate=first.approval_rate, first_bad=first.bad_rate.estimate,
            second_rate=second.approval_rate, second_bad=second.bad_rate.estimate,
        )  # fmt: skip
        if not ins.rows and not outs.rows:
            yield say("verdict.swap_none")
            return
        if not ins.rows or not outs.rows:
            yield say("verdict.swap_nested", model=first.model if ins.rows else second.model)
            return
        yield say(
            "verdict.swap_groups", **names, ins=ins.rows, outs=outs.rows,
            in_bad=ins.bad_rate.estimate, out_bad=outs.bad_rate.estimate,
            low=test.low, high=test.high,
        )  # fmt: skip
        winner, own, other = (first, ins, outs) if test.difference < 0 else (second, outs, ins)
        if test.p_value >= SIGNIFICANT:
            yield say("verdict.swap_unclear")
        elif own.rows < _EVEN * other.rows:  # approving fewer lowers a bad rate by itself
            yield say("verdict.swap_uneven", model=winner.model)
        else:
            yield say("verdict.swap_better", model=winner.model)


def swaps_of(
    models: Mapping[Any, Model], pairs: Sequence[tuple[Any, Any]], approval: object
) -> list[Swaps]:
    share = checked_share("approval", approval)
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    found = run(together(*(_approving(models[name], share) for name in names)))
    points = dict(zip(names, found, strict=True))
    sides = [(points[first], points[second]) for first, second in pairs]
    spreads = run(together(*(joint(*each) for each in sides)))
    each = zip(pairs, sides, spreads, strict=True)
    return [Swaps(pair, own, share, spread) for pair, own, spread in each]


def _approving(model: Model, share: float) -> Plan[OperatingPoint]:
    """The point that approves this share, or the least more that splits no tie."""
    total = float(model.tally.positives + model.tally.negatives)
    budget = total * (1 - share + _ROUNDING)
    cut = yield from loosest_within(model.sample, budget)
    return (yield from point_of(model, Choice("max_flagged", cut, {"target": budget})))

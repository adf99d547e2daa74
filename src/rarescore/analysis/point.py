"""One threshold, and what happens there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.choosing import Choice, choose
from rarescore.analysis.costs import Costs, costs_of
from rarescore.analysis.model import Model
from rarescore.analysis.threshold_text import threshold_texts
from rarescore.arrays import Floats
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import RATES, ClassRates, Confusion, class_report
from rarescore.measures.thresholds import LIMITS, MONEY, merits
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.planner import Plan, run, together
from rarescore.tally.spread import Spread
from rarescore.uncertainty.chosen import moved_to, without_optimism
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.plausible import Plausible, best_of, limits_of, plausible
from rarescore.uncertainty.rates import counts_interval, quotient_interval, rate_interval
from rarescore.uncertainty.validation import CrossValidated, optimism, validate

COUNTS = (*Confusion._fields, "flagged")
# The rates that a limit leaves free. They are also read as the model's at that limit.
FREE_RATES = {
    "max_fpr": ("recall", "fnr"),
    "min_precision": ("recall", "fnr"),
    "min_recall": ("precision", "lift", "fpr", "specificity"),
}


class OutOfSample(NamedTuple):
    precision: float
    recall: float
    fpr: float
    f1: float
    cost: float | None


class Validation(NamedTuple):
    """The 95% range of a threshold that the labels chose, and its cross-validated rates."""

    threshold_low: Any
    threshold_high: Any
    out_of_sample: OutOfSample


class Earlier(NamedTuple):
    """What a point carried to other rows keeps of its past, which is none of the old rows.

    `figures` are intervals, or plain numbers where those rows are out of reach. `not_carried` has
    "costs" or "date" if these rows lack them.
    """

    choice: Choice
    threshold_text: str | None
    figures: Mapping[str, Any]
    cost_settings: Mapping[str, Any]
    not_carried: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """`priced_totals` are the `totals` with each row's price folded into its weight."""

    model: Model
    choice: Choice
    costs: Costs | None
    threshold: Any
    totals: Floats
    priced_totals: Floats | None
    earlier: Earlier | None = None

    @property
    def origin(self) -> Choice:
        """The choice that set the threshold, on these rows or on earlier ones."""
        return self.earlier.choice if self.earlier else self.choice

    @property
    def counts(self) -> Confusion:
        return Confusion.of_totals(self.totals)

    def value(self, name: str) -> Any:
        """A count, a rate, or a sum of money, which is None without costs."""
        if name in MONEY:
            return self.costs and float(self._figure(name, self.priced_totals))
        value = float(getattr(self.counts, name))
        return int(value) if name in COUNTS and self.model.sample.counts_rows else value

    def class_report(self) -> list[ClassRates]:
        matrix, provenance = self.counts.matrix(), self.model.provenance
        matrix = matrix.astype(int) if self.model.sample.counts_rows else matrix
        return class_report(matrix, (provenance.pos_label, provenance.neg_label))

    def text(self) -> Plan[str | None]:
        """The threshold in as few digits as keep these counts."""
        if self.earlier and (text := self.earlier.threshold_text):
            sample = self.model.sample  # the digits that served then may serve here too
            cut = sample.scale.cut(int(text) if text.lstrip("-").isdigit() else float(text))
            if cut == self.choice.cut or np.array_equal(
                (yield from totals_at(sample, cut)), self.totals
            ):
                return text
        if self.choice.rule in ("threshold", "default") or self.threshold is None:
            return None if self.threshold is None else repr(self.threshold)
        return (yield from threshold_texts(self.model.sample, np.array([self.choice.cut])))[0]

    def spread(self, *, priced: bool = False) -> Plan[Spread]:
        if not priced:
            return spread_at(self.model.sample, self.choice.cut, self.totals)
        if self.costs is None or self.priced_totals is None:
            raise InputError(
                f"This point has no costs. Give {option('cost_fp')} and {option('cost_fn')}."
            )
        return spread_at(self.costs.sample, self.choice.cut, self.priced_totals)

    def interval(self, name: str, spread: Spread, level: float = 0.95) -> Interval:
        """Where the labels chose the threshold, the interval allows for that."""
        if name in RATES and (quotient := RATES[name].quotient):
            return quotient_interval(*(self._at_threshold(n, spread, level) for n in quotient))
        moved = self._at_threshold(name, spread, level)
        if self.choice.merits is None or name not in FREE_RATES.get(self.choice.rule, ()):
            return moved
        if level not in self._plausible:
            place = partial(best_of, self.choice.merits)
            self._plausible[level] = plausible(self.model.sample, spread, place, level)
        low, high = limits_of(self._plausible[level], name, level)
        return replace(moved, low=min(moved.low, low), high=max(moved.high, high))

    def _at_threshold(self, name: str, spread: Spread, level: float) -> Interval:
        if name in RATES:
            bounds, fixed = RATES[name].range, rate_interval(spread, name, level)
        else:
            bounds = MONEY[name].range
            fixed = counts_interval(spread, partial(self._figure, name), level, bounds)
        if self.optimism is None:
            return fixed
        honest = without_optimism(spread.totals, self.optimism[name in MONEY])
        return moved_to(fixed, self._figure(name, honest), bounds)

    @cached_property
    def _plausible(self) -> dict[float, Plausible]:
        """By level, where the rule's own point may lie in the population."""
        return {}

    @cached_property
    def optimism(self) -> tuple[Floats, Floats] | None:
        """What the choice flatters the totals by, then the priced totals; None if it is fixed."""
        rule, judge = self.choice.rule, self.choice.merits
        if judge is None and rule in LIMITS:  # a promise acts as the limit that it came to
            judge = partial(merits, rule, setting=self.value(LIMITS[rule][0]))
        if judge is None or self.choice.cut is None:
            return None
        return optimism(self.model.sample, self._judged_sample, judge)

    @property
    def _judged_sample(self) -> Sample:
        is_priced = self.choice.rule == "cost"
        return self.costs.sample if self.costs and is_priced else self.model.sample

    @cached_property
    def held_out(self) -> CrossValidated | None:
        merits = self.choice.merits
        return validate(self.model.sample, self._judged_sample, merits) if merits else None

    @cached_property
    def validation(self) -> Validation | None:
        if (trial := self.held_out) is None:
            return None
        sample, costs = self.model.sample, self.costs if self.choice.rule == "cost" else None
        # None, flagging nothing, lies beyond the strictest score.
        cuts = trial.loosest, trial.strictest, self.choice.cut
        ends = sorted(cuts, key=lambda end: (end is None, end or 0))[::2]
        low, high = map(sample.scale.score, ends[::-1] if sample.scale.lower else ends)
        rates = {name: float(getattr(trial.counts, name)) for name in OutOfSample._fields[:-1]}
        cost = costs.prices.cost(trial.priced_counts) if costs else None
        return Validation(low, high, OutOfSample(**rates, cost=cost))

    def _figure(self, name: str, totals: Any) -> Any:
        counts = Confusion.of_totals(totals)
        if name in RATES:
            return RATES[name].formula(counts)
        return MONEY[name].formula((self.costs and self.costs.prices, counts))


def point_of(
    model: Model, choice: Choice, costs: Costs | None = None, threshold: Any = None
) -> Plan[OperatingPoint]:
    totals = yield from totals_at(model.sample, choice.cut)
    priced = None if costs is None else (yield from totals_at(costs.sample, choice.cut))
    threshold = model.sample.scale.score(choice.cut) if threshold is None else threshold
    return OperatingPoint(model, choice, costs, threshold, totals, priced)


def point_at(
    model: Model, threshold: Any, costs: Costs | None = None, rule: str = "threshold"
) -> Plan[OperatingPoint]:
    if isinstance(threshold, np.generic):
        threshold = threshold.item()
    is_number = isinstance(threshold, Real) and threshold == threshold
    if threshold is not None and not is_number:
        raise InputError(
            f"The threshold is {quoted(threshold)}; give a number, or None to flag nothing."
        )
    cut = None if threshold is None else model.sample.scale.cut(threshold)
    return point_of(model, Choice(rule, cut), costs, threshold)


def chosen_points(models: Mapping[Any, Model], **rule: Any) -> dict[Any, OperatingPoint]:
    """Each model's point under the keywords of `choose`. Costs are read once for all."""
    given = {keyword: value for keyword, value in rule.items() if value is not None}
    first = next(iter(models.values())).sample
    shared = costs_of(first, given.pop("cost_fp", None), given.pop("cost_fn", None))
    points = {}
    for name, model in models.items():
        costs = shared if model.sample is first else shared and shared.for_model(model.sample)
        points[name] = run(point_of(model, choose(model.sample, costs, given), costs))
    return points


def best_point(model: Model, rate: str, costs: Costs | None = None) -> OperatingPoint:
    return run(point_of(model, choose(model.sample, None, {"maximize": rate}), costs))


def leading_point(model: Model, threshold: Any) -> OperatingPoint:
    """The user's point or number, or else the K-S point."""
    if threshold is None:
        return best_point(model, "youden")
    if not isinstance(threshold, OperatingPoint):
        return run(point_at(model, threshold))
    # Another model's cut and costs are not on this one's scale or rows.
    return threshold if threshold.model is model else run(point_at(model, threshold.threshold))


class PointSummary(NamedTuple):
    point: OperatingPoint
    threshold_text: str | None
    intervals: dict[str, Interval]


def summarize_point(point: OperatingPoint) -> Plan[PointSummary]:
    text, spread, priced = yield from together(
        point.text(), point.spread(), point.costs and point.spread(priced=True)
    )
    intervals = {name: point.interval(name, spread) for name in RATES}
    intervals |= {name: point.interval(name, priced) for name in MONEY if priced}
    return PointSummary(point, text, intervals)

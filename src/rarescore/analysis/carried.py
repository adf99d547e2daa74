"""A point that was set on other rows, tried on these: what it keeps, and whether it holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.budget import workload_at
from rarescore.analysis.costs import PER_ROW, Costs, costs_of
from rarescore.analysis.model import Model
from rarescore.analysis.point import COUNTS, Earlier, OperatingPoint, point_at, summarize_point
from rarescore.errors import InputError, option
from rarescore.inputs.source import listed
from rarescore.measures.confusion import RATES, Confusion
from rarescore.measures.thresholds import LIMITS, MONEY, meets
from rarescore.tally.extent import extent
from rarescore.tally.planner import run
from rarescore.tally.spread import Spread
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import counts_interval

WATCHED = ("recall", "precision", "fpr")
DATE_NEEDS_BUDGET = "date= goes with a point that has a budget for each period."


class Promise(NamedTuple):
    """`status` is "holds" where the value meets the target, "broken" where its whole interval
    misses it, and else "unclear"."""

    figure: str
    target: float
    value: Interval
    status: str


def carried(
    model: Model, then: OperatingPoint, prices: Mapping[str, Any] = {}, date: object = None
) -> OperatingPoint:
    """`prices` and `date`, where they are not None, replace those that the point has."""
    given = {keyword: price for keyword, price in prices.items() if price is not None}
    if then.model is model and not given and date is None:
        return then
    check_scale(then, model)
    origin, lost = replace(then.origin, merits=None, periods=None), []
    if date is not None and "per" not in origin.settings:
        raise InputError(DATE_NEEDS_BUDGET)
    settings = then.costs.settings if then.costs else {}
    settings = settings or dict(then.earlier.cost_settings if then.earlier else {})
    costs = _costs(model, settings, given)
    if settings and not costs:
        lost.append("costs")
    now = run(point_at(model, then.threshold, costs))
    if "per" in origin.settings:
        budget, per = origin.settings["target"], origin.settings["per"]
        periods, column = None, origin.date if date is None else date
        with suppress(*[InputError] * (date is None)):
            if column is not None:
                periods = workload_at(model.sample, now.choice.cut, budget, column, per)
        now = replace(now, choice=replace(now.choice, periods=periods))
        lost += ["date"] * (periods is None)
    return replace(now, earlier=Earlier(origin, *_as_it_was(then), settings, tuple(lost)))


def _costs(model: Model, settings: Mapping[str, Any], given: Mapping[str, Any]) -> Costs | None:
    """Numbers always carry, names where these rows have the column, and bare values never."""
    prices = {key: price for key, price in settings.items() if price != PER_ROW} | dict(given)
    with suppress(*[InputError] * (not given)):
        return costs_of(model.sample, prices.get("cost_fp"), prices.get("cost_fn"))
    return None


def figures_of(point: OperatingPoint, intervals: Mapping[str, Interval]) -> dict[str, Any]:
    names = (*COUNTS, *RATES, *(MONEY if point.costs else ()))
    figures = {"rows": float(point.counts.total), "prevalence": point.model.prevalence}
    if periods := point.choice.periods:
        figures["mean_flagged"] = periods.mean_flagged
    return figures | {name: intervals.get(name) or point.value(name) for name in names}


def _as_it_was(then: OperatingPoint) -> tuple[str | None, dict[str, Any]]:
    try:
        _, text, intervals = run(summarize_point(then))
    except InputError:  # a pickle holds no Spark frame
        return None, figures_of(then, {})
    return text if then.origin.rule != "threshold" else None, figures_of(then, intervals)


def check_scale(then: OperatingPoint, model: Model) -> None:
    old = then.model
    if then.threshold != then.threshold:
        raise InputError("This point is a bare confusion matrix, so it has no threshold to try.")
    if old.direction != model.direction:
        raise InputError(
            f"The point flags {old.direction} scores, but here {model.direction} ones are "
            f"positive. Evaluate both with the same {option('direction')}."
        )
    before, after = (each.provenance.grades.get(each.sample.score) for each in (old, model))
    if list(map(str, before or ())) != list(map(str, after or ())):
        was, now = (f"the grades {listed(g)}" if g else "numbers" for g in (before, after))
        raise InputError(
            f"The point was set on {was}, but these scores are {now}. Evaluate both with the "
            f"same {option('order')}."
        )
    try:
        ranges = [run(extent(each.sample))[:2] for each in (old, model)]
    except InputError:  # as in `_as_it_was`
        return
    if not before and _are_other_scales(*ranges):
        was, now = (f"{low:.4g} to {high:.4g}" for low, high in ranges)
        raise InputError(
            f"The point was set on scores from {was}, but these run from {now}, which looks like "
            "another scale. To use its threshold all the same, give the number: point.threshold."
        )


def _are_other_scales(*ranges: tuple[Any, ...]) -> bool:
    """They do not overlap, or one could be probabilities and the other is far from that."""
    lows, highs = zip(*ranges, strict=True)
    has_shares = any(0 <= low <= high <= 1 for low, high in ranges)
    return bool(max(lows) > min(highs) or (has_shares and (min(lows) < -1 or max(highs) > 2)))


def promise_of(point: OperatingPoint, spread: Spread) -> Promise | None:
    """The limit or budget that a carried point was chosen to keep, if it can be checked."""
    if point.earlier is None or "date" in point.earlier.not_carried:
        return None
    rule, target = point.origin.rule, point.origin.settings.get("target", np.nan)
    if rule in LIMITS:
        figure = LIMITS[rule][0]
        value = point.interval(figure, spread)
        met = meets(rule, np.array([value.estimate, value.low, value.high]), target)
    elif rule == "max_flagged":
        periods = point.choice.periods
        figure, count = ("mean_flagged", periods.count) if periods else ("flagged", 1)
        value = counts_interval(
            spread, lambda totals: Confusion.of_totals(totals).flagged / count, 0.95, (0.0, np.inf)
        )
        met = np.array([value.estimate, value.low]) <= target
    else:
        return None
    is_undefined = value.estimate != value.estimate
    status = "holds" if met[0] else "unclear" if met.any() or is_undefined else "broken"
    return Promise(figure, target, value, status)


def changed(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    """The watched rates whose two intervals do not meet."""
    for name in WATCHED:
        old, new = then[name], now[name]
        if isinstance(old, Interval) and (old.low > new.high or new.low > old.high):
            yield name

"""Two models, each at its own operating point."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.costs import costs_of
from rarescore.analysis.evaluation import flagged_scores, prices
from rarescore.analysis.model import Model
from rarescore.analysis.pairs import PairTest
from rarescore.analysis.point import OperatingPoint, point_at
from rarescore.analysis.standings import MOST_NAMES, rivals_of
from rarescore.analysis.statements import Statement, say
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import for_each
from rarescore.inputs.grades import score_for
from rarescore.tally.agreement import joint_spread
from rarescore.tally.extent import extent
from rarescore.tally.flagging import cells_at
from rarescore.tally.influence import Influence
from rarescore.tally.planner import Plan, run, together
from rarescore.tally.spread import Spread
from rarescore.uncertainty.differences import Contrast
from rarescore.uncertainty.paired import cost_contrast, recall_contrast
from rarescore.uncertainty.paired_rates import RIGHT, paired_rate_test


class Agreement(NamedTuple):
    """Of the rate's class: how many both models get right, one alone, or neither."""

    first: Any
    second: Any
    metric: str
    both_right: float
    first_right: float
    second_right: float
    neither_right: float
    difference: float
    low: float
    high: float
    p_value: float


def agreements(first: Any, second: Any, spread: Spread) -> Iterator[Agreement]:
    for rate, (side, cells) in RIGHT.items():
        test = paired_rate_test(spread, rate, 0.95)
        numbers = test.difference, test.low, test.high, test.p_value
        yield Agreement._make([first, second, rate, *spread.totals[cells, side].tolist(), *numbers])


def joint(one: OperatingPoint, other: OperatingPoint) -> Plan[Spread]:
    return joint_spread(one.model.sample, one.choice.cut, other.model.sample, other.choice.cut)


def are_yes_or_no(models: Mapping[Any, Model]) -> bool:
    return all(run(extent(model.sample)).only_zero_and_one for model in models.values())


def stated_points(
    models: Mapping[Any, Model], threshold: Any, rule: Mapping[str, Any]
) -> dict[Any, OperatingPoint]:
    """At one threshold, or a dict of them by name. Of a `rule`, only costs go with that."""
    if others := rule.keys() - {"cost_fp", "cost_fn"}:
        raise InputError(f"Give either {option('threshold')} or {option(min(others))}, not both.")
    first = next(iter(models.values())).sample
    costs = costs_of(first, rule.get("cost_fp"), rule.get("cost_fn"))
    given = for_each("threshold", threshold, list(models), None)
    plans = [
        point_at(model, _score(name, model, own), costs and costs.for_model(model.sample))
        for (name, model), own in zip(models.items(), given, strict=True)
    ]
    return dict(zip(models, run(together(*plans)), strict=True))


def _score(name: Any, model: Model, threshold: Any) -> Any:
    if threshold is not None:
        return score_for(threshold, model.provenance.grades.get(model.sample.score))
    if not are_yes_or_no({name: model}):
        raise InputError(
            f"{option('threshold')} has none for {quoted(name)}. Give one for each model that is "
            "not a yes/no test."
        )
    return int(model.direction == "higher")


def at_the_rule(
    points: Mapping[Any, OperatingPoint], tests: Sequence[PairTest]
) -> Iterator[Statement]:
    """Which model does best by what the user asked for: cost, and recall within a budget."""
    for metric, pick in ("cost", min), ("recall", max):
        if own := [test for test in tests if test.metric == metric]:
            best = pick(points, key=lambda name: points[name].value(metric))
            point, others = points[best], [name for name in points if name != best]
            priced = point.costs and prices(point.costs)
            yield say(
                f"verdict.best_{metric}", model=best, value=point.value(metric), prices=priced
            )
            beaten = rivals_of(own, best, others, won=True)
            level = [name for name in others if name not in beaten]
            code = "lead_clear" if not level else "lead_partly" if beaten else "lead_unclear"
            yield say(f"verdict.{code}", others=level[:MOST_NAMES], count=len(beaten))


def at_the_thresholds(points: Mapping[Any, OperatingPoint]) -> Iterator[Statement]:
    """Both rates, as a threshold buys either with the other."""
    for name, point in list(points.items())[:MOST_NAMES]:
        rates = {rate: point.value(rate) for rate in RIGHT}
        yield say("verdict.at_threshold", **named_scores(name, point), **rates)


def named_scores(name: Any, point: OperatingPoint) -> dict[str, Any]:
    return {"model": name, "scores": flagged_scores(point.model, run(point.text()))}


def point_contrast(one: OperatingPoint, other: OperatingPoint, metric: str) -> Contrast:
    """Of cost, or of recall within a budget."""
    gap = one.value(metric) - other.value(metric)
    if metric == "cost":
        return cost_contrast(_cost_influence(one), _cost_influence(other), gap)
    periods = one.choice.periods
    budget = one.choice.settings["target"] * (periods.count if periods else 1)
    return recall_contrast(one.model.sample, other.model.sample, budget, gap)


def _cost_influence(point: OperatingPoint) -> Influence:
    cut, costs = point.choice.cut, point.costs
    assert costs is not None
    assert point.priced_totals is not None
    flagged, passed = (costs.prices.fp, 0.0), (0.0, costs.prices.fn)
    table = np.array([[passed] if cut is None else [flagged, flagged, passed]])
    return Influence(costs.sample, cells_at(costs.sample, cut, point.priced_totals), table)

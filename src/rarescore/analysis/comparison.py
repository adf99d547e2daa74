"""Several models on the same rows: which is better, if the data can tell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.evaluation import prices
from rarescore.analysis.findings import about_dropped_rows, about_signal, about_size
from rarescore.analysis.model import Model, check_method
from rarescore.analysis.pairs import PairTest, pair_tests, ranks_of
from rarescore.analysis.point import OperatingPoint, chosen_points
from rarescore.analysis.statements import Alarm, Finding, Statement, alarms, say
from rarescore.measures.ranking import COMPARED
from rarescore.tally.flagging import cells_at
from rarescore.tally.influence import Influence
from rarescore.uncertainty import differences
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import Interval

_METHOD = "influence-t"
_MOST_NAMES = 4

Points = Mapping[Any, OperatingPoint]


class ModelRow(NamedTuple):
    rank: int
    model: Any
    roc_auc: Interval
    average_precision: Interval
    ks: Interval


@dataclass(frozen=True, eq=False)
class Rivals:
    models: Mapping[Any, Model]

    @cached_property
    def ranked(self) -> dict[Any, Model]:
        """Best average precision first."""
        return dict(sorted(self.models.items(), key=lambda named: _merit(named[1]), reverse=True))

    def rows(self) -> list[ModelRow]:
        ranks = zip(ranks_of(list(map(_merit, self.ranked.values()))), self.ranked, strict=True)
        return [ModelRow(rank, name, *self.models[name].compared()) for rank, name in ranks]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        (leader, best), *_ = self.ranked.items()
        by_auc = max(self.ranked, key=lambda name: self.models[name].value("roc_auc"))
        own = []
        if self.models[by_auc].value("average_precision") < best.value("average_precision"):
            leaders = {"roc_auc_model": by_auc, "average_precision_model": leader}
            own.append(Finding("metrics_disagree", leaders))
        return (*own, *about_size(best.sample), *about_dropped_rows(best.provenance.n_dropped))

    def points(self, **rule: Any) -> Points:
        """None, without a rule."""
        has_rule = any(value is not None for value in rule.values())
        return chosen_points(self.ranked, **rule) if has_rule else {}

    def tests(self, points: Points) -> list[PairTest]:
        def test(first: Any, second: Any) -> dict[str, Difference]:
            samples = self.models[first].sample, self.models[second].sample
            contrasts = differences.ranking_contrasts(*samples, COMPARED)
            found = {name: contrast.test(0.95, _METHOD) for name, contrast in contrasts.items()}
            return found | (point_tests(points[first], points[second], 0.95) if points else {})

        return pair_tests(list(self.ranked), test)

    def verdict(self, tests: Sequence[PairTest], points: Points) -> Iterator[Statement]:
        leader, runner_up, *others = self.ranked
        for name, model in self.ranked.items():
            for finding in about_signal(model):
                if name == leader or finding.code == "perfect_separation":
                    yield Alarm("join.label", {"label": name, "text": alarms([finding])[0]})
        yield from _at_the_rule(tests, points)
        yield say(
            "verdict.leaders" if others else "verdict.two_models",
            count=len(self.models),
            first=leader,
            second=runner_up,
            first_value=self.models[leader].value("average_precision"),
            second_value=self.models[runner_up].value("average_precision"),
        )
        ranking = [test for test in tests if test.metric in COMPARED]
        yield from _between(leader, runner_up, ranking, len(tests))
        beaten, beating = (_rivals(ranking, leader, others, won=won) for won in (True, False))
        if beaten or (others and not beating):
            code = (
                "beats_many" if len(beaten) > _MOST_NAMES else "beats" if beaten else "beats_none"
            )
            counts = {"count": len(beaten), "total": len(others)}
            yield say(f"verdict.{code}", model=leader, others=beaten, **counts)
        if beating:
            yield say("verdict.beaten", model=leader, others=beating[:_MOST_NAMES])


def _merit(model: Model) -> tuple[float, float]:
    return model.value("average_precision"), model.value("roc_auc")


def _rivals(tests: Sequence[PairTest], name: Any, others: Sequence[Any], won: bool) -> list[Any]:
    """The others that this model is shown to beat or, unless it `won`, to lose to."""
    decided = [t for t in tests if t.better is not None and name in (t.first, t.second)]
    met = {side for t in decided if (t.better == name) == won for side in (t.first, t.second)}
    return [other for other in others if other in met]


def _at_the_rule(tests: Sequence[PairTest], points: Points) -> Iterator[Statement]:
    """Which model does best by what the user asked for: cost, and recall within a budget."""
    for metric, pick in ("cost", min), ("recall", max):
        if own := [test for test in tests if test.metric == metric]:
            best = pick(points, key=lambda name: points[name].value(metric))
            point, others = points[best], [name for name in points if name != best]
            priced = point.costs and prices(point.costs)
            yield say(
                f"verdict.best_{metric}", model=best, value=point.value(metric), prices=priced
            )
            beaten = _rivals(own, best, others, won=True)
            level = [name for name in others if name not in beaten]
            code = "lead_clear" if not level else "lead_partly" if beaten else "lead_unclear"
            yield say(f"verdict.{code}", others=level[:_MOST_NAMES], count=len(beaten))


def _between(first: Any, second: Any, tests: Sequence[PairTest], count: int) -> Iterator[Statement]:
    own = [test for test in tests if (test.first, test.second) == (first, second)]
    wins = [
        say("verdict.wins", model=model, metrics=won)
        for model in (first, second)
        if (won := [say(f"metric.{test.metric}") for test in own if test.better == model])
    ]
    if len(wins) == 2:
        wins = [say("join.contrast", first=wins[0], second=wins[1])]
    undecided = [test for test in own if test.better is None]
    # These would pass alone, so their uncorrected ranges leave out zero.
    near = [test for test in undecided if not test.low <= 0 <= test.high]
    if wins or not near:
        yield say("verdict.decided", wins=wins) if wins else say("verdict.undecided")
    if near:
        metrics = [say(f"metric.{test.metric}") for test in near]
        yield say("verdict.uncorrected", metrics=metrics, count=count)
    if ranges := [_range(test) for test in undecided or own if test not in near]:
        code = "possible" if not wins else "partly_undecided" if undecided else "differences"
        yield say(f"verdict.{code}", first=first, second=second, ranges=ranges)


def _range(test: PairTest) -> Statement:
    return say("verdict.range", metric=say(f"metric.{test.metric}"), low=test.low, high=test.high)


def ranking_test(
    first: Model, second: Model, metric: str, method: str | None, level: float, *draws: int
) -> Difference:
    """`draws` are a bootstrap's resamples and seed."""
    check_method(metric, method)
    if metric == "gini":
        return ranking_test(first, second, "roc_auc", method, level, *draws).times(2)
    samples = first.sample, second.sample
    if method == "delong":
        return differences.paired_delong(*samples, level)
    if method == "bootstrap":
        return differences.paired_bootstrap(*samples, metric, level, *draws)
    return differences.ranking_contrasts(*samples, [metric])[metric].test(level, _METHOD)


def point_tests(one: OperatingPoint, other: OperatingPoint, level: float) -> dict[str, Difference]:
    """Of recall under a budget, and of cost where there are costs."""
    found = {}
    if one.choice.rule == "max_flagged":
        periods = one.choice.periods
        budget = one.choice.settings["target"] * (periods.count if periods else 1)
        gap = one.value("recall") - other.value("recall")
        contrast = differences.recall_contrast(one.model.sample, other.model.sample, budget, gap)
        found["recall"] = contrast.test(level, _METHOD)
    if one.costs:
        gap = one.value("cost") - other.value("cost")
        contrast = differences.cost_contrast(_cost_influence(one), _cost_influence(other), gap)
        found["cost"] = contrast.test(level, _METHOD, bound=np.inf)
    return found


def _cost_influence(point: OperatingPoint) -> Influence:
    cut, costs = point.choice.cut, point.costs
    assert costs is not None
    assert point.priced_totals is not None
    flagged, passed = (costs.prices.fp, 0.0), (0.0, costs.prices.fn)
    table = np.array([[passed] if cut is None else [flagged, flagged, passed]])
    return Influence(costs.sample, cells_at(costs.sample, cut, point.priced_totals), table)

"""Several models on the same rows: which is better, if the data can tell."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rarescore.analysis.evaluation import prices
from rarescore.analysis.findings import about_dropped_rows, about_signal, about_size
from rarescore.analysis.model import METHODS, Model, check_method
from rarescore.analysis.pairs import PairTest, pair_tests, ranks_of
from rarescore.analysis.point import OperatingPoint, chosen_points
from rarescore.analysis.standings import MOST_NAMES, rivals_of, standings
from rarescore.analysis.statements import Alarm, Finding, Statement, alarms, say
from rarescore.errors import InputError, option, quoted
from rarescore.measures.declared import METRICS
from rarescore.measures.ranking import COMPARED, HEADLINE
from rarescore.tally.flagging import cells_at
from rarescore.tally.influence import Influence
from rarescore.tally.planner import run
from rarescore.uncertainty import differences
from rarescore.uncertainty.differences import Difference

_METHOD = "influence-t"
_DRAWS = 1000, 0
# What is compared at each model's own operating point.
AT_A_POINT = ("recall", "cost")


@dataclass(frozen=True, eq=False)
class Rivals:
    """`metric` is the primary one, and `points` are the models' under one rule, if one is given."""

    models: Mapping[Any, Model]
    metric: str | None = None
    baseline: Any = None
    method: str | None = None
    points: Mapping[Any, OperatingPoint] = field(default_factory=dict)

    def under(self, **rule: Any) -> Rivals:
        """With each model's point under the keywords of `choose`, if any is given."""
        if any(value is not None for value in rule.values()):
            return replace(self, points=chosen_points(self.models, **rule)).checked()
        return self.checked()

    def checked(self) -> Rivals:
        if self.metric in AT_A_POINT:
            if self.metric not in self._at_points or self.method is not None:
                needs = option("max_flagged") if self.metric == "recall" else "the two costs"
                raise InputError(f"A test of {self.metric} needs {needs}, and takes no method.")
        elif self.metric not in (None, *HEADLINE):
            known = ", ".join([*HEADLINE, *AT_A_POINT])
            raise InputError(f"There is no metric {quoted(self.metric)}. Choose from {known}.")
        else:
            check_method(self.metric or "roc_auc", self.method)
        return self

    @property
    def ordered_by(self) -> str:
        return self.metric or "average_precision"

    @cached_property
    def ranked(self) -> dict[Any, Model]:
        """Best first."""
        names = sorted(self.models, key=self._merit, reverse=True)
        return {name: self.models[name] for name in names}

    @property
    def rows(self) -> list[Any]:
        """`rank`, `model`, and an interval for each compared metric and the primary one."""
        metrics = list(dict.fromkeys([*COMPARED, self.ordered_by]))
        row = namedtuple("ModelRow", ["rank", "model", *metrics])  # type: ignore[misc]
        ranks = zip(ranks_of(list(map(self._merit, self.ranked))), self.ranked, strict=True)
        return [
            row._make([rank, name, *(self._interval(name, metric) for metric in metrics)])
            for rank, name in ranks
        ]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        def leader(*metrics: str) -> Any:
            return max(self.models, key=lambda name: [self._value(name, m) for m in metrics])

        by_auc = leader("roc_auc", "average_precision")
        by_precision = leader("average_precision", "roc_auc")
        leaders = {"roc_auc_model": by_auc, "average_precision_model": by_precision}
        own = [Finding("metrics_disagree", leaders)] * (by_auc != by_precision)
        best = next(iter(self.ranked.values()))
        return (*own, *about_size(best.sample), *about_dropped_rows(best.provenance.n_dropped))

    @cached_property
    def tests(self) -> list[PairTest]:
        metrics = [self.metric] if self.metric else [*COMPARED, *self._at_points]
        return pair_tests(
            list(self.ranked), partial(self.differences, metrics=metrics), self.baseline
        )

    def differences(
        self, first: Any, second: Any, metrics: Sequence[str], level: float = 0.95, *draws: int
    ) -> dict[str, Difference]:
        """`draws` are a bootstrap's resamples and seed."""
        one, other = self.models[first].sample, self.models[second].sample
        scales = {name: "roc_auc" if name == "gini" else name for name in metrics}
        wanted = [name for name in dict.fromkeys(scales.values()) if name not in AT_A_POINT]
        usual = [name for name in wanted if name not in METHODS.get(self.method, ())]
        contrasts = differences.ranking_contrasts(one, other, usual) if usual else {}

        def test(name: str) -> Difference:
            if name in contrasts:
                return contrasts[name].test(level, _METHOD)
            if name in AT_A_POINT:
                return _point_test(self.points[first], self.points[second], name, level)
            if self.method == "delong":
                return differences.paired_delong(one, other, level)
            return differences.paired_bootstrap(one, other, name, level, *(draws or _DRAWS))

        found = {name: test(name) for name in dict.fromkeys(scales.values())}
        return {
            name: found[scale].times(2) if name == "gini" else found[name]
            for name, scale in scales.items()
        }

    def against_baseline(self, name: Any) -> dict[str, Difference]:
        """On every metric, whichever is the primary one."""
        return self.differences(name, self.baseline, [*HEADLINE, *self._at_points])

    def verdict(self) -> Iterator[Statement]:
        subject = next(name for name in self.ranked if name != self.baseline)
        for name, model in self.ranked.items():
            for finding in about_signal(model):
                if name in (subject, self.baseline) or finding.code == "perfect_separation":
                    yield Alarm("join.label", {"label": name, "text": alarms([finding])[0]})
        tests = self.tests
        if self.metric is None and self.baseline is None:
            yield from self._at_the_rule()
            tests = [test for test in tests if test.metric in COMPARED]
        values = {name: self._value(name, self.ordered_by) for name in self.ranked}
        yield from standings(values, self.ordered_by, tests, len(self.tests), self.baseline)

    @property
    def _at_points(self) -> list[str]:
        """Recall is compared under a budget, and cost where there are costs."""
        point = next(iter(self.points.values()), None)
        has = point and point.choice.rule == "max_flagged", point and point.costs
        return [name for name, is_there in zip(AT_A_POINT, has, strict=True) if is_there]

    def _value(self, name: Any, metric: str) -> float:
        return (self.points[name] if metric in AT_A_POINT else self.models[name]).value(metric)

    def _interval(self, name: Any, metric: str) -> Any:
        if metric not in AT_A_POINT:
            return self.models[name].interval(metric)
        point = self.points[name]
        return point.interval(metric, run(point.spread(priced=metric == "cost")))

    def _merit(self, name: Any) -> tuple[float, ...]:
        sign = 1 if METRICS[self.ordered_by].better == "higher" else -1
        value = sign * self._value(name, self.ordered_by)
        return (value,) if self.metric else (value, self._value(name, "roc_auc"))

    def _at_the_rule(self) -> Iterator[Statement]:
        """Which model does best by what the user asked for: cost, and recall within a budget."""
        for metric, pick in ("cost", min), ("recall", max):
            if own := [test for test in self.tests if test.metric == metric]:
                best = pick(self.ranked, key=lambda name: self._value(name, metric))
                point, others = self.points[best], [name for name in self.ranked if name != best]
                priced = point.costs and prices(point.costs)
                yield say(
                    f"verdict.best_{metric}", model=best, value=point.value(metric), prices=priced
                )
                beaten = rivals_of(own, best, others, won=True)
                level = [name for name in others if name not in beaten]
                code = "lead_clear" if not level else "lead_partly" if beaten else "lead_unclear"
                yield say(f"verdict.{code}", others=level[:MOST_NAMES], count=len(beaten))


def _point_test(
    one: OperatingPoint, other: OperatingPoint, metric: str, level: float
) -> Difference:
    gap = one.value(metric) - other.value(metric)
    if metric == "cost":
        contrast = differences.cost_contrast(_cost_influence(one), _cost_influence(other), gap)
        return contrast.test(level, _METHOD, bound=np.inf)
    periods = one.choice.periods
    budget = one.choice.settings["target"] * (periods.count if periods else 1)
    contrast = differences.recall_contrast(one.model.sample, other.model.sample, budget, gap)
    return contrast.test(level, _METHOD)


def _cost_influence(point: OperatingPoint) -> Influence:
    cut, costs = point.choice.cut, point.costs
    assert costs is not None
    assert point.priced_totals is not None
    flagged, passed = (costs.prices.fp, 0.0), (0.0, costs.prices.fn)
    table = np.array([[passed] if cut is None else [flagged, flagged, passed]])
    return Influence(costs.sample, cells_at(costs.sample, cut, point.priced_totals), table)

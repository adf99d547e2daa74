"""Several models on the same rows: which is better, if the data can tell."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rarescore.analysis.cutoffs import (
    are_yes_or_no,
    at_the_rule,
    at_the_thresholds,
    joint,
    point_contrast,
    stated_points,
)
from rarescore.analysis.findings import about_dropped_rows, about_size
from rarescore.analysis.margins import MarginTest, about_margins, checked_margins, margin_tests
from rarescore.analysis.model import METHODS, Model, check_method
from rarescore.analysis.pairs import PairTest, pair_tests, ranks_of
from rarescore.analysis.point import OperatingPoint, chosen_points
from rarescore.analysis.standings import MOST_NAMES, signal_alarms, standings
from rarescore.analysis.statements import Alarm, Finding, Statement
from rarescore.analysis.swaps import Swaps, swaps_of
from rarescore.errors import InputError, option, quoted
from rarescore.measures.declared import METRICS
from rarescore.measures.ranking import COMPARED, HEADLINE
from rarescore.options import checked_share
from rarescore.tally.planner import run
from rarescore.tally.spread import Spread
from rarescore.uncertainty.differences import Contrast, Difference
from rarescore.uncertainty.margins import at_margin
from rarescore.uncertainty.paired import RankingContrasts, paired_bootstrap, paired_delong
from rarescore.uncertainty.paired_rates import RIGHT, paired_rate_test

_METHOD = "influence-t"
_DRAWS = 1000, 0
# What is compared at each model's own operating point.
AT_A_POINT = ("recall", "specificity", "cost")


@dataclass(frozen=True, eq=False)
class Rivals:
    """`metric` is the primary one, and `points` are the models' under one rule, if one is given.

    `margin` is one of non-inferiority, or several by metric. `approval` asks for swap sets.
    """

    models: Mapping[Any, Model]
    metric: str | None = None
    baseline: Any = None
    method: str | None = None
    points: Mapping[Any, OperatingPoint] = field(default_factory=dict)
    margin: Any = None
    approval: float | None = None
    _joints: dict[Any, Spread] = field(default_factory=dict, init=False)

    def under(
        self, threshold: Any = None, margin: Any = None, approval: Any = None, **rule: Any
    ) -> Rivals:
        """With each model's point at its threshold or under the keywords of `choose`, if given."""
        terms = {"margin": margin, "approval": approval}
        changes = {name: value for name, value in terms.items() if value is not None}
        rule = {name: value for name, value in rule.items() if value is not None}
        if threshold is not None:
            changes["points"] = stated_points(self.models, threshold, rule)
        elif rule:
            changes["points"] = chosen_points(self.models, **rule)
        elif self.metric in RIGHT and not self.points and are_yes_or_no(self.models):
            changes["points"] = stated_points(self.models, {}, rule)
        return (replace(self, **changes) if changes else self).checked()

    def checked(self) -> Rivals:
        if self.metric in AT_A_POINT:
            if self.metric not in self._at_points or self.method is not None:
                needs = {
                    "recall": f"{option('max_flagged')} or {option('threshold')}",
                    "specificity": option("threshold"),
                    "cost": "the two costs",
                }[self.metric]
                raise InputError(f"A test of {self.metric} needs {needs}, and takes no method.")
        elif self.metric not in (None, *HEADLINE):
            known = ", ".join([*HEADLINE, *AT_A_POINT])
            raise InputError(f"There is no metric {quoted(self.metric)}. Choose from {known}.")
        else:
            check_method(self.metric or "roc_auc", self.method)
        _ = self.margins, self.approval is None or checked_share("approval", self.approval)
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
        # Against a baseline there are few pairs, and each is best taken alone.
        shared = self._ranking(self.models, metrics) if self.baseline is None else None
        test = partial(self.differences, metrics=metrics, among=shared)
        return pair_tests(list(self.ranked), test, self.baseline)

    @property
    def is_at_thresholds(self) -> bool:
        """Whether the user stated each model's threshold."""
        return any(point.choice.rule == "threshold" for point in self.points.values())

    @property
    def challenges(self) -> list[tuple[Any, Any]]:
        """Each model against the baseline or, without one, the first given against each other."""
        first, *others = self.models
        if self.baseline is None:
            return [(first, other) for other in others]
        return [(name, self.baseline) for name in self.models if name != self.baseline]

    @cached_property
    def margins(self) -> dict[str, float]:
        at_points = [name for name in self._at_points if name != "cost"]
        usual = [self.metric] if self.metric else at_points
        return checked_margins(self.margin, usual, [*HEADLINE, *at_points])

    @cached_property
    def margin_tests(self) -> list[MarginTest]:
        return margin_tests(self.challenges, self.margins, self.difference)

    @cached_property
    def swaps(self) -> list[Swaps]:
        return (
            [] if self.approval is None else swaps_of(self.models, self.challenges, self.approval)
        )

    def joint(self, first: Any, second: Any) -> Spread:
        """The four cells of two models' points."""
        if (first, second) not in self._joints:
            self._joints[first, second] = run(joint(self.points[first], self.points[second]))
        return self._joints[first, second]

    def differences(
        self, first: Any, second: Any, metrics: Sequence[str], among: RankingContrasts | None = None
    ) -> dict[str, Difference]:
        """The usual tests of ranking share one pass, which `among` has made if it is given."""
        among = among or self._ranking([first, second], metrics)
        shared = among.between(first, second) if among else {}
        return {name: self.difference(first, second, name, known=shared) for name in metrics}

    def difference(
        self,
        first: Any,
        second: Any,
        metric: str,
        margin: float | None = None,
        level: float = 0.95,
        draws: tuple[int, int] = _DRAWS,
        known: Mapping[str, Contrast] | None = None,
    ) -> Difference:
        """`draws` are a bootstrap's resamples and seed."""
        one, other = self.models[first].sample, self.models[second].sample
        if metric == "gini":
            half = margin and margin / 2
            return self.difference(first, second, "roc_auc", half, level, draws, known).times(2)
        if metric in RIGHT and self.is_at_thresholds:
            return paired_rate_test(self.joint(first, second), metric, level, margin)
        method = self.method if self.method and metric in METHODS[self.method] else _METHOD
        if metric in AT_A_POINT:
            contrast = point_contrast(self.points[first], self.points[second], metric)
        elif method == "delong":
            contrast = paired_delong(one, other)
        elif method == "bootstrap":
            contrast = paired_bootstrap(one, other, metric, *draws)
        else:
            known = known or RankingContrasts({0: one, 1: other}, [metric]).between(0, 1)
            contrast = known[metric]
        found = contrast.test(
            level, method, np.inf if metric == "cost" or method == "delong" else 1
        )
        if margin is None:
            return found
        return at_margin(found, margin, contrast.statistic(-margin), contrast.freedom)

    def _ranking(self, names: Iterable[Any], metrics: Sequence[str]) -> RankingContrasts | None:
        scales = dict.fromkeys("roc_auc" if name == "gini" else name for name in metrics)
        usual = [n for n in scales if n not in (*AT_A_POINT, *METHODS.get(self.method, ()))]
        samples = {name: self.models[name].sample for name in names}
        return RankingContrasts(samples, usual) if usual else None

    def against_baseline(self, name: Any) -> dict[str, Difference]:
        """On every metric, whichever is the primary one."""
        return self.differences(name, self.baseline, [*HEADLINE, *self._at_points])

    def verdict(self) -> list[Statement]:
        said = [*signal_alarms(self.ranked, self.baseline), *about_margins(self.margin_tests)]
        tests = self.tests
        points = {name: self.points[name] for name in self.ranked if name in self.points}
        if self.metric is None and self.baseline is None and not self.is_at_thresholds:
            said += at_the_rule(points, tests)
            tests = [test for test in tests if test.metric in COMPARED]
        values = {name: self._value(name, self.ordered_by) for name in self.ranked}
        said += standings(values, self.ordered_by, tests, len(self.tests), self.baseline)
        said += at_the_thresholds(points) if self.is_at_thresholds else ()
        said += (each for swaps in self.swaps[:MOST_NAMES] for each in swaps.verdict())
        return sorted(said, key=lambda each: not isinstance(each, Alarm))

    @property
    def _at_points(self) -> list[str]:
        """Recall is compared under a budget, both rates at thresholds, and cost under costs."""
        point = next(iter(self.points.values()), None)
        is_stated, is_budget = self.is_at_thresholds, point and point.choice.rule == "max_flagged"
        has = is_stated or is_budget, is_stated, point and point.costs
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

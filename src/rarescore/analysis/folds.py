"""Several learners on the same folds: which is better, if the data can tell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.findings import about_size
from rarescore.analysis.model import Model
from rarescore.analysis.pairs import PairTest, pair_tests, ranks_of
from rarescore.analysis.probabilities import about_probabilities
from rarescore.analysis.standings import MOST_NAMES, rivals_of, signal_alarms, standings
from rarescore.analysis.statements import Finding, Statement, say
from rarescore.arrays import Floats
from rarescore.measures.ranking import COMPARED, RANKING
from rarescore.tally.extent import probability_obstacle
from rarescore.tally.influence import Influence, variances
from rarescore.tally.planner import run
from rarescore.tally.sizes import sizes_of
from rarescore.uncertainty import folds, ranking
from rarescore.uncertainty.differences import Contrast, Difference
from rarescore.uncertainty.interval import Interval, tail_of

_FREEDOM_PER_ROW = 2 / 3


@dataclass(frozen=True, eq=False)
class PooledModel(Model):
    """Out-of-fold scores, whose intervals allow for the training rows that the folds share."""

    instability: float = 0.0

    @cached_property
    def estimates(self) -> dict[str, ranking.Estimate]:
        factor, fixed = folds.overlap_factor(self.instability), Model(self.sample, self.provenance)
        return {name: folds.widened(each, factor) for name, each in fixed.estimates.items()}


class MeanRow(NamedTuple):
    rank: int
    model: Any
    roc_auc: Interval
    average_precision: Interval
    ks: Interval


class FoldRow(NamedTuple):
    model: Any
    fold: int
    n_positive: int
    n_negative: int
    roc_auc: float
    average_precision: float
    ks: float


@dataclass(frozen=True, eq=False)
class FoldRivals:
    """`models` has each learner's pooled scores, and `by_fold` its model of each fold by number.

    Folds with one class are not in `by_fold`. The rest are worth `independent` disjoint folds.
    """

    models: Mapping[Any, PooledModel]
    by_fold: Mapping[Any, Mapping[int, Model]]
    n_folds: int
    independent: float
    metric: str | None = None
    baseline: Any = None
    _means: dict[tuple[Any, ...], dict[str, Contrast]] = field(default_factory=dict, init=False)

    @property
    def ordered_by(self) -> str:
        return self.metric or "average_precision"

    @property
    def used(self) -> Mapping[int, Model]:
        """Any one learner's folds, for what all share."""
        return next(iter(self.by_fold.values()))

    def values(self, name: Any, metric: str) -> Floats:
        return np.array([model.value(metric) for model in self.by_fold[name].values()])

    def mean(self, name: Any, metric: str) -> float:
        return float(self.values(name, metric).mean())

    @cached_property
    def ranked(self) -> list[Any]:
        return sorted(self.models, key=lambda name: -self.mean(name, self.ordered_by))

    @cached_property
    def rows(self) -> list[MeanRow]:
        ranks = ranks_of([self.mean(name, self.ordered_by) for name in self.ranked])
        return [
            MeanRow(rank, name, *(self._interval(name, metric) for metric in COMPARED))
            for rank, name in zip(ranks, self.ranked, strict=True)
        ]

    def fold_rows(self) -> list[FoldRow]:
        return [
            FoldRow(name, fold, m.sample.n_positive, m.sample.n_negative, *map(m.value, COMPARED))
            for name in self.ranked
            for fold, m in self.by_fold[name].items()
        ]

    def test(self, first: Any, second: Any, metric: str, level: float = 0.95) -> Difference:
        if metric == "gini":
            return self.test(first, second, "roc_auc", level).times(2)
        gap = self._mean_of(first, second)[metric]
        if gap.difference:  # a handful of rows that all agree should not seem certain
            gap = gap._replace(variance=gap.variance + (gap.difference / self._evidence.min()) ** 2)
        return gap.test(level, folds.METHOD)

    @cached_property
    def tests(self) -> list[PairTest]:
        def test(first: Any, second: Any) -> dict[str, Difference]:
            metrics = [self.metric] if self.metric else COMPARED
            return {metric: self.test(first, second, metric) for metric in metrics}

        return pair_tests(self.ranked, test, self.baseline)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        sample = self.models[self.ranked[0]].sample
        variant = "weighted" * (sample.weight is not None or bool(sample.stated_prevalence))
        found = [
            Finding(
                "miscalibrated_model",
                {"model": name, "problem": own.variant, **own.values},
                variant,
            )
            for name, own in self._miscalibrated.items()
        ]
        if left_out := [n for n in range(1, self.n_folds + 1) if n not in self.used]:
            values = {"count": len(left_out), "total": self.n_folds, "folds": left_out}
            found.append(Finding("one_class_folds", values))
        return (*found, *about_size(sample))

    def verdict(self) -> Iterator[Statement]:
        yield from signal_alarms({name: self.models[name] for name in self.ranked}, self.baseline)
        means = {name: self.mean(name, self.ordered_by) for name in self.ranked}
        yield from standings(means, self.ordered_by, self.tests, len(self.tests), self.baseline)
        yield from self._about_probabilities()
        if len(self.used) < self.n_folds:
            yield say("folds.left_out", count=self.n_folds - len(self.used), total=self.n_folds)
        if any(finding.code.startswith("few_") for finding in self.findings):
            yield say("verdict.rough")

    def _about_probabilities(self) -> Iterator[Statement]:
        """Resampling and class weights often leave the ranking alone and spoil these."""
        sound = [
            name
            for name in self.ranked
            if name not in self._miscalibrated
            and not run(probability_obstacle(self.models[name].sample))
        ]
        for name, finding in list(self._miscalibrated.items())[:MOST_NAMES]:
            beaten = rivals_of(self.tests, name, sound, won=True)
            met = (other for other in sound if self.baseline in (None, name, other))
            rival = next((other for other in met if other not in beaten), None)
            code = "folds.miscalibrated" if rival is None else "folds.miscalibrated_for_nothing"
            if rival is not None and rivals_of(self.tests, name, [rival], won=False):
                code = "folds.miscalibrated_and_worse"
            yield say(code, model=name, other=rival, problem=finding.variant)

    @cached_property
    def _miscalibrated(self) -> dict[Any, Finding]:
        return {
            name: finding
            for name in self.ranked
            for finding in run(about_probabilities(self.models[name]))
            if finding.code == "miscalibrated"
        }

    @cached_property
    def _evidence(self) -> Floats:
        """How many independent rows of each class the folds have tested."""
        each = [sizes_of(model.sample).evidence for model in self.used.values()]
        return np.mean(each, axis=0) * self.independent

    @cached_property
    def _influences(self) -> dict[Any, list[Influence]]:
        return {
            name: [
                ranking.influence_on(
                    model.sample, list(RANKING), ranking.coarse_cells(model.sample)
                )
                for model in models.values()
            ]
            for name, models in self.by_fold.items()
        }

    def _mean_of(self, *names: Any) -> dict[str, Contrast]:
        """By metric: the mean over the folds for one learner, or of the first minus the second."""
        if names not in self._means:
            signed = list(zip(names, (1, -1), strict=False))
            terms = (
                [term._replace(table=sign * term.table) for term in self._influences[name]]
                for name, sign in signed
            )
            within = np.mean([run(variances(fold)) for fold in zip(*terms, strict=True)], axis=0)
            unstable = float(np.mean([self.models[name].instability for name in names]))
            scale = folds.overlap_factor(unstable) / self.independent
            freedom = max(_FREEDOM_PER_ROW * float(self._evidence.min()), 1)
            self._means[names] = {
                metric: folds.mean_of_folds(
                    np.sum([sign * self.values(name, metric) for name, sign in signed], axis=0),
                    variance, freedom, scale,
                )
                for metric, variance in zip(RANKING, within.tolist(), strict=True)
            }  # fmt: skip
        return self._means[names]

    def _interval(self, name: Any, metric: str) -> Interval:
        value, variance, freedom = self._mean_of(name)[metric]
        estimate = ranking.of_mean(value, variance, self._evidence.tolist())
        limits = estimate._replace(freedom=freedom, measured=variance).limits(tail_of(0.95))
        return Interval(value, *limits, 0.95, folds.METHOD)

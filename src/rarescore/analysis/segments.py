"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from rarescore.analysis.division import Division, divide
from rarescore.analysis.findings import about_dropped_rows
from rarescore.analysis.model import Model
from rarescore.analysis.pairs import PairTest, pair_tests, ranks_of
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.segment_figures import (
    FIGURES,
    LEVEL,
    Figures,
    estimate_together,
    figures_of,
    of_each,
    spread_of_segment,
)
from rarescore.analysis.segment_tests import segment_test
from rarescore.analysis.statements import Finding, Statement, alarms, say
from rarescore.analysis.weak_segments import Weakness, weaknesses
from rarescore.arrays import ratio
from rarescore.inputs.sample import Sample
from rarescore.measures import roc
from rarescore.measures.ranking import COMPARED, RANKING
from rarescore.uncertainty import ranking
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval

# With this few, as for train, test and out of time, a report tests every pair.
_MOST_TESTED = 4
_MOST_FINDINGS = 5


class SegmentRow(NamedTuple):
    segment: Any
    rank: int | None
    n_positive: int
    n_negative: int
    prevalence: float
    roc_auc: Interval
    average_precision: Interval
    ks: Interval
    precision: Interval
    recall: Interval
    fpr: Interval
    note: str | None
    gini: Interval


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Rates are given at the whole's `point`. A segment with one class has no model."""

    point: OperatingPoint
    division: Division
    per: str | None

    @property
    def column(self) -> str | None:
        return self.division.column

    @property
    def samples(self) -> Mapping[Any, Sample]:
        return self.division.samples

    @property
    def models(self) -> Mapping[Any, Model]:
        return self.division.models

    @cached_property
    def figures(self) -> Figures:
        return figures_of(self.division, self.point.choice.cut)

    @cached_property
    def columns(self) -> dict[str, Any]:
        """By the fields of a row. An interval's column holds its estimate, low and high."""
        (limits, totals, notes), codes = self.figures, self.division.codes
        negatives, positives = self.division.counts[list(codes.values())].T
        own: dict[str, Any] = dict(zip(FIGURES, limits.swapaxes(0, 1), strict=True))
        ranks = iter(ranks_of(own["roc_auc"][~notes.astype(bool), 0].tolist()))
        own |= {
            "segment": list(codes),
            "rank": [None if note else next(ranks) for note in notes],
            "n_positive": positives,
            "n_negative": negatives,
            "prevalence": ratio(totals[:, 1], totals.sum(axis=1)),
            "note": notes.tolist(),
            "gini": roc.gini(own["roc_auc"]),
        }
        return {name: own[name] for name in SegmentRow._fields}

    @cached_property
    def rows(self) -> list[SegmentRow]:
        def cells(name: str, column: Any) -> list[Any]:
            if isinstance(column, list) or column.ndim == 1:
                return column if isinstance(column, list) else column.tolist()
            method = ranking.METHOD if name in (*RANKING, "gini") else "clopper-pearson"
            return [Interval(own, low, high, LEVEL, method) for own, low, high in column.tolist()]

        return list(map(SegmentRow, *(cells(*each) for each in self.columns.items())))

    @cached_property
    def tests(self) -> list[PairTest]:
        def test(first: Any, second: Any) -> dict[str, Difference]:
            models = self.models[first], self.models[second]
            return {metric: segment_test(*models, metric) for metric in COMPARED}

        names = list(self.models) if len(self.division.codes) <= _MOST_TESTED else []
        return [self._at_one_prevalence(each) for each in pair_tests(names, test)]

    @cached_property
    def weak(self) -> dict[Any, Weakness]:
        """By segment, the worst first. Where its ranking is weak, that is the weakness given."""
        negatives, positives = self.figures.totals.T.tolist()
        weights = dict.fromkeys(["roc_auc", "recall"], positives)
        # Segments may well differ in their false alarms, but periods should not.
        weights |= {"fpr": negatives} if self.per else {}
        # Where a table tests every pair, a ranking is weak only if it lost there.
        beaten = {_loser(test) for test in self.tests if test.better is not None}
        weak: dict[Any, Weakness] = {}
        for each in weaknesses(self.rows, weights, self._intervals):
            if each.metric != "roc_auc":
                weak.setdefault(each.segment, each)
            elif not self.tests or each.segment in beaten:
                weak[each.segment] = each
        return weak

    @cached_property
    def urgent(self) -> list[int]:
        """The rows' places: the weak, then the latest periods or the lowest ranks."""
        weak = {name: place for place, name in enumerate(self.weak)}

        def key(place: int) -> tuple[int, ...]:
            row = self.rows[place]
            rest = (-place,) if self.per else (-(row.rank or 0), -row.n_positive)
            return weak.get(row.segment, len(weak)), *rest

        return sorted(range(len(self.rows)), key=key)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        found = [
            Finding("weak_segment", {**each._asdict(), "count": len(self.weak)}, each.metric)
            for each in list(self.weak.values())[:_MOST_FINDINGS]
        ]
        values = {"count": sum(row.note is not None for row in self.rows), "total": len(self.rows)}
        found += [Finding("unranked_segments", values)] if values["count"] else []
        return (*found, *about_dropped_rows(self.point.model.provenance.n_dropped))

    def at(self, point: OperatingPoint) -> Segmentation:
        """At a report's point, unless these segments were given a threshold of their own."""
        is_open = self.point.choice.rule == "youden" and self.point.model is point.model
        is_other = point.choice.cut != self.point.choice.cut
        return replace(self, point=point) if is_open and is_other else self

    def verdict(self) -> Iterator[Statement]:
        ranked = sorted((row for row in self.rows if row.rank), key=lambda row: row.rank or 0)
        yield from (*alarms(self.findings), say("verdict.segments", count=len(self.rows)))
        if len(ranked) < 2:
            yield say("verdict.no_ranking")
        else:
            best, worst = ranked[0], ranked[-1]
            ends = {"highest": best.roc_auc.estimate, "lowest": worst.roc_auc.estimate}
            yield say("verdict.segment_range", best=best.segment, worst=worst.segment, **ends)
        if decided := [test for test in self.tests if test.better is not None]:
            test = min(decided, key=lambda test: test.p_adjusted)
            names = {"better": test.better, "worse": _loser(test)}
            yield say("verdict.segment_better", **names, metric=say(f"metric.{test.metric}"))
        elif not self.weak and len(self.rows) > 1:
            yield say("verdict.segments_alike")
        if len(self.rows) > len(ranked) >= 2:
            yield say("verdict.unranked", count=len(self.rows) - len(ranked))

    def _at_one_prevalence(self, test: PairTest) -> PairTest:
        """Average precision rises with prevalence, so a win on it must hold at the whole's too."""
        if test.better is None or RANKING[test.metric].chance is not None:
            return test
        one, other = (
            Model.of(model.sample, model.provenance, self.point.model.prevalence)
            for model in (self.models[test.better], self.models[_loser(test)])
        )
        return test if segment_test(one, other, test.metric).low > 0 else test._replace(better=None)

    def _intervals(self, names: list[Any], metric: str, level: float) -> list[Interval]:
        if metric in RANKING:
            return [self.models[name].interval(metric, level) for name in names]
        samples, cut = [self.samples[name] for name in names], self.point.choice.cut
        return of_each(
            lambda own: rate_interval(spread_of_segment(own, cut), metric, level), samples
        )

    def estimate_models(self) -> None:
        estimate_together(self.models.values())


def _loser(test: PairTest) -> Any:
    return test.second if test.better == test.first else test.first


def segment(
    point: OperatingPoint, column: Any, per: str | None = None, bins: Any = None
) -> Segmentation:
    return Segmentation(point, *divide(point.model, column, bins, per))

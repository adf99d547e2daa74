"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.findings import about_dropped_rows, about_size
from rarescore.analysis.model import Model
from rarescore.analysis.pairs import PairTest, pair_tests, ranks_of
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.segment_tests import segment_test
from rarescore.analysis.statements import Finding, Statement, alarms, say
from rarescore.analysis.weak_segments import Weakness, weaknesses
from rarescore.inputs.remote import RemoteTable
from rarescore.inputs.sample import Sample
from rarescore.measures.ranking import COMPARED, RANKING
from rarescore.runtime import in_parallel
from rarescore.tally.clusters import MOST_GROUPS
from rarescore.tally.counting import given_tally, tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.groups import RowsByGroup
from rarescore.tally.planner import Answer, ask, in_step, run
from rarescore.tally.spread import Spread
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval

MOST_SEGMENTS = 20_000
SEGMENT_RATES = ("precision", "recall", "fpr")
# With this few, as for train, test and out of time, a report tests every pair.
_MOST_TESTED = 4
_MOST_FINDINGS = 5
# A pass holds about 300 bytes for each cluster of each segment that shares it.
_MOST_CLUSTERS_AT_ONCE = 1 << 20
_UNDEFINED = Interval(np.nan, np.nan, np.nan, 0.95, "none")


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
    column: str | None
    per: str | None
    samples: Mapping[Any, Sample]
    models: Mapping[Any, Model]

    @cached_property
    def rows(self) -> list[SegmentRow]:
        rates = _of_each(self._rates, self.samples.values())
        self.estimate_models()
        rows = list(map(self._row, self.samples, rates))
        ranks = iter(ranks_of([row.roc_auc.estimate for row in rows if row.note is None]))
        return [row if row.note else row._replace(rank=next(ranks)) for row in rows]

    @cached_property
    def tests(self) -> list[PairTest]:
        def test(first: Any, second: Any) -> dict[str, Difference]:
            models = self.models[first], self.models[second]
            return {metric: segment_test(*models, metric) for metric in COMPARED}

        names = list(self.models) if len(self.samples) <= _MOST_TESTED else []
        return [self._at_one_prevalence(each) for each in pair_tests(names, test)]

    @cached_property
    def weak(self) -> dict[Any, Weakness]:
        """By segment, the worst first. Where its ranking is weak, that is the weakness given."""
        tallies = [tally_of(sample) for sample in self.samples.values()]
        weights = dict.fromkeys(["roc_auc", "recall"], tuple(each.positives for each in tallies))
        # Segments may well differ in their false alarms, but periods should not.
        weights |= {"fpr": tuple(each.negatives for each in tallies)} if self.per else {}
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
        samples = [self.samples[name] for name in names]
        return _of_each(lambda each: rate_interval(self._spread(each), metric, level), samples)

    def estimate_models(self) -> None:
        """Fill every model's cache in one pass, where each would make its own."""
        models = [model for model in self.models.values() if "estimates" not in vars(model)]
        found = _of_each(
            lambda sample: Model(sample, models[0].provenance).estimates,
            [model.sample for model in models],
        )
        for model, estimates in zip(models, found, strict=True):
            vars(model)["estimates"] = estimates

    def _rates(self, sample: Sample) -> list[Interval]:
        spread = self._spread(sample)
        return [rate_interval(spread, rate, 0.95) for rate in SEGMENT_RATES]

    def _spread(self, sample: Sample) -> Spread:
        cut = self.point.choice.cut
        return run(spread_at(sample, cut, run(totals_at(sample, cut))))

    def _row(self, name: Any, rates: list[Interval]) -> SegmentRow:
        sample, model = self.samples[name], self.models.get(name)
        tally = tally_of(sample)
        share = tally.prevalence if tally.positives + tally.negatives else np.nan
        intervals = model.compared() if model else [_UNDEFINED] * len(COMPARED)
        note = next((each.code for each in about_size(sample)), None) if model else "one_class"
        gini = model.interval("gini") if model else _UNDEFINED
        sizes = sample.n_positive, sample.n_negative, share
        return SegmentRow._make([name, None, *sizes, *intervals, *rates, note, gini])


def _of_each(work: Callable[[Sample], Answer], samples: Iterable[Sample]) -> list[Answer]:
    """In shared passes, for as many segments at once as their clusters leave room for."""
    rounds: list[list[Sample]] = [[]]
    held = 0
    for sample in samples:
        clusters = 0 if sample.cluster is None else min(sample.rows.size, MOST_GROUPS)
        if (held := held + clusters) > _MOST_CLUSTERS_AT_ONCE:
            rounds.append([])
            held = clusters
        rounds[-1].append(sample)
    return [found for each in rounds for found in in_step(work, each)]


def _loser(test: PairTest) -> Any:
    return test.second if test.better == test.first else test.first


def segment(point: OperatingPoint, column: Any, per: str | None = None) -> Segmentation:
    sample = point.model.sample
    key = f"segment {len(sample.rows.filters)}"  # a segment may be split again
    rows, names = sample.rows.with_categories(key, column, "segments", per=per, limit=MOST_SEGMENTS)
    counts = run(ask(sample.with_columns(rows=rows), RowsByGroup(key, len(names))))
    gap_name = "(missing)"
    while gap_name in names:  # the data may use that very text
        gap_name = f"({gap_name})"
    # Negatives keep the whole's factor, so a segment's own prevalence is an estimate again.
    samples = {
        gap_name if name is None else name: sample.with_columns(
            rows=part, n_positive=int(positives), stated_prevalence=None
        )
        for name, part, positives in zip(
            names, rows.split(key, counts.sum(1)), counts[:, 1], strict=True
        )
        if part.count
    }
    each = in_step if isinstance(rows.table, RemoteTable) else in_parallel
    tallies = list(each(given_tally, list(samples.values())))
    provenance = replace(point.model.provenance, n_dropped=0, left_out={})
    models = {
        name: Model(samples[name], provenance)
        for name, tally in zip(samples, tallies, strict=True)
        if tally.positives and tally.negatives
    }
    title = column if isinstance(column, str) else getattr(column, "name", None)
    return Segmentation(point, None if title is None else str(title), per, samples, models)

"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.findings import about_dropped_rows, about_size
from rarescore.analysis.model import Model
from rarescore.analysis.pairs import PairTest, pair_tests
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.segment_tests import segment_test
from rarescore.analysis.statements import Finding, Statement, say
from rarescore.inputs.sample import Sample
from rarescore.measures.ranking import COMPARED
from rarescore.runtime import in_parallel
from rarescore.tally.counting import given_tally, tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.groups import RowsByGroup
from rarescore.tally.planner import ask, run
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval

MOST_SEGMENTS = 20_000
SEGMENT_RATES = ("precision", "recall", "fpr")
# With this few, as for train, test and out of time, a report tests every pair.
_MOST_TESTED = 4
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
        rows = [self._row(name) for name in self.samples]
        ranked = [place for place, row in enumerate(rows) if row.note is None]
        for rank, place in enumerate(sorted(ranked, key=lambda i: -rows[i].roc_auc.estimate), 1):
            rows[place] = rows[place]._replace(rank=rank)
        return rows

    @cached_property
    def tests(self) -> list[PairTest]:
        def test(first: Any, second: Any) -> dict[str, Difference]:
            models = self.models[first], self.models[second]
            return {metric: segment_test(*models, metric) for metric in COMPARED}

        return pair_tests(list(self.models) if len(self.samples) <= _MOST_TESTED else [], test)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        values = {"count": sum(row.note is not None for row in self.rows), "total": len(self.rows)}
        own = [Finding("unranked_segments", values)] if values["count"] else []
        return (*own, *about_dropped_rows(self.point.model.provenance.n_dropped))

    def verdict(self) -> Iterator[Statement]:
        ranked = sorted((row for row in self.rows if row.rank), key=lambda row: row.rank or 0)
        yield say("verdict.segments", count=len(self.rows))
        if len(ranked) < 2:
            yield from (say("verdict.no_ranking"), say("verdict.rough"))
            return
        best, worst = ranked[0], ranked[-1]
        ends = {"highest": best.roc_auc.estimate, "lowest": worst.roc_auc.estimate}
        yield say("verdict.segment_range", best=best.segment, worst=worst.segment, **ends)
        are_apart = best.roc_auc.low > worst.roc_auc.high
        yield say("verdict.segments_apart" if are_apart else "verdict.segments_overlap")
        if len(ranked) < len(self.rows):
            yield say("verdict.unranked", count=len(self.rows) - len(ranked))

    def _row(self, name: Any) -> SegmentRow:
        sample, model, cut = self.samples[name], self.models.get(name), self.point.choice.cut
        tally, spread = tally_of(sample), run(spread_at(sample, cut, run(totals_at(sample, cut))))
        share = tally.prevalence if tally.positives + tally.negatives else np.nan
        intervals = model.compared() if model else [_UNDEFINED] * len(COMPARED)
        intervals += [rate_interval(spread, rate, 0.95) for rate in SEGMENT_RATES]
        note = next((each.code for each in about_size(sample)), None) if model else "one_class"
        sizes = sample.n_positive, sample.n_negative, share
        return SegmentRow._make([name, None, *sizes, *intervals, note])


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
    tallies = list(in_parallel(given_tally, list(samples.values())))
    provenance = replace(point.model.provenance, n_dropped=0)
    models = {
        name: Model(samples[name], provenance)
        for name, tally in zip(samples, tallies, strict=True)
        if tally.positives and tally.negatives
    }
    title = column if isinstance(column, str) else getattr(column, "name", None)
    return Segmentation(point, None if title is None else str(title), per, samples, models)

"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.results.document import document, what_was_evaluated
from rarescore.results.evaluation import Evaluation
from rarescore.results.findings import Finding, about_dropped_rows, about_size
from rarescore.results.intervals import RANKED_ON, check_method
from rarescore.results.point import Point
from rarescore.results.several import Several, UnknownNameError, ranked_figures
from rarescore.results.table import Table
from rarescore.runtime import in_parallel
from rarescore.tally.counting import given_tally, tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.groups import rows_by_group
from rarescore.uncertainty import differences
from rarescore.uncertainty.differences import Difference
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval

if TYPE_CHECKING:
    from rarescore.output.views import Document, Report

MOST_SEGMENTS = 20_000
MISSING_NAME = "(missing)"
# With this few, as for train, test and out of time, a report tests every pair.
_MOST_TESTED = 4
_RATES = ("precision", "recall", "fpr")
_UNDEFINED = Interval(np.nan, np.nan, np.nan, 0.95, "none")


class Segments(Several):
    """Evaluations by segment. One with a single class has none, but has its row in the table."""

    threshold: Any
    """Where every segment's rates are given."""

    _whole: Evaluation
    _point: Point
    _samples: dict[Any, Sample]
    _column: str | None
    _per: str | None

    def __init__(self, whole: Evaluation, column: Any, per: str | None, threshold: Any) -> None:
        sample = whole._sample
        key = f"segment {len(sample.rows.filters)}"  # a segment may be split again
        rows, names = sample.rows.with_categories(
            key, column, "segments", per=per, limit=MOST_SEGMENTS
        )
        counts = rows_by_group(replace(sample, rows=rows), key, len(names))
        gap_name = MISSING_NAME
        while gap_name in names:  # the data may use that very text
            gap_name = f"({gap_name})"
        # Negatives keep the whole's factor, so a segment's own prevalence is an estimate again.
        samples = {
            gap_name if name is None else name: replace(
                sample, rows=part, n_positive=int(positives), stated_prevalence=None, memo={}
            )
            for name, part, positives in zip(
                names, rows.split(key, counts.sum(1)), counts[:, 1], strict=True
            )
            if part.count
        }
        tallies = in_parallel(given_tally, list(samples.values()))
        provenance = replace(whole._provenance, n_dropped=0)
        members = {
            name: Evaluation(samples[name], provenance)
            for name, tally in zip(samples, list(tallies), strict=True)
            if tally.positives and tally.negatives
        }
        if isinstance(threshold, Point) and threshold._evaluation is not whole:
            threshold = whole.at(threshold.threshold)  # its cut is on another model's scale
        if not isinstance(threshold, Point):
            threshold = (
                whole.choose(maximize="youden") if threshold is None else whole.at(threshold)
            )
        title = column if isinstance(column, str) else getattr(column, "name", None)
        self._set(threshold=threshold.threshold, _point=threshold, _whole=whole, _per=per)
        self._set(_samples=samples, _members=members, _column=None if title is None else str(title))

    def __getitem__(self, name: Any) -> Evaluation:
        if name in self._samples and name not in self._members:
            raise UnknownNameError(
                f"Segment {quoted(name)} has only one class, so it has no ranking figures. "
                "Its counts and rates are in table()."
            )
        return super().__getitem__(name)

    def table(self) -> Table:
        """Each segment's figures with intervals, and its rates at the shared threshold."""
        return self._table

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        unranked = sum(note is not None for note in self._table["note"])
        values = {"count": unranked, "total": len(self._samples)}
        own = [Finding("unranked_segments", values)] if unranked else []
        return (*own, *about_dropped_rows(self._whole.n_dropped))

    def test(
        self,
        first: Any,
        second: Any,
        metric: str = "roc_auc",
        method: str | None = None,
        *,
        level: float = 0.95,
    ) -> Difference:
        """Test two segments as independent samples. `method` may be "delong"."""
        check_method(metric, method)
        if metric == "gini":
            return self.test(first, second, "roc_auc", method, level=level).times(2)
        if method == "bootstrap":
            raise InputError(f"Segments have no bootstrap test. Leave out {option('method')}.")
        one, other = self[first], self[second]
        if method == "delong":
            return differences.independent_delong(one._sample, other._sample, level)
        return differences.independent(one._estimates[metric], other._estimates[metric], level)

    def to_dict(self, *, lang: str = "en") -> Document:
        body = what_was_evaluated(self._whole._sample, self._whole._provenance) | self._section()
        return document("segments", body, self.findings, lang)

    def _section(self) -> dict[str, Any]:
        from rarescore.results.comparison import tests_table

        names = list(self) if len(self._samples) <= _MOST_TESTED else []
        return {
            "by": self._column,
            "per": self._per,
            "threshold": self.threshold,
            "threshold_text": self._point.threshold_text,
            "table": self._table,
            "tests": tests_table(names, lambda a, b: {m: self.test(a, b, m) for m in RANKED_ON}),
        }

    @cached_property
    def _table(self) -> Table:
        rows = [self._row(name) for name in self._samples]
        ranked = [row for row in rows if row["note"] is None]
        for rank, row in enumerate(sorted(ranked, key=lambda row: -row["roc_auc"].estimate), 1):
            row["rank"] = rank
        return Table.of_rows(rows)

    def _row(self, name: Any) -> dict[str, Any]:
        sample, ev = self._samples[name], self._members.get(name)
        tally, cut = tally_of(sample), self._point._choice.cut
        spread = spread_at(sample, cut, totals_at(sample, cut))
        doubts = [finding.code for finding in about_size(sample)]
        return {
            "segment": name,
            "rank": None,
            "n_positive": sample.n_positive,
            "n_negative": sample.n_negative,
            "prevalence": tally.prevalence if tally.positives + tally.negatives else np.nan,
            **(dict.fromkeys(RANKED_ON, _UNDEFINED) if ev is None else ranked_figures(ev)),
            **{rate: rate_interval(spread, rate, 0.95) for rate in _RATES},
            "note": "one_class" if ev is None else next(iter(doubts), None),
        }

    def _report(self, *, lang: str = "en", full: bool = True, **contents: Any) -> Report:
        from rarescore.output.views import Report

        described = self.to_dict(lang=lang, **contents)
        return Report(described, self._views(self._marked), inputs=self._inputs)

    def _charts(self, **contents: Any) -> Mapping[str, Callable[[], list[Any]]]:
        overlays = super()._charts(**{"threshold": self._marked} | contents)
        return {"segments": lambda: [self.to_dict()], **overlays}

    @property
    def _marked(self) -> Any:
        """The shared threshold in its short spelling, for the charts' legends."""
        text = self._point.threshold_text
        return float(text) if text and isinstance(self.threshold, float) else self.threshold

    @property
    def _inputs(self) -> tuple[Path, ...]:
        return self._whole._inputs

"""One model on each part of the rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from rarescore.analysis.evaluation import flagged_scores
from rarescore.analysis.pairs import PairTest
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.samples import in_order_of_use
from rarescore.analysis.segment_figures import SEGMENT_RATES
from rarescore.analysis.segments import Segmentation, SegmentRow, segment
from rarescore.analysis.statements import Finding
from rarescore.measures.ranking import COMPARED
from rarescore.report.charts import Chart, Named, Plot
from rarescore.report.formats import printable
from rarescore.report.interval_charts import MOST_PERIODS, Estimates, estimates_chart, trend_chart
from rarescore.report.sections.differences import DifferencesSection
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table, metrics_by_row
from rarescore.report.writer import SUMMARY_ROWS, Writer
from rarescore.tally.planner import Plan

# The metrics on which each weakness shows.
_SHOWS = {
    "roc_auc": ("roc_auc", "average_precision", "recall", "precision"),
    "recall": ("recall",),
    "fpr": ("precision",),
}


class Segmented(NamedTuple):
    parts: Segmentation
    threshold_text: str | None
    has_own_threshold: bool


def segments_at(point: OperatingPoint, by: Any) -> Segmentation:
    return by.at(point) if isinstance(by, Segmentation) else segment(point, by)


def _segments_chart(write: Writer, items: Named, *, is_trend: bool) -> Chart:
    """A trade that compares by Gini sees that in place of ROC AUC."""
    estimates = items[-1][1]
    if estimates.metric == "roc_auc" and "gini" in write.field.compared:
        estimates = estimates._replace(metric="gini")
    return (trend_chart if is_trend else estimates_chart)(write, [(None, estimates)])


def _in_gini(test: PairTest) -> PairTest:
    if test.metric != "roc_auc":
        return test
    return test._replace(
        metric="gini", difference=2 * test.difference, low=2 * test.low, high=2 * test.high
    )


class SegmentsSection(OptionalSection):
    name = "segments"
    values: Segmented

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        parts = segments_at(point, setting)
        is_own = parts.point.choice.cut != point.choice.cut
        return Segmented(parts, (yield from parts.point.text()), is_own)

    def content(self) -> Mapping[str, Any]:
        parts, text, _ = self.values
        shared = {"threshold": parts.point.threshold, "threshold_text": text}
        tables = {"table": parts.rows, "tests": parts.tests}
        return {"by": parts.column, "per": parts.per, **shared, **tables}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        return metrics_by_row(self.values.parts.rows, "segment")

    def findings(self) -> Sequence[Finding]:
        return self.values.parts.findings

    def facts(self, write: Writer) -> Mapping[str, str]:
        column, per = self.values.parts.column, self.values.parts.per
        by = printable(column, 200)
        by = write("word.by_period", by=by, period=write(f"period.{per}")) if per else by
        return {} if column is None else {"by": by}

    def plots(self) -> list[Plot]:
        per = self.values.parts.per
        metrics = "roc_auc", "recall", "precision" if per else "average_precision"
        draw = partial(_segments_chart, is_trend=bool(per))
        return [Plot(draw, [(None, self._estimates(metric))]) for metric in metrics]

    def telling_plot(self) -> Plot:
        """The one on which the worst weakness shows."""
        worst = next((each.metric for each in self.values.parts.weak.values()), "roc_auc")
        return self.plots()[list(_SHOWS).index(worst)]

    def tables(self, write: Writer) -> Iterator[Table]:
        parts, text, has_own_threshold = self.values
        # A page lists the same periods as it draws.
        is_drawn = parts.per and (write.most_rows or 0) > SUMMARY_ROWS
        places = self._estimates("").places(MOST_PERIODS if is_drawn else write.most_rows)
        shown = {parts.rows[place].segment: parts.rows[place] for place in places}
        names = in_order_of_use(shown) if write.field.has_samples else shown
        rows = [self._cells(write, shown[name]) for name in names]
        sizes = {"shown": len(rows), "total": len(parts.rows)}
        cut = [write("note.cut_periods" if parts.per else "note.cut_segments", **sizes)]
        cut *= len(rows) < len(parts.rows)
        whole, note = write.uncut(), "note" * any(row["note"] for row in rows)
        metrics = " ".join(write.field.compared or COMPARED)
        columns = f"segment rank n_positive n_negative prevalence {note} {metrics}"
        yield whole.table("segments", rows, columns, *cut)
        key = "note.own_threshold" if has_own_threshold else "note.shared_threshold"
        shared = write(key, scores=flagged_scores(parts.point.model, text))
        columns = " ".join(["segment", "note" * bool(parts.weak), *SEGMENT_RATES])
        yield whole.table("segment_rates", rows, columns, shared, *cut)
        tests = map(_in_gini, parts.tests) if "gini" in write.field.compared else parts.tests
        yield from DifferencesSection(list(tests)).tables(write)

    def methods(self, write: Writer) -> Iterator[str]:
        return DifferencesSection(self.values.parts.tests).methods(write)

    def _estimates(self, metric: str) -> Estimates:
        parts = self.values.parts
        weak = [name for name, each in parts.weak.items() if metric in _SHOWS[each.metric]]
        return Estimates(parts.rows, "segment", metric, parts.urgent, weak)

    def _cells(self, write: Writer, row: SegmentRow) -> dict[str, Any]:
        weak = self.values.parts.weak.get(row.segment)
        note = f"weak_{weak.metric}" if weak else row.note
        cell = note and Cell(write(f"word.{note}"), "alarm" if weak else "text")
        return {**row._asdict(), "rank": row.rank or Cell(None), "note": cell}

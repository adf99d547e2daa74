"""The imbalance experiment: what moves and what stays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rarescore.analysis.statements import Statement
from rarescore.report.charts import Plot
from rarescore.report.confusion import class_table, confusion_table
from rarescore.report.report import Report, Section
from rarescore.report.tables import Table, cell_of
from rarescore.report.writer import Writer


@dataclass(frozen=True)
class LessonSection(Section):
    lesson: tuple[Statement, ...]
    reports: Mapping[str, Report]

    def json(self) -> Mapping[str, Any]:
        return {**self.reports, "lesson": self.lesson}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        return {name: report.metrics() for name, report in self.reports.items()}

    def remarks(self, write: Writer) -> Iterator[str]:
        label = write("word.ten_times_negatives")
        for finding in self.reports["ten_times_negatives"].findings():
            if text := write.finding(finding):
                yield write("join.label", label=label, text=text)

    def tables(self, write: Writer) -> Iterator[Table]:
        metrics = [report.metrics() for report in self.reports.values()]
        keys = {
            name: name
            for name in ("n_positive", "n_negative", "roc_auc", "ks", "average_precision")
        }
        keys |= {name: f"{name}_at_half" for name in ("recall", "precision")}
        rows = [
            [write.cell(f"column.{key}"), *(cell_of(each[name], name) for each in metrics)]
            for name, key in keys.items()
        ]
        headings = [write("column.figure"), *(write(f"word.{key}") for key in self.reports)]
        yield Table(write("table.demo"), headings, rows)


@dataclass(frozen=True)
class AtHalfSection(Section):
    """A plot of each test set's confusion matrix."""

    name = "at_half"
    matrices: Mapping[str, Plot]

    def plots(self) -> Sequence[Plot]:
        return list(self.matrices.values())

    def tables(self, write: Writer) -> Iterator[Table]:
        for key, plot in self.matrices.items():
            matrix = plot.items[0][1]
            point = matrix.mark.point
            rates = class_table(write, point.class_report(), point.model)
            for table in confusion_table(write, matrix), rates:
                yield replace(table, title=write.qualified(table.title, write(f"word.{key}_short")))

"""Many classes: the averages, each class against the rest, and the predicted classes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rarescore.analysis.classes import AVERAGED, AVERAGES, Averaged, Classes, ClassRow
from rarescore.analysis.model import Model
from rarescore.analysis.statements import Finding
from rarescore.measures.confusion import class_report
from rarescore.measures.ranking import COMPARED
from rarescore.report.charts import Plot
from rarescore.report.confusion import Matrix, class_table, confusion_chart, confusion_table
from rarescore.report.interval_charts import Estimates, estimates_chart
from rarescore.report.report import Section
from rarescore.report.sections.source import SourceSection, selection
from rarescore.report.tables import Cell, Table, metrics_by_row
from rarescore.report.writer import Writer
from rarescore.uncertainty.interval import Interval


def shared_source(each: Averaged, findings: tuple[Finding, ...]) -> SourceSection:
    """What is true of the rows, whichever class or label is the positive."""
    first, origin = next(iter(each.models.values())), each.provenance
    scores = [origin.names.get(sample.score) for sample in each.samples]
    source = SourceSection.of(first, findings, scores=scores if any(scores) else None)
    values = {key: source.values[key] for key in ("n_dropped", "direction")}
    return replace(
        source, values={"n_rows": first.sample.rows.count, **values, **selection(origin)}
    )


@dataclass(frozen=True)
class AveragesSection(Section):
    intervals: Mapping[str, Interval]

    def json(self) -> Mapping[str, Any]:
        return {"accuracy": self.intervals["accuracy"].estimate, "intervals": self.intervals}

    def metrics(self) -> Mapping[str, Any]:
        return self.intervals

    def tables(self, write: Writer) -> Iterator[Table]:
        rows, note = write.explained(self.intervals), write("note.macro")
        yield write.table("figures", rows, "figure value meaning", note, is_cards=True)

    def interval_methods(self) -> Mapping[str, str]:
        return {name: interval.method for name, interval in self.intervals.items()}


@dataclass(frozen=True)
class ClassesSection(Section):
    name = "classes"
    classes: Classes

    def json(self) -> Mapping[str, Any]:
        rest, areas = map(self.classes.averages, AVERAGED)
        pairs = {average: self.classes.roc_auc("ovo", average) for average in AVERAGES[:2]}
        aucs = {"ovr": rest, "ovo": pairs}
        return {"roc_auc": aucs, "average_precision": areas, "table": self.classes.rows}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        return metrics_by_row(self.classes.rows, "label")

    def plots(self) -> list[Plot]:
        rows, urgent = self.classes.rows, self.classes.urgent
        each = (Estimates(rows, "label", metric, urgent) for metric in COMPARED)
        return [Plot(estimates_chart, [(None, estimates)]) for estimates in each]

    def tables(self, write: Writer) -> Iterator[Table]:
        aucs, areas, _ = self.json().values()
        rows = [
            {"figure": write.cell("column.roc_auc_ovr"), **aucs["ovr"]},
            {"figure": write.cell("column.roc_auc_ovo"), **aucs["ovo"], "micro": Cell(None)},
            {"figure": write.cell("column.average_precision"), **areas},
        ]
        yield write.table("averages", rows, " ".join(["figure", *AVERAGES]))
        yield write.table("classes", self.classes.rows, " ".join(ClassRow._fields))


@dataclass(frozen=True)
class PredictionsSection(Section):
    name = "predictions"
    matrix: Matrix
    model: Model

    def json(self) -> Mapping[str, Any]:
        labels, counts, _ = self.matrix
        return {"labels": labels, "confusion": counts, "report": class_report(counts, labels)}

    def plots(self) -> list[Plot]:
        return [Plot(confusion_chart, [(None, self.matrix)])]

    def tables(self, write: Writer) -> Iterator[Table]:
        yield confusion_table(write, self.matrix)
        yield class_table(write, self.json()["report"], self.model)

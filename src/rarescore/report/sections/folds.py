"""Learners across folds: their means, their curves, and each fold's figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rarescore.analysis.folds import FoldRivals
from rarescore.analysis.requirements import DIFFERENCE
from rarescore.measures.ranking import COMPARED
from rarescore.report.charts import Plot
from rarescore.report.formats import printable
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table, metrics_by_row
from rarescore.report.writer import Writer
from rarescore.uncertainty.folds import METHOD


@dataclass(frozen=True)
class FoldMeansSection(Section):
    rivals: FoldRivals

    def json(self) -> Mapping[str, Any]:
        own = self.rivals
        return {**self.metrics(), "metric": own.metric, "baseline": own.baseline, "table": own.rows}

    def metrics(self) -> Mapping[str, Any]:
        return {"n_folds": self.rivals.n_folds, "n_folds_used": len(self.rivals.used)}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        rivals, each = self.rivals, metrics_by_row(self.rivals.rows, "model")
        if rivals.baseline is not None:
            for name in each.keys() - {rivals.baseline}:
                for metric in COMPARED:
                    test = rivals.test(name, rivals.baseline, metric)
                    each[name][metric + DIFFERENCE] = test.interval
        return each

    def facts(self, write: Writer) -> Mapping[str, str]:
        own, used = self.rivals, len(self.rivals.used)
        key = "folds.some" if used < own.n_folds else "folds.all"
        facts = {"folds": write(key, used=used, total=own.n_folds)}
        facts |= {"metric": write(f"column.{own.metric}")} if own.metric else {}
        return facts | ({} if own.baseline is None else {"baseline": printable(own.baseline, 200)})

    def tables(self, write: Writer) -> Iterator[Table]:
        columns = " ".join(["model", *COMPARED])
        yield write.table("fold_means", self.rivals.rows, columns, write("note.fold_means"))

    def methods(self, write: Writer) -> Iterator[str]:
        yield write("method.folds")

    def paper(self, write: Writer) -> Iterator[str]:
        yield write("paper.cross_validated", count=len(self.rivals.used))

    def interval_methods(self) -> Mapping[str, str]:
        return dict.fromkeys(COMPARED, METHOD)


@dataclass(frozen=True)
class ByFoldSection(Section):
    name = "folds"
    rivals: FoldRivals
    charts: Sequence[Plot]

    def json(self) -> Mapping[str, Any]:
        return {"folds": self.rivals.fold_rows()}

    def lead(self, write: Writer) -> str:
        shown, total = len(self.charts[0].items), len(self.rivals.models)
        cut = [write("folds.best_drawn", shown=shown, total=total)] * (shown < total)
        return write("join.sentences").join([super().lead(write), *cut])

    def plots(self) -> Sequence[Plot]:
        return self.charts

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [
            {**row._asdict(), "fold": Cell(row.fold, "count")} for row in self.rivals.fold_rows()
        ]
        columns = " ".join(["model fold n_positive n_negative", *COMPARED])
        yield write.table("folds", rows, columns, is_detail=True, is_folded=True, is_grouped=True)

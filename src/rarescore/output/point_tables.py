"""The tables of operating points, and the means by which every table is described."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rarescore.output.cells import Cell, Table, cell_of
from rarescore.output.language import Words
from rarescore.output.wording import period_name, rule_name

if TYPE_CHECKING:
    from rarescore.output.views import Document

_COUNTS = ("tp", "fp", "fn", "tn")
_RATES = (
    *("precision", "recall", "specificity", "fpr", "fnr", "npv", "f1", "mcc", "accuracy"),
    *("balanced_accuracy", "youden", "g_mean", "lift"),
)
_MOST_CLASSES_SHOWN = 15


@dataclass(frozen=True)
class PointTables:
    """Describes tables in one language, cut to `most_rows` if that is given."""

    words: Words
    most_rows: int | None = None

    def _table(
        self,
        section: str,
        title: str,
        records: Sequence[Mapping[str, Any]],
        keys: Sequence[str],
        *notes: str,
    ) -> Table:
        """A record's value is used as it is if it is already a Cell."""
        shown = records[: self.most_rows]
        if len(shown) < len(records):
            notes = (*notes, self.words("note.cut", shown=len(shown), total=len(records)))
        rows = [
            [cell if isinstance(cell := r.get(key), Cell) else cell_of(r, key) for key in keys]
            for r in shown
        ]
        headings = [self.words(f"column.{key}") for key in keys]
        return Table(section, self.words(f"table.{title}"), headings, rows, notes)

    def _say(self, key: str, **values: Any) -> Cell:
        return Cell(self.words(key, **values))

    def _named_values(self, record: Document, keys: Sequence[str]) -> list[Document]:
        return [{"figure": self._say(f"column.{k}"), "value": cell_of(record, k)} for k in keys]

    def _explained(self, record: Document, keys: Sequence[str]) -> list[Document]:
        rows = zip(keys, self._named_values(record, keys), strict=True)
        return [{**row, "meaning": self._say(f"meaning.{key}")} for key, row in rows]

    def threshold_cell(self, text: str | None) -> Cell:
        return self._say("word.flag_nothing") if text is None else Cell(text, "threshold")

    def counts(self, points: Sequence[Document], names: Sequence[Cell] = ()) -> Table:
        """`names` replace the rules' names, for points that belong to different models."""
        records = []
        for point, name in zip(points, names or self._rule_names(points), strict=True):
            threshold = self.threshold_cell(point["threshold_text"])
            if (varies := point["validation"]) and threshold.is_number:
                limits = (varies["threshold_low"], varies["threshold_high"])
                threshold = threshold._replace(limits=limits)
            records.append({**point, "point": name, "threshold": threshold})
        note = self.words("note.counts")
        return self._table("points", "counts", records, ["point", "threshold", *_COUNTS], note)

    def rates(self, points: Sequence[Document], names: Sequence[Cell] = ()) -> Table:
        records = []
        for point, name in zip(points, names or self._rule_names(points), strict=True):
            records.append({**point, "point": name})
            if point["validation"]:
                aside = Cell(self.words("column.out_of_sample"), "aside")
                records.append({**point["validation"]["out_of_sample"], "point": aside})
        return self._table("points", "rates", records, ["point", "precision", "recall", "f1"])

    def costs(self, points: Sequence[Document], names: Sequence[Cell] = ()) -> Table:
        records = []
        for point, name in zip(points, names or self._rule_names(points), strict=True):
            unseen = point["validation"]["out_of_sample"]["cost"] if point["validation"] else None
            records.append({**point, "point": name, "out_of_sample": Cell(unseen, "amount")})
        priced = [record for record in records if record["cost"] is not None]
        unseen_column = ["out_of_sample"] if any(point["validation"] for point in points) else []
        return self._table("points", "costs", priced, ["point", "cost", *unseen_column, "saving"])

    def _rule_names(self, points: Sequence[Document]) -> list[Cell]:
        return [Cell(rule_name(point["rule"], self.words)) for point in points]

    def chosen_point(self, point: Document) -> Table:
        keys = ["flagged", "precision", "recall", "specificity", "fpr", "f1"]
        keys += ["cost", "saving"] if point["cost"] is not None else []
        records = self._named_values(point, keys)
        columns = ["figure", "value"]
        if point["validation"]:
            columns.append("out_of_sample")
            unseen = point["validation"]["out_of_sample"]
            for key, record in zip(keys, records, strict=True):
                record["out_of_sample"] = cell_of(unseen, key) if key in unseen else Cell(None)
        return self._table("points", "chosen_point", records, columns)

    def every_rate(self, points: Sequence[Document]) -> Table:
        headings = [self.words("column.figure"), *(name.value for name in self._rule_names(points))]
        rows = [
            [self._say(f"column.{key}"), *(cell_of(point, key) for point in points)]
            for key in ("flagged", *_RATES)
        ]
        return Table("points", self.words("table.every_rate"), headings, rows, detail=True)

    def periods(self, periods: Document) -> Table:
        record = {**periods, "per": Cell(period_name(periods["per"], self.words))}
        keys = ["per", "count", "mean_flagged", "most_flagged", "overflow_share"]
        return self._table("points", "periods", [record], keys)

    def class_report(self, report: Sequence[Document], section: str = "points") -> Table:
        *classes, macro, weighted = report
        averages = [
            {**macro, "label": self.words("word.macro")},
            {**weighted, "label": self.words("word.weighted")},
        ]
        keys = ["label", "precision", "recall", "f1", "support"]
        table = self._table(section, "class_report", classes, keys)
        return replace(
            table, rows=[*table.rows, *([cell_of(row, key) for key in keys] for row in averages)]
        )

    def confusion(
        self, labels: Sequence[object], matrix: Sequence[Sequence[float]], section: str
    ) -> Table:
        notes = []
        if self.most_rows and len(labels) > _MOST_CLASSES_SHOWN:
            notes = [self.words("note.cut_classes", shown=_MOST_CLASSES_SHOWN, total=len(labels))]
            labels = labels[:_MOST_CLASSES_SHOWN]
        rows = [
            [Cell(label), *(Cell(count, "count") for count in counts[: len(labels)])]
            for label, counts in zip(labels, matrix, strict=False)
        ]
        headings = [self.words("column.true_by_predicted"), *map(str, labels)]
        return Table(section, self.words("table.confusion"), headings, rows, notes)

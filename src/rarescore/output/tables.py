"""The one description of each table, for the terminal, notebook, page and workbook alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rarescore.output.cells import Cell, Table, cell_of
from rarescore.output.language import Words
from rarescore.output.wording import period_name, rule_name

if TYPE_CHECKING:
    from rarescore.output.views import Document

RANKING_FIGURES = ("roc_auc", "average_precision", "ks")
_COUNTS = ("tp", "fp", "fn", "tn")
_RATES = (
    *("precision", "recall", "specificity", "fpr", "fnr", "npv", "f1", "mcc", "accuracy"),
    *("balanced_accuracy", "youden", "g_mean", "lift"),
)
_MOST_CLASSES_SHOWN = 15


@dataclass(frozen=True)
class Tables:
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

    def figures(self, evaluation: Document) -> Table:
        prevalence = evaluation["prevalence"]
        chance = {"roc_auc": 0.5, "average_precision": prevalence, "ks": 0}
        chance |= {"gini": 0, "pr_auc": prevalence}
        records = self._explained(evaluation, list(chance))
        for record, level in zip(records, chance.values(), strict=True):
            record["chance"] = level
        return self._table("cards", "figures", records, ["figure", "value", "chance", "meaning"])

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
        return self._table("points", "costs", priced, ["point", "cost", "out_of_sample", "saving"])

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

    def gains(self, bands: Sequence[Document]) -> Table:
        records = [
            {
                **band,
                "band": Cell(band["band"]),
                "rank_break": self._say("word.yes") if band["rank_break"] else Cell(None),
            }
            for band in bands
        ]
        keys = ["band", "score_min", "score_max", "rows", "positives", "rate", "cumulative_share"]
        keys += ["capture", "lift", "cumulative_lift", "ks"]
        if not any(band["rank_break"] for band in bands):
            return self._table("gains", "gains", records, keys, self.words("note.no_rank_break"))
        note = self.words("note.rank_break")
        return self._table("gains", "gains", records, [*keys, "rank_break"], note)

    def calibration(self, section: Document) -> Iterator[Table]:
        figures = self._explained(
            section, ["brier", "log_loss", "intercept", "slope", "in_the_large"]
        )
        yield self._table("calibration", "calibration", figures, ["figure", "value", "meaning"])
        bins = [{**row, "bin": Cell(row["bin"])} for row in section["table"]]
        keys = ["bin", "score_min", "score_max", "rows", "positives", "expected", "observed"]
        yield self._table("calibration", "reliability", bins, keys)

    def net_benefit(self, rows: Sequence[Document]) -> Table:
        records = [
            {
                **row,
                "risk_threshold": Cell(row["threshold"], "share"),
                "model": cell_of(row, "model", "figure"),
            }
            for row in rows
        ]
        keys = ["risk_threshold", "model", "treat_all", "treat_none"]
        return self._table("net_benefit", "net_benefit", records, keys)

    def partial_auc(self, section: Document) -> Table:
        areas = {key: section[key] for key in ("raw", "standardized")}
        record = {key: area["estimate"] for key, area in areas.items()}
        record |= {"intervals": areas, "max_fpr": section["max_fpr"]}
        return self._table("partial_auc", "partial_auc", [record], ["max_fpr", *areas])

    def segments(self, section: Document) -> Iterator[Table]:
        records = [
            {
                **row,
                "rank": Cell(None) if row["rank"] is None else cell_of(row, "rank"),
                "note": self._say(f"word.{row['note']}") if row["note"] else Cell(None),
            }
            for row in section["table"]
        ]
        sizes = ["segment", "rank", "n_positive", "n_negative", "prevalence"]
        sizes += ["note"] if any(row["note"] for row in section["table"]) else []
        yield self._table("segments", "segments", records, [*sizes, *RANKING_FIGURES])
        threshold = self.threshold_cell(section["threshold_text"]).text
        note = self.words("note.shared_threshold", threshold=threshold)
        keys = ["segment", "precision", "recall", "fpr"]
        yield self._table("segments", "segment_rates", records, keys, note)
        if section.get("tests"):
            yield self.tests(section["tests"], "segments")

    def models(self, rows: Sequence[Document], prevalence: float) -> Table:
        note = self.words("note.chance", prevalence=prevalence)
        return self._table("figures", "models", rows, ["model", *RANKING_FIGURES], note)

    def tests(self, tests: Sequence[Document], section: str) -> Table:
        records = [
            {
                **test,
                "pair": Cell(f"{test['first']} - {test['second']}"),
                "figure": self._say(f"column.{test['metric']}"),
                "difference": Cell(
                    test["difference"],
                    "amount" if test["metric"] == "cost" else "signed",
                    (test["low"], test["high"]),
                ),
                "better": self.words("word.unclear") if test["better"] is None else test["better"],
            }
            for test in tests
        ]
        keys = ["pair", "figure", "difference", "p_value", "p_adjusted", "better"]
        table = self._table(section, "tests", records, keys, self.words("note.holm"))
        return replace(table, grouped=True)

    def stability(self, document: Document) -> Iterator[Table]:
        figures = self._explained(document, ["psi"])
        yield self._table("cards", "figures", figures, ["figure", "value", "meaning"])
        records = [
            {
                **row,
                "bin": Cell(row["bin"]),
                **{end: Cell(None) for end in ("lower", "upper") if row[end] is None},
            }
            for row in document["table"]
        ]
        keys = ["bin", "lower", "upper", "reference_rows", "current_rows"]
        keys += ["reference_share", "current_share", "psi"]
        yield self._table("stability", "stability", records, keys)

    def multiclass(self, document: Document) -> Iterator[Table]:
        one_against_rest, pairs = document["roc_auc"]["ovr"], document["roc_auc"]["ovo"]
        macro = {
            **document,
            "roc_auc": one_against_rest["macro"],
            "average_precision": document["average_precision"]["macro"],
        }
        figures = self._explained(macro, ["roc_auc", "average_precision", "accuracy"])
        note = self.words("note.macro")
        yield self._table("cards", "figures", figures, ["figure", "value", "meaning"], note)
        averages = [
            {"figure": self._say("column.roc_auc_ovr"), **one_against_rest},
            {"figure": self._say("column.roc_auc_ovo"), **pairs, "micro": Cell(None)},
            {"figure": self._say("column.average_precision"), **document["average_precision"]},
        ]
        yield self._table("classes", "averages", averages, ["figure", "macro", "weighted", "micro"])
        keys = ["label", "n_positive", "prevalence", *RANKING_FIGURES]
        yield self._table("classes", "classes", document["table"], keys)
        yield self.confusion(document["labels"], document["confusion"], "predictions")
        yield self.class_report(document["report"], "predictions")

    def demo_figures(self, test_sets: Mapping[str, Document]) -> Table:
        """`test_sets` holds an evaluation under each column heading."""
        rows = [
            [self._say(f"column.{key}"), *(cell_of(each, key) for each in test_sets.values())]
            for key in ("n_positive", "n_negative", "roc_auc", "ks", "average_precision")
        ]
        points = [each["operating_points"][0] for each in test_sets.values()]
        rows += [
            [self._say(f"column.{key}_at_half"), *(cell_of(point, key) for point in points)]
            for key in ("recall", "precision")
        ]
        headings = [self.words("column.figure"), *test_sets]
        return Table("figures", self.words("table.demo"), headings, rows)

    def requirements(self, requirements: Sequence[Document]) -> Table:
        records = [
            {
                **each,
                "estimate": cell_of(each, "value", "score"),
                "outcome": self._say("word.met" if each["met"] else "word.unmet"),
            }
            for each in requirements
        ]
        keys = ["requirement", "estimate", "outcome"]
        return self._table("figures", "requirements", records, keys)

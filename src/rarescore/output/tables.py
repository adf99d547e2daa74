"""The one description of each table, for the terminal, notebook, page and workbook alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rarescore.output.cells import Cell, Table, cell_of
from rarescore.output.point_tables import PointTables

if TYPE_CHECKING:
    from rarescore.output.views import Document

RANKING_FIGURES = ("roc_auc", "average_precision", "ks")


class Tables(PointTables):
    """Adds the tables of headline figures and of each section."""

    def figures(self, evaluation: Document) -> Table:
        prevalence = evaluation["prevalence"]
        chance = {"roc_auc": 0.5, "average_precision": prevalence, "ks": 0}
        chance |= {"gini": 0, "pr_auc": prevalence}
        records = self._explained(evaluation, list(chance))
        for record, level in zip(records, chance.values(), strict=True):
            record["chance"] = level
        return self._table("cards", "figures", records, ["figure", "value", "chance", "meaning"])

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

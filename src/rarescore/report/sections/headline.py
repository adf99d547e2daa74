"""A model's ranking metrics."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rarescore.analysis.model import Model
from rarescore.measures.ranking import HEADLINE
from rarescore.report.report import Section
from rarescore.report.tables import Table
from rarescore.report.writer import SUMMARY_ROWS, Writer
from rarescore.uncertainty.interval import Interval


@dataclass(frozen=True)
class HeadlineSection(Section):
    model: Model

    def metrics(self) -> dict[str, Interval]:
        return {name: self.model.interval(name) for name in HEADLINE}

    def json(self) -> Mapping[str, Any]:
        values = {name: self.model.value(name) for name in HEADLINE}
        threshold = self.model.sample.scale.score(self.model.ks_cut)
        return {**values, "ks_threshold": threshold, "intervals": self.metrics()}

    def tables(self, write: Writer) -> Iterator[Table]:
        shown = {name: self.model.interval(name) for name in write.field.headline or HEADLINE}
        if write.most_rows == SUMMARY_ROWS:  # to fit one screen; average precision says the same
            shown.pop("pr_auc", None)
        rows = zip(write.explained(shown), map(self.model.chance, shown), strict=True)
        records = [{**row, "chance": chance} for row, chance in rows]
        yield write.table("figures", records, "figure value chance meaning", is_cards=True)

    def paper(self, write: Writer) -> Iterator[str]:
        yield write("paper.ranking")

    def interval_methods(self) -> Mapping[str, str]:
        return {name: interval.method for name, interval in self.metrics().items()}

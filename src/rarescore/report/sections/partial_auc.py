"""The ROC area at low false positive rates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from rarescore.analysis.point import OperatingPoint
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan, known


class PartialAucSection(OptionalSection):
    name = "partial_auc"

    @staticmethod
    def analyse(point: OperatingPoint, setting: float | None) -> Plan[Any]:
        limit = 0.1 if setting is None else setting
        raw, rescaled = (
            point.model.partial_auc_interval(limit, how, 0.95) for how in (False, True)
        )
        return known({"max_fpr": limit, "raw": raw, "standardized": rescaled})

    def metrics(self) -> Mapping[str, Any]:
        raw, rescaled = self.values["raw"], self.values["standardized"]
        return {"partial_auc": raw, "standardized_partial_auc": rescaled}

    def tables(self, write: Writer) -> Iterator[Table]:
        yield write.table("partial_auc", [self.values], "max_fpr raw standardized")

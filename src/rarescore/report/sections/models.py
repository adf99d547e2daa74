"""The models of a comparison, best first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rarescore.analysis.comparison import Rivals
from rarescore.measures.ranking import COMPARED
from rarescore.report.formats import shortened
from rarescore.report.report import Report, Section
from rarescore.report.tables import Table
from rarescore.report.writer import Writer

# These matter only for the model that would be used.
_ADVICE_ON_USE = ("roc_flatters", "poor_default_threshold")


@dataclass(frozen=True)
class ModelsSection(Section):
    rivals: Rivals
    reports: Mapping[Any, Report]

    def json(self) -> Mapping[str, Any]:
        return {"models": self.reports, "table": self.rivals.rows()}

    def tables(self, write: Writer) -> Iterator[Table]:
        note = write("note.chance", prevalence=next(iter(self.rivals.models.values())).prevalence)
        yield write.table("models", self.rivals.rows(), " ".join(["model", *COMPARED]), note)

    def remarks(self, write: Writer) -> Iterator[str]:
        """The models' own findings, named unless all share one."""
        best, raised_by = next(iter(self.rivals.ranked)), defaultdict(list)
        short = dict(zip(self.reports, shortened(list(self.reports), 60), strict=True))
        for name, report in self.reports.items():
            for finding in report.findings():
                if name == best or finding.code not in _ADVICE_ON_USE:
                    raised_by[write.finding(finding)].append(short[name])
        for text, names in raised_by.items():
            is_shared = len(names) == len(self.reports)
            yield text if is_shared else write("join.label", label=names, text=text)

    def interval_methods(self) -> Mapping[str, str]:
        best: Sequence[Any] = self.rivals.rows()[0]
        return {name: getattr(best, name).method for name in COMPARED}

"""The models of a comparison, best first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rarescore.analysis.comparison import Rivals
from rarescore.analysis.requirements import DIFFERENCE
from rarescore.measures.ranking import COMPARED
from rarescore.measures.roc import gini
from rarescore.report.formats import printable, shortened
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
        asked = {"metric": self.rivals.metric, "baseline": self.rivals.baseline}
        return {**asked, "models": self.reports, "table": self.rivals.rows}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        return {name: report.metrics() for name, report in self.reports.items()}

    def facts(self, write: Writer) -> Mapping[str, str]:
        metric, baseline = self.rivals.metric, self.rivals.baseline
        facts = {"metric": write(f"column.{metric}")} if metric else {}
        return facts if baseline is None else {**facts, "baseline": printable(baseline, 200)}

    def tables(self, write: Writer) -> Iterator[Table]:
        note = write("note.chance", prevalence=next(iter(self.rivals.models.values())).prevalence)
        columns = dict.fromkeys(["model", self.rivals.metric, *(write.field.compared or COMPARED)])
        rows = [{**row._asdict(), "gini": row.roc_auc.rescaled(gini)} for row in self.rivals.rows]
        yield write.table("models", rows, " ".join(filter(None, columns)), note)

    def paper(self, write: Writer) -> Iterator[str]:
        models, baseline = self.rivals.models, self.rivals.baseline
        if baseline is None:
            yield write("paper.models", models=list(models))
        else:
            others = [name for name in models if name != baseline]
            yield write("paper.against_baseline", models=others, baseline=baseline)
        if lower := [name for name, model in models.items() if model.direction == "lower"]:
            yield write("paper.lower", models=lower)
        yield write("paper.ranking")
        shown = [*(write.field.compared or COMPARED), *(t.metric for t in self.rivals.tests)]
        yield from (write(f"paper.{name}") for name in ("average_precision", "ks") if name in shown)

    def remarks(self, write: Writer) -> Iterator[str]:
        """The models' own findings, named unless all share one."""
        best, raised_by = next(iter(self.rivals.ranked)), defaultdict(list)
        short = dict(zip(self.reports, shortened(list(self.reports), 60), strict=True))
        for name, report in self.reports.items():
            for finding in report.findings():
                is_wanted = name == best or finding.code not in _ADVICE_ON_USE
                if is_wanted and (text := write.finding(finding)):
                    raised_by[text].append(short[name])
        for text, names in raised_by.items():
            is_shared = len(names) == len(self.reports)
            yield text if is_shared else write("join.label", label=names, text=text)

    def interval_methods(self) -> Mapping[str, str]:
        best: Sequence[Any] = self.rivals.rows[0]
        return {name: getattr(best, name).method for name in COMPARED}


@dataclass(frozen=True)
class AgainstBaselineSection(Section):
    """In a challenger's own report, so that a requirement may name its differences."""

    rivals: Rivals
    model: Any

    def metrics(self) -> Mapping[str, Any]:
        differences = self.rivals.against_baseline(self.model)
        return {name + DIFFERENCE: each.interval for name, each in differences.items()}

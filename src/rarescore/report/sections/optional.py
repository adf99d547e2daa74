"""What the sections share that a model's report has on request."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.statements import Statement
from rarescore.report.charts import Chart, Named, Plot
from rarescore.report.report import Section
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan


@dataclass(frozen=True)
class OptionalSection(Section):
    """`values` is what `analyse` gave. Each of `charts` draws that, and is a kind of plot."""

    is_on_every_page: ClassVar[bool] = False
    needs_probabilities: ClassVar[bool] = False
    # Its setting comes in a pair with all the report's, among which "by" is the segments or None.
    reads_other_settings: ClassVar[bool] = False
    charts: ClassVar[Mapping[str, Callable[[Writer, Named], Chart]]] = {}
    values: Any
    # The keys of a section that its report is about stand at the top of the document.
    is_subject: bool = False

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        """For the report's leading point. The setting None asks for the usual."""
        raise NotImplementedError

    def json(self) -> Mapping[str, Any]:
        return self.content() if self.is_subject else {self.name: self.content()}

    def content(self) -> Any:
        return self.values

    def conclusions(self) -> Iterable[Statement]:
        """What it adds to the verdict, besides its grave findings."""
        return ()

    def plots(self) -> list[Plot]:
        return [Plot(draw, [(None, self.values)]) for draw in self.charts.values()]


@dataclass(frozen=True)
class LeftOutSection(Section):
    """Why sections that were asked for cannot be given, by their names."""

    reasons: Mapping[str, str]
    unasked: Collection[str] = ()

    def json(self) -> Mapping[str, Any]:
        return {"left_out": self.reasons} if self.reasons else {}

    def omissions(self, write: Writer) -> Iterator[str]:
        by_reason = defaultdict(list)
        for name, reason in self.reasons.items():
            if name not in self.unasked or name not in write.field.unused:
                by_reason[reason].append(write(f"metric.{name}"))
        return (write(f"note.{reason}", sections=names) for reason, names in by_reason.items())

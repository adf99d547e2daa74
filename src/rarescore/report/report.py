"""A report is a verdict, findings and a list of sections. Every output is made from one."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rarescore import __version__
from rarescore.analysis.statements import Finding, Verdict, gravest_first
from rarescore.report.charts import Chart, Plot
from rarescore.report.fields import GENERAL, Field
from rarescore.report.tables import Table
from rarescore.report.writer import Writer

LEFT_OUT = ("where", "rows_left_out", "n_dropped")


class Scope(IntEnum):
    """How much an output shows, and so how much has to be worked out."""

    SUMMARY = 0
    FIGURE = 1
    FULL = 2


class Controls(NamedTuple):
    """A threshold that the reader can move. Each chart comes with its markers' x and y by stop."""

    charts: Mapping[str, tuple[Chart, Mapping[str, tuple[Any, Any]]]]
    readouts: Mapping[str, str]
    data: Mapping[str, Any]


class Section:
    """Each method is one thing that a section may add to a report."""

    # The key of its heading, and its anchor. Sections without one open the page.
    name: ClassVar[str] = ""

    def json(self) -> Mapping[str, Any]:
        """Keys of the document. A list of named tuples becomes a table."""
        return {}

    def metrics(self) -> Mapping[str, Any]:
        """The intervals and numbers that a requirement may name."""
        return {}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        """The same for each model, segment or class that the section lists."""
        return {}

    def findings(self) -> Sequence[Finding]:
        return ()

    def facts(self, write: Writer) -> Mapping[str, str]:
        return {}

    def remarks(self, write: Writer) -> Iterable[str]:
        """Listed after the findings."""
        return ()

    def lead(self, write: Writer) -> str:
        return write(f"lead.{self.name}")

    def tables(self, write: Writer) -> Iterable[Table]:
        return ()

    def plots(self) -> Sequence[Plot]:
        return ()

    def controls(self, write: Writer) -> Controls | None:
        return None

    def omissions(self, write: Writer) -> Iterable[str]:
        return ()

    def methods(self, write: Writer) -> Iterable[str]:
        return ()

    def interval_methods(self) -> Mapping[str, str]:
        return {}

    def paper(self, write: Writer) -> Iterable[str]:
        """Its sentences in a paper's methods."""
        key = f"paper.{self.name}"
        return [write(key)] if key in write.messages else []


@dataclasses.dataclass(frozen=True)
class Report:
    """`sections` were asked for, and a page or workbook shows `every_section`.

    `overview` has the rows of a saved figure, `journal` those of one for a paper, and `curves` a
    workbook's own charts. Requirements judge the `members`, if there are any. `inputs` must not be
    overwritten.
    """

    kind: str
    verdict: Verdict
    sections: Sequence[Section]
    every_section: Sequence[Section]
    inputs: Sequence[Path] = ()
    overview: Sequence[Sequence[Plot]] = ()
    curves: Sequence[Plot] = ()
    members: Mapping[Any, Report] = dataclasses.field(default_factory=dict)
    journal: Sequence[Plot] = ()
    by_field: Mapping[str | None, Callable[[Report], Report]] = dataclasses.field(
        default_factory=dict
    )
    field: Field = GENERAL
    has_intervals: bool = True

    def in_field(self, field: Field) -> Report:
        """With what `by_field` adds for this trade, and the sections in its order."""
        report = self.by_field[field.name](self) if field.name in self.by_field else self
        asked, places = set(map(id, report.sections)), ["", *field.sections]
        sections = [s for s in report.every_section if id(s) in asked or s.name not in field.unused]
        if field.sections:
            sections.sort(key=lambda s: places.index(s.name) if s.name in places else len(places))
        overview = [report.journal] if field.publishes and report.journal else report.overview
        return dataclasses.replace(report, every_section=sections, overview=overview, field=field)

    def metrics(self) -> dict[str, Any]:
        return {name: value for each in self.sections for name, value in each.metrics().items()}

    def findings(self, *, full: bool = False) -> list[Finding]:
        sections = self.every_section if full else self.sections
        return list(gravest_first(finding for each in sections for finding in each.findings()))

    def title(self, write: Writer) -> str:
        return write(f"title.{self.kind}")

    def facts(self, write: Writer) -> dict[str, str]:
        facts = [fact for each in self.sections for fact in each.facts(write).items()]
        return dict(sorted(facts, key=lambda fact: fact[0] in LEFT_OUT))

    def left_out(self, write: Writer) -> str:
        """Any facts about rows that are not in the figures, in a line."""
        return write("join.clauses").join(
            write("join.label", label=write(f"fact.{key}"), text=text)
            for key, text in self.facts(write).items()
            if key in LEFT_OUT and text != "0"
        )

    def remarks(self, write: Writer, *, full: bool = False) -> list[str]:
        own = map(write.finding, self.findings(full=full))
        others = (remark for each in self.sections for remark in each.remarks(write))
        return list(dict.fromkeys(filter(None, [*own, *others])))[: write.most_rows]

    def summary_tables(self, write: Writer) -> list[Table]:
        tables = (table for each in self.sections for table in each.tables(write))
        return [table for table in tables if table.rows and not table.is_detail]

    def omissions(self, write: Writer) -> list[str]:
        return [note for each in self.sections for note in each.omissions(write)]

    def paper(self, write: Writer, *, full: bool = False) -> str:
        """What was done, as a paragraph to paste."""
        sections = [*self.sections, *(self.every_section if full else ())]
        said = dict.fromkeys(sentence for each in sections for sentence in each.paper(write))
        return write("join.sentences").join([*said, write("paper.software", version=__version__)])

    def methods(self, write: Writer) -> list[str]:
        sections, by_method = self.every_section, defaultdict(list)
        for metric, method in (
            pair for each in sections for pair in each.interval_methods().items()
        ):
            by_method[method].append(write(f"column.{metric}"))
        names = write("join.clauses").join(
            write.qualified(write.method(method), write("join.comma").join(metrics))
            for method, metrics in by_method.items()
        )
        notes = [self.paper(write, full=True)] if self.field.publishes else []
        notes += [note for each in sections for note in each.omissions(write)]
        notes += [note for each in sections for note in each.methods(write)]
        notes += [write("method.intervals")] * self.has_intervals
        return [*notes, write("method.interval_names", methods=names)] if names else notes


class Outline(NamedTuple):
    """What a result can show, none of it worked out yet."""

    report: Callable[[Scope], Report]
    plots: Mapping[str, Callable[[], Plot]]
    inputs: Sequence[Path]

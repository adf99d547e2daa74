"""Paired tests at stated thresholds, and tests of non-inferiority."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rarescore.analysis.comparison import Rivals
from rarescore.analysis.cutoffs import Agreement, agreements, named_scores
from rarescore.analysis.margins import MarginTest
from rarescore.analysis.statements import say
from rarescore.report.report import Section
from rarescore.report.sections.differences import difference_rows
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer

_CELLS = ("both_right", "first_right", "second_right", "neither_right")


@dataclass(frozen=True)
class CutoffsSection(Section):
    name = "cutoffs"
    rivals: Rivals

    @cached_property
    def rows(self) -> list[Agreement]:
        pairs = dict.fromkeys((test.first, test.second) for test in self.rivals.tests)
        return [row for pair in pairs for row in agreements(*pair, self.rivals.joint(*pair))]

    def json(self) -> Mapping[str, Any]:
        return {"agreement": self.rows}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = difference_rows(write, self.rows)
        if self.rivals.metric:  # or else the verdict's own tests include these
            columns, note = "pair figure difference p_value", write("note.secondary")
            yield write.table("cutoff_tests", rows, columns, note, is_grouped=True)
        counts = [row | {key: Cell(row[key], "count") for key in _CELLS} for row in rows]
        columns, note = " ".join(["pair", "figure", *_CELLS]), write("note.agreement")
        yield write.table("agreement", counts, columns, note, is_grouped=True, is_detail=True)

    def paper(self, write: Writer) -> Iterator[str]:
        points = self.rivals.points
        cutoffs = [say("paper.cutoff", **named_scores(name, points[name])) for name in points]
        yield write("paper.positive_at", cutoffs=cutoffs)
        yield write("paper.test_tango")
        if not next(iter(points.values())).model.sample.is_plain:
            yield write("paper.tango_design")
        if self.rivals.metric:
            yield write("paper.secondary", metric=say(f"metric.{self.rivals.metric}"))


@dataclass(frozen=True)
class MarginsSection(Section):
    name = "margins"
    tests: Sequence[MarginTest]

    @property
    def n_pairs(self) -> int:
        return len({(test.first, test.second) for test in self.tests})

    def json(self) -> Mapping[str, Any]:
        return {"non_inferiority": self.tests}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = difference_rows(write, self.tests)
        for row in rows:
            row["margin"] = Cell(row["margin"], "score")
            row["non_inferior"] = write.cell(
                "word.yes" if row["non_inferior"] else "word.not_shown"
            )
        p_value = "p_adjusted" if self.n_pairs > 1 else "p_value"
        columns = f"pair figure difference margin {p_value} non_inferior"
        yield write.table("margins", rows, columns, write("note.margins"), is_grouped=True)

    def paper(self, write: Writer) -> Iterator[str]:
        margins = {test.metric: test.margin for test in self.tests}
        each = [say("paper.margin", metric=say(f"metric.{m}"), margin=margins[m]) for m in margins]
        firsts, seconds = (list({test[side]: 0 for test in self.tests}) for side in (0, 1))
        yield write("paper.non_inferiority", firsts=firsts, seconds=seconds, margins=each)
        if self.n_pairs > 1:
            yield write("paper.margins_holm", count=self.n_pairs)
        else:
            yield write("paper.margins_limit")

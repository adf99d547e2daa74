"""Tests between pairs of models or segments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.analysis.pairs import SIGNIFICANT, PairTest
from rarescore.analysis.statements import say
from rarescore.report.charts import GREY, Chart, Level, Named, Plot
from rarescore.report.formats import shortened
from rarescore.report.interval_charts import MOST_ROWS, forest, titled
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table, style_of
from rarescore.report.writer import Writer


def differences_chart(write: Writer, items: Named) -> Chart:
    tests = items[-1][1]
    shown, title, label = tests[:MOST_ROWS], write("plot.differences"), write("column.pair")
    names = _pairs(shown, "−", 16)
    metrics = [write(f"column.{test.metric}") for test in shown]
    if len(set(metrics)) == 1:
        title = write("plot.difference_in", metric=write(f"metric.{shown[0].metric}"))
    elif len(set(names)) == 1:
        names, label = metrics, names[0]
    else:
        names = [f"{pair}, {metric}" for pair, metric in zip(names, metrics, strict=True)]
    limits = np.array([(test.difference, test.low, test.high) for test in shown]).T
    is_open = np.array([test.better is None for test in shown])
    title = titled(write, title, "first", len(shown), len(tests))
    zero = Level(0, "", GREY, is_upright=True)
    return forest(title, label, names, limits, is_open, write("plot.undecided"), zero)


def _pairs(tests: Sequence[PairTest], minus: str, longest: int) -> list[str]:
    names = shortened([name for test in tests for name in (test.first, test.second)], longest)
    return list(map(f" {minus} ".join, zip(names[::2], names[1::2], strict=True)))


def difference_rows(write: Writer, tests: Sequence[Any]) -> list[dict[str, Any]]:
    """Of named tuples that have a pair, a metric and a difference with its limits."""
    return [
        {
            **test._asdict(),
            "pair": Cell(pair),
            "figure": write.cell(f"column.{test.metric}"),
            "difference": Cell(
                test.difference,
                "amount" if style_of(test.metric) == "amount" else "signed",
                (test.low, test.high),
            ),
        }
        for test, pair in zip(tests, _pairs(tests, "-", 72), strict=True)
    ]


def _better(write: Writer, test: PairTest) -> Any:
    if test.better is not None:
        return test.better
    return write("word.prevalence_differs" if test.p_adjusted < SIGNIFICANT else "word.unclear")


@dataclass(frozen=True)
class DifferencesSection(Section):
    name = "comparison"
    tests: Sequence[PairTest]

    def json(self) -> Mapping[str, Any]:
        return {"tests": self.tests}

    def plot(self, metric: str | None = None) -> Plot:
        """Of one metric or, by default, of all that share the scale from 0 to 1."""
        tests = [t for t in self.tests if (t.metric == metric if metric else t.metric != "cost")]
        return Plot(differences_chart, [(None, tests)])

    def plots(self) -> list[Plot]:
        return list(map(self.plot, dict.fromkeys(test.metric for test in self.tests)))

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = difference_rows(write, self.tests)
        for row, test in zip(rows, self.tests, strict=True):
            row["better"] = _better(write, test)
        columns = "pair figure difference p_value p_adjusted better"
        yield write.table("tests", rows, columns, write("note.holm"), is_grouped=True)

    def paper(self, write: Writer) -> Iterator[str]:
        by_method: dict[str, dict[Any, None]] = {}
        for test in self.tests:
            by_method.setdefault(test.method, {})[say(f"metric.{test.metric}")] = None
        for method, metrics in by_method.items():
            key = f"paper.test_{method.replace('-', '_')}"
            key = key if key in write.messages else "paper.test"
            yield write(key, metrics=list(metrics), method=write.method(method))
        if self.tests:
            yield write(
                "paper.holm" if len(self.tests) > 1 else "paper.level", count=len(self.tests)
            )

    def methods(self, write: Writer) -> Iterator[str]:
        if self.tests:
            methods = dict.fromkeys(test.method for test in self.tests)
            yield write("method.test_names", methods=list(map(write.method, methods)))

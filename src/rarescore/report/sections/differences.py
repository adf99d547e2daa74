"""Tests between pairs of models or segments."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.analysis.pairs import PairTest
from rarescore.report.charts import GREY, Chart, Level, Named, Plot
from rarescore.report.interval_charts import MOST_ROWS, forest, titled
from rarescore.report.report import Section
from rarescore.report.tables import Cell, Table, style_of
from rarescore.report.writer import Writer


def differences_chart(write: Writer, items: Named) -> Chart:
    tests = items[-1][1]
    shown, title, label = tests[:MOST_ROWS], write("plot.differences"), write("column.pair")
    names = [f"{write.name(test.first, 16)} − {write.name(test.second, 16)}" for test in shown]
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
    chart = forest(title, label, names, limits, is_open, write("plot.undecided"))
    return chart._replace(marks=[*chart.marks, Level(0, "", GREY, is_upright=True)])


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
        rows = [
            {
                **test._asdict(),
                "pair": Cell(f"{test.first} - {test.second}"),
                "figure": write.cell(f"column.{test.metric}"),
                "difference": Cell(
                    test.difference,
                    "amount" if style_of(test.metric) == "amount" else "signed",
                    (test.low, test.high),
                ),
                "better": write("word.unclear") if test.better is None else test.better,
            }
            for test in self.tests
        ]
        columns = "pair figure difference p_value p_adjusted better"
        yield write.table("tests", rows, columns, write("note.holm"), is_grouped=True)

    def methods(self, write: Writer) -> Iterator[str]:
        if self.tests:
            yield write("method.test_names", methods=list({t.method: 0 for t in self.tests}))

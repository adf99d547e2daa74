"""Weak slices: a table, and a chart that sets each beside the rest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from textwrap import fill
from typing import Any

import numpy as np

from rarescore.analysis.slices import Slice, Slices
from rarescore.report.charts import GREY, Chart, Named, Plot, limits_of, markers
from rarescore.report.formats import shortened
from rarescore.report.interval_charts import forest, titled
from rarescore.report.report import Outline, Report, Section
from rarescore.report.sections.source import SourceSection
from rarescore.report.tables import Cell, Table, cell_of, flattened
from rarescore.report.writer import SUMMARY_ROWS, Writer

COLUMNS = (
    "slice", "n_positive", "n_negative", "share", "positive_share", "value", "value_low",
    "value_high", "rest", "peers", "p_adjusted", "merged",
)  # fmt: skip
_MOST_DRAWN, _LINE = 5, 22


def record_of(each: Slice, text: Any) -> dict[str, Any]:
    flat = {"slice": text, **flattened(each)}
    return {key: flat[key] for key in COLUMNS}


def slices_outline(slices: Slices) -> Outline:
    own, paths = SlicesSection(slices), slices.model.provenance.paths
    source = SourceSection.of(slices.model, slices.findings)
    sections = [replace(source, explains=("flagging",) if slices.point else ()), own]
    report = Report("slices", slices.verdict(), sections, sections, paths, [[own.plot()]])
    return Outline(lambda scope: report, {"slices": own.plot}, paths)


@dataclass(frozen=True)
class SlicesSection(Section):
    name = "slices"
    slices: Slices

    def json(self) -> Mapping[str, Any]:
        own = self.slices
        return {
            "metric": own.metric,
            "threshold": own.point and own.point.threshold,
            "overall": own.overall.estimate,
            "columns": own.columns,
            "columns_left_out": own.left_out,
            "min_gap": own.min_gap,
            "n_tested": own.n_tested,
            "slices": [
                record_of(each, [each.statement()])
                | {"conditions": [condition.facts() for condition in each.conditions]}
                for each in own.found
            ],
        }

    def metrics(self) -> Mapping[str, Any]:
        """Where nothing could be tested they are undefined, so that no gate passes unearned."""
        own = self.slices
        outcome = {
            "slices": len(own.found),
            "largest_gap": max(
                (each.rest - each.value.estimate for each in own.found), default=0.0
            ),
        }
        outcome = outcome if own.n_tested else dict.fromkeys(outcome, np.nan)
        return {**outcome, "n_tested": own.n_tested, own.metric: own.overall}

    def metrics_of_each(self) -> Mapping[Any, Mapping[str, Any]]:
        keys = "n_positive", "value", "rest", "p_adjusted"
        return {
            f"slice_{place}": {key: getattr(each, key) for key in keys}
            for place, each in enumerate(self.slices.found, 1)
        }

    def facts(self, write: Writer) -> Mapping[str, str]:
        own = self.slices
        facts = {"searched": write("join.comma").join(shortened(own.columns, 40))}
        if own.point:
            facts["slice_threshold"] = write.threshold(own.threshold_text).text
        return {key: text for key, text in facts.items() if text}

    def lead(self, write: Writer) -> str:
        return write(f"lead.slices_{self.slices.metric}")

    def tables(self, write: Writer) -> Iterator[Table]:
        own = self.slices
        if not own.found:
            return
        keys = "slice n_positive n_negative slice_share value rest peers slice_p merged"
        notes = [write("note.slice_interval")]
        if write.most_rows == SUMMARY_ROWS:  # so that a slice fits on one line
            keys = "slice n_positive value rest slice_p"
        elif own.point:  # whose peers are the rest
            keys = keys.replace("peers", "")
        notes += [write(f"note.slice_{key}") for key in ("peers", "merged") if key in keys]
        table = write.table(
            "slices", [self._cells(write, each) for each in own.found], keys, *notes
        )
        headings = list(table.headings)
        headings[keys.split().index("value")] = write(f"column.{own.metric}")
        yield replace(table, headings=headings)

    def _cells(self, write: Writer, each: Slice) -> dict[str, Any]:
        figures = {"value": each.value, "rest": each.rest, "peers": each.peers}
        return {
            **each._asdict(),
            **{key: cell_of(figure, self.slices.metric) for key, figure in figures.items()},
            "slice": Cell(write.statement(each.statement())),
            "slice_share": Cell(each.share, "share"),
            "slice_p": Cell(each.p_adjusted, "p"),
            "merged": Cell(each.merged, "count"),
        }

    def plot(self) -> Plot:
        return Plot(_slices_chart, [(None, self.slices)])

    def plots(self) -> list[Plot]:
        return [self.plot()]

    def methods(self, write: Writer) -> Iterator[str]:
        yield from self.paper(write)

    def paper(self, write: Writer) -> Iterator[str]:
        yield write(f"method.slices_{self.slices.metric}")
        yield write("method.slices", tested=self.slices.n_tested, gap=self.slices.min_gap)

    def interval_methods(self) -> Mapping[str, str]:
        return {self.slices.metric: self.slices.overall.method}


def _slices_chart(write: Writer, items: Named) -> Chart:
    own = items[-1][1]
    shown, title = own.found[:_MOST_DRAWN], write("plot.slices" if own.found else "plot.no_slices")
    # Short lines leave the intervals most of the width.
    texts = [[write.statement(one.statement()) for one in each.conditions] for each in shown]
    lines = iter(shortened([text for both in texts for text in both], 2 * _LINE))
    names = ["\n".join(fill(next(lines), _LINE, break_on_hyphens=False) for _ in t) for t in texts]
    rests, places = np.array([each.rest for each in shown]), np.arange(1, len(shown) + 1)
    chart = forest(
        titled(write, title, "worst", len(shown), len(own.found)),
        write("plot.with_interval", metric=write(f"column.{own.metric}")),
        [write("word.all_rows"), *names],
        limits_of([own.overall, *(each.value for each in shown)]),
        np.zeros(len(names) + 1, bool),
        "",
        *[markers(rests, places, write("column.rest"), GREY, "hollow")] * bool(names),
    )
    # An axis with a label gets the full height, which names of two lines need.
    y = chart.y._replace(label=write("column.slice") if names else "")
    return chart._replace(x=chart.x._replace(ticks=4), y=y)

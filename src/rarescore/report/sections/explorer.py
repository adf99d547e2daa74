"""One model's curves, with a threshold, a prevalence and prices that the reader can change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rarescore.analysis.point import COUNTS, OperatingPoint
from rarescore.analysis.stops import Stops
from rarescore.report.charts import Plot
from rarescore.report.formats import printable
from rarescore.report.report import Controls, Section
from rarescore.report.tables import Table, cell_of
from rarescore.report.writer import Writer

_SHOWN = (*COUNTS, "precision", "recall", "fpr", "f1")
# These rules choose the same threshold at any prevalence.
_STEADY = ("threshold", "default", "youden", "g_mean", "min_recall", "max_fpr")


@dataclass(frozen=True)
class ExplorerSection(Section):
    """It opens on `point`. `model_name` is given where the report has other models."""

    name = "explorer"
    point: OperatingPoint
    stops: Stops
    curves: Sequence[Plot]
    model_name: Any = None

    def lead(self, write: Writer) -> str:
        own = (
            [] if self.model_name is None else [write("page.explored_model", model=self.model_name)]
        )
        return write("join.sentences").join([write("lead.explorer"), *own])

    def tables(self, write: Writer) -> Iterator[Table]:
        columns = self._columns()
        rows = [
            {"threshold": write.threshold(text)}
            | {key: columns[key][stop] for key in write.field.used(columns)}
            for stop, text in enumerate(self.stops.texts)
        ]
        table = write.table("thresholds", rows, " ".join(rows[0]), is_detail=True)
        yield write.signed(table, self.point.model.direction)

    def controls(self, write: Writer) -> Controls:
        model, stops, costs = self.point.model, self.stops, self.point.costs
        start, counts = stops.of_rule[self.point.choice.rule], stops.counts
        roc, pr, ks = (
            Plot(plot.draw, [(None, plot.items[0][1]._replace(mark=None))]).chart(write)
            for plot in self.curves
        )
        along = {"ks-line": np.inf, "ks-fpr": counts.fpr, "ks-tpr": counts.recall}
        charts = {
            "roc": (roc, {"roc": (counts.fpr, counts.recall)}),
            "pr": (pr, {"pr": (counts.recall, counts.precision)}),
            "ks": (ks, {name: (stops.thresholds, y) for name, y in along.items()}),
        }
        values = {key: column[start] for key, column in self._columns().items()}
        values |= {name: model.value(name) for name in ("roc_auc", "average_precision")}
        values["prevalence"] = model.prevalence
        readouts = {key: cell_of(value, key).text for key, value in values.items()}
        for side in "pos_label", "neg_label":
            readouts[side] = printable(getattr(model.provenance, side), 24)
        data = {
            "start": start,
            "texts": [write.threshold(text).text for text in stops.texts],
            "thresholds": np.nan_to_num(stops.thresholds.astype(float)).tolist(),
            "lower": model.direction == "lower",
            "tp": counts.tp.tolist(),
            "fp": counts.fp.tolist(),
            "positives": float(counts.fn[0]),
            "negatives": float(counts.tn[0]),
            "rules": {
                rule: stop
                for rule, stop in stops.of_rule.items()
                if rule == self.point.choice.rule or rule not in write.field.unused
            },
            "steady": _STEADY,
            "averagePrecisions": stops.average_precisions,
            "costs": costs
            and stops.priced
            and {
                "fp": (costs.prices.fp * stops.priced.fp).tolist(),
                "fn": (costs.prices.fn * stops.priced.fn).tolist(),
            },
        }
        return Controls(charts, readouts, data)

    def _columns(self) -> dict[str, list[float]]:
        columns = {name: getattr(self.stops.counts, name).tolist() for name in _SHOWN}
        if self.point.costs and self.stops.priced:
            columns["cost"] = self.point.costs.prices.cost(self.stops.priced).tolist()
        return columns

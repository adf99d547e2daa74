"""Calibration side by side, for those of several models that are probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from rarescore.analysis.calibration import calibrate
from rarescore.analysis.model import Model
from rarescore.report.calibration_chart import reliability_chart
from rarescore.report.charts import COLOURS, Area, Chart, Line, Named, Plot, series
from rarescore.report.report import Section
from rarescore.report.sections.calibration import CalibrationSection
from rarescore.report.tables import Table
from rarescore.report.writer import Writer
from rarescore.tally.extent import extent, probability_obstacle
from rarescore.tally.planner import Plan, together

_SHOWN = ("brier", "oe_ratio", "slope", "intercept")
_MOST_BANDS = 2


@dataclass(frozen=True)
class ModelCalibrationSection(Section):
    name = "calibration"
    fits: Mapping[Any, CalibrationSection]
    left_out: list[Any]
    drawn: Sequence[Any]

    @classmethod
    def of(
        cls, models: Mapping[Any, Model], bins: Any, drawn: Sequence[Any]
    ) -> Plan[ModelCalibrationSection]:
        found = yield from together(*(_fit(model, bins) for model in models.values()))
        fits = {name: fit for name, fit in zip(models, found, strict=True) if fit}
        return cls(fits, [name for name in models if name not in fits], drawn)

    def json(self) -> Mapping[str, Any]:
        return {"not_probabilities": self.left_out}

    def tables(self, write: Writer) -> Iterator[Table]:
        rows = [{"model": name, **fit.metrics()} for name, fit in self.fits.items()]
        columns = " ".join(["model", *_SHOWN])
        yield write.table("model_calibration", rows, columns, write("note.model_calibration"))

    def plots(self) -> list[Plot]:
        places = {name: place for place, name in enumerate(self.drawn) if name in self.fits}
        items = [(name, self.fits[name].values) for name in places]
        return [Plot(partial(_chart, list(places.values())), items)] if items else []

    def omissions(self, write: Writer) -> Iterator[str]:
        if self.left_out:
            yield write("note.uncalibrated_models", models=self.left_out)

    def paper(self, write: Writer) -> Iterator[str]:
        if self.fits:
            yield write("paper.model_calibration", models=list(self.fits))
            yield write("paper.calibration")


def _chart(places: Sequence[int], write: Writer, items: Named) -> Chart:
    """Each model keeps the line that it has among the ROC curves, where it is in these places."""
    chart = reliability_chart(write, items)
    marks: list[Any] = []
    lines = dict(zip(COLOURS, (series(place, (), (), "") for place in places), strict=False))
    for mark in chart.marks:
        if isinstance(mark, Line) and mark.is_series:
            own = lines[mark.colour]
            marks.append(mark._replace(colour=own.colour, dash=own.dash))
        elif not isinstance(mark, Area):
            marks.append(mark)
        elif len(items) <= _MOST_BANDS:
            marks.append(mark._replace(colour=lines[mark.colour].colour, label=write("plot.band")))
    return chart._replace(marks=marks)


def _fit(model: Model, bins: Any) -> Plan[CalibrationSection | None]:
    if (yield from probability_obstacle(model.sample)):
        return None
    if (yield from extent(model.sample)).only_zero_and_one:  # a yes/no test
        return None
    return CalibrationSection((yield from calibrate(model, bins)))

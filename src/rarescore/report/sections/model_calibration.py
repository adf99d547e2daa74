"""Calibration side by side, for those of several models that are probabilities."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rarescore.analysis.calibration import calibrate
from rarescore.analysis.model import Model
from rarescore.report.charts import Plot
from rarescore.report.report import Section
from rarescore.report.sections.calibration import CalibrationSection, reliability_chart
from rarescore.report.tables import Table
from rarescore.report.writer import Writer
from rarescore.tally.extent import extent, probability_obstacle
from rarescore.tally.planner import Plan, together

_SHOWN = ("brier", "slope", "intercept")


@dataclass(frozen=True)
class ModelCalibrationSection(Section):
    name = "calibration"
    fits: Mapping[Any, CalibrationSection]
    left_out: list[Any]
    drawn: Container[Any]

    @classmethod
    def of(
        cls, models: Mapping[Any, Model], bins: Any, drawn: Container[Any]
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
        items = [(name, fit.values) for name, fit in self.fits.items() if name in self.drawn]
        return [Plot(reliability_chart, items)] if items else []

    def omissions(self, write: Writer) -> Iterator[str]:
        if self.left_out:
            yield write("note.uncalibrated_models", models=self.left_out)

    def paper(self, write: Writer) -> Iterator[str]:
        if self.fits:
            yield write("paper.model_calibration", models=list(self.fits))


def _fit(model: Model, bins: Any) -> Plan[CalibrationSection | None]:
    if (yield from probability_obstacle(model.sample)):
        return None
    if (yield from extent(model.sample)).only_zero_and_one:  # a yes/no test
        return None
    return CalibrationSection((yield from calibrate(model, bins)))

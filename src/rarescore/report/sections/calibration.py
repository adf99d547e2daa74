"""Whether the scores can be read as probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from rarescore.analysis.calibration import Calibrated, CalibrationBin, CurveStep, calibrate
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.statements import Finding
from rarescore.errors import InputError
from rarescore.measures.calibration import CALIBRATION
from rarescore.report.calibration_chart import reliability_chart
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan, known, run
from rarescore.uncertainty.interval import Interval

_GRADE_COLUMNS = (
    "grade light rows positives expected_positives mean_probability observed_rate "
    "p_binomial p_jeffreys p_adjusted"
)


def with_grade(point: OperatingPoint, settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """A report's settings, in which a `grade` has become the calibration by that grade."""
    others = dict(settings)
    if (grade := others.pop("grade", None)) is None:
        return others
    bins = None if isinstance(given := others.get("calibration"), bool) else given
    return others | {"calibration": run(calibrate(point.model, bins, grade))}


class CalibrationSection(OptionalSection):
    name = "calibration"
    is_on_every_page = needs_probabilities = True
    charts: ClassVar = {"calibration": reliability_chart}
    values: Calibrated

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        if not isinstance(setting, Calibrated):
            return calibrate(point.model, setting)
        if setting.model is not point.model:
            raise InputError(
                "That calibration is of another evaluation. Pass this one's, or save it by itself."
            )
        return known(setting)

    def findings(self) -> list[Finding]:
        return list(self.values.about_fit())

    def metrics(self) -> dict[str, Any]:
        lights = [row.light for row in self.values.grades]
        counts = {f"{light}_grades": lights.count(light) for light in ("red", "amber") if lights}
        return {**self._intervals(), **self.values.parts._asdict(), **counts}

    def content(self) -> Mapping[str, Any]:
        values = {name: getattr(each, "estimate", each) for name, each in self.metrics().items()}
        return {
            **values,
            "intervals": self._intervals(),
            "table": self.values.bins,
            "top": self.values.top_bins,
            "curve": self.values.curve,
        }

    def tables(self, write: Writer) -> Iterator[Table]:
        fit = self.values
        if fit.grades:
            yield self._grades(write)
        figures = write.explained({**self._intervals(), **fit.parts._asdict()})
        yield write.table("calibration", figures, "figure value meaning", write("note.brier_parts"))
        if not fit.grades:
            yield write.table("reliability", fit.bins, " ".join(CalibrationBin._fields))
            columns = " ".join(CalibrationBin._fields[1:])
            yield write.table("top_reliability", fit.top_bins, columns, write("note.top"))
        columns, note = " ".join(CurveStep._fields), write("note.isotonic")
        yield write.table("isotonic", fit.curve, columns, note, is_detail=True, is_folded=True)

    def paper(self, write: Writer) -> list[str]:
        return [write("paper.calibration"), *[write("paper.grades")] * bool(self.values.grades)]

    def _intervals(self) -> dict[str, Interval]:
        return {name: self.values.interval(name) for name in CALIBRATION}

    def _grades(self, write: Writer) -> Table:
        rows = [
            row._asdict()
            | {"mean_probability": row.expected, "observed_rate": row.observed}
            | {"light": Cell(write(f"light.{row.light}"), row.light)}
            for row in self.values.grades
        ]
        sample, notes = self.values.model.sample, ["grade_tests", "lights"]
        if not sample.counts_rows or sample.cluster is not None:
            notes.append("effective_grades")
        return write.table("grades", rows, _GRADE_COLUMNS, *(write(f"note.{n}") for n in notes))

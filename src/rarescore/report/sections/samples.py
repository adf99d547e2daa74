"""Every segment on the reference's bands: its gains, and how far its scores have shifted."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from rarescore.analysis import samples
from rarescore.analysis.gains import GainsBand
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.stability import Drift, StabilityBin
from rarescore.analysis.statements import Finding
from rarescore.errors import InputError, option
from rarescore.inputs.grades import Grades
from rarescore.report.charts import COLOURS, Axis, Chart, Named, Plot, series
from rarescore.report.formats import shortened
from rarescore.report.sections.gains import band_cells, rank_note, score_cell
from rarescore.report.sections.optional import OptionalSection
from rarescore.report.tables import Cell, Table, flattened
from rarescore.report.writer import Writer
from rarescore.tally.planner import Plan, known

_MOST_FINDINGS = 5
_GAINS = "segment band score_min score_max rows positives rate cumulative_share capture lift ks"


class Samples(NamedTuple):
    reference: Any
    gains: dict[Any, list[GainsBand]]
    drifts: dict[Any, Drift]
    shifts: list[samples.SampleShift]
    grades: Grades
    has_usual_bands: bool


def _shares(bands: list[GainsBand]) -> dict[int, float]:
    total = sum(band.rows for band in bands)
    return {band.band: band.rows / total for band in bands}


def _by_band(write: Writer, title: str, label: str, items: Named) -> Chart:
    marks = [
        series(place, list(values), list(values.values()), name, marker="dot")
        for place, (name, values) in enumerate(items)
    ]
    x = Axis(write("plot.riskiest_band"), style="whole")
    return Chart(write(title), x, Axis(write(label), (0, None), style="percent"), marks)


def band_rates_chart(write: Writer, items: Named) -> Chart:
    rates = [(name, {band.band: band.rate.estimate for band in bands}) for name, bands in items]
    return _by_band(write, "plot.band_rates", "column.rate", rates)


def band_shares_chart(write: Writer, items: Named) -> Chart:
    shares = [(name, _shares(bands)) for name, bands in items]
    return _by_band(write, "plot.band_shares", "plot.share_of_rows", shares)


class SamplesSection(OptionalSection):
    name = "samples"
    reads_other_settings = True
    values: Samples

    @staticmethod
    def analyse(point: OperatingPoint, setting: Any) -> Plan[Any]:
        name, parts, bins = setting[0], setting[1]["by"], setting[1].get("gains")
        bins = None if isinstance(bins, bool | Mapping) else bins  # shares differ by segment
        if parts is None or not 1 < len(parts.samples) <= samples.MOST_SAMPLES:
            raise InputError(
                f"{option('reference')} names one segment to hold the others against. Give "
                f"{option('by')} a column with 2 to {samples.MOST_SAMPLES} values."
            )
        reference, model = samples.reference_among(parts, name), point.model
        cuts = samples.common_cuts(parts, reference, bins)
        gains = samples.gains_by_sample(parts, reference, cuts)
        drifts = samples.drifts_from(parts, reference)
        shifts = samples.shifts_of(drifts, reference)
        grades = model.provenance.grades.get(model.sample.score, ())
        return known(Samples(reference, gains, drifts, shifts, grades, bins is None))

    def content(self) -> Mapping[str, Any]:
        reference, gains, _, shifts, *_ = self.values
        bands = [{"segment": name, **flattened(row)} for name in gains for row in gains[name]]
        return {"reference": reference, "gains": bands, "stability": shifts}

    def metrics(self) -> Mapping[str, Any]:
        every = [each.psi for each in self.values.shifts]
        return {"psi": max(every, key=lambda psi: psi.estimate, default=math.nan)}

    def findings(self) -> list[Finding]:
        return samples.about_shifts(self.values.shifts)[:_MOST_FINDINGS]

    def plots(self) -> list[Plot]:
        drawn = list(self.values.gains.items())[: len(COLOURS)]
        return [Plot(draw, drawn) for draw in (band_rates_chart, band_shares_chart) if drawn]

    def tables(self, write: Writer) -> Iterator[Table]:
        reference, gains, drifts, shifts, grades, has_usual_bands = self.values
        rows = [
            {
                **each._asdict(),
                "held_against": Cell(reference),
                "shift_size": Cell(
                    write(f"shift_size.{each.shift}"),
                    "alarm" if each.shift in ("moderate", "large") else "text",
                ),
            }
            for each in shifts
        ]
        columns = "segment held_against psi shift_size"
        yield write.table("segment_psi", rows, columns, write("note.segment_psi"))
        note = write(
            "note.usual_bands" if has_usual_bands else "note.own_bands", reference=reference
        )
        yield self._side_by_side(write, note)
        every = [band for bands in gains.values() for band in bands]
        rows = [{"segment": n, **band_cells(write, b, grades)} for n in gains for b in gains[n]]
        columns = _GAINS + " rank_break" * any(band.rank_break for band in every)
        detail = {"is_detail": True, "is_folded": True, "is_grouped": True}
        yield write.table("segment_gains", rows, columns, note, rank_note(write, every), **detail)
        rows = [
            {
                **row._asdict(),
                "segment": name,
                "psi": Cell(row.psi, "coefficient"),
                **{end: score_cell(getattr(row, end), grades) for end in ("lower", "upper")},
            }
            for name, drift in drifts.items()
            for row in drift.bins
        ]
        columns = " ".join(["segment", *StabilityBin._fields])
        note = write("note.psi_bins", reference=reference)
        yield write.table("segment_psi_bins", rows, columns, note, **detail)

    def methods(self, write: Writer) -> Iterator[str]:
        yield write("method.psi")

    def _side_by_side(self, write: Writer, note: str) -> Table:
        """A row a band, with every segment's rate and then every segment's share of rows."""
        gains, grades = self.values.gains, self.values.grades
        by_number = [{band.band: band for band in bands} for bands in gains.values()]
        every_share = list(map(_shares, gains.values()))
        rows = []
        for number in sorted(set().union(*by_number)):
            own = [bands.get(number) for bands in by_number]
            ends = [end for band in own if band for end in (band.score_min, band.score_max)]
            shares = [each.get(number, 0.0) for each in every_share]
            rates = [band.rate.estimate if band else None for band in own]
            scores = [score_cell(pick(ends), grades) for pick in (min, max)]
            rows.append([Cell(number), *scores, *(Cell(each, "share") for each in rates + shares)])
        table = write.table("side_by_side", [], "band score_min score_max", note)
        headings = [
            write.named(name, write(key))
            for key in ("column.rate", "plot.share_of_rows")
            for name in shortened(list(gains), 24)
        ]
        return replace(table, headings=[*table.headings, *headings], rows=rows)

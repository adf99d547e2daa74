"""The sections and plots of a stability report."""

from __future__ import annotations

from rarescore.analysis.stability import Drift
from rarescore.report.report import Outline, Report, Section
from rarescore.report.sections.features import FeaturesSection
from rarescore.report.sections.source import SourceSection, grades_of, selection
from rarescore.report.sections.stability import PsiSection, StabilitySection


def stability_outline(drift: Drift) -> Outline:
    (reference, current), bins = drift.provenances, StabilitySection(drift)
    names = {"reference": reference.file, "current": current.file}
    before, after = (sample.rows.count for sample in drift.samples)
    rows = {"n_reference": before, "n_current": after, "n_dropped": drift.n_dropped}
    rows |= selection(reference, current) | grades_of(reference, drift.samples[0])
    source = SourceSection(
        {**names, "score": reference.names.get(drift.samples[0].score)}, rows, drift.findings
    )
    sections: list[Section] = [source, PsiSection(drift), bins]
    paths, overview = (*reference.paths, *current.paths), [bins.plots()]
    plots = {"stability": lambda: bins.plots()[0]}
    if drift.features.shifts:
        features = FeaturesSection(drift.features)
        sections.insert(2 if drift.features.moved else 3, features)
        overview.append(features.plots()[:2])
        plots["features"] = lambda: features.plots()[0]
    return Outline(
        lambda scope: Report(
            "stability", tuple(drift.verdict()), sections, sections, paths, overview
        ),
        plots,
        paths,
    )

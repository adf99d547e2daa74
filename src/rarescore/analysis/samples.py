"""Segments held against one of them, as later samples are against a model's development sample."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import Banding, banding, bands_of, closing_cuts, grade_cuts
from rarescore.analysis.gains import GainsBand, gains_rows
from rarescore.analysis.segments import Segmentation
from rarescore.analysis.stability import Drift, measure_drift
from rarescore.analysis.statements import Finding
from rarescore.arrays import Array
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import Admitted
from rarescore.inputs.source import listed
from rarescore.tally.counting import tally_of
from rarescore.tally.planner import in_step, run
from rarescore.uncertainty.interval import Interval

MOST_SAMPLES = 60
_BINS = 10
# The usual names of a development sample, a hold-out sample and a later one.
_STAGES = (
    r"(train(ing)?|dev(elopment)?|build|insample|ins|開發|开发|建模|訓練|训练)",
    r"(test(ing)?|val(id|idation)?|holdout|outofsample|oos|測試|测试|驗證|验证)",
    r"(oot|outoftime|時間外|时间外|跨期|跨時間|跨时间)(驗證|验证)?",
)
_ENDING = r"(sample|set|data|樣本|样本|集|組|组)?"


class SampleShift(NamedTuple):
    segment: Any
    reference: Any
    psi: Interval
    shift: str


def _stage(name: Any) -> int:
    plain = re.sub(r"[\W_]", "", str(name).casefold())
    found = (place for place, usual in enumerate(_STAGES) if re.fullmatch(usual + _ENDING, plain))
    return next(found, len(_STAGES))


def in_order_of_use(names: Iterable[Any]) -> list[Any]:
    """Development, hold-out and out of time, where the alphabet would put "oot" before "train"."""
    names = list(names)
    return sorted(names, key=_stage) if 0 in map(_stage, names) else names


def _has_weight(parts: Segmentation, name: Any) -> bool:
    tally = tally_of(parts.samples[name])
    return bool(tally.positives + tally.negatives)


def reference_among(parts: Segmentation, name: Any = None) -> Any:
    """The one named, or else the development sample, or else the first."""
    usable = [own for own in in_order_of_use(parts.samples) if _has_weight(parts, own)]
    if name is None:
        return usable[0]
    for own in usable:
        if own == name or str(own) == str(name):
            return own
    raise InputError(
        f"{option('reference')} names {quoted(name)}, which is not among the segments: "
        f"{listed(usable)}."
    )


def common_cuts(parts: Segmentation, reference: Any, bins: object) -> Array:
    """The grades, the thresholds given, or the ends of the reference's own bands."""
    if bins is None and (grades := run(grade_cuts(parts.point.model.sample))) is not None:
        return grades[:-1]
    sample = parts.samples[reference]
    how = run(banding(sample, _BINS if bins is None else bins))
    if how.closings[0] is None:
        return how.cuts
    return closing_cuts(sample, run(bands_of(sample, how))[0])


def gains_by_sample(parts: Segmentation, reference: Any, cuts: Array) -> dict[Any, list[GainsBand]]:
    """A band has one number in every segment, and is left out where it is empty."""
    names = sorted(in_order_of_use(parts.models), key=lambda name: name != reference)
    found = in_step(
        lambda sample: run(bands_of(sample, Banding(cuts, [None])))[0],
        [parts.samples[name] for name in names],
    )
    return {
        name: [
            row._replace(band=start // 2 + 1)
            for row, start in zip(gains_rows(bands), bands.starts.tolist(), strict=True)
        ]
        for name, bands in zip(names, found, strict=True)
    }


def drifts_from(parts: Segmentation, reference: Any) -> dict[Any, Drift]:
    """Each is what `stability` gives for the two segments' scores."""
    provenance = replace(parts.point.model.provenance, n_dropped=0)

    def admitted(name: Any) -> Admitted:
        own = parts.samples[name]
        ascending = own.with_columns(scale=replace(own.scale, lower=True))
        return Admitted([ascending], provenance, np.array([own.n_negative, own.n_positive]))

    return {
        name: measure_drift(admitted(reference), admitted(name), _BINS, None, "higher")
        for name in in_order_of_use(parts.samples)
        if name != reference and _has_weight(parts, name)
    }


def shifts_of(drifts: dict[Any, Drift], reference: Any) -> list[SampleShift]:
    return [SampleShift(name, reference, own.interval(), own.shift) for name, own in drifts.items()]


def about_shifts(shifts: list[SampleShift]) -> list[Finding]:
    """The largest first."""
    return [
        Finding("segment_shift", {**each._asdict(), "psi": each.psi.estimate}, each.shift)
        for each in sorted(shifts, key=lambda each: -each.psi.estimate)
        if each.shift in ("moderate", "large")
    ]

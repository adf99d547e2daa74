"""Every segment's metrics and rates with their intervals, as arrays with a row a segment."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.division import Division
from rarescore.analysis.findings import ENOUGH_ROWS, about_size
from rarescore.analysis.model import Model
from rarescore.analysis.small_segments import (
    are_small,
    designed_limits,
    ranking_limits,
    rate_limits,
)
from rarescore.arrays import Array, Floats
from rarescore.inputs.sample import Sample
from rarescore.measures.ranking import COMPARED
from rarescore.tally.clusters import MOST_GROUPS
from rarescore.tally.counting import tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.planner import Answer, in_step, run
from rarescore.tally.spread import Spread
from rarescore.uncertainty.interval import tail_of
from rarescore.uncertainty.rates import rate_interval

SEGMENT_RATES = ("precision", "recall", "fpr")
FIGURES = (*COMPARED, *SEGMENT_RATES)
LEVEL = 0.95
# A pass holds about 300 bytes for each cluster of each segment that shares it.
_MOST_CLUSTERS_AT_ONCE = 1 << 20


class Figures(NamedTuple):
    """`limits` is by segment, then each of `FIGURES`, then estimate, low and high.

    `totals` has each class's weight, negatives first. A note says why a segment has no rank.
    """

    limits: Floats
    totals: Floats
    notes: Array


def figures_of(division: Division, cut: Any) -> Figures:
    count = len(division.codes)
    found = Figures(
        np.full((count, len(FIGURES), 3), np.nan), np.zeros((count, 2)), np.full(count, None)
    )
    at_once = _fill_plain if division.whole.is_plain else _fill_designed
    left = at_once(found, division, cut) if are_small(division) else list(range(count))
    if left:
        _fill_one_by_one(found, left, division, cut)
    return found


def _fill_plain(found: Figures, division: Division, cut: Any) -> list[int]:
    """Gives the places of the segments that are left to do."""
    codes, tail = np.fromiter(division.codes.values(), int), tail_of(LEVEL)
    for own, limits in ranking_limits(division, tail):
        found.limits[codes.searchsorted(own), : len(COMPARED)] = limits
    found.limits[:, len(COMPARED) :] = rate_limits(division, cut, SEGMENT_RATES, tail)[codes]
    rows = division.counts[codes]
    found.totals[:] = rows * (division.whole.negative_factor, 1.0)
    found.notes[:] = _notes(rows)
    return np.flatnonzero(rows.all(axis=1) & np.isnan(found.limits[:, 0, 0])).tolist()


def _fill_designed(found: Figures, division: Division, cut: Any) -> list[int]:
    codes, is_left = np.fromiter(division.codes.values(), int), np.ones(len(found.notes), bool)
    for own, limits, sizes in designed_limits(division, cut, SEGMENT_RATES, tail_of(LEVEL)):
        places = codes.searchsorted(own)
        found.limits[places, -limits.shape[1] :], found.totals[places] = limits, sizes.totals
        found.notes[places], is_left[places] = _notes(sizes.effective_units), False
    return np.flatnonzero(is_left).tolist()


def _notes(units: Array) -> Array:
    """From the effective units, by segment and class."""
    notes, are_few = np.full(len(units), None), units < ENOUGH_ROWS - 1e-9
    notes[are_few[:, 0]], notes[are_few[:, 1]] = "few_negatives", "few_positives"
    notes[~units.all(axis=1)] = "one_class"
    return notes


def _fill_one_by_one(found: Figures, places: Sequence[int], division: Division, cut: Any) -> None:
    def rates_of(sample: Sample) -> list[Any]:
        spread = spread_of_segment(sample, cut)
        return [rate_interval(spread, rate, LEVEL) for rate in SEGMENT_RATES]

    every, models = list(division.codes), division.models
    names = [every[place] for place in places]
    samples = [division.samples[name] for name in names]
    each_rates = of_each(rates_of, samples)
    estimate_together([models[name] for name in names if name in models])
    for place, name, sample, rates in zip(places, names, samples, each_rates, strict=True):
        model, tally = models.get(name), tally_of(sample)
        intervals = [*(model.compared() if model else ()), *rates]
        found.limits[place, -len(intervals) :] = [(i.estimate, i.low, i.high) for i in intervals]
        found.totals[place] = tally.negatives, tally.positives
        found.notes[place] = (
            next((f.code for f in about_size(sample)), None) if model else "one_class"
        )


def spread_of_segment(sample: Sample, cut: Any) -> Spread:
    return run(spread_at(sample, cut, run(totals_at(sample, cut))))


def estimate_together(models: Iterable[Model]) -> None:
    """Fill every model's cache in one pass, where each would make its own."""
    waiting = [model for model in models if "estimates" not in vars(model)]
    found = of_each(
        lambda sample: Model(sample, waiting[0].provenance).estimates,
        [model.sample for model in waiting],
    )
    for model, estimates in zip(waiting, found, strict=True):
        vars(model)["estimates"] = estimates


def of_each(work: Callable[[Sample], Answer], samples: Iterable[Sample]) -> list[Answer]:
    """In shared passes, for as many segments at once as their clusters leave room for."""
    rounds: list[list[Sample]] = [[]]
    held = 0
    for sample in samples:
        clusters = 0 if sample.cluster is None else min(sample.rows.size, MOST_GROUPS)
        if (held := held + clusters) > _MOST_CLUSTERS_AT_ONCE:
            rounds.append([])
            held = clusters
        rounds[-1].append(sample)
    return [found for each in rounds for found in in_step(work, each)]

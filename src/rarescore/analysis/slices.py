"""The slices of the rows on which a model does clearly worse, each with its exact figures."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.findings import about_dropped_rows, about_signal
from rarescore.analysis.model import Model
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.slice_columns import Condition, features_of
from rarescore.analysis.slice_search import Candidate, Search, ranking_layout, recall_layout
from rarescore.analysis.statements import Finding, Statement, Verdict, alarms, say
from rarescore.arrays import Array
from rarescore.errors import InputError, option
from rarescore.inputs.rows import Batch, equals
from rarescore.inputs.sample import Sample
from rarescore.options import checked_count
from rarescore.tally.counting import tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.groups import RowsByGroup
from rarescore.tally.planner import ask, in_step, run
from rarescore.tally.sizes import sizes_of
from rarescore.uncertainty.interval import Interval
from rarescore.uncertainty.rates import rate_interval
from rarescore.uncertainty.slices import LEAST_ROWS

MOST_COLUMNS, MOST_BINS, MOST_SLICES = 100, 20, 10
_MOST_REFUTED = 20
_MOST_NAMED = 5
# With fewer positives, even a large slice at chance level is often missed.
_ENOUGH_POSITIVES = 100


class Slice(NamedTuple):
    """`peers` is what the test held it against. `merged` near-duplicates went into it."""

    conditions: tuple[Condition, ...]
    n_positive: int
    n_negative: int
    share: float
    positive_share: float
    value: Interval
    rest: float
    peers: float
    p_adjusted: float
    merged: int = 0

    def statement(self) -> Statement:
        first, *others = (each.statement() for each in self.conditions)
        return say("slice.both", first=first, second=others[0]) if others else first


@dataclass(frozen=True, eq=False)
class Slices:
    """With a `point` the metric is recall there. `is_cut` says that more slices were left."""

    model: Model
    point: OperatingPoint | None
    columns: list[Any]
    left_out: Mapping[Any, str]
    min_gap: float
    n_tested: int
    found: list[Slice]
    is_cut: bool

    @property
    def metric(self) -> str:
        return "roc_auc" if self.point is None else "recall"

    @cached_property
    def threshold_text(self) -> str | None:
        return None if self.point is None else run(self.point.text())

    @cached_property
    def overall(self) -> Interval:
        if self.point is None:
            return self.model.interval("roc_auc")
        return self.point.interval("recall", run(self.point.spread()))

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        doubts = [
            each for each in about_signal(self.model) if each.code in ("reversed", "no_signal")
        ]
        dropped = about_dropped_rows(self.model.provenance.n_dropped)
        return (*doubts, *self._about_slices(), *self._about_reach(), *dropped)

    def _about_slices(self) -> Iterator[Finding]:
        for each in self.found:
            values = {"segment": [each.statement()], "metric": self.metric, "rest": each.rest}
            values["value"] = each.value.estimate
            values |= {"positive_share": each.positive_share, "count": len(self.found)}
            yield Finding("weak_segment", values, f"slice_{self.metric}")

    def _about_reach(self) -> Iterator[Finding]:
        for reason in dict.fromkeys(self.left_out.values()):
            titles = [str(title) for title, own in self.left_out.items() if own == reason]
            named = titles[:_MOST_NAMED] + ["..."] * (len(titles) > _MOST_NAMED)
            values = {
                "columns": named,
                "count": len(titles),
                "reason": reason,
                "needed": LEAST_ROWS,
            }
            yield Finding("columns_left_out", values, reason)
        effective = float(sizes_of(self.model.sample).effective_units[1])
        if effective < _ENOUGH_POSITIVES - 1e-9:
            values = {"rows": self.model.sample.n_positive, "effective": effective}
            variant = "effective" if effective < self.model.sample.n_positive - 0.5 else ""
            yield Finding("little_power", values, variant)

    def verdict(self) -> Verdict:
        grave = alarms(self.findings)
        if any(each.code == "reversed" for each in self.findings):
            return grave[0], say("verdict.slices_reversed")
        if not self.n_tested:
            return (*grave, say("verdict.slices_untested", needed=LEAST_ROWS))
        sizes = {"tested": self.n_tested, "columns": len(self.columns), "count": len(self.found)}
        outcome = "cut" if self.is_cut else "found" if self.found else f"none_{self.metric}"
        is_faint = not self.found and any(each.code == "little_power" for each in self.findings)
        said = say(f"verdict.slices_{outcome}", overall=self.overall.estimate, **sizes)
        return (*grave, said, *[say("verdict.slices_faint")] * is_faint)


def weak_slices(
    model: Model,
    point: OperatingPoint | None,
    columns: Mapping[Any, object],
    *,
    bins: int,
    categorical: Collection[Any],
    min_gap: float,
    pairs: bool,
) -> Slices:
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise InputError(
            f"Give from 1 to {MOST_COLUMNS} columns to search, not {len(columns):,}. Start with "
            "those that you could act on."
        )
    if not (isinstance(min_gap, int | float) and 0 <= min_gap < 1):
        raise InputError(f"{option('min_gap', min_gap)} must be at least 0 and below 1.")
    bins, is_recall = checked_count("bins", bins, 2, MOST_BINS), point is not None
    ranking = ranking_layout(model.sample)
    sample, used, left_out = features_of(
        model, columns, bins, categorical, ranking, is_recall=is_recall
    )
    layout = ranking if point is None else recall_layout(sample, point.choice.cut)
    search = Search(sample, used, layout, is_recall, min_gap, pairs)
    passed, n_tested = search.screen()
    found, is_cut = _distinct(search, passed, partial(_measured, model, sample, point, min_gap))
    titles = [each.title for each in used]
    return Slices(model, point, titles, left_out, min_gap, n_tested, found, is_cut)


def _distinct(
    search: Search,
    passed: Mapping[tuple[int, ...], Candidate],
    measure: Callable[[Candidate], Slice | None],
) -> tuple[list[Slice], bool]:
    """Take the clearest slice, set its rows aside, and keep those that still pass without them.

    So a slice that is weak only for the rows it shares with a clearer one is merged into that one.
    """
    left, taken, refuted = dict(passed), [], 0
    found: list[Slice] = []
    while left and len(found) < MOST_SLICES and refuted < _MOST_REFUTED:
        # Of slices with the same rows left, the one that owes least to earlier slices is taken.
        best = min(
            left, key=lambda key: (round(left[key].strength, 4), -passed[key].strength // 0.01)
        )
        del left[best]
        if (own := measure(passed[best])) is None:
            refuted += 1
            continue
        taken.append(passed[best])
        again, before = search.screen({key[0] for key in left}, taken).passed, len(left)
        left = {key: again[key] for key in left if key in again}
        found.append(own._replace(merged=before - len(left)))
    return found, bool(left) and len(found) == MOST_SLICES


def _measured(
    model: Model, sample: Sample, point: OperatingPoint | None, min_gap: float, candidate: Candidate
) -> Slice | None:
    """The slice's figures from its own scores, or None if they do not bear the screening out."""
    rows = sample.rows.derive("in slice", partial(_side, candidate))
    counts = run(ask(sample.with_columns(rows=rows), RowsByGroup("in slice", 2))).tolist()
    outside, inside = (
        sample.with_columns(
            rows=replace(rows.where(partial(equals, "in slice", side)), count=sum(own)),
            n_positive=own[1],
            stated_prevalence=None,
        )
        for side, own in enumerate(counts)
    )
    # The slice was picked for a low figure, so its upper limit is one that holds for all at once.
    levels = 0.95, 1 - 0.05 / candidate.looks
    (rest, _), (usual, strict) = in_step(
        partial(_intervals, model, point, levels), [outside, inside]
    )
    if usual.estimate > rest.estimate - min_gap or usual.high >= min(
        rest.estimate, candidate.peers
    ):
        return None
    own, whole = tally_of(inside), model.tally
    return Slice(
        candidate.conditions,
        inside.n_positive,
        inside.n_negative,
        float((own.positives + own.negatives) / (whole.positives + whole.negatives)),
        float(own.positives / whole.positives),
        replace(usual, high=strict.high),
        rest.estimate,
        candidate.peers,
        float(np.exp(candidate.log_p)),
    )


def _side(candidate: Candidate, batch: Batch) -> Array:
    return candidate.holds(batch).view(np.uint8)


def _intervals(
    model: Model, point: OperatingPoint | None, levels: tuple[float, float], part: Sample
) -> list[Interval]:
    if point is None:
        own = Model(part, model.provenance)
        return [own.interval("roc_auc", level) for level in levels]
    cut = point.choice.cut
    spread = run(spread_at(part, cut, run(totals_at(part, cut))))
    return [rate_interval(spread, "recall", level) for level in levels]

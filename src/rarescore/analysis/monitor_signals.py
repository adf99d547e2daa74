"""Each signal's sums in the reference and in every later period."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.bands import MOST_GRADES
from rarescore.analysis.model import Model
from rarescore.analysis.monitor_alarms import Series
from rarescore.analysis.monitor_periods import Timeline
from rarescore.arrays import Array, Floats, pair
from rarescore.errors import InputError, option
from rarescore.inputs.admission import Provenance
from rarescore.inputs.remote import RemoteTable
from rarescore.inputs.sample import Sample
from rarescore.measures.ranking import RANKING
from rarescore.runtime import in_parallel
from rarescore.tally.counting import given_tally, tally_of
from rarescore.tally.extent import extent, probability_obstacle
from rarescore.tally.order import landmarks, scores_crossing
from rarescore.tally.planner import Plan, ask, in_step, run, together
from rarescore.tally.quantile_bins import quantile_cuts
from rarescore.tally.search import locator
from rarescore.tally.spread import squared_weights
from rarescore.tally.tally import Cells
from rarescore.tally.watched import CellSums, SumsByCell, ValuesByGroup
from rarescore.uncertainty.departures import Sums

_BINS, _TAIL = 10, 0.01


class Measured(NamedTuple):
    """A series has a bottom of zero wherever its signal cannot be measured."""

    series: dict[str, Series]
    average_precision: Floats
    prevalence: Floats
    tail_edge: Any


def measure(
    line: Timeline, origin: Provenance, prevalence: float | None, cut: Any, *, has_threshold: bool
) -> Measured:
    is_whole = np.array([own == "all" for own in line.labels])
    each = in_step if isinstance(line.reference.rows.table, RemoteTable) else in_parallel
    list(each(given_tally, [line.parts[place][0] for place in np.flatnonzero(is_whole)]))
    factor = _negative_factor(line, origin, prevalence)
    # Rows can have been sampled by class only where their classes are known.
    is_sampled = is_whole | (line.counts[:, 1].sum(axis=(1, 2)) == 0)
    known = [
        replace(parts[0], negative_factor=factor if sampled else 1.0)
        for parts, sampled in zip(line.parts, is_sampled, strict=True)
    ]
    question, tail_edge = run(_question(line, known[0], cut, has_threshold=has_threshold))
    ranked = [
        s if whole and _has_both(s) else None for s, whole in zip(known, is_whole, strict=True)
    ]
    blank = [parts[1] for parts in line.parts]
    of_known, of_blank, wrong = run(
        together(
            *(together(*(_cell_sums(s, question) for s in own)) for own in (known, blank)),
            together(*(_wrong_pairs(sample) if sample else None for sample in ranked)),
        )
    )
    model = next(filter(None, [of_known[0], of_blank[0]]))
    by_label, unlabelled = _stacked(of_known, model), _stacked(of_blank, model)
    everyone = question.merge(by_label, unlabelled)

    bins, alerts, positives = np.indices(model.totals.shape)
    alerts, positives, every = alerts > 0, positives > 0, bins >= 0
    ratios = {"psi": [_share(everyone, bins == own, every) for own in range(len(bins))]}
    ratios["alert_rate" if has_threshold else "tail_share"] = [_share(everyone, alerts, every)]
    if has_threshold:
        has_alerts = np.isin(line.labels, ["all", "alerts"])
        ratios["recall"] = [_only(_share(by_label, alerts & positives, positives), is_whole)]
        ratios["precision"] = [_only(_share(by_label, alerts & positives, alerts), has_alerts)]
    if question.has_risks:
        ratios["oe_ratio"] = [_only(_observed_to_expected(by_label), is_whole)]
    if wrong[0]:
        ratios["roc_auc"] = [_stacked(wrong, wrong[0])]
    rows = line.counts.sum(axis=(1, 2, 3))
    formula = RANKING["average_precision"].formula
    return Measured(
        {name: Series(name, own, rows) for name, own in ratios.items() if own[0].bottom[0] > 0},
        np.array([formula(tally_of(sample)) if sample else np.nan for sample in ranked]),
        _only(_share(by_label, positives, every), is_whole).value,
        tail_edge,
    )


def _negative_factor(line: Timeline, origin: Provenance, prevalence: float | None) -> float:
    """Set by the reference alone, so that later periods cannot change it."""
    if prevalence is None:
        return 1.0
    if line.labels[0] != "all" or not _has_both(line.parts[0][0]):
        raise InputError(
            f"{option('prevalence')} describes the reference, which must then be labelled and "
            f"hold both classes. Choose another {option('reference_until')}."
        )
    return Model.of(line.parts[0][0], origin, prevalence).sample.negative_factor


def _has_both(sample: Sample) -> bool:
    tally = given_tally(sample)
    return bool(tally.positives and tally.negatives)


def _question(
    line: Timeline, known: Sample, cut: Any, *, has_threshold: bool
) -> Plan[tuple[SumsByCell, Any]]:
    """With the reference's bins and, for want of a threshold, the edge of its riskiest tail."""
    scale = known.scale
    rising = line.reference.with_columns(
        scale=replace(scale, lower=True), negative_factor=known.negative_factor
    )
    is_ranked = line.labels[0] == "all" and _has_both(known)
    marks, scores = yield from together(landmarks(rising), extent(known) if is_ranked else None)
    if not len(marks):
        raise InputError("The reference has zero total weight. Give its rows some weight.")
    share = np.array([_TAIL if scale.lower else 1 - _TAIL])
    edges, tail, obstacle = yield from together(
        quantile_cuts([rising], _BINS, MOST_GRADES),
        None if has_threshold else scores_crossing(rising, share, of_total=True),
        probability_obstacle(known) if is_ranked else None,
    )
    edge = None if tail is None else rising.scale.score(tail[0])
    has_risks = is_ranked and not obstacle and not scores.only_zero_and_one
    cut = cut if edge is None else scale.cut(edge)
    return SumsByCell(rising.scale, edges, cut, has_risks), edge


def _cell_sums(sample: Sample, question: SumsByCell) -> Plan[CellSums] | None:
    return ask(sample, question) if sample.rows.count else None


def _wrong_pairs(sample: Sample) -> Plan[Sums]:
    """Each positive adds the share of the negatives that outrank it. The negatives add nothing in
    all, but each its own part of the noise.
    """
    tally = tally_of(sample)
    cells = Cells.of(tally)
    negatives_above = (np.cumsum(cells.negatives) - cells.negatives / 2) / tally.negatives
    positives_below = tally.positives - np.cumsum(cells.positives) + cells.positives / 2
    top = float(cells.positives @ negatives_above)
    tops = pair((positives_below - top) / tally.negatives, negatives_above)
    bottoms = np.broadcast_to([0.0, 1.0], tops.shape)
    by_group = []
    if sample.cluster is not None:
        locate = locator(sample, tally.cuts)
        by_group = [ask(sample, ValuesByGroup(locate, own.ravel())) for own in (tops, bottoms)]
    squares, *groups = yield from together(squared_weights(sample, cells), *by_group)
    products = [(squares * own).sum() for own in (tops**2, tops * bottoms, bottoms)]
    return Sums(
        np.array(top),
        np.array(tally.positives),
        np.array(products),
        pair(*groups) if groups else np.zeros((0, 2)),
    )


def _stacked(each: list[Any], model: Any) -> Any:
    """Named tuples of arrays as one, with periods along a new first axis. None is all zeros."""
    empty = [np.zeros_like(own) for own in model]
    return type(model)(*map(np.stack, zip(*(own or empty for own in each), strict=True)))


def _share(sums: CellSums, part: Array, whole: Array) -> Sums:
    top, bottom = (sums.totals[:, cells].sum(axis=1) for cells in (part, whole))
    squares = [sums.squares[:, cells].sum(axis=1) for cells in (part, part, whole)]
    groups = pair(*(sums.group_totals[:, :, cells].sum(axis=2) for cells in (part, whole)))
    return Sums(top, bottom, np.column_stack(squares), groups)


def _observed_to_expected(sums: CellSums) -> Sums:
    observed, squares, groups = (
        own[..., 1].sum(axis=(-2, -1)) for own in (sums.totals, sums.squares, sums.group_totals)
    )
    expected, risk_squares, products = sums.risks.T
    moments = np.column_stack([squares, products, risk_squares])
    return Sums(observed, expected, moments, pair(groups, sums.group_risks))


def _only(sums: Sums, periods: Array) -> Sums:
    return sums._replace(bottom=sums.bottom * periods)

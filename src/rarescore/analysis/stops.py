"""The exact operating points that a page's controls move between."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rarescore.analysis.curves import counts_at, evenly_picked, merged_cuts, visible_cuts
from rarescore.analysis.point import OperatingPoint
from rarescore.analysis.threshold_text import threshold_texts
from rarescore.arrays import Floats
from rarescore.measures.confusion import Confusion
from rarescore.measures.precision_recall import average_precision
from rarescore.measures.roc import convex_hull
from rarescore.tally.counting import tally_of
from rarescore.tally.order import landmarks
from rarescore.tally.planner import Plan, together

_NEGATIVES_TIMES = (1, 2, 5, 10)
_STOPS_BY_POSITIVES, _STOPS_BY_ROWS = 100, 120


class Stops(NamedTuple):
    """Strictest first, from flagging nothing. `priced` counts have the costs folded in."""

    thresholds: Floats
    texts: list[str | None]
    counts: Confusion
    priced: Confusion | None
    of_rule: dict[str, int]
    average_precisions: dict[int, float]  # by what the negatives are multiplied by


def stops_of(points: Sequence[OperatingPoint]) -> Plan[Stops]:
    """They hold the ROC hull, and so the best F1 and least cost at any prevalence or prices."""
    model, costs = points[0].model, points[0].costs
    sample, tally = model.sample, model.tally
    tallies = [tally, tally_of(costs.sample)] if costs else [tally]
    pieces = [each.cuts[convex_hull(each)] for each in tallies]
    pieces.append(tally.cuts[visible_cuts(tally, _STOPS_BY_POSITIVES)])
    pieces.append(evenly_picked((yield from landmarks(sample)), _STOPS_BY_ROWS))
    cuts = merged_cuts(pieces, points)
    texts, counts, priced, *own_texts = yield from together(
        threshold_texts(sample, cuts),
        counts_at(sample, cuts),
        costs and counts_at(costs.sample, cuts),
        *(point.text() for point in points),
    )
    texts, of_rule = [None, *texts], {}
    for point, text in zip(points, own_texts, strict=True):
        rule, cut = point.choice.rule, point.choice.cut
        of_rule[rule] = 0 if cut is None else int(np.count_nonzero(cuts >= cut))
        texts[of_rule[rule]] = None if cut is None else text
    beyond = -np.inf if sample.scale.lower else np.inf
    return Stops(
        np.r_[beyond, sample.scale.scores(cuts)],
        texts,
        _from_flagging_nothing(counts),
        priced and _from_flagging_nothing(priced),
        of_rule,
        {n: float(average_precision(tally.with_negatives_times(n))) for n in _NEGATIVES_TIMES},
    )


def _from_flagging_nothing(counts: Confusion) -> Confusion:
    nothing = 0.0, 0.0, counts.tp[0] + counts.fn[0], counts.fp[0] + counts.tn[0]
    return Confusion(*(np.r_[first, rest] for first, rest in zip(nothing, counts, strict=True)))

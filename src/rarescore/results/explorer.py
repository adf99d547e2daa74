"""The exact operating points that the page's controls move between."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.output.views import Explorer, Scenario
from rarescore.results.charts import counts_at, evenly_picked, pr_view, visible_cuts
from rarescore.results.evaluation import Evaluation
from rarescore.results.point import Point
from rarescore.results.spelling import threshold_texts
from rarescore.tally.order import landmarks

_NEGATIVES_TIMES = (1, 2, 5, 10)
_STOPS_BY_POSITIVES, _STOPS_BY_ROWS = 100, 120
_SHOWN = (*Confusion._fields, "flagged", "precision", "recall", "fpr", "f1")


def explorer_of(points: Sequence[Point]) -> Explorer:
    ev = points[0]._evaluation
    own = [np.array([point._choice.cut]) for point in points if point._choice.cut is not None]
    spread_out = [
        ev._tally.cuts[visible_cuts(ev._tally, _STOPS_BY_POSITIVES)],
        evenly_picked(landmarks(ev._sample), _STOPS_BY_ROWS),
    ]
    cuts = np.unique(np.concatenate(spread_out + own))[::-1]
    thresholds = [None, *ev._sample.scale.scores(cuts).astype(np.float64).tolist()]
    texts = [None, *threshold_texts(ev._sample, cuts)]
    jumps = dict.fromkeys((point.rule for point in points), 0)
    for point in points:
        if point._choice.cut is not None:
            jumps[point.rule] = int(np.count_nonzero(cuts >= point._choice.cut))
            texts[jumps[point.rule]] = point.threshold_text
    return Explorer(
        thresholds, texts, jumps, [_scenario(points[0], cuts, n) for n in _NEGATIVES_TIMES]
    )


def _scenario(point: Point, cuts: Array, times: int) -> Scenario:
    def with_more_negatives(sample: Sample) -> Sample:
        factor = sample.negative_factor * times
        return replace(sample, negative_factor=factor, stated_prevalence=None)

    ev = Evaluation(with_more_negatives(point._evaluation._sample), point._evaluation._provenance)
    counts = _from_flagging_nothing(ev._sample, cuts)
    stops = {name: getattr(counts, name) for name in _SHOWN}
    if point._costs is not None:
        priced = _from_flagging_nothing(with_more_negatives(point._costs.sample), cuts)
        stops["cost"] = point._costs.prices.cost(priced)
    curve = replace(pr_view(ev.at(None)), mark=None)
    return Scenario(times, ev.prevalence, ev.roc_auc, curve, stops)


def _from_flagging_nothing(sample: Sample, cuts: Array) -> Confusion:
    counts = counts_at(sample, cuts)
    nothing = 0.0, 0.0, counts.tp[0] + counts.fn[0], counts.fp[0] + counts.tn[0]
    return Confusion(*(np.r_[first, rest] for first, rest in zip(nothing, counts, strict=True)))

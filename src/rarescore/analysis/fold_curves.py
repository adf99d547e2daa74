"""A learner's curve in each fold, and their mean."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from rarescore.analysis.curves import visible_cuts
from rarescore.analysis.model import Model
from rarescore.arrays import Floats
from rarescore.measures.confusion import Confusion
from rarescore.tally.tally import Tally
from rarescore.uncertainty.curves import roc_vertices

_FALSE_POSITIVE_RATES = np.union1d(np.linspace(0, 1, 201), np.geomspace(1e-6, 0.1, 101))
_RECALLS = np.linspace(0, 1, 301)


class FoldCurves(NamedTuple):
    """`heights` has a row a fold. `area` and `prevalence` are means over the folds."""

    x: Floats
    heights: Floats
    area: float
    prevalence: float


def roc_by_fold(models: Iterable[Model]) -> FoldCurves:
    def recalls(tally: Tally) -> Floats:
        return np.r_[0, np.interp(_FALSE_POSITIVE_RATES, *roc_vertices(tally, visible_cuts(tally)))]

    return _curves(list(models), np.r_[0, _FALSE_POSITIVE_RATES], recalls, "roc_auc")


def pr_by_fold(models: Iterable[Model]) -> FoldCurves:
    def precisions(tally: Tally) -> Floats:
        cuts = tally.tp.searchsorted(_RECALLS * tally.tp[-1] * (1 - 1e-12))
        return np.asarray(Confusion.at_cuts(tally, cuts).precision)

    return _curves(list(models), _RECALLS, precisions, "average_precision")


def _curves(
    models: list[Model], x: Floats, heights: Callable[[Tally], Floats], metric: str
) -> FoldCurves:
    area, prevalence = np.mean([(m.value(metric), m.prevalence) for m in models], axis=0).tolist()
    return FoldCurves(x, np.array([heights(model.tally) for model in models]), area, prevalence)

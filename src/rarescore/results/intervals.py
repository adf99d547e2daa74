"""Route a request for an interval to its method."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.sample import Sample
from rarescore.measures import roc
from rarescore.options import checked_max_fpr
from rarescore.uncertainty import figures
from rarescore.uncertainty.interval import Interval

if TYPE_CHECKING:
    from rarescore.results.evaluation import Evaluation

HEADLINE = ("roc_auc", "gini", "average_precision", "pr_auc", "ks")
RANKED_ON = ("roc_auc", "average_precision", "ks")


def check_method(figure: str, method: str | None) -> None:
    if figure not in HEADLINE:
        raise InputError(
            f"There is no figure {quoted(figure)} here. Choose from {', '.join(HEADLINE)}."
        )
    if method not in (None, "delong", "bootstrap"):
        raise InputError(
            f'{option("method", method)} is not valid; use "delong", "bootstrap" or None.'
        )
    if method == "delong" and figure not in ("roc_auc", "gini"):
        raise InputError(
            f"DeLong's method is for ROC AUC and Gini only. Leave out {option('method')}."
        )
    if method == "bootstrap" and figure == "ks":
        raise InputError(
            "K-S is a maximum, so resamples overshoot it and their percentiles miss the true "
            f"value far too often. Leave out {option('method')}: the default allows for that."
        )


def of_figure(
    ev: Evaluation, figure: str, level: float, method: str | None, resamples: int, seed: int
) -> Interval:
    check_method(figure, method)
    if figure == "gini":
        return of_figure(ev, "roc_auc", level, method, resamples, seed).rescaled(roc.gini)
    if method == "delong":
        return figures.delong_interval(ev._sample, level)
    if method == "bootstrap":
        from rarescore.uncertainty.bootstrap import percentile_interval

        return percentile_interval(
            ev._sample, figures.FIGURES[figure].measure, level, resamples, seed
        )
    return ev._estimates[figure].interval(level)


def of_partial_auc(sample: Sample, max_fpr: float, standardized: bool, level: float) -> Interval:
    share = figures.partial_auc_estimate(sample, checked_max_fpr(max_fpr)).interval(level)
    area = share.rescaled(lambda value: value * max_fpr)
    if standardized:
        return area.rescaled(lambda value: roc.standardized_partial_auc(value, max_fpr))
    return area

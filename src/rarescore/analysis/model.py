"""One model's scores on one set of rows: its ranking metrics and their intervals."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import Provenance
from rarescore.inputs.sample import Sample
from rarescore.measures import roc
from rarescore.measures.ks import ks_peak
from rarescore.measures.ranking import COMPARED, HEADLINE, RANKING
from rarescore.options import checked_max_fpr, checked_share
from rarescore.tally.counting import check_class_totals, checked_totals, given_tally, tally_of
from rarescore.tally.order import cell_ranges
from rarescore.tally.planner import run
from rarescore.tally.tally import Tally
from rarescore.uncertainty import ranking
from rarescore.uncertainty.bootstrap import percentile_interval
from rarescore.uncertainty.interval import Interval

# The metrics that each method other than the default is for.
METHODS: dict[str | None, tuple[str, ...]] = {
    "delong": ("roc_auc", "gini"),
    "bootstrap": tuple(name for name in HEADLINE if name != "ks"),
}


@dataclass(frozen=True, eq=False)
class Model:
    """Each answer is worked out when first asked for."""

    sample: Sample
    provenance: Provenance
    _values: dict[str, float] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, sample: Sample, provenance: Provenance, prevalence: float | None = None) -> Model:
        """With the negatives reweighted to the stated prevalence, if there is one."""
        tally, share, factor = checked_totals(given_tally(sample)), None, 1.0
        if prevalence is not None:
            share = checked_share("prevalence", prevalence)
            factor = tally.positives / tally.negatives * (1 - share) / share
            check_class_totals(tally.positives, tally.negatives * factor)
        return cls(replace(sample, negative_factor=factor, stated_prevalence=share), provenance)

    @cached_property
    def tally(self) -> Tally:
        return tally_of(self.sample)

    @property
    def direction(self) -> Literal["higher", "lower"]:
        return "lower" if self.sample.scale.lower else "higher"

    @property
    def prevalence(self) -> float:
        return self.sample.stated_prevalence or float(self.tally.prevalence)

    @property
    def imbalance_ratio(self) -> float:
        smaller, larger = sorted([self.tally.positives, self.tally.negatives])
        return float(larger / smaller)

    def value(self, metric: str) -> float:
        if metric == "gini":
            return roc.gini(self.value("roc_auc"))
        if metric not in self._values:
            self._values[metric] = float(RANKING[metric].formula(self.tally))
        return self._values[metric]

    def chance(self, metric: str) -> float:
        level = 0.0 if metric == "gini" else RANKING[metric].chance
        return self.prevalence if level is None else level

    @cached_property
    def ks_cut(self) -> Any:
        """None if the two rates never part."""
        if not self.value("ks"):
            return None
        index, backwards = ks_peak(self.tally)
        cut = self.tally.cuts[index]
        return run(cell_ranges(self.sample, np.array([cut]))).lowest[0] if backwards else cut

    @cached_property
    def estimates(self) -> dict[str, ranking.Estimate]:
        return run(ranking.estimates(self.sample, {name: self.value(name) for name in RANKING}))

    def interval(
        self,
        metric: str,
        level: float = 0.95,
        method: str | None = None,
        resamples: int = 1000,
        seed: int = 0,
    ) -> Interval:
        check_method(metric, method)
        if metric == "gini":
            return self.interval("roc_auc", level, method, resamples, seed).rescaled(roc.gini)
        if method == "delong":
            return ranking.delong_interval(self.sample, level)
        if method == "bootstrap":
            return percentile_interval(self.sample, RANKING[metric].formula, level, resamples, seed)
        return self.estimates[metric].interval(level)

    def compared(self) -> list[Interval]:
        """The intervals that tables of several models give."""
        return [self.interval(metric) for metric in COMPARED]

    def partial_auc(self, max_fpr: float, standardized: bool) -> float:
        area = float(roc.partial_auc(self.tally, checked_max_fpr(max_fpr)))
        return roc.standardized_partial_auc(area, max_fpr) if standardized else area

    def partial_auc_interval(self, max_fpr: float, standardized: bool, level: float) -> Interval:
        share = ranking.partial_auc_estimate(self.sample, checked_max_fpr(max_fpr)).interval(level)
        area = share.rescaled(lambda value: value * max_fpr)
        if standardized:
            return area.rescaled(lambda value: roc.standardized_partial_auc(value, max_fpr))
        return area


def check_method(metric: str, method: str | None) -> None:
    if metric not in HEADLINE:
        raise InputError(
            f"There is no figure {quoted(metric)} here. Choose from {', '.join(HEADLINE)}."
        )
    if method not in (None, *METHODS):
        raise InputError(
            f'{option("method", method)} is not valid; use "delong", "bootstrap" or None.'
        )
    if method == "delong" and metric not in METHODS[method]:
        raise InputError(
            f"DeLong's method is for ROC AUC and Gini only. Leave out {option('method')}."
        )
    if method == "bootstrap" and metric not in METHODS[method]:
        raise InputError(
            "K-S is a maximum, so resamples overshoot it and their percentiles miss the true "
            f"value far too often. Leave out {option('method')}: the default allows for that."
        )

"""A metric chosen by name, with its settings: what scorers and boosting callbacks compute."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rarescore import metrics
from rarescore.errors import InputError, quoted

METRICS: dict[str, Callable[..., Any]] = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "ks": metrics.ks_score,
    "partial_auc": metrics.roc_auc_score,
    "recall_at_precision": metrics.recall_at_precision_score,
    "precision_at_budget": metrics.precision_at_budget_score,
}
_DEFAULTS = {"partial_auc": {"max_fpr": 0.1}}


class Metric:
    """Higher is better for every one. It pickles, for parallel searches."""

    def __init__(self, name: str, **settings: Any) -> None:
        if name not in METRICS:
            raise InputError(
                f"There is no metric {quoted(name)}. Choose from {', '.join(METRICS)}."
            )
        self.__name__, self._name = name, name
        self._settings = _DEFAULTS.get(name, {}) | settings
        # A search would turn a mistake here into a NaN for every candidate, so find it now.
        try:
            self.score([0, 1], [0, 1])
        except TypeError as error:
            raise InputError(f"The settings do not fit {quoted(name)}: {error}") from error

    def score(
        self, y_true: Any, y_score: Any, sample_weight: Any = None, pos_label: Any = None
    ) -> float:
        return METRICS[self._name](
            y_true, y_score, sample_weight=sample_weight, pos_label=pos_label, **self._settings
        )

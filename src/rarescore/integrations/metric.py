"""A metric chosen by name, with its settings: what scorers and boosting callbacks compute."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from rarescore import metrics
from rarescore.errors import InputError, quoted

MetricName = Literal[
    "roc_auc", "average_precision", "ks", "partial_auc", "recall_at_precision",
    "precision_at_budget",
]  # fmt: skip
METRICS: dict[str, Callable[..., Any]] = {
    "roc_auc": partial(metrics.roc_auc_score, multi_class="ovr"),
    "average_precision": metrics.average_precision_score,
    "ks": metrics.ks_score,
    "partial_auc": metrics.roc_auc_score,
    "recall_at_precision": metrics.recall_at_precision_score,
    "precision_at_budget": metrics.precision_at_budget_score,
}
_DEFAULTS = {"partial_auc": {"max_fpr": 0.1}}


class Metric:
    """Higher is better for every one. Settings of None are unset.

    Users' stored models hold pickles of this class and its subclasses, so their modules, names and
    attributes must keep loading.
    """

    def __init__(self, name: str, **settings: Any) -> None:
        if name not in METRICS:
            raise InputError(
                f"There is no metric {quoted(name)}. Choose from {', '.join(METRICS)}."
            )
        defaults = _DEFAULTS.get(name, {})
        changed = {
            key: value for key, value in settings.items() if value not in (None, defaults.get(key))
        }
        # Training tools merge what is logged under one name.
        self.__name__ = name + "".join(f"_{key}_{value}" for key, value in changed.items())
        self._name, self._settings = name, defaults | changed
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

"""Evaluation functions for LightGBM and XGBoost, in their native and scikit-learn interfaces."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from rarescore.errors import InputError, option
from rarescore.integrations.metric import Metric, MetricName

_HOW_TO_NAME_A_CLASS = (
    "A booster shows its metric only the codes 0 and 1, which stand for the labels in sorted "
    "order. Give pos_label=0 if the class of concern sorts first, or else pos_label=1."
)


def lightgbm_metric(
    name: MetricName,
    *,
    pos_label: Literal[0, 1] | None = None,
    max_fpr: float | None = None,
    min_precision: float | None = None,
    max_flagged: float | None = None,
    max_share: float | None = None,
) -> Callable[..., tuple[str, float, bool]]:
    """A metric for `feval=` in `lightgbm.train`, or `eval_metric=` in `LGBMClassifier.fit`.

    Args:
        name: The metric, as in `rarescore.scorer`.
        pos_label: The place of the class of concern among the sorted labels. Unset, it is 1.
        max_fpr: For "partial_auc", where the area ends. Unset, it is 0.1.
        min_precision: For "recall_at_precision", the precision to keep.
        max_flagged: For "precision_at_budget", the rows to flag.
        max_share: For "precision_at_budget", the share of rows to flag instead.

    Returns:
        A function that logs under the metric's name and any settings that are not the default.

    Raises:
        InputError: The settings do not fit the metric or, during training, `pos_label` is unset
            and class 1 is the commoner.

    Examples:
        >>> lightgbm_metric("ks")([0, 0, 0, 1], [0.1, 0.2, 0.3, 0.9])
        ('ks', 1.0, True)
    """
    return _ForLightGBM(
        name,
        pos_label,
        max_fpr=max_fpr,
        min_precision=min_precision,
        max_flagged=max_flagged,
        max_share=max_share,
    )


def xgboost_metric(
    name: MetricName,
    *,
    pos_label: Literal[0, 1] | None = None,
    max_fpr: float | None = None,
    min_precision: float | None = None,
    max_flagged: float | None = None,
    max_share: float | None = None,
) -> Callable[..., Any]:
    """A metric for `custom_metric=` in `xgboost.train`, or `eval_metric=` in `XGBClassifier`.

    Args:
        name: The metric, as in `rarescore.scorer`.
        pos_label: The class of concern. Unset, it is 1.
        max_fpr: For "partial_auc", where the area ends. Unset, it is 0.1.
        min_precision: For "recall_at_precision", the precision to keep.
        max_flagged: For "precision_at_budget", the rows to flag.
        max_share: For "precision_at_budget", the share of rows to flag instead.

    Returns:
        A function that logs as `lightgbm_metric` does, after "auc_". XGBoost maximises only names
        that begin like its own, so early stopping then runs the right way.

    Raises:
        InputError: As for `lightgbm_metric`.

    Examples:
        >>> xgboost_metric("partial_auc", max_fpr=0.2).__name__
        'auc_partial_auc_max_fpr_0.2'
    """
    metric = _ForXGBoost(
        name,
        pos_label,
        max_fpr=max_fpr,
        min_precision=min_precision,
        max_flagged=max_flagged,
        max_share=max_share,
    )
    metric.__name__ = f"auc_{metric.__name__}"
    return metric


class _ForBooster(Metric):
    _pos_label: int | None = 1  # for stored metrics, which may have none of their own

    def __init__(self, name: str, pos_label: int | None, **settings: Any) -> None:
        if pos_label not in (None, 0, 1):
            raise InputError(
                f"{option('pos_label', pos_label)} cannot be used. {_HOW_TO_NAME_A_CLASS}"
            )
        super().__init__(name, **settings)
        self._pos_label = pos_label
        if pos_label == 0:
            self.__name__ += "_pos_label_0"

    def _score_codes(self, codes: Any, scores: Any, weight: Any) -> float:
        """For two classes, the scores are always those of class 1."""
        if self._pos_label == 0:
            return self.score(codes, np.negative(scores), weight, pos_label=0)
        is_unsure = self._pos_label is None and np.ndim(scores) == 1
        if is_unsure and 2 * np.count_nonzero(np.equal(codes, 1)) > len(codes):
            raise InputError(
                f"Class 1 is the commoner, so it may not be the class of concern. "
                f"{_HOW_TO_NAME_A_CLASS}"
            )
        return self.score(codes, scores, weight)


class _ForLightGBM(_ForBooster):
    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        if hasattr(second, "get_label"):  # native: predictions, then the data set
            first, second, weight = second.get_label(), first, second.get_weight()
        return self.__name__, self._score_codes(first, second, weight), True


class _ForXGBoost(_ForBooster):
    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        if not hasattr(second, "get_label"):
            return self._score_codes(first, second, sample_weight)
        weight = second.get_weight()
        return self.__name__, self._score_codes(
            second.get_label(), first, weight if weight.size else None
        )

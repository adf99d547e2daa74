"""Evaluation functions for LightGBM and XGBoost, in their native and scikit-learn interfaces."""

from __future__ import annotations

from typing import Any

from rarescore.integrations.metric import Metric


def lightgbm_metric(name: str, **settings: Any) -> Any:
    """For `feval=` in `lightgbm.train`, or `eval_metric=` in `LGBMClassifier.fit`."""
    return _ForLightGBM(name, **settings)


def xgboost_metric(name: str, **settings: Any) -> Any:
    """For `custom_metric=` in `xgboost.train`, or `eval_metric=` in `XGBClassifier`.

    XGBoost maximises only metrics whose names begin like its own, so this one is logged as
    "auc_" and its name. Early stopping then runs the right way with no further option.
    """
    metric = _ForXGBoost(name, **settings)
    metric.__name__ = f"auc_{name}"
    return metric


class _ForLightGBM(Metric):
    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        if hasattr(second, "get_label"):  # native: predictions, then the data set
            first, second, weight = second.get_label(), first, second.get_weight()
        return self.__name__, self.score(first, second, weight), True


class _ForXGBoost(Metric):
    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        if not hasattr(second, "get_label"):
            return self.score(first, second, sample_weight)
        weight = second.get_weight()
        return self.__name__, self.score(second.get_label(), first, weight if weight.size else None)

"""The evaluation of scikit-learn's classifiers."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rarescore.errors import InputError
from rarescore.inputs.classes import sorted_labels
from rarescore.inputs.labels import LabelRule
from rarescore.integrations.folds import out_of_fold
from rarescore.integrations.sklearn import RESPONSES

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from rarescore.results.evaluation import Evaluation
    from rarescore.results.multiclass import Multiclass


def evaluate_classifier(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    cv: Any = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    data: Any = None,
    pos_label: Hashable = None,
    neg_label: Hashable = None,
    other_labels: Literal["error", "drop", "negative"] = "error",
    direction: Literal["higher", "lower"] = "higher",
    count: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    prevalence: float | Mapping[Any, float] | None = None,
    cluster: ArrayLike | EllipsisType | None = ...,
    missing: Literal["error", "drop"] = "error",
) -> Evaluation | Multiclass:
    """Evaluate a fitted classifier on X or, with `cv`, its out-of-fold predictions.

    Each fold's scores are moved to one base rate before they are pooled, and keep their scale.
    The keywords from `data` on are those of `evaluate`, and do not affect the fits.

    Args:
        estimator: A classifier with `predict_proba` or `decision_function`.
        X: The features, in any form that the classifier takes.
        y: The true classes.
        cv: A number of folds, or a splitter that tests every row once.
        groups: What rows share that must stay in one fold. It is also the default `cluster`.
        n_jobs: How many folds to fit at once.

    Returns:
        An `Evaluation` of the positive class's column, or a `Multiclass` for more than two classes.

    Raises:
        InputError: The classifier gives no score for each class, `cv` splits a group or leaves
            rows untested, or `evaluate` refuses the rows.

    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3], [4]], [0, 0, 0, 1]
    >>> evaluate_classifier(LogisticRegression().fit(X, y), X, y).roc_auc
    1.0
    """
    from rarescore.results.evaluation import evaluate
    from rarescore.results.multiclass import evaluate_multiclass

    method = next((name for name in RESPONSES if hasattr(estimator, name)), None)
    if method is None or (cv is None and not hasattr(estimator, "classes_")):
        raise InputError(
            "Give a classifier with predict_proba or decision_function, and either fit it first "
            "or add cv=5 for out-of-fold predictions."
        )
    classes = np.asarray(estimator.classes_).tolist() if cv is None else sorted_labels(y)
    if len(classes) > 2 and (pos_label is not None or neg_label is not None):
        raise InputError(
            f"There are {len(classes)} classes, and pos_label is for two. Leave it out, and "
            "neg_label too."
        )
    if len(classes) > 2 and method == "decision_function" and _is_one_against_one(estimator):
        raise InputError(
            'With decision_function_shape="ovo" each margin is for a pair of classes, not for one. '
            'Set it to "ovr", which predicts the same classes.'
        )
    if cv is None:
        scores = getattr(estimator, method)(X)
    else:
        scores = out_of_fold(estimator, X, y, method, cv, groups, n_jobs)
    keywords: dict[str, Any] = {
        "data": data,
        "other_labels": other_labels,
        "direction": direction,
        "count": count,
        "sample_weight": sample_weight,
        "prevalence": prevalence,
        "cluster": groups if cluster is ... else cluster,
        "missing": missing,
    }
    if len(classes) > 2:
        return evaluate_multiclass(y, scores, classes, **keywords)
    # If neither class is the positive, evaluate says so.
    is_first = LabelRule(pos_label, neg_label=neg_label, others=other_labels).is_positive(
        classes[0]
    )
    keywords["neg_label"] = neg_label
    if scores.ndim == 1:
        return evaluate(y, -scores if is_first else scores, pos_label=pos_label, **keywords)
    return evaluate(y, scores[:, 0 if is_first else -1], pos_label=pos_label, **keywords)


def _is_one_against_one(setting: Any) -> bool:
    """Search the nested settings: three classes have three pairs, so shapes cannot tell."""
    if hasattr(setting, "get_params") and not isinstance(setting, type):
        setting = setting.get_params(deep=False)
    if isinstance(setting, dict):
        setting = list(setting.values())
    if isinstance(setting, list | tuple):
        return any(map(_is_one_against_one, setting))
    return isinstance(setting, str) and setting == "ovo"

"""Scorers for scikit-learn's searches, and the evaluation of its classifiers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from rarescore.errors import InputError, option
from rarescore.inputs.classes import sorted_labels
from rarescore.inputs.containers import as_column
from rarescore.inputs.labels import LabelRule
from rarescore.integrations.metric import Metric

if TYPE_CHECKING:
    from rarescore.results.evaluation import Evaluation
    from rarescore.results.multiclass import Multiclass

_RESPONSES = ("predict_proba", "decision_function")


def scorer(name: str, *, pos_label: Any = None, **settings: Any) -> Any:
    """A scorer for `cross_validate`, `GridSearchCV` or `TunedThresholdClassifierCV`.

    `name` is "ks", "average_precision", "roc_auc", "partial_auc" (with `max_fpr`),
    "recall_at_precision" (with `min_precision`) or "precision_at_budget" (with `max_flagged` or
    `max_share`, for each fold). Routed sample weights are requested already.
    """
    from sklearn import config_context
    from sklearn.metrics import make_scorer

    made = make_scorer(
        _ForScorer(name, **settings), response_method=_RESPONSES, pos_label=pos_label
    )
    with config_context(enable_metadata_routing=True):
        return made.set_score_request(sample_weight=True)


class _ForScorer(Metric):
    def __call__(
        self, y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
    ) -> float:
        rule = LabelRule(pos_label)
        positive, _, counts = rule.read(as_column(y_true, "labels"))
        label, other = rule.settle(counts)
        if _are_predicted_labels(y_score, label, other):
            y_score = np.asarray(y_score) == label
        elif pos_label is None and label < other:
            # Without pos_label, scikit-learn hands over the column of the class that sorts last.
            raise InputError(f"Give the scorer {option('pos_label', label)}.")
        is_complete = sum(counts.values()) == len(positive)
        if not is_complete:  # so that the gate words the error
            return self.score(y_true, y_score, sample_weight, pos_label)
        return self.score(positive, y_score, sample_weight)


def _are_predicted_labels(y_score: Any, *labels: Any) -> bool:
    """A threshold search passes each threshold's predicted classes in place of scores."""
    values = np.asarray(y_score)
    if values.dtype.kind != "f":
        return True
    is_numeric = all(isinstance(label, float | int) for label in labels)
    return is_numeric and set(labels) != {0, 1} and bool(np.isin(values, labels).all())


def evaluate_classifier(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    n_jobs: int | None = None,
    **keywords: Any,
) -> Evaluation | Multiclass:
    """Evaluate a fitted classifier on X or, with `cv`, its out-of-fold predictions.

    The positive class's column is found by `classes_`. `groups` keeps each group in one fold and
    is the default `cluster`. Other keywords are those of `evaluate`, and weigh the evaluation only.
    """
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

    from rarescore.results.evaluation import evaluate
    from rarescore.results.multiclass import evaluate_multiclass

    method = next((name for name in _RESPONSES if hasattr(estimator, name)), None)
    if method is None or (cv is None and not hasattr(estimator, "classes_")):
        raise InputError(
            "Give a classifier with predict_proba or decision_function, and either fit it first "
            "or add cv=5 for out-of-fold predictions."
        )
    if cv is None:
        scores, classes = getattr(estimator, method)(X), np.asarray(estimator.classes_).tolist()
    else:
        folds = StratifiedGroupKFold(cv) if groups is not None and isinstance(cv, int) else cv
        scores = cross_val_predict(
            estimator, X, y, cv=folds, groups=groups, n_jobs=n_jobs, method=method
        )
        classes = sorted_labels(y)
    keywords.setdefault("cluster", groups)
    if len(classes) > 2:
        return evaluate_multiclass(y, scores, classes, **keywords)
    # If neither class is the positive, evaluate says so.
    is_first = LabelRule(keywords.get("pos_label")).is_positive(classes[0])
    if scores.ndim == 1:
        return evaluate(y, -scores if is_first else scores, **keywords)
    return evaluate(y, scores[:, 0 if is_first else -1], **keywords)

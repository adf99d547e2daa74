"""Scorers for scikit-learn's searches."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rarescore.arrays import Bools
from rarescore.errors import InputError, option
from rarescore.inputs.containers import as_column
from rarescore.inputs.labels import LabelRule
from rarescore.inputs.source import listed
from rarescore.integrations.metric import Metric, MetricName
from rarescore.metrics.averaging import as_matrix, n_columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


RESPONSES = ("predict_proba", "decision_function")


def scorer(
    name: MetricName,
    *,
    pos_label: Hashable = None,
    max_fpr: float | None = None,
    min_precision: float | None = None,
    max_flagged: float | None = None,
    max_share: float | None = None,
) -> Scorer:
    """A scorer for `cross_validate`, `GridSearchCV` or `TunedThresholdClassifierCV`.

    Args:
        name: The metric. Higher is better for all.
        pos_label: The class of concern, as in `evaluate`. Among many classes it is scored against
            the rest. Unset, every class is, and the scorer gives their mean, as for many labels.
        max_fpr: For "partial_auc", where the area ends. Unset, it is 0.1.
        min_precision: For "recall_at_precision", the precision to keep.
        max_flagged: For "precision_at_budget", the rows to flag in each fold.
        max_share: For "precision_at_budget", the share of rows to flag instead.

    Returns:
        A scorer that pickles, and already requests routed sample weights.

    Raises:
        InputError: The settings do not fit the metric.

    Examples:
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], ["good", "good", "good", "bad"]
        >>> scorer("ks", pos_label="bad")(LogisticRegression().fit(X, y), X, y)
        1.0
    """
    from sklearn import config_context
    from sklearn.metrics import make_scorer

    metric = _ForScorer(
        name,
        max_fpr=max_fpr,
        min_precision=min_precision,
        max_flagged=max_flagged,
        max_share=max_share,
    )
    made = Scorer(make_scorer(metric, response_method=RESPONSES, pos_label=pos_label))
    with config_context(enable_metadata_routing=True):
        return made.set_score_request(sample_weight=True)


class Scorer:
    """Acts as one of scikit-learn's scorers, without being an instance of their class.

    Those in one `scoring` dict share the first one's column of predictions, whichever class each
    asks for. This one makes its own.
    """

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def __call__(self, estimator: Any, X: Any, y_true: ArrayLike, **metadata: Any) -> float:
        classes = getattr(estimator, "classes_", ())
        if len(classes) <= 2 or n_columns(y_true) > 1:
            return self._wrapped(estimator, X, y_true, **metadata)
        if not hasattr(estimator, RESPONSES[0]) and is_one_against_one(estimator):
            raise InputError(
                'A scorer needs a margin for each class. Set decision_function_shape="ovr".'
            )
        truth = _ManyClasses(y_true, np.asarray(classes).tolist())
        return self._wrapped(estimator, X, truth, **metadata)

    def set_score_request(self, **requests: bool | str | None) -> Scorer:
        """Say which routed metadata to receive, as for any scikit-learn scorer."""
        self._wrapped.set_score_request(**requests)
        return self

    def __getattr__(self, name: str) -> Any:
        # Unpickling looks for methods before there is anything wrapped.
        return getattr(vars(self).get("_wrapped"), name)

    def __repr__(self) -> str:
        return repr(self._wrapped)


class _ManyClasses(NamedTuple):
    """The true classes, with those of the score columns: a fold may lack one, or have another."""

    y_true: Any
    classes: list[Any]

    def columns(self, pos_label: Any) -> dict[int, Bools]:
        """Which rows are of each class that is to be scored, by its column."""
        rule = LabelRule()
        codes, missing, _ = rule.read_classes(as_column(self.y_true, "labels"), self.classes)
        if missing is not None:
            raise InputError("Some labels are missing. Fill them in, or leave out those rows.")
        if pos_label is None:
            return {place: codes == place for place in range(len(self.classes))}
        if pos_label not in self.classes:
            raise InputError(
                f"{option('pos_label', pos_label)} is not among the classes "
                f"{listed(self.classes)}. Name one of those."
            )
        return {(place := self.classes.index(pos_label)): codes == place}


class _ForScorer(Metric):
    def __call__(
        self, y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
    ) -> float:
        if isinstance(y_true, _ManyClasses) or n_columns(y_true) > 1:
            return self._macro(y_true, y_score, pos_label, sample_weight)
        rule = LabelRule(pos_label)
        positive, _, counts = rule.read(as_column(y_true, "labels"))
        label, other = rule.settle(counts)
        if _are_predicted_labels(y_score, label, other):
            y_score = np.asarray(y_score) == label
        elif pos_label is None and label < other:
            # Without pos_label, scikit-learn hands over the column of the class that sorts last.
            raise InputError(f"Give the scorer {option('pos_label', label)}.")
        is_complete = sum(counts.values()) == len(positive)
        if not is_complete:  # so that `admit` words the error
            return self.score(y_true, y_score, sample_weight, pos_label)
        return self.score(positive, y_score, sample_weight)

    def _macro(self, y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any) -> float:
        """The mean over the classes or labels that have both positives and negatives here."""
        if isinstance(y_true, _ManyClasses):
            columns, width = y_true.columns(pos_label), len(y_true.classes)
        elif pos_label in (None, 1):
            columns, width = dict(enumerate(as_matrix(y_true, "labels").T)), n_columns(y_true)
        else:
            raise InputError(f"With many labels, leave out {option('pos_label')}.")
        if n_columns(y_score) != width:
            raise InputError(
                f"The classifier gives scores of shape {np.shape(y_score)} for {width} classes or "
                "labels. A scorer needs one column for each."
            )
        scores = as_matrix(y_score, "scores")
        values = [
            self.score(truth, scores[:, place], sample_weight)
            for place, truth in columns.items()
            if (truth != truth[0]).any()
        ]
        if not values:
            raise InputError(
                "These rows have no positive, or no negative, of any class to be scored. "
                "Use stratified folds, or fewer of them."
            )
        return float(np.mean(values))


def is_one_against_one(setting: Any) -> bool:
    """Search the nested settings: three classes have three pairs, so shapes cannot tell."""
    if hasattr(setting, "get_params") and not isinstance(setting, type):
        setting = setting.get_params(deep=False)
    if isinstance(setting, dict):
        setting = list(setting.values())
    if isinstance(setting, list | tuple):
        return any(map(is_one_against_one, setting))
    return isinstance(setting, str) and setting == "ovo"


def _are_predicted_labels(y_score: Any, *labels: Any) -> bool:
    """A threshold search passes each threshold's predicted classes in place of scores."""
    values = np.asarray(y_score)
    if values.dtype.kind != "f":
        return True
    is_numeric = all(isinstance(label, float | int) for label in labels)
    return is_numeric and set(labels) != {0, 1} and bool(np.isin(values, labels).all())

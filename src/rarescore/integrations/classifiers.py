"""The evaluation and comparison of scikit-learn's classifiers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import numpy as np

from rarescore.analysis.classes import Classes
from rarescore.analysis.folds import FoldRivals, PooledModel
from rarescore.analysis.model import Model
from rarescore.arrays import Array, Floats
from rarescore.errors import InputError, quoted
from rarescore.inputs.admission import Admitted, admit
from rarescore.inputs.classes import admit_classes, sorted_labels
from rarescore.inputs.labels import LabelRule
from rarescore.inputs.names import plain_name
from rarescore.integrations.folds import Folds, FoldScores
from rarescore.integrations.pooling import pooled_scores
from rarescore.integrations.sklearn import RESPONSES, is_one_against_one
from rarescore.measures.ranking import COMPARED
from rarescore.options import check_choice
from rarescore.results.comparison import MOST_MODELS
from rarescore.results.evaluation import Evaluation
from rarescore.results.folds import FoldComparison
from rarescore.results.multiclass import Multiclass
from rarescore.results.result import name_among
from rarescore.uncertainty.folds import independent_folds, instability

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Splitter(Protocol):
    """One of scikit-learn's, such as `RepeatedStratifiedKFold`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


Splits: TypeAlias = "int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]"


def evaluate_classifier(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    cv: Splits | None = None,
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

    Each fold's scores are moved to one level and spread before they are pooled. A row that is
    tested several times counts once, and rows that are never tested are reported as left out. The
    keywords from `data` on are those of `evaluate`, and do not affect the fits.

    Args:
        estimator: A classifier with `predict_proba` or `decision_function`.
        X: The features, in any form that the classifier takes.
        y: The true classes.
        cv: A number of folds, any scikit-learn splitter, or pairs of training and test rows.
        groups: What rows share that must stay in one fold. It is also the default `cluster`.
        n_jobs: How many folds to fit at once.
        data: The table in which columns are named, as in `evaluate`.
        pos_label: The class of concern, as in `evaluate`.
        neg_label: The other class.
        other_labels: What a third label is: an "error", "negative", or a row to "drop".
        direction: "lower" if low scores point to the positive class.
        count: How many identical rows each row stands for.
        sample_weight: How many rows of the population each row stands for.
        prevalence: The positives' share of the population, if the negatives were sampled.
        cluster: What rows that are not independent share, such as a customer.
        missing: "drop" to leave out rows with a missing value instead of raising.

    Returns:
        An `Evaluation` of the positive class's column, or a `Multiclass` for more than two classes.

    Raises:
        InputError: The classifier gives no score for each class, a fold tests rows or groups
            that it was trained on, or `evaluate` refuses the rows.

    Examples:
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 0, 0, 1]
        >>> evaluate_classifier(LogisticRegression().fit(X, y), X, y).roc_auc
        1.0
    """
    method = _response(estimator)
    if method is None or (cv is None and not hasattr(estimator, "classes_")):
        raise InputError(
            "Give a classifier with predict_proba or decision_function, and either fit it first "
            "or add cv=5 for out-of-fold predictions."
        )
    classes = np.asarray(estimator.classes_).tolist() if cv is None else sorted_labels(y)
    is_binary = len(classes) <= 2
    if not is_binary and (pos_label is not None or neg_label is not None):
        raise InputError(
            f"There are {len(classes)} classes, and pos_label is for two. Leave it out, and "
            "neg_label too."
        )
    if not is_binary and method == "decision_function" and is_one_against_one(estimator):
        raise InputError(
            'With decision_function_shape="ovo" each margin is for a pair of classes, not for one. '
            'Set it to "ovr", which predicts the same classes.'
        )
    keywords: dict[str, Any] = {
        "data": data,
        "other_labels": other_labels,
        "direction": direction,
        "count": count,
        "sample_weight": sample_weight,
        "cluster": groups if cluster is ... else cluster,
    }
    # If neither class is the positive, admitting the rows says so.
    rule = LabelRule(pos_label, neg_label=neg_label, others=other_labels)
    column = 0 if classes and rule.is_positive(classes[0]) else -1

    def admitted(scores: Array, missing: str) -> Admitted:
        if not is_binary:
            return admit_classes(y, scores, classes, missing=missing, **keywords)[0]
        own = scores[:, column] if scores.ndim > 1 else scores if column else -scores
        return admit(
            y, [own], missing=missing, pos_label=pos_label, neg_label=neg_label, **keywords
        )

    def models(rows: Admitted) -> Mapping[Any, Model]:
        if is_binary:
            share: Any = prevalence
            return {None: Model.of(rows.samples[0], rows.provenance, share)}
        return Classes.of(rows, list(map(plain_name, classes)), prevalence).models

    if cv is None:
        rows = admitted(getattr(estimator, method)(X), missing)
        found = models(rows)
    else:
        whole = admitted(np.zeros((len(np.asarray(y)), max(len(classes), 1))), missing)
        models(whole)  # any mistake in the keywords shows before the fits
        folds = Folds.of(X, y, classes, cv, groups)
        (scores,) = folds.scores([(estimator, method)], X, n_jobs)
        rows = _tested_rows(whole, admitted(pooled_scores(folds, scores, method), "drop"))
        found = {
            label: _pooled(model, folds, scores, column if is_binary else code)
            for code, (label, model) in enumerate(models(rows).items())
        }
    if is_binary:
        return Evaluation(found[None])
    return Multiclass(Classes(found, rows.provenance), Evaluation)


def compare_classifiers(
    estimators: Mapping[Any, Any],
    X: Any,
    y: ArrayLike,
    *,
    cv: Splits = 5,
    groups: ArrayLike | None = None,
    metric: Literal["roc_auc", "average_precision", "ks"] | None = None,
    baseline: Hashable = None,
    n_jobs: int | None = None,
    pos_label: Hashable = None,
    neg_label: Hashable = None,
    sample_weight: ArrayLike | None = None,
    prevalence: float | None = None,
    cluster: ArrayLike | EllipsisType | None = ...,
) -> FoldComparison:
    """Fit two or more classifiers on the same folds, and test which ranks better.

    The keywords from `pos_label` on are those of `evaluate`, and do not affect the fits.

    Args:
        estimators: Classifiers or pipelines by name. Each fold fits a clone.
        X: The features, in any form that the classifiers take.
        y: The true labels, of two classes.
        cv: A number of folds, any scikit-learn splitter, or pairs of training and test rows.
        groups: What rows share that must stay in one fold. It is also the default `cluster`.
        metric: The figure that orders the classifiers and alone decides the verdict. Unset, average
            precision orders them and all three figures are tested.
        baseline: The classifier to test the others against. Unset, all pairs are tested.
        n_jobs: How many fits to run at once.
        pos_label: The class of concern, as in `evaluate`.
        neg_label: The other class.
        sample_weight: How many rows of the population each row stands for.
        prevalence: The positives' share of the population, if the negatives were sampled.
        cluster: What rows that are not independent share, such as a customer.

    Returns:
        The figures by fold, their means, and tests that allow for the folds' overlap.

    Raises:
        InputError: There are not 2 to 100 classifiers with scores, or not two classes; a fold
            tests rows or groups that it was trained on; or under two folds hold both classes.

    Examples:
        >>> from sklearn.dummy import DummyClassifier
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[n] for n in range(40)], [0] * 30 + [1] * 10
        >>> models = {"guess": DummyClassifier(), "line": LogisticRegression()}
        >>> compare_classifiers(models, X, y).test("line", "guess").difference
        0.5
    """
    from sklearn.utils import _safe_indexing

    learners = _learners(estimators)
    if metric is not None:
        check_choice("metric", metric, COMPARED)
    baseline = None if baseline is None else name_among(baseline, learners)
    if len(classes := sorted_labels(y)) > 2:
        raise InputError(
            f"There are {len(classes)} classes, and classifiers are compared on two. Give labels "
            "for one class against the rest, or use evaluate_classifier on each."
        )
    given = {"sample_weight": sample_weight, "cluster": groups if cluster is ... else cluster}
    extras = {keyword: column for keyword, column in given.items() if column is not None}

    def admitted(scores: Floats, missing: str = "error") -> Admitted:
        keywords: dict[str, Any] = {"pos_label": pos_label, "neg_label": neg_label, **extras}
        return admit(y, [scores], missing=missing, **keywords)

    def model(rows: Admitted) -> Model:
        return Model.of(rows.samples[0], rows.provenance, prevalence)

    whole = admitted(np.zeros(len(np.asarray(y))))
    model(whole)  # any mistake in the keywords shows before the fits
    column = 0 if LabelRule(pos_label, neg_label=neg_label).is_positive(classes[0]) else 1
    folds = Folds.of(X, y, classes, cv, groups)
    usable = _with_both_classes(folds, sample_weight)
    fitted = dict(zip(learners, folds.scores(list(learners.values()), X, n_jobs), strict=True))
    pooled = {}
    for name, scores in fitted.items():
        rows = admitted(pooled_scores(folds, scores, learners[name][1])[:, column], "drop")
        pooled[name] = _pooled(model(_tested_rows(whole, rows)), folds, scores, column)
    by_fold: dict[Any, dict[int, Model]] = {name: {} for name in learners}
    for (number, _, test), *scored in zip(folds.splits, *fitted.values(), strict=True):
        if number in usable:  # the learners share one table, which pairs their rows
            own: dict[str, Any] = {k: _safe_indexing(v, test) for k, v in extras.items()}
            rows = admit(folds.codes[test] == column, [s.tested[:, column] for s in scored], **own)
            for name, sample in zip(learners, rows.samples, strict=True):
                by_fold[name][number] = Model.of(sample, rows.provenance, prevalence)
    worth = independent_folds(list(usable.values()))
    rivals = FoldRivals(pooled, by_fold, folds.total, worth, metric, baseline)
    return FoldComparison(rivals, Evaluation)


def _response(estimator: Any) -> str | None:
    return next((name for name in RESPONSES if hasattr(estimator, name)), None)


def _learners(estimators: Mapping[Any, Any]) -> dict[Any, tuple[Any, str]]:
    """Each estimator by name, with the method that gives its scores."""
    names = set(map(str, estimators)) if isinstance(estimators, Mapping) else set()
    if not 2 <= len(names) <= MOST_MODELS or len(names) < len(estimators):
        raise InputError(
            f"Give a dict of 2 to {MOST_MODELS} classifiers with different names, such as "
            '{"plain": a, "smote": b}. For one, use evaluate_classifier.'
        )
    learners = {}
    for name, estimator in estimators.items():
        if (method := _response(estimator)) is None:
            raise InputError(
                f"{quoted(name)} has neither predict_proba nor decision_function. Give "
                "classifiers here, or give scores to compare."
            )
        learners[plain_name(name)] = estimator, method
    return learners


def _with_both_classes(folds: Folds, sample_weight: ArrayLike | None) -> dict[int, Array]:
    """The test rows of each fold that has a ranking to judge, by its number."""
    weights = np.ones(len(folds.codes)) if sample_weight is None else np.ravel(sample_weight)
    usable = {
        number: test
        for number, _, test in folds.splits
        if np.bincount(folds.codes[test], weights[test].astype(float), 2).all()
    }
    if len(usable) < 2:
        raise InputError(
            f"A comparison needs two folds with both classes to train on and to test, and cv gives "
            f"{len(usable)} of {folds.total:,}. Give a number of folds, which stratifies them."
        )
    return usable


def _tested_rows(whole: Admitted, tested: Admitted) -> Admitted:
    """Rows that no fold tests were dropped for their missing scores. Give the true reason."""
    untested = int(whole.class_rows.sum() - tested.class_rows.sum())
    left_out = {**whole.provenance.left_out, **({"untested": untested} if untested else {})}
    return replace(tested, provenance=replace(whole.provenance, left_out=left_out))


def _pooled(model: Model, folds: Folds, scores: Sequence[FoldScores], column: int) -> PooledModel:
    unstable = instability([own.probe[:, column] for own in scores], folds.trained_per_left_out)
    return PooledModel(model.sample, model.provenance, unstable)

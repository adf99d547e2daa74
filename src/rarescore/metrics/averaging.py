"""Scores with a column for each class or label, averaged as scikit-learn does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from rarescore.arrays import Array, Numbers
from rarescore.errors import InputError, quoted
from rarescore.inputs.containers import as_array, as_column, common_index, pandas_index
from rarescore.inputs.numbers import as_floats
from rarescore.metrics.binary import binary_tally
from rarescore.tally.tally import Tally

AVERAGES = ("macro", "weighted", "micro", "samples", None)


def check_average(average: object) -> None:
    if average not in AVERAGES:
        raise InputError(f"average is {quoted(average)}; use one of {AVERAGES}.")


def n_columns(values: Any) -> int:
    shape = getattr(values, "shape", None)
    if shape is None and isinstance(values, list | tuple) and values:
        shape = (len(values), *as_array(values[0], "values").shape)
    return shape[1] if isinstance(shape, tuple) and len(shape) == 2 else 1


def as_matrix(values: Any, what: str) -> Array:
    return as_array(values.toarray() if hasattr(values, "toarray") else values, what)


def indicators(y_true: Any, y_score: Any, sample_weight: Any) -> tuple[Array, Array]:
    """Labels and scores as two tables of one shape. Classes become a 0/1 column each."""
    common_index(*map(pandas_index, (y_true, y_score, sample_weight)))
    scores = as_matrix(y_score, "scores")
    if n_columns(y_true) > 1:
        truth = as_matrix(y_true, "labels")
    else:
        from rarescore.inputs.classes import class_codes, sorted_labels

        labels = sorted_labels(y_true)
        truth = class_codes(y_true, labels)[:, None] == np.arange(
            min(len(labels), scores.shape[-1] + 1)
        )
    if truth.shape != scores.shape:
        raise InputError(
            f"The labels make a table of shape {truth.shape}, but the scores have shape "
            f"{scores.shape}. Give one score for each row and class."
        )
    return truth, scores


def averaged(
    measure: Callable[[Tally], Numbers],
    truth: Array,
    scores: Array,
    sample_weight: Any,
    average: str | None,
    all_positive: float | None = None,
) -> Any:
    """`all_positive` is the measure's value, if any, for a column or row with no negative."""
    weights = (
        None if sample_weight is None else as_floats(as_column(sample_weight, "weights"), "weights")
    )
    if weights is not None and (len(weights) != len(truth) or not (weights >= 0).all()):
        raise InputError(f"Give one weight, zero or more, for each of the {len(truth):,} rows.")
    if average == "micro":
        repeated = None if weights is None else np.repeat(weights, truth.shape[1])
        return float(measure(binary_tally(truth.ravel(), scores.ravel(), repeated, None)))

    def of_one(place: int, labels: Array, own_scores: Array) -> float:
        if all_positive is not None and (labels == 1).all() and not np.isnan(own_scores).any():
            return all_positive
        try:
            return measure(binary_tally(labels, own_scores, None if by_row else weights, None))
        except InputError as error:
            raise InputError(f"In {'row' if by_row else 'column'} {place}: {error}") from error

    by_row = average == "samples"
    pairs = zip(truth, scores, strict=True) if by_row else zip(truth.T, scores.T, strict=True)
    values = np.array([of_one(place, *pair) for place, pair in enumerate(pairs)])
    if average is None:
        return values
    if average == "weighted":
        weights = np.einsum(
            "i,ij->j", np.ones(len(truth)) if weights is None else weights, truth == 1
        )
    return float(np.average(values, weights=None if average == "macro" else weights))

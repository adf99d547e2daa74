"""Pair the tensors of one mini-batch, whatever their shapes, and lay them out as rows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError
from rarescore.inputs.checks import LABEL, WEIGHT, score_key
from rarescore.inputs.containers import as_array, common_index, pandas_index, two_class_cure

SCORES = score_key(0)


class MiniBatch(NamedTuple):
    """Flat columns by key. `axes` counts up to 3. With 2 or 3, `item_rows` has each item's rows."""

    columns: dict[str, Array]
    item_rows: Array | None
    n_ignored: int
    is_one_hot: bool
    axes: int


def mini_batch(y_true: Any, y_score: Any, sample_weight: Any, ignore_label: Any) -> MiniBatch:
    """The columns may be views of the caller's memory."""
    common_index(*map(pandas_index, (y_true, y_score, sample_weight)))
    labels, scores = as_array(y_true, "labels"), as_array(y_score, "scores")
    if _long_axes(labels.shape) != _long_axes(scores.shape):
        raise _mismatch(labels.shape, scores.shape)
    shape = labels.shape if labels.ndim >= min(scores.ndim, 3) else scores.shape
    columns = {LABEL: labels.reshape(-1), SCORES: scores.reshape(-1)}
    if sample_weight is not None:
        columns[WEIGHT] = _weight_of_each(as_array(sample_weight, "weights"), shape)
    axes = 3 if len(shape) >= 3 else 2 if shape[1:] > (1,) else 1
    has_items = axes > 1 and labels.size > 0
    item_rows = np.full(shape[0], labels.size // shape[0]) if has_items else None
    kept = None if ignore_label is None else _not_ignored(columns[LABEL], ignore_label)
    if kept is not None and not kept.all():
        columns = {key: values[kept] for key, values in columns.items()}
        if has_items:
            item_rows = np.array(list(map(np.count_nonzero, kept.reshape(shape[0], -1))))
    n_ignored = labels.size - len(columns[LABEL])
    return MiniBatch(columns, item_rows, n_ignored, _is_one_hot(labels, kept), axes)


def _long_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Axes of length 1 change neither the number of values nor their order."""
    return tuple(length for length in shape if length != 1)


def _mismatch(labels: tuple[int, ...], scores: tuple[int, ...]) -> InputError:
    cure = "Give one score for each label. The shapes may differ only by axes of length 1."
    for axis in (1, len(scores) - 1) if len(scores) > 1 else ():
        if _long_axes(scores[:axis] + scores[axis + 1 :]) == _long_axes(labels):
            place = ":" if axis == 1 else "..."
            cure = (
                f"The scores seem to hold two classes. {two_class_cure(place)}"
                if scores[axis] == 2
                else f"The scores seem to hold {scores[axis]:,} classes. Keep an accumulator for "
                f"each class k, and pass it y == k and the probabilities p[{place}, k]."
            )
            break
    return InputError(f"The labels have shape {labels}, but the scores have shape {scores}. {cure}")


def _weight_of_each(weights: Array, shape: tuple[int, ...]) -> Array:
    if _long_axes(weights.shape) == _long_axes(shape):
        return weights.reshape(-1)
    if shape and weights.size == shape[0] and weights.shape[:1] in ((), shape[:1]):
        return weights.reshape(-1).repeat(np.prod(shape[1:]))
    raise InputError(
        f"The labels have shape {shape}, but the weights have shape {weights.shape}. "
        "Give one weight for each label, or one for each item on the first axis."
    )


def _not_ignored(labels: Array, ignore_label: Any) -> Array:
    is_nan = ignore_label != ignore_label
    try:
        return np.ma.filled(labels == labels if is_nan else labels != ignore_label, True)
    except TypeError as error:  # pandas' NA is neither equal nor unequal to anything
        raise InputError("Some labels are missing. Fill them in with the ignore_label.") from error


def _is_one_hot(labels: Array, kept: Array | None) -> bool:
    """Whether an axis of classes, second or last, holds each label beside its opposite."""
    if labels.ndim < 2 or labels.dtype.kind not in "biuf":
        return False
    for axis in 1, -1:
        if labels.shape[axis] == 2:
            is_opposite = np.not_equal(*np.moveaxis(labels, axis, 0))
            if kept is not None:
                is_opposite |= ~kept.reshape(labels.shape).any(axis)
            if is_opposite.all():
                return True
    return False

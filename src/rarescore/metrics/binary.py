"""From two classes' arguments to a tally, with the least overhead that their size allows."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.admission import admit
from rarescore.inputs.containers import as_column, common_index, library_of, pandas_index
from rarescore.inputs.numbers import as_numbers
from rarescore.inputs.rows import ONE_BATCH
from rarescore.inputs.sample import Sample
from rarescore.inputs.two_values import zeros_and_ones
from rarescore.tally.counting import checked_totals, given_tally, tally_of_arrays
from rarescore.tally.tally import Tally


def borrowed(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any) -> Sample:
    admitted = admit(
        y_true, [y_score], pos_label=pos_label, sample_weight=sample_weight, borrow=True
    )
    return admitted.samples[0]


def binary_tally(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any) -> Tally:
    small = _small_and_clean(y_true, y_score, sample_weight, pos_label)
    if small is None:
        sample = borrowed(y_true, y_score, sample_weight, pos_label)
        return checked_totals(given_tally(sample, last_question=True))
    return (
        tally_of_arrays(*small)
        if sample_weight is None
        else checked_totals(tally_of_arrays(*small))
    )


def _small_and_clean(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any
) -> tuple[Bools, Array, Floats | None] | None:
    """The arrays of an ordinary small call. In any doubt None, which leaves it to `admit`."""
    if not all(map(_can_be_read_twice, (y_true, y_score, sample_weight))):
        return None
    if not hasattr(y_true, "__len__") or len(y_true) >= ONE_BATCH:
        return None
    common_index(*map(pandas_index, (y_true, y_score, sample_weight)))
    labels, gaps, names = as_column(y_true, "labels")
    if gaps is not None or names is not None or type(labels) is not np.ndarray:
        return None
    found = (
        zeros_and_ones(labels)
        if pos_label is None or (type(pos_label) is int and pos_label == 1)
        else None
    )
    if found is None:
        return None
    scores, gaps = as_numbers(as_column(y_score, "scores"), "scores")
    if gaps is not None or len(scores) != len(labels):
        return None
    if sample_weight is None:
        return found[0], scores, None
    weights, gaps = as_numbers(as_column(sample_weight, "weights"), "weights")
    if (
        gaps is not None
        or len(weights) != len(labels)
        or not 0 <= weights.min() <= weights.max() < np.inf
    ):
        return None
    return found[0], scores, weights.astype(np.float64, copy=False)


def _can_be_read_twice(values: Any) -> bool:
    """Unlike a stream, which `admit` would find used up."""
    if values is None or isinstance(values, (np.ndarray, list, tuple)):
        return True
    return bool(library_of(values)) and hasattr(values, "__len__")

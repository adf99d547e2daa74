"""From two classes' arguments to a tally, with the least overhead that their size allows."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.admission import admit
from rarescore.inputs.containers import as_column, common_index, library_of, pandas_index
from rarescore.inputs.sample import Sample, Scale
from rarescore.tally.counting import checked_totals, given_tally
from rarescore.tally.tally import Tally
from rarescore.tally.unchecked import tally_if_clean


def borrowed(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any) -> Sample:
    admitted = admit(
        y_true, [y_score], pos_label=pos_label, sample_weight=sample_weight, borrow=True
    )
    return admitted.samples[0]


def binary_tally(y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any) -> Tally:
    is_one = pos_label is None or (type(pos_label) is int and pos_label == 1)
    arrays = _plain_arrays(y_true, y_score, sample_weight) if is_one else None
    if arrays is None or (tally := tally_if_clean(*arrays)) is None:
        # `admit` reads every other coding, and says what is wrong with the rest.
        tally = given_tally(borrowed(y_true, y_score, sample_weight, pos_label), last_question=True)
    return checked_totals(tally)


def _plain_arrays(y_true: Any, y_score: Any, sample_weight: Any) -> list[Array] | None:
    """The columns of an ordinary call: numbers of one length, whose values are unchecked."""
    given = {"labels": y_true, "scores": y_score}
    if sample_weight is not None:
        given["weights"] = sample_weight
    if not all(map(_can_be_read_twice, given.values())):
        return None
    common_index(*map(pandas_index, given.values()))
    arrays: list[Array] = []
    for what, column in given.items():
        values, gaps, names = as_column(column, what)
        if gaps is not None or names is not None or type(values) is not np.ndarray:
            return None
        if values.dtype.kind not in "fiub" or not values.dtype.isnative:
            return None
        if arrays and len(values) != len(arrays[0]):
            return None
        arrays.append(values.astype(np.float64, copy=False) if what == "weights" else values)
    arrays[1] = Scale(arrays[1].dtype).oriented(arrays[1])
    return arrays


def _can_be_read_twice(values: Any) -> bool:
    """Unlike a stream, which `admit` would find used up."""
    if isinstance(values, (np.ndarray, list, tuple)):
        return True
    return bool(library_of(values)) and hasattr(values, "__len__")

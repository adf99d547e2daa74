"""The quick way to read a column of labels that has just two values."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.inputs.containers import Column, arrow_to_numpy, python_values
from rarescore.inputs.names import plain_name
from rarescore.inputs.numbers import is_missing


def two_values(column: Column) -> tuple[Bools, Any, Any, int] | None:
    """Spot a column of just two values by comparing alone, which is far cheaper than hashing.

    Gives the rows of the second value, both values, and the count of the second.
    """
    values, _, names = column
    found = zeros_and_ones(values) if isinstance(values, np.ndarray) else None
    if found is None:
        try:
            found = _first_and_other(values)
        except (TypeError, ValueError, NotImplementedError):  # values that will not compare
            return None
    if found is None:
        return None
    is_second, first, second, n_second = found
    if names is not None:
        first, second = names[first], names[second]
    if is_missing(first) or is_missing(second):
        return None
    first, second = plain_name(first), plain_name(second)
    return None if n_second and first == second else (is_second, first, second, n_second)


def zeros_and_ones(values: Array) -> tuple[Bools, Any, Any, int] | None:
    """The commonest coding, which needs the least work."""
    kind = values.dtype.kind
    if kind not in "biuf":
        return None
    ones = values if kind == "b" else values == 1
    n_ones = int(np.count_nonzero(ones))
    if not 0 < n_ones < len(values):
        return None
    if kind == "b":
        return ones, False, True, n_ones
    n_nonzero = np.count_nonzero(values != 0 if kind == "f" else values)
    if n_nonzero != n_ones:
        return None
    return values.view(bool) if values.itemsize == 1 else ones, 0, 1, n_ones


def _first_and_other(values: Any) -> tuple[Bools, Any, Any, int] | None:
    differs = ~_equal(values, values[0])
    n_other = int(np.count_nonzero(differs))
    place = int(differs.argmax())
    other = values[place]
    if n_other:
        few = n_other * 8 < len(values) and isinstance(values, np.ndarray)
        if np.count_nonzero(_equal(values[differs] if few else values, other)) != n_other:
            return None
    return differs, _python_value(values, 0), _python_value(values, place), n_other


def _equal(values: Any, value: Any) -> Bools:
    if isinstance(values, np.ndarray):
        # NumPy would take a tuple for several values, and strip zero bytes from the end of text.
        return values == (np.fromiter([value], object) if values.dtype.kind == "O" else value)
    import pyarrow.compute as pc

    return arrow_to_numpy(pc.equal(values, value))


def _python_value(values: Any, row: int) -> Any:
    value = python_values(Column(values[row : row + 1]))[0]
    return value.item() if isinstance(value, np.generic) else value

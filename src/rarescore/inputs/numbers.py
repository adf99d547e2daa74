"""Check that a column holds numbers, and find its gaps."""

from __future__ import annotations

from decimal import Decimal
from math import isnan
from numbers import Real
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.containers import Column, arrow_to_numpy, python_values

_INF = np.float64(np.inf).view(np.uint64)


def is_missing(value: Any) -> bool:
    """None, NaN, NaT or pandas' NA, whose comparisons have no truth value."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def as_numbers(column: Column, what: str) -> tuple[Array, Bools | None]:
    """The values in their own numeric type, and the rows that are missing, if any."""
    values, missing, names = column
    if names is not None:
        values = np.array(names, dtype=object).take(values)
    elif not isinstance(values, np.ndarray):
        is_decimal = hasattr(values.type, "scale")
        values = _from_decimals(column) if is_decimal else np.array(python_values(column), object)
    if values.dtype.kind not in "fiub":
        values, missing = _from_objects(values, missing, what)
    if not values.dtype.isnative:
        values = values.astype(values.dtype.newbyteorder("="))
    return values, either(missing, np.isnan(values)) if has_nan(values) else missing


def has_nan(values: Array) -> bool:
    # A NaN anywhere makes the maximum NaN, and finding it needs no mask of all the rows.
    return values.dtype.kind == "f" and len(values) > 0 and isnan(np.maximum.reduce(values))


def are_weights(values: Array) -> bool:
    """All are finite, and zero or more."""
    if values.dtype == np.float64 and np.maximum.reduce(values.view(np.uint64), initial=0) < _INF:
        return True  # in one pass: the bits of NaN and of negative numbers lie past infinity's
    return not len(values) or bool(0 <= values.min() <= values.max() < np.inf)


def as_floats(column: Column, what: str) -> Array:
    """A private float64 copy, with NaN in the gaps."""
    values, missing = as_numbers(column, what)
    floats = values.astype(np.float64)
    if missing is not None:
        floats[missing] = np.nan
    return floats


def either(first: Bools | None, second: Bools | None) -> Bools | None:
    if first is None or second is None:
        return second if first is None else first
    return first | second


def _from_decimals(column: Column) -> Array:
    import pyarrow as pa

    if column.values.type.scale > 0:
        # By way of text, which rounds as a typed threshold does; the direct cast may not.
        return arrow_to_numpy(column.values.cast(pa.string()).cast(pa.float64()))
    try:
        return arrow_to_numpy(column.values.cast(pa.int64()))
    except pa.ArrowInvalid:
        return np.array([int(item or 0) for item in python_values(column)], object)


def _from_objects(values: Array, missing: Bools | None, what: str) -> tuple[Array, Bools | None]:
    items = values.tolist() if values.dtype.kind not in "mM" else list(values.astype(str))
    if not set(map(type, items)) <= {int, float, bool}:
        gaps = np.zeros(len(items), bool) if missing is None else missing.copy()
        for row, item in enumerate(items):
            if gaps[row] or (np.ndim(item) == 0 and is_missing(item)):
                gaps[row], items[row] = True, 0
            elif not isinstance(item, Real | Decimal | np.bool_):
                raise InputError(
                    f"The {what} are not numbers: one is {quoted(item)}, of type "
                    f"{type(item).__name__}. Convert them to numbers that keep their order."
                    + f" For grades, list them with {option('order')}."
                    * (what == "scores")
                )
        missing = gaps if gaps.any() else None
    numbers = np.array(items)
    if numbers.dtype.kind in "fO" and items and all(type(item) is int for item in items):
        raise InputError(
            f"The {what} are whole numbers that no 64-bit type holds, so some would be rounded "
            "together. Subtract the smallest from each, or rank them."
        )
    return numbers.astype(np.float64) if numbers.dtype.kind == "O" else numbers, missing

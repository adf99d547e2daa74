"""What a further column holds, and how it is to be read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.clusters import keys_with_gaps
from rarescore.inputs.containers import Column, as_column, python_values
from rarescore.inputs.numbers import as_floats, is_missing
from rarescore.inputs.origin import Origin

# An "empty" column has only missing values.
Kind = Literal["float32", "float64", "date", "category", "empty"]

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_VALUES_SEEN = 10_000


class Reading(NamedTuple):
    """A column by name or as values, and `what` errors call it.

    With a `limit` it is read as codes for at most that many names, or periods. Without, it is read
    as floats, with NaN where it is missing, or `as_keys`, like those of clusters.
    """

    column: object
    what: str
    limit: int | None = None
    per: str | None = None
    dtype: str = "float64"
    as_keys: bool = False

    def converted(self, column: Column, *, trim: bool) -> Array:
        if self.as_keys:
            return keys_with_gaps(column, trim=trim)
        with np.errstate(over="ignore"):
            return as_floats(column, self.what).astype(self.dtype, copy=False)


def kinds_in(origin: Origin, columns: Mapping[str, object]) -> dict[str, Kind]:
    """By each column's first values. In a file, numbers are whatever reads as numbers."""
    kinds: dict[str, Kind] = dict.fromkeys(columns, "empty")
    names = {key: origin.name_of(column) for key, column in columns.items()}
    preview = _preview(origin) if any(names.values()) else {}
    for key, name in names.items():
        if name in preview:
            column = as_column(preview[name], "values")
            # TRUE and FALSE read as numbers too, so 0 and 1 need a look at their spelling.
            kinds[key] = "empty" if {*_first_values(column)} <= {0, 1} else _kind_of(column)
    if rest := {key: columns[key] for key, kind in kinds.items() if kind == "empty"}:
        batches: Any = origin.read(rest, dict.fromkeys(rest, "values"))
        with closing(batches):
            for batch in batches:
                for key in (key for key in rest if kinds[key] == "empty"):
                    kinds[key] = _kind_of(
                        batch[key], is_spelled=origin.in_file and bool(names[key])
                    )
                if "empty" not in kinds.values():
                    break
    return kinds


def _preview(origin: Origin) -> Mapping[Any, Any]:
    """The first rows, with numbers read by the file's own decimal mark. A frame has none."""
    source: Any = origin.source
    with suppress(AttributeError):
        return source.preview()
    return {}


def _first_values(column: Column) -> list[Any]:
    """Of the first stretch of rows that are not all missing."""
    for start in range(0, len(column.values), _VALUES_SEEN):
        some = python_values(column.part(slice(start, start + _VALUES_SEEN)))
        if some := [value for value in some if type(value) is str or not is_missing(value)]:
            return some
    return []


def _kind_of(column: Column, *, is_spelled: bool = False) -> Kind:
    values, missing, names = column
    if isinstance(values, np.ndarray) and names is None and values.dtype.kind in "fiu":
        if (np.isnan(values) if missing is None else missing).all():
            return "empty"
        return "float32" if values.dtype.kind == "f" and values.itemsize < 8 else "float64"
    if not (some := _first_values(column)):
        return "empty"
    if all(isinstance(value, date) or _is_iso_date(value) for value in some):
        return "date"
    if is_spelled and all(_NUMBER.fullmatch(str(value)) for value in some):
        return "float64"
    types = set(map(type, some))
    are_numbers = bool not in types and all(issubclass(kind, Real | Decimal) for kind in types)
    return "float64" if are_numbers and names is None else "category"


def _is_iso_date(value: object) -> bool:
    return isinstance(value, str) and _ISO_DATE.match(value) is not None

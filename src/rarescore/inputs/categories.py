"""Columns whose values name something: segments, periods and classes."""

from __future__ import annotations

import unicodedata
from datetime import datetime
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.containers import Column, as_column, python_values
from rarescore.inputs.names import (
    Ordered,
    as_numbers_if_all_are,
    natural_order,
    of_one_type,
    plain_name,
)
from rarescore.inputs.numbers import is_missing

PERIODS = ("day", "week", "month", "quarter", "year")
_SMALL_RANGE = 1 << 16
_GLANCE = 1 << 10


class TooManyValuesError(InputError):
    """`title` tells a caller that can do without the column which one it was."""

    title = ""


def encode(column: Column) -> tuple[Array, list[Any]]:
    """Codes into a list of Python values, in which None is missing. Some may go unused."""
    values, missing, names = column
    if names is None:
        values, names = _factorize(values)
    plain = type(names)(names if _are_whole(names) else map(_plain_or_none, names))
    if missing is not None:
        values = np.where(missing, np.intp(len(plain)), values)
        plain.append(None)
    return values, plain


def _are_whole(names: list[Any]) -> bool:
    """Such names, as ids often are, need no tidying."""
    return set(map(type, names)) == {int}


def _plain_or_none(name: Any) -> Any:
    return None if is_missing(name) else plain_name(name)


def _factorize(values: Any) -> tuple[Array, list[Any]]:
    if not isinstance(values, np.ndarray):
        coded = as_column(values.dictionary_encode(), "values")
        return coded.values, coded.names or []
    if values.dtype.kind in "iu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < min(_SMALL_RANGE, len(values)) and high < 2**63:
            return np.subtract(values, low, dtype=np.intp), list(range(low, high + 1))
    if values.dtype.kind == "O" and _are_shared(values):
        places, distinct_objects = _by_identity(values)
        codes, names = _factorize_text(distinct_objects)
        return codes.take(places), names
    if values.dtype.kind in "OUT":
        return _factorize_text(values)
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, python_values(Column(distinct))


def _are_shared(objects: Array) -> bool:
    """Whether a few objects fill the column, as they do once it has been parsed or mapped."""
    return len(objects) > _GLANCE and 4 * len(set(map(id, objects[:_GLANCE]))) < _GLANCE


def _by_identity(objects: Array) -> tuple[Array, Array]:
    """Each row's place among the distinct objects, and those. No object need be looked into."""
    import pyarrow as pa

    coded = pa.array(np.frombuffer(objects.tobytes(), np.intp)).dictionary_encode()
    places, rows = coded.indices.to_numpy(), np.empty(len(coded.dictionary), np.intp)
    rows[places] = np.arange(len(places))
    return places, objects.take(rows)


def _factorize_text(values: Array) -> tuple[Array, list[Any]]:
    import pyarrow as pa

    try:
        text = pa.array(values, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError):  # objects that are not all text
        return _factorize_objects(values.tolist())
    return encode(as_column(text, "text"))


def _factorize_objects(items: list[Any]) -> tuple[Array, list[Any]]:
    seen: dict[Any, int] = {}
    try:
        return np.array([seen.setdefault(item, len(seen)) for item in items], int), list(seen)
    except TypeError as error:
        raise InputError(
            f"A column of labels, segments or clusters must hold one value a row ({error})."
        ) from error


class Categories:
    """Gives each value one code across batches, then settles the final names and their order."""

    def __init__(
        self, title: str, *, per: str | None, limit: int, trim: bool, day_first: bool | None
    ) -> None:
        if per is not None and per not in PERIODS:
            raise InputError(
                f"{option('per', per)} is not valid; use day, week, month, quarter or year."
            )
        self._title, self._per, self._limit = title, per, limit
        self._trim, self._day_first = trim, day_first
        self._codes: dict[Any, int] = {}
        self._stated_order: dict[Any, None] = {}

    @property
    def seen(self) -> list[Any]:
        """The values so far, in the order of their lasting codes."""
        return list(self._codes)

    def values_of(self, column: Column) -> tuple[Array, list[Any]]:
        """One batch's codes and values; for periods, without their time of day."""
        return encode(_dates_only(column) if self._per else column)

    def add(self, codes: Array, values: list[Any]) -> Array:
        """Translate one batch's codes into lasting ones."""
        if isinstance(values, Ordered) and not self._per:
            self._stated_order |= dict.fromkeys(values)
        used = np.flatnonzero(np.bincount(codes, minlength=len(values)))
        # Many spellings of days may still come to few periods.
        self._check_count(len(used) - values.count(None), slack=32 if self._per else 2)
        lasting = np.zeros(len(values), np.int32)
        lasting[used] = [self._codes.setdefault(values[i], len(self._codes)) for i in used.tolist()]
        self._check_count(len(self._codes), slack=32 if self._per else 2)
        return lasting.take(codes)

    def settle(self) -> tuple[Array, list[Any]]:
        """The final code of each lasting code, and the names in order, None last."""
        values = self._tidied(self.seen)
        values = self._periods(values) if self._per else of_one_type(values)
        names = sorted(dict.fromkeys(values), key=None if _are_whole(values) else natural_order)
        stated = [name for name in self._tidied(list(self._stated_order)) if name is not None]
        places = {str(name): place for place, name in enumerate(stated)}
        if places:
            names.sort(key=lambda name: places.get(str(name), len(stated)))
        self._check_count(len(names))
        position = {name: code for code, name in enumerate(names)}
        return np.array([position[value] for value in values], np.uint16), names

    def _tidied(self, values: list[Any]) -> list[Any]:
        if not self._trim:
            return values
        values = [_trimmed(value) if isinstance(value, str) else value for value in values]
        return values if self._per else as_numbers_if_all_are(values)

    def _periods(self, values: list[Any]) -> list[Any]:
        from rarescore.inputs.dates import parse_days

        known = [value for value in values if value is not None]
        days = parse_days(known, name=self._title, day_first=self._day_first)
        period_of = dict(zip(known, _period_names(days, self._per), strict=True))
        return [period_of.get(value) for value in values]

    def _check_count(self, count: int, slack: int = 1) -> None:
        if count > self._limit * slack:
            error = TooManyValuesError(
                f"{quoted(self._title)} has more than {self._limit:,} different values, which is "
                f"the limit. Group them first; for dates, add {option('per', 'month')}."
            )
            error.title = self._title
            raise error


def _period_names(days: Array, per: str | None) -> list[str]:
    if per == "quarter":
        months = days.astype("M8[M]").astype(int).tolist()
        return [f"{1970 + month // 12:04}-Q{month % 12 // 3 + 1}" for month in months]
    if per == "week":  # named by its Monday; day 0 was a Thursday
        days = days - (days.astype(int) + 3) % 7
    return (
        days.astype({"month": "M8[M]", "year": "M8[Y]"}.get(str(per), "M8[D]")).astype(str).tolist()
    )


def _trimmed(text: str) -> str | None:
    """Letter case stays: unlike two labels, "a" and "A" may well be two grades."""
    text = unicodedata.normalize("NFC", text).strip()
    return None if text in ("", "\\N") else text


def _dates_only(column: Column) -> Column:
    import pyarrow as pa

    from rarescore.inputs.dates import without_time

    values, missing, names = column
    if names is not None:
        codes, days = encode(_dates_only(Column(np.fromiter(names, object, len(names)))))
        return Column(codes.take(values), missing, days)
    if isinstance(values, np.ndarray):
        if values.dtype.kind == "M":
            values = values.astype("M8[D]")
        elif values.dtype.kind == "O" and any(map(_has_own_day, set(map(type, values)))):
            # Arrow would move every time into the first one's zone.
            values = np.fromiter(map(_own_day, values), object, len(values))
        try:
            values = pa.array(values, mask=missing, from_pandas=True)
        except (pa.ArrowException, UnicodeError, OverflowError):  # values of several types
            codes, names = encode(Column(values, missing))
            text = pa.array([None if name is None else str(name) for name in names], pa.string())
            return Column(codes, None, without_time(text).to_pylist())
    return as_column(without_time(values), "dates")


def _has_own_day(kind: type) -> bool:
    return issubclass(kind, datetime) or kind.__name__ == "Period"


def _own_day(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.date() if value == value else None
    return value.start_time.date() if hasattr(value, "start_time") else value

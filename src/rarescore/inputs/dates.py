"""Dates as people write them, read as days."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from unicodedata import normalize

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import InputError, option, quoted

_ISO_DAY = r"^\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)"
_TIME_OF_DAY = (
    r"(?:T|,?\s+(?:at\s+|[上下]午\s*)?|[:_])\d{1,2}:\d\d.*$|T\d{4,6}(?:[.Z+-].*)?$"
    r"| ?(?:Z|(?:GMT|UTC)(?:[+-][\d:]+)?|[+-]\d\d:\d\d)$"
)
# Rare, and misread unless seen to first: a month's last T, and a year that follows the time.
_BEFORE_CUTTING = {
    r"(OC|SEP|AUGUS)T": r"\1t",
    r"^(\D+ \d\d?) \d\d?:\d\d.* (\d{4})$": r"\1 \2",
}

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in range(3, len(name) + 1)
}

_YEAR = r"(?P<year>\d{4})"
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_MONTH = r"(?P<month>\d\d?)"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"[-/., ]+"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"

_CLEAR_SPELLINGS = [
    rf"{_YEAR}(?:{_GAP}{_MONTH}(?:{_GAP}{_DAY}\.?)?)?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)?",
    rf"{_YEAR} ?[年년](?: ?{_MONTH} ?[月월](?: ?{_DAY} ?[日号號일]?)?)?",
    rf"{_YEAR}-?m{_MONTH}",
    rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[-/ ]?{_YEAR}",
    rf"{_MONTH}{_GAP}{_YEAR}",
    rf"{_YEAR}{_GAP}{_MONTH_NAME}(?:{_GAP}{_DAY})?",
    rf"{_WEEKDAY}{_DAY}[-/., ]*{_MONTH_NAME}[-/., ]*{_ANY_YEAR}",
    rf"{_WEEKDAY}{_MONTH_NAME}{_GAP}{_DAY}{_GAP}{_ANY_YEAR}",
    rf"{_MONTH_NAME}[-/., ]*{_ANY_YEAR}",
]
_EITHER_ORDER = rf"(\d\d?)([-/. ]) ?(\d\d?)\2 ?{_ANY_YEAR}"

# A spreadsheet's serial numbers, for 1980 to 2099. SAS, Stata and R count days from 1960 and 1970,
# so their dates are smaller numbers, which must not pass for these.
_SERIALS = range(29_221, 73_051)
_SERIAL_ZERO = date(1899, 12, 30)
_SERIAL = r"^(\d{5})(?:[.,]\d+)?$"


def without_time(values: pa.Array) -> pa.Array:
    """Cut off the time of day, so that a column has few distinct values left to parse."""
    kind = values.type
    if pa.types.is_timestamp(kind):
        return values.cast(pa.date32())
    if kind in (pa.float32(), pa.float64()):
        least = pc.min(values).as_py() or 0
        return pc.floor(values) if _SERIALS.start <= least < _SERIALS.stop else values
    if kind in (pa.binary(), pa.large_binary()):
        with suppress(pa.ArrowInvalid):
            return without_time(values.cast(pa.large_string()))
    if kind not in (pa.string(), pa.large_string()):
        return values
    if all(
        pc.all(pc.match_substring_regex(some, _ISO_DAY)).as_py() for some in (values[:9], values)
    ):
        return pc.utf8_slice_codeunits(values, 0, 10)
    if pc.any(pc.match_substring_regex(values[:100], _SERIAL)).as_py():
        values = pc.replace_substring_regex(values, _SERIAL, r"\1")
    if pc.any(pc.match_substring_regex(values, "[A-Za-z]{3}")).as_py():
        for pattern, replacement in _BEFORE_CUTTING.items():
            if pc.any(pc.match_substring_regex(values, pattern)).as_py():
                values = pc.replace_substring_regex(values, pattern, replacement)
    return pc.replace_substring_regex(values, _TIME_OF_DAY, "")


def parse_days(
    distinct: Sequence[object], *, name: str, day_first: bool | None
) -> npt.NDArray[np.datetime64]:
    """The day of each value from `without_time`. A month, quarter or year is its first day.

    The values are taken together: one 31/01/2024 settles what 01/02/2024 means.
    """
    if all(isinstance(value, date) for value in distinct):
        return np.array(distinct, dtype="datetime64[D]")
    # A column of 20240131 turns to floats wherever pandas meets a gap in it.
    texts = [normalize("NFKC", str(value)).strip().removesuffix(".0") for value in distinct]
    if day_first is None:
        day_first = _is_day_first(texts, name)
    days = [_day(text.lower(), day_first) for text in texts]
    if None in days:
        raise _not_a_date(texts[days.index(None)], name, day_first)
    return np.array(days, dtype="datetime64[D]")


def _is_day_first(texts: list[str], name: str) -> bool:
    matches = [match for text in texts if (match := re.fullmatch(_EITHER_ORDER, text))]
    day_first = next((m[0] for m in matches if int(m[1]) > 12 >= int(m[3])), None)
    month_first = next((m[0] for m in matches if int(m[3]) > 12 >= int(m[1])), None)
    if day_first and month_first:
        raise InputError(
            f"Column {quoted(name)} holds both {quoted(day_first)}, with the day first, and "
            f"{quoted(month_first)}, with the month first. Write all its dates one way."
        )
    if day_first or month_first:
        return bool(day_first)
    # Those who write dates with dots put the day first.
    unclear = [m[0] for m in matches if m[2] != "." and 12 >= int(m[1]) != int(m[3])]
    if unclear:
        raise InputError(
            f"Column {quoted(name)} holds {quoted(unclear[0])}, and no date in it shows whether "
            f"the day or the month comes first. Add {option('day_first', True)} or "
            f"{option('day_first', False)}."
        )
    return True


def _day(text: str, day_first: bool) -> date | None:
    if match := re.fullmatch(_EITHER_ORDER, text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return _date(match["year"], month, day)
    if match := re.match(_SERIAL, text):
        return _SERIAL_ZERO + timedelta(int(match[1])) if int(match[1]) in _SERIALS else None
    for spelling in _CLEAR_SPELLINGS:
        if match := re.fullmatch(spelling, text):
            return _date(**{field: value for field, value in match.groupdict().items() if value})
    return None


def _date(year: str, month: str = "1", day: str = "1", quarter: str = "1") -> date | None:
    # Two-digit years turn over where strptime's do: 69 is 1969, and 68 is 2068.
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        month_number = (_MONTHS.get(month) or int(month)) + 3 * (int(quarter) - 1)
        return date(century + int(year), month_number, int(day))
    except ValueError:
        return None


def _not_a_date(text: str, name: str, day_first: bool) -> InputError:
    if _day(text, not day_first):
        cure = f"It is one with {option('day_first', not day_first)}."
    elif re.match(_SERIAL, text):
        cure = (
            "A spreadsheet's serial numbers are read for 1980 to 2099 only. If it counts days, "
            "format the column as dates and save again."
        )
    else:
        cure = "Write dates as 2024-01-31."
    return InputError(f"Column {quoted(name)} holds {quoted(text)}, which is not a date. {cure}")

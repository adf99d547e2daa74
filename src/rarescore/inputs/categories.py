"""Columns whose values name something: segments, periods, classes and clusters."""

from __future__ import annotations

import unicodedata
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.containers import Column, arrow_to_numpy, as_column
from rarescore.inputs.numbers import either, is_missing

PERIODS = ("day", "week", "month")
_SMALL_RANGE = 1 << 16


def encode(column: Column) -> tuple[Array, list[Any]]:
    """Codes into a list of Python values, in which None is missing. Some may go unused."""
    values, missing, names = column
    if names is None:
        values, names = _factorize(values)
    names = [None if is_missing(name) else name for name in names]
    if missing is not None:
        return np.where(missing, np.intp(len(names)), values), [*names, None]
    return values, names


def _factorize(values: Any) -> tuple[Array, list[Any]]:
    if not isinstance(values, np.ndarray):
        coded = as_column(values.dictionary_encode(), "values")
        return coded.values, coded.names or []
    if values.dtype.kind in "iu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low < min(_SMALL_RANGE, len(values)) and high < 2**63:
            return np.subtract(values, low, dtype=np.intp), list(range(low, high + 1))
    if values.dtype.kind == "M":
        times, codes = np.unique(values, return_inverse=True)
        return codes, times.astype("M8[us]").tolist()
    if values.dtype.kind in "OUT":
        import pyarrow as pa

        try:
            return encode(as_column(pa.array(values, pa.large_string(), from_pandas=True), "text"))
        except (pa.ArrowException, UnicodeError):  # objects that are not all text
            seen: dict[Any, int] = {}
            items = (None if is_missing(item) else item for item in values.tolist())
            return np.array([seen.setdefault(item, len(seen)) for item in items], int), list(seen)
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, distinct.tolist()


class Categories:
    """Gives each value one code across batches, then settles the final names and their order."""

    def __init__(
        self, title: str, *, per: str | None, limit: int, trim: bool, day_first: bool | None
    ) -> None:
        if per is not None and per not in PERIODS:
            raise InputError(f"{option('per', per)} is not valid; use day, week or month.")
        self._title, self._per, self._limit = title, per, limit
        self._trim, self._day_first = trim, day_first
        self._codes: dict[Any, int] = {}

    @property
    def seen(self) -> list[Any]:
        """The values so far, in the order of their lasting codes."""
        return list(self._codes)

    def values_of(self, column: Column) -> tuple[Array, list[Any]]:
        """One batch's codes and values; for periods, without their time of day."""
        return encode(_dates_only(column, self._title) if self._per else column)

    def add(self, codes: Array, values: list[Any]) -> Array:
        """Translate one batch's codes into lasting ones."""
        used = np.flatnonzero(np.bincount(codes, minlength=len(values)))
        # Many spellings of days may still come to few periods.
        self._check_count(len(used), slack=32 if self._per else 2)
        lasting = np.zeros(len(values), np.int32)
        lasting[used] = [self._codes.setdefault(values[i], len(self._codes)) for i in used]
        self._check_count(len(self._codes), slack=32 if self._per else 2)
        return lasting.take(codes)

    def settle(self) -> tuple[Array, list[Any]]:
        """The final code of each lasting code, and the names in order, None last."""
        values = self.seen
        if self._trim:
            values = [_tidied(value) if isinstance(value, str) else value for value in values]
        if self._per:
            values = self._periods(values)
        names = sorted(dict.fromkeys(values), key=_natural_order)
        self._check_count(len(names))
        position = {name: code for code, name in enumerate(names)}
        return np.array([position[value] for value in values], np.uint16), names

    def _periods(self, values: list[Any]) -> list[Any]:
        import pyarrow as pa

        from rarescore.inputs.dates import parse_days

        known = [value for value in values if value is not None]
        if not known:
            return values
        days = parse_days(pa.array(known), name=self._title, day_first=self._day_first)
        if self._per == "week":  # named by its Monday; day 0 was a Thursday
            days = days - (days.astype(int) + 3) % 7
        periods = days.astype("M8[M]" if self._per == "month" else "M8[D]").astype(str)
        period_of = dict(zip(known, periods.tolist(), strict=True))
        return [period_of.get(value) for value in values]

    def _check_count(self, count: int, slack: int = 1) -> None:
        if count > self._limit * slack:
            raise InputError(
                f"{quoted(self._title)} has more than {self._limit:,} different values, which is "
                f"the limit. Group them first; for dates, add {option('per', 'month')}."
            )


def _tidied(text: str) -> str | None:
    """Letter case stays: unlike two labels, "a" and "A" may well be two grades."""
    return unicodedata.normalize("NFC", text).strip() or None


def _natural_order(name: Any) -> tuple[int, float, str]:
    if name is None:
        return 2, 0.0, ""
    try:
        number = float(getattr(name, "left", name))  # the bins of pandas.cut
    except (TypeError, ValueError):
        number = np.nan
    return (0, number, str(name)) if number == number else (1, 0.0, str(name))


def _dates_only(column: Column, title: str) -> Column:
    import pyarrow as pa

    from rarescore.inputs.dates import without_time

    values, missing, names = column
    try:
        if names is not None:
            return Column(values, missing, without_time(pa.array(names)).to_pylist())
        if isinstance(values, np.ndarray):
            if values.dtype.kind == "M":
                values = values.astype("M8[D]")
            values = pa.array(values, mask=missing, from_pandas=True)
    except pa.ArrowException as error:
        raise InputError(f"{quoted(title)} does not hold dates of one kind: {error}") from error
    whole = values.combine_chunks() if hasattr(values, "chunks") else values
    return as_column(without_time(whole), "dates")


def cluster_keys(column: Column, *, trim: bool) -> tuple[Array, Bools | None]:
    """A well-mixed 64-bit key for each row's cluster, the same in every batch and process."""
    import pyarrow as pa

    values, missing, names = column
    if names is not None:
        keys, gaps = cluster_keys(as_column(names, "clusters"), trim=trim)
        return keys.take(values), either(missing, None if gaps is None else gaps.take(values))
    if not isinstance(values, np.ndarray):
        keys, blank = _hash_text(values.cast(pa.large_string()), trim)
        return keys, either(missing, blank)
    if values.dtype.kind in "iub":
        return _mix(values.astype(np.uint64)), missing
    if values.dtype.kind == "f":
        gaps = np.isnan(values)
        keys = _mix((values.astype(np.float64) + 0.0).view(np.uint64))
        return keys, either(missing, gaps if gaps.any() else None)
    codes, names = encode(column)
    text = pa.array([None if name is None else str(name) for name in names], pa.large_string())
    keys, gaps = cluster_keys(as_column(text, "clusters"), trim=trim)
    return keys.take(codes), None if gaps is None else gaps.take(codes)


def _hash_text(text: Any, trim: bool) -> tuple[Array, Bools | None]:
    """Mix each text's bytes, eight at a time. Neither NumPy nor Arrow offers a text hash."""
    import pyarrow.compute as pc

    text = text.combine_chunks() if hasattr(text, "chunks") else text
    text = pc.utf8_trim_whitespace(text) if trim else text
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    lengths = arrow_to_numpy(pc.binary_length(text))
    content = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
    padded = np.concatenate([content, np.zeros(8, np.uint8)])
    words = np.ndarray(len(content) + 1, "<u8", padded, strides=(1,))
    masks = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
    keys = _mix(lengths.astype(np.uint64))
    rows, done = np.flatnonzero(lengths), 0
    while len(rows):
        left = lengths[rows] - done
        word = words[starts[rows] - starts[0] + done] & masks[np.minimum(left, 8)]
        keys[rows] = _mix(keys[rows] ^ word)
        rows, done = rows[left > 8], done + 8
    blank = lengths == 0
    return keys, blank if blank.any() else None


def _mix(keys: Array) -> Array:
    """SplitMix64's finaliser, which maps different keys to different keys."""
    keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> 31)

"""A well-mixed 64-bit key for each row's cluster, the same in every batch, type and process.

A whole number has one key, whether it is stored as an integer, a float, a decimal or text.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import Column, arrow_to_numpy
from rarescore.inputs.names import as_whole_number, plain_name
from rarescore.inputs.numbers import either, is_missing

_LARGEST = str(2**64 - 1)
NO_KEY = np.uint64(2**64 - 1)


def cluster_keys(column: Column, *, trim: bool) -> tuple[Array, Bools | None]:
    """The keys, and the rows that have no cluster, if any."""
    values, missing, names = column
    if names is not None:
        keys, blank = _text_keys(_as_text(names), trim)
        return keys.take(values), either(missing, None if blank is None else blank.take(values))
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "iub":
            return mixed(values.astype(np.uint64)), missing
        if values.dtype.kind == "f":
            keys, gaps = _float_keys(values)
            return keys, either(missing, gaps)
    elif (text := _spelled_by_arrow(values)) is not None:
        keys, blank = _text_keys(text, trim)
        return keys, either(missing, blank)
    codes, names = encode(column)
    return cluster_keys(Column(codes, None, names), trim=trim)


def keys_with_gaps(column: Column, *, trim: bool) -> Array:
    """The keys, with `NO_KEY` where a row has none."""
    keys, missing = cluster_keys(column, trim=trim)
    return keys if missing is None else np.where(missing, NO_KEY, keys)


def _spelled_by_arrow(values: Any) -> Any:
    """Values whose text in Arrow is the one that `_as_text` would give far more slowly, or None."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = values.type
    if str(kind).endswith(("string", "binary", "[day]")) or getattr(kind, "scale", None) == 0:
        return values
    with suppress(pa.ArrowInvalid):  # a cast that would lose digits
        if pa.types.is_decimal(kind):
            return values.cast(pa.int64())
        if pa.types.is_timestamp(kind) and kind.unit == "s":
            return values
        if pa.types.is_timestamp(kind):
            text = values.cast(pa.timestamp("us")).cast(pa.large_string())
            return pc.replace_substring(text, ".000000", "")
    return None


def _as_text(names: list[Any]) -> Any:
    import pyarrow as pa

    def spelled(name: Any) -> bytes:
        name = plain_name(name)
        return name if isinstance(name, bytes) else str(as_whole_number(name)).encode()

    try:
        return pa.array(names, pa.large_string())
    except (pa.ArrowException, UnicodeError):
        return pa.array([b"" if is_missing(name) else spelled(name) for name in names])


def _float_keys(values: Array) -> tuple[Array, Bools | None]:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    keys, others = mixed(whole.view(np.uint64)), whole != values
    if not others.any():
        return keys, None
    gaps = np.isnan(values)
    if (others := others & ~gaps).any():
        import pyarrow as pa

        shortest = pa.array(values[others].astype("f4" if values.itemsize <= 4 else "f8"))
        keys[others] = _text_keys(shortest, trim=False)[0]
    return keys, gaps if gaps.any() else None


def _text_keys(text: Any, trim: bool) -> tuple[Array, Bools | None]:
    import pyarrow as pa
    import pyarrow.compute as pc

    from rarescore.inputs.arrow import in_one_piece

    # Bytes are hashed as they are, so they need not be valid text.
    is_bytes = str(text.type).endswith("binary")
    text = in_one_piece(text.cast(pa.large_binary() if is_bytes else pa.large_string()))
    if is_bytes:
        text = text.view(pa.large_string())
    elif trim:
        text = pc.utf8_trim_whitespace(text)
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    content = np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
    padded, starts = np.concatenate([content, np.zeros(8, np.uint8)]), starts - starts[0]
    lengths = np.diff(starts)
    blank = lengths == 0
    if text.null_count:
        blank |= arrow_to_numpy(text.is_null())
    if trim and (lengths == 2).any():  # how databases export a null
        blank |= arrow_to_numpy(pc.equal(text, "\\N"))

    rows, numbers = _whole_numbers(text, padded[starts[:-1]], lengths)
    lengths[rows] = 0
    keys = _hashed(padded, starts, lengths)
    keys[rows] = mixed(numbers)
    return keys, blank if blank.any() else None


def _whole_numbers(text: Any, first_bytes: Array, lengths: Array) -> tuple[Array, Array]:
    """The rows that spell a 64-bit integer as a program prints it, and those integers."""
    import pyarrow as pa
    import pyarrow.compute as pc

    negative = first_bytes == ord("-")
    is_number = (first_bytes > ord("0")) & (first_bytes <= ord("9"))
    is_number |= (first_bytes == ord("0")) & (lengths == 1)
    if not is_number.any() and not negative.any():
        return np.empty(0, np.intp), np.empty(0, np.uint64)
    is_number &= arrow_to_numpy(pc.ascii_is_decimal(text)) & (lengths < len(_LARGEST) + 1)
    if (longest := lengths == len(_LARGEST)).any():
        is_number &= ~longest | arrow_to_numpy(pc.less_equal(text, _LARGEST))
    if negative.any():
        as_bytes = text.view(pa.large_binary())
        is_number |= arrow_to_numpy(pc.match_substring_regex(as_bytes, r"^-[1-9]\d{0,18}$"))
        text = pc.ascii_ltrim(text, "-")
    rows = np.flatnonzero(is_number)
    numbers = arrow_to_numpy((text if is_number.all() else text.take(rows)).cast(pa.uint64()))
    return rows, np.where(negative[rows], -numbers, numbers)


def _hashed(padded: Array, starts: Array, lengths: Array) -> Array:
    """Mix each text's bytes, eight at a time. Neither NumPy nor Arrow offers a text hash."""
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    masks = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
    keys = mixed(lengths.astype(np.uint64))
    rows, done = np.flatnonzero(lengths), 0
    while len(rows):
        left = lengths[rows] - done
        keys[rows] = mixed(keys[rows] ^ (words[starts[rows] + done] & masks[np.minimum(left, 8)]))
        rows, done = rows[left > 8], done + 8
    return keys


def mixed(keys: Array) -> Array:
    """SplitMix64's finaliser, which maps different keys to different keys."""
    keys = (keys ^ (keys >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> 27)) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> 31)

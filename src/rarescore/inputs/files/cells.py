"""Arrow arrays from NumPy's and Python's values.

These fill buffers, because `pa.array` imports pandas, which takes longer than most files.
"""

from __future__ import annotations

import json
import struct
from collections.abc import Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rarescore.arrays import Array
from rarescore.inputs.files.numbers import empty_as_null, first_rounded, null_where


def from_numbers(values: Array) -> pa.Array:
    """Numbers, booleans or times, in this machine's byte order."""
    kind, values = pa.from_numpy_dtype(values.dtype), np.ascontiguousarray(values)
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values.view("u1")
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def from_floats(values: Sequence[float | None]) -> pa.Array:
    """None and NaN become null."""
    try:
        floats = _packed(values, "d")
    except struct.error:
        floats = from_numbers(np.array(values, np.float64))
    gaps = pc.is_nan(floats)
    return null_where(gaps, floats) if gaps.true_count else floats


def from_bytes(texts: Sequence[bytes], kind: pa.DataType) -> pa.Array:
    """Empty text becomes null."""
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))]
    return empty_as_null(pa.Array.from_buffers(kind, len(texts), buffers))


def from_json(values: Sequence[Any]) -> pa.Array:
    """Values of one type keep it. Any others become text, as in a CSV file."""
    if values and type(values[0]) in (int, float):
        with suppress(struct.error):
            return _packed(values, "q")
        with suppress(struct.error):
            if first_rounded(floats := _packed(values, "d")) is None:
                return floats
    kinds = set(map(type, values))
    with suppress(OverflowError):
        if kinds == {bool}:
            return from_numbers(np.array(values))
        if kinds <= {int, float, NoneType}:
            floats = from_floats(values)
            if int not in kinds or first_rounded(floats) is None:
                return floats if float in kinds else floats.cast(pa.int64())
    return from_bytes([json_text(value) or b"" for value in values], pa.binary())


def _packed(values: Sequence[Any], code: str) -> pa.Array:
    """Twice as fast as NumPy, and raises struct.error at anything but a number that fits."""
    return from_numbers(np.frombuffer(struct.pack(f"{len(values)}{code}", *values), code))


def json_text(value: object) -> bytes | None:
    if value is None:
        return None
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    # Arrow spells 1.0 as 1, and a label must read the same whichever parser met it.
    return json.dumps(value).removesuffix(".0").encode()

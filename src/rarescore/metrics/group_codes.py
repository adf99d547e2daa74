"""Number the groups of a column of ids. Unlike segments they may be millions, and need no names."""

from __future__ import annotations

from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import Column, arrow_to_numpy
from rarescore.inputs.numbers import either


def group_codes(column: Column) -> tuple[Array, int, Bools | None]:
    """Each row's code, a bound on the codes, and the rows that may lack a group."""
    values, missing, names = column
    if names is not None:  # Arrow lets categories repeat, or be null
        codes, size, gaps = group_codes(Column(np.fromiter(names, object, len(names))))
        if missing is not None:
            values = np.where(missing, 0, values)
        return codes.take(values), size, either(missing, _of_rows(gaps, values))
    if not isinstance(values, np.ndarray):
        codes, size, gaps = _hashed(values)
    elif values.dtype.kind in "biufmM" and values.itemsize <= 8:
        codes, size, gaps = _of_numbers(values)
    else:
        codes, size, gaps = _of_objects(values)
    return codes, size, either(missing, gaps)


def _of_numbers(values: Array) -> tuple[Array, int, Bools | None]:
    gaps = np.isnan(values) if values.dtype.kind in "fmM" else None
    if values.dtype.kind == "f":
        values = np.add(values, 0.0, dtype=np.float64).view(np.int64)  # -0.0 becomes 0.0
    values = np.ascontiguousarray(values, np.int64)
    low, high = int(values.min()), int(values.max())
    if low >= 0 and high < len(values) // 8:
        return values, high + 1, gaps
    if high - low < 2 * len(values):
        return values - low, high - low + 1, gaps
    import pyarrow as pa

    ids = pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(values)])
    return *_hashed(ids)[:2], gaps


def _of_objects(values: Array) -> tuple[Array, int, Bools | None]:
    import pyarrow as pa

    try:
        return _hashed(pa.array(values, pa.large_string(), from_pandas=True))
    except (pa.ArrowException, UnicodeError):  # not all of them are text
        codes, names = encode(Column(values))
        is_gap = np.array([name is None or name == "" for name in names])
        return codes, len(names), _of_rows(is_gap, codes)


def _hashed(values: Any) -> tuple[Array, int, Bools | None]:
    import pyarrow.compute as pc

    from rarescore.inputs.arrow import in_one_piece

    coded = in_one_piece(values.dictionary_encode(null_encoding="encode"))
    codes, ids = arrow_to_numpy(coded.indices).astype(np.intp), coded.dictionary
    is_gap = arrow_to_numpy(ids.is_null())
    if str(ids.type).endswith(("string", "binary")):  # a blank names no one, as with clusters
        is_gap |= arrow_to_numpy(pc.binary_length(ids)) == 0
    return codes, len(ids), _of_rows(is_gap, codes)


def _of_rows(is_gap: Bools | None, codes: Array) -> Bools | None:
    return is_gap.take(codes) if is_gap is not None and is_gap.any() else None

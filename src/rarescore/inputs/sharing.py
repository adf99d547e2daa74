"""Guard columns whose memory the caller can still write to: copy them, or take their checksum."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.inputs.containers import as_array, library_of
from rarescore.runtime import in_parallel

_WORTH_THREADS = 1 << 24  # bytes


def own_copy(values: Any) -> Any:
    """A copy that the caller cannot reach. Polars and Arrow columns have none, and are watched."""
    library = library_of(values)
    if library == "pandas" or isinstance(values, np.ndarray):
        return values.copy()
    if library == "polars":
        return values.to_series() if getattr(values, "width", 0) == 1 else values.clone()
    if hasattr(type(values), "__arrow_c_stream__") and not hasattr(values, "chunks"):
        import pyarrow as pa

        values = pa.chunked_array(values)  # a query could give its rows in another order next time
        is_table = pa.types.is_struct(values.type) and values.type.num_fields == 1
        return values.flatten()[0] if is_table else values
    if library:
        return values
    is_list = isinstance(values, list | tuple) and len(values) > 0
    if hasattr(values, "__array__") or (is_list and hasattr(values[0], "__array__")):
        return as_array(values, "values").copy()
    return copy.copy(values)


def shared_memory(values: Any) -> list[Array] | None:
    """The arrays behind a column that may be a caller's own; None if they cannot be reached.

    Arrow and Polars can only share values of a fixed width: they always copy text and booleans.
    """
    library = library_of(values)
    if library == "pandas":
        dtype = getattr(values, "dtype", None)
        if isinstance(dtype, np.dtype):
            return None if dtype.kind == "O" else [np.asarray(values)]
        if not str(getattr(dtype, "storage", "")).startswith("pyarrow"):
            return None
        return _arrow_memory(getattr(values, "array", values).__arrow_array__())
    if library == "polars" and hasattr(values, "dtype"):
        numbers = values.to_physical() if values.dtype.is_temporal() else values
        if str(numbers.dtype).endswith("128") or not (
            numbers.dtype.is_integer() or numbers.dtype.is_float()
        ):
            return []
        pieces = numbers.get_chunks()
        if not numbers.has_nulls():
            return [piece.to_numpy() for piece in pieces]
        return [array for piece in pieces for array in _arrow_memory(piece.to_arrow())]
    return _arrow_memory(values) if library == "pyarrow" and hasattr(values, "type") else []


def _arrow_memory(values: Any) -> list[Array]:
    from rarescore.inputs.arrow import chunks_of

    try:
        width = values.type.bit_width // 8
    except ValueError:
        return []
    return [
        np.frombuffer(chunk.buffers()[1], np.uint8, len(chunk) * width, chunk.offset * width)
        for chunk in chunks_of(values)
        if width and len(chunk)
    ]


def checksums(columns: Sequence[Sequence[Array]]) -> list[int]:
    """One for each column's arrays."""
    from xxhash import xxh3_64

    def checksum(arrays: Sequence[Array]) -> int:
        running = xxh3_64()
        for array in arrays:
            running.update(np.ascontiguousarray(array).view(np.uint8).data)
        return running.intdigest()

    is_large = sum(array.nbytes for arrays in columns for array in arrays) > _WORTH_THREADS
    return list(in_parallel(checksum, columns) if is_large else map(checksum, columns))

"""Turn one column, in any container, into plain values without copying where that is possible."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.errors import InputError


class Column(NamedTuple):
    """`values` is a NumPy array, or an Arrow array of text or times.

    With `names`, the values are codes into them. `missing` marks gaps that the container knew
    of; NaN and None may still be among the values.
    """

    values: Any
    missing: Bools | None = None
    names: list[Any] | None = None

    def part(self, rows: slice) -> Column:
        missing = None if self.missing is None else self.missing[rows]
        return Column(self.values[rows], missing, self.names)


def library_of(thing: object) -> str:
    """The data library whose type this is, told without importing any."""
    for kind in type(thing).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("pandas", "polars", "pyarrow", "pyspark"):
            return library
    return ""


def as_column(values: Any, what: str) -> Column:
    """`what` names the values in errors: "scores", "labels", "weights"."""
    if type(values) is np.ndarray:
        return Column(values if values.ndim == 1 else _flat(values, what))
    if isinstance(values, np.ma.MaskedArray):
        missing = _flat(np.ma.getmaskarray(values), what)
        return Column(_flat(np.asarray(values.data), what), missing if missing.any() else None)
    library = library_of(values)
    if library == "pandas":
        return _from_pandas(values, what)
    if library == "polars" and "Int128" in str(getattr(values, "dtype", "")):
        return Column(np.array(values.to_list(), dtype=object))  # too wide for NumPy and Arrow
    if library == "polars" and hasattr(values, "dtype") and not values.has_nulls():
        if values.dtype.is_integer() or values.dtype.is_float():
            return Column(values.to_numpy())
        values = values.to_arrow()
        library = "pyarrow"
    if library == "pyarrow" or any(hasattr(type(values), name) for name in _ARROW_EXPORTS):
        return _from_arrow(values, what)
    if isinstance(values, str):
        raise InputError(
            f"The {what} are given as the text {values!r}. To name a column, also pass data=."
        )
    return Column(_flat(_as_array(values, what), what))


_ARROW_EXPORTS = ("__arrow_c_stream__", "__arrow_c_array__")


def _as_array(values: Any, what: str) -> Array:
    if hasattr(values, "detach"):  # a tensor that tracks gradients will not convert
        values = values.detach()
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} are not one value a row: {error}") from error
    if isinstance(values, list | tuple) and array.size:
        # Left to NumPy, a NaN among text would become "nan", and huge integers would be rounded.
        may_round = type(values[0]) is int and array.dtype.kind == "f" and array.max() >= 2.0**63
        if may_round or array.dtype.kind == "U":
            return np.array(values, dtype=object)
    return array


def _flat(array: Array, what: str) -> Array:
    if array.ndim == 1:
        return array
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    raise _shape_error(array.shape, what)


def _shape_error(shape: tuple[object, ...], what: str) -> InputError:
    if not shape:
        return InputError(f"The {what} must be an array, list or Series with one value a row.")
    if what == "scores" and shape[1:] == (2,):
        return InputError(
            "The scores have two columns. Pass only the positive class's, as in "
            "predict_proba(X)[:, 1]."
        )
    more = " For more than two classes, use evaluate_multiclass." if what == "scores" else ""
    return InputError(f"The {what} have shape {shape}, but must be one value a row.{more}")


def _from_pandas(values: Any, what: str) -> Column:
    if values.ndim == 2:
        if values.shape[1] != 1:
            raise _shape_error(values.shape, what)
        values = values.iloc[:, 0]
    if isinstance(values.dtype, np.dtype):
        return Column(values.to_numpy())
    array = getattr(values, "array", values)
    if hasattr(array, "categories"):
        missing = array.codes < 0
        names = array.categories.tolist() or [None]
        if missing.any():
            return Column(np.maximum(array.codes, 0), missing, names)
        return Column(array.codes, None, names)
    if (hasattr(array, "__arrow_array__") and values.dtype.kind != "O") or _is_text(values.dtype):
        return _from_arrow(array.__arrow_array__(), what)
    if values.dtype.kind == "M":  # times with a zone: their calendar day is the local one
        return Column(np.asarray(array.tz_localize(None)))
    return Column(np.asarray(array))


def _is_text(dtype: Any) -> bool:
    return isinstance(dtype, sys.modules["pandas"].StringDtype)


def _from_arrow(values: Any, what: str) -> Column:
    import pyarrow as pa

    if not isinstance(values, pa.Array | pa.ChunkedArray):
        streams = hasattr(values, "__arrow_c_stream__")
        values = pa.chunked_array(values) if streams else pa.array(values)
    if pa.types.is_struct(values.type):  # a table, such as a DuckDB relation
        if values.type.num_fields != 1:
            raise _shape_error((len(values), values.type.num_fields), what)
        values = values.flatten()[0]
    if pa.types.is_string_view(values.type):
        values = values.cast(pa.large_string())
    kind = values.type
    missing = arrow_to_numpy(values.is_null()) if values.null_count else None
    if pa.types.is_dictionary(kind):
        if isinstance(values, pa.ChunkedArray):
            values = values.cast(pa.dictionary(pa.int32(), _plain(kind.value_type)))
            values = values.combine_chunks()
        codes = arrow_to_numpy(values.indices)
        codes = codes if missing is None else np.where(missing, 0, codes)
        return Column(codes, missing, values.dictionary.to_pylist() or [None])
    if pa.types.is_decimal(kind):
        # By way of text, which rounds as a typed threshold does; the direct cast may not.
        values = values.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_null(kind):
        values = values.cast(pa.float64())
    elif pa.types.is_nested(kind):
        raise InputError(f"The {what} are of type {kind}, but must be one value a row.")
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()):
        return Column(values, missing)
    return Column(arrow_to_numpy(values), missing)


def _plain(kind: Any) -> Any:
    import pyarrow as pa

    return pa.large_string() if pa.types.is_string_view(kind) else kind


def arrow_to_numpy(values: Any) -> Array:
    """View Arrow numbers or booleans, with anything at the nulls.

    Arrow's own to_numpy would turn integers with nulls into floats, and import pandas.
    """
    if hasattr(values, "chunks"):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    name = str(values.type)
    dtype = np.dtype({"halffloat": "f2", "float": "f4"}.get(name, name))
    start, stop = values.offset, values.offset + len(values)
    if start == stop:
        return np.empty(0, dtype)
    data = values.buffers()[1]
    if dtype.kind == "b":
        bits = np.frombuffer(data, np.uint8)[start // 8 : -(-stop // 8)]
        return np.unpackbits(bits, bitorder="little")[start % 8 :][: stop - start].view(dtype)
    return np.frombuffer(data, dtype, stop)[start:]


def pandas_index(values: object) -> Any:
    """The row labels of a pandas Series or DataFrame, or None for anything else."""
    if type(values) is np.ndarray or library_of(values) != "pandas":
        return None
    return getattr(values, "index", None)


def common_index(*indexes: Any) -> Any:
    """The index that all pandas inputs share. Rows are paired by position, so they must agree."""
    shared = None
    for index in indexes:
        if shared is None:
            shared = index
        elif index is not None and len(index) == len(shared) and not index.equals(shared):
            raise InputError(
                "The pandas inputs have different indexes, so their rows may not belong "
                "together. Align them with .reindex(), or pair them by position with .to_numpy()."
            )
    return shared

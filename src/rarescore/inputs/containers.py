"""Turn one column, in any container, into plain values without copying where that is possible."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools
from rarescore.errors import InputError
from rarescore.inputs.names import Ordered, time_names


class Column(NamedTuple):
    """`values` is a NumPy array, or an Arrow array of text, bytes, decimals or times.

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
    if type(values) is np.ndarray and values.dtype.kind != "V" and not _is_added(values.dtype):
        return Column(values if values.ndim == 1 else _flat(values, what))
    if isinstance(values, Column):
        return values
    if isinstance(values, np.ma.MaskedArray):
        missing = _flat(np.ma.getmaskarray(values), what)
        return Column(_flat(np.asarray(values.data), what), missing if missing.any() else None)
    library = library_of(values)
    if library == "pandas":
        return _from_pandas(values, what)
    if library == "polars" and hasattr(values, "to_arrow"):
        return _from_polars(values, what)
    if library == "pyarrow" or any(hasattr(type(values), name) for name in _ARROW_EXPORTS):
        return _from_arrow(values, what)
    if isinstance(values, str):
        raise InputError(
            f"The {what} are given as the text {values!r}. To name a column, also pass data=."
        )
    return Column(_flat(as_array(values, what), what))


_ARROW_EXPORTS = ("__arrow_c_stream__", "__arrow_c_array__")


def as_array(values: Any, what: str) -> Array:
    """A list, a tensor or anything else that NumPy can read, in any number of dimensions."""
    is_list = isinstance(values, list | tuple) and len(values) > 0
    if is_list and hasattr(values[0], "detach"):
        values = [as_array(row, what) for row in values]
    try:
        if hasattr(values, "detach"):  # NumPy takes no gradients, GPU or bfloat16
            values = values.detach()
            values = values.cpu() if hasattr(values, "cpu") else values
            values = values.float() if _is_short_float(getattr(values, "dtype", "")) else values
        array = np.asanyarray(values) if np.ma.isMaskedArray(values) else np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The {what} cannot be read as an array: {error}") from error
    kind = array.dtype.kind
    if _is_added(array.dtype) and np.can_cast(array.dtype, np.float32):
        return array.astype(np.float32)
    # Left to NumPy, a NaN among text would become "nan", and huge integers would be rounded.
    is_huge = is_list and kind == "f" and array.itemsize == 8 and (abs(array) >= 2.0**53).any()
    if (is_list and kind in "US") or (is_huge and int in set(map(type, values))):
        return np.array(values, dtype=object)
    return array


def _is_added(dtype: np.dtype[Any]) -> bool:
    """A type that another library added to NumPy, such as JAX's bfloat16 and 8-bit floats."""
    return dtype.isbuiltin == 2


def _is_short_float(dtype: object) -> bool:
    return "bfloat" in str(dtype) or "float8" in str(dtype)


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
            f"The scores have two columns, but must be one value a row. {two_class_cure()}"
        )
    is_table = what == "scores" and len(shape) == 2 and shape[0] != 1
    cure = (
        "For one column a class, use evaluate_multiclass; for rival models, compare."
        if is_table
        else "If each value is a row of its own, flatten every input alike with .ravel()."
        + " For images, use an Accumulator, which takes each as a cluster." * (len(shape) > 2)
    )
    return InputError(f"The {what} have shape {shape}, but must be one value a row. {cure}")


def two_class_cure(rows: str = ":") -> str:
    return (
        f"For probabilities, pass the positive class's, as in p[{rows}, 1]. For logits, pass the "
        f"positive class's minus the other's, as in z[{rows}, 1] - z[{rows}, 0]: one logit alone "
        "ranks the rows wrongly."
    )


def _coded(codes: Array, missing: Bools | None, names: list[Any], ordered: bool = False) -> Column:
    codes = codes if missing is None else np.where(missing, 0, codes)
    return Column(codes, missing, Ordered(names) if ordered and names else names or [None])


def _from_polars(values: Any, what: str) -> Column:
    if not hasattr(values, "dtype"):
        if values.width != 1:
            raise _shape_error(values.shape, what)
        values = values.to_series()
    dtype = values.dtype
    if type(dtype).__name__ in ("Int128", "UInt128", "Object"):  # which NumPy and Arrow cannot hold
        return Column(np.fromiter(values.to_list(), object, len(values)))
    if (dtype.is_integer() or dtype.is_float()) and not values.has_nulls():
        return Column(values.to_numpy())
    column = _from_arrow(values.to_arrow(), what)
    if type(dtype).__name__ == "Enum" and column.names:  # Polars 1 hands it over as unordered
        return column._replace(names=Ordered(column.names))
    return column


def _from_pandas(values: Any, what: str) -> Column:
    if values.ndim == 2:
        if values.shape[1] != 1:
            raise _shape_error(values.shape, what)
        values = values.iloc[:, 0]
    if isinstance(values.dtype, np.dtype):
        return Column(values.to_numpy())
    array = getattr(values, "array", values)
    if hasattr(array, "categories"):
        gaps, known = array.codes < 0, array.categories
        names = python_values(as_column(known, what)) if known.dtype.kind in "mM" else list(known)
        return _coded(array.codes, gaps if gaps.any() else None, names, array.ordered)
    pandas = sys.modules["pandas"]
    if isinstance(values.dtype, pandas.PeriodDtype | pandas.IntervalDtype):
        return _from_pandas(pandas.Categorical(array), what)
    is_arrow = isinstance(values.dtype, pandas.StringDtype | pandas.ArrowDtype)
    if is_arrow or (hasattr(array, "__arrow_array__") and values.dtype.kind != "O"):
        return _from_arrow(array.__arrow_array__(), what)
    if values.dtype.kind == "M":  # times with a zone: their calendar day is the local one
        return Column(np.asarray(array.tz_localize(None)))
    return Column(np.asarray(array))


def _from_arrow(values: Any, what: str) -> Column:
    import pyarrow as pa

    from rarescore.inputs.arrow import extension_name, in_one_piece, simplified

    if not isinstance(values, pa.Array | pa.ChunkedArray):
        streams = hasattr(values, "__arrow_c_stream__")
        values = pa.chunked_array(values) if streams else pa.array(values)
    if pa.types.is_struct(values.type):  # a table, such as a DuckDB relation
        if values.type.num_fields != 1:
            raise _shape_error((len(values), values.type.num_fields), what)
        values = values.flatten()[0]
    values = simplified(values)
    kind = values.type
    if extension_name(kind).startswith("pandas."):
        return _from_pandas(kind.to_pandas_dtype().__from_arrow__(values), what)
    missing = arrow_to_numpy(values.is_null()) if values.null_count else None
    if extension_name(kind):
        coded = in_one_piece(values).storage.dictionary_encode()
        names = kind.wrap_array(coded.dictionary).to_pylist()
        return _coded(arrow_to_numpy(coded.indices), missing, names)
    if pa.types.is_dictionary(kind):
        names = python_values(_from_arrow(values.dictionary, what))
        return _coded(arrow_to_numpy(values.indices), missing, names, kind.ordered)
    if pa.types.is_nested(kind):
        raise InputError(f"The {what} are of type {kind}, but must be one value a row.")
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()
    return Column(arrow_to_numpy(values) if is_number else values, missing)


def python_values(column: Column) -> list[Any]:
    """Each row's value, with None in the gaps. Meant for a column's few distinct values."""
    values, missing, names = column
    if not isinstance(values, np.ndarray):
        kind = str(values.type).partition("[")[0]
        if kind in ("timestamp", "duration"):
            dtype = f"{'M' if kind == 'timestamp' else 'm'}8[{values.type.unit}]"
            values = arrow_to_numpy(values.cast("int64")).view(dtype)
        elif str(values.type) == "time64[ns]":  # Python's times stop at microseconds
            spelled = zip(values.to_pylist(), values.cast("string").to_pylist(), strict=True)
            return [text if text and text[-3:] != "000" else time for time, text in spelled]
        elif kind == "date32":
            values = arrow_to_numpy(values.cast("int32")).astype("M8[D]")
    if names is not None:
        found = [names[code] for code in values.tolist()]
    elif not isinstance(values, np.ndarray):
        return values.to_pylist()
    elif values.dtype.kind in "mM":
        found = time_names(values)
    elif values.dtype.kind == "f" and values.itemsize < 8 and len(values) < 1 << 16:
        found = values.astype(str).astype(float).tolist()  # 0.1, and not 0.10000000149
    else:
        found = values.tolist()
    for row in () if missing is None else np.flatnonzero(missing):
        found[row] = None
    return found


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


class IndexDigest:
    """Stands for a pandas index in a pickle: it tells another index apart, but holds no label."""

    def __init__(self, index: Any) -> None:
        from hashlib import sha256

        from pandas.util import hash_pandas_object

        self._length = len(index)
        self.digest = sha256(hash_pandas_object(index).to_numpy()).digest()

    def __len__(self) -> int:
        return self._length

    def equals(self, index: Any) -> bool:
        return IndexDigest(index).digest == self.digest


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
        elif index is not None and len(index) == len(shared) and not shared.equals(index):
            raise InputError(
                "The pandas inputs have different indexes, so their rows may not belong "
                "together. Align them with .reindex(), or pair them by position with .to_numpy()."
            )
    return shared

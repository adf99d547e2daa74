"""Sources other than files: data frames in memory, and lazy frames and datasets that stream."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from rarescore.errors import InputError, quoted
from rarescore.inputs.containers import library_of
from rarescore.inputs.names import writable
from rarescore.inputs.sharing import checksums, own_copy, shared_memory
from rarescore.inputs.source import Source, Wanted

_STREAM_ROWS = 1 << 19
_STREAM_METHODS = ("__arrow_c_stream__", "to_arrow_reader", "fetch_record_batch")


def open_source(data: Any, *, borrow: bool = False) -> Source:
    """Unless `borrow`, later changes to a frame do not reach the source, or are refused."""
    is_ours = type(data).__module__.startswith("rarescore.")
    if is_ours and hasattr(data, "batches") and hasattr(data, "columns"):
        return cast(Source, data)
    library = library_of(data)
    if library == "pandas" and hasattr(data, "columns"):
        # From pandas 3, writing to a frame copies first, which leaves these columns alone.
        shares = borrow or int(sys.modules["pandas"].__version__.partition(".")[0]) >= 3
        return Frame([part if shares else part.copy() for _, part in data.items()], data.columns)
    if library == "polars" and hasattr(data, "collect_batches"):
        if "SCAN" in data.explain(optimized=False):
            return LazyFrame(data)
        with _refusing_failures():  # it reads only memory, which could be overwritten
            data = data.collect()
    if library == "polars" and hasattr(data, "columns"):
        return Frame(data.clone().get_columns(), data.columns)
    if library == "pyarrow" and hasattr(data, "scanner"):
        if type(data).__name__ != "InMemoryDataset":
            return Dataset(data)
        data = data.to_table()
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        columns = [values if borrow else own_copy(values) for values in data.values()]
        return Frame(columns, list(data))
    if any(hasattr(type(data), method) for method in _STREAM_METHODS):
        from rarescore.inputs.streams import SpooledStream, read_stream

        is_whole = library == "pyarrow" and hasattr(data, "column_names")
        table = data if is_whole else read_stream(data)
        if isinstance(table, SpooledStream):
            return table
        return Frame(table.columns, table.column_names, table.schema)

    from rarescore.inputs.files import File, FileSource

    if isinstance(data, str | os.PathLike):
        data = File(data)
    if isinstance(data, File):
        return FileSource(data)
    raise InputError(
        f"data= cannot be a {type(data).__name__}. Give a path, a dict of columns, or a pandas, "
        "Polars, Arrow or Spark frame."
    )


class Frame:
    """Columns that are all in memory. `schema` is their Arrow schema, if they have one."""

    name = None

    def __init__(self, data: list[Any], names: Sequence[object], schema: Any = None) -> None:
        self.columns = [writable(str(name)) for name in names]
        self._data, self._schema = data, schema
        self._checksums: dict[int, int] = {}

    def watch_all_but(self, read: Collection[str]) -> None:
        """Make sure that the columns not yet `read` cannot change unnoticed.

        No library tells whether a column still shares a caller's array. A checksum costs one
        reading and no memory, so only what cannot be summed is copied.
        """
        watched = {}
        for place, (name, values) in enumerate(zip(self.columns, self._data, strict=True)):
            if name not in read:
                memory = shared_memory(values)
                if memory is None:
                    self._data[place] = own_copy(values)
                elif memory:
                    watched[place] = memory
        if watched:
            self._checksums = dict(zip(watched, checksums(list(watched.values())), strict=True))

    def column(self, name: str) -> Any:
        place = self.columns.index(name)
        if self._schema is None:
            return self._data[place]
        from rarescore.inputs.arrow import with_stated_type

        return with_stated_type(self._data[place], self._schema.field(place))

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        yield [self.column(name) for name, _ in wanted]

    def is_overwritten(self, name: str) -> bool:
        place = self.columns.index(name)
        if place not in self._checksums:
            return False
        return checksums([shared_memory(self._data[place]) or []]) != [self._checksums[place]]


class LeftBehind:
    """Stands for a frame in a pickle, which must not carry the caller's other columns."""

    name = None

    @property
    def columns(self) -> Sequence[str]:
        raise InputError(
            "This result was unpickled, and a pickle leaves the frame behind, so it cannot read a "
            "column by name. Pass the column's values instead, or evaluate the frame again."
        )

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        return iter(())


class LazyFrame:
    """A Polars query. Each run may give its rows in another order, as after a group_by or join."""

    name = None

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.columns = frame.collect_schema().names()

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        import polars as pl

        query = self._frame.select(pl.nth(sorted({self.columns.index(name) for name, _ in wanted})))
        with _refusing_failures():
            for batch in query.collect_batches(chunk_size=_STREAM_ROWS):
                yield [batch.get_column(name) for name, _ in wanted]


@contextmanager
def _refusing_failures() -> Iterator[None]:
    try:
        yield
    except sys.modules["polars"].exceptions.PolarsError as error:
        raise InputError(f"The lazy frame's query failed, and needs correcting: {error}") from error


class Dataset:
    """An Arrow dataset, which would by itself cast every part to the types of the first."""

    name = None

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.columns = dataset.schema.names

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        import pyarrow as pa

        from rarescore.inputs.arrow import with_stated_type

        names, field = list({name for name, _ in wanted}), self._dataset.schema.field
        options = {"batch_size": _STREAM_ROWS, "batch_readahead": 2, "fragment_readahead": 1}
        try:
            for part, own_types in self._parts(names):
                for batch in part.to_batches(columns=names, **own_types, **options):
                    yield [with_stated_type(batch.column(name), field(name)) for name, _ in wanted]
        except pa.ArrowException as error:
            raise InputError(
                f"The dataset cannot be read: {error}. If its parts differ, pass their folder as "
                "data= instead."
            ) from error

    def _parts(self, names: list[str]) -> Iterator[tuple[Any, dict[str, Any]]]:
        """The dataset itself or, if they store a column in several types, each of its parts."""
        dataset, schema = self._dataset, self._dataset.schema
        files = getattr(dataset, "format", None)
        if getattr(files, "default_extname", "") == "csv":  # asked for as text, "007" stays so
            names = [name for name in names if "string" not in str(schema.field(name).type)]
        try:
            parts = list(dataset.get_fragments())
            stored = [part.physical_schema for part in parts] if len(parts) > 1 else []
        except ValueError:  # a filtered dataset does not give out its parts
            parts, paths = [], getattr(dataset, "files", ())
            stored = [dataset.format.inspect(path, dataset.filesystem) for path in paths]
        mixed = [
            name
            for name in names
            if len({own.field(name).type for own in stored if name in own.names}) > 1
        ]
        if not mixed:
            yield dataset, {}
            return
        if not parts:
            raise InputError(
                f"The parts of this filtered dataset store {quoted(mixed[0])} in several types, "
                "and Arrow would cast them to the first. Write them again with one type."
            )
        for part, own in zip(parts, stored, strict=True):
            for name in set(mixed) & set(own.names):
                schema = schema.set(schema.get_field_index(name), own.field(name))
            yield part, {"schema": schema}

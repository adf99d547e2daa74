"""Sources other than files: data frames in memory, and lazy frames and datasets that stream."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rarescore.errors import InputError
from rarescore.inputs.containers import library_of
from rarescore.inputs.source import Source, Wanted

_STREAM_ROWS = 1 << 19


def open_source(data: Any, *, borrow: bool = False) -> Source:
    """Unless `borrow`, later changes to a frame do not reach the source."""
    library = library_of(data)
    if library == "pandas" and hasattr(data, "columns"):
        return Frame(data if borrow else _snapshot(data), [str(name) for name in data.columns])
    if library == "polars" and hasattr(data, "collect_batches"):
        return LazyFrame(data)
    if library == "polars" and hasattr(data, "columns"):
        return Frame(data.clone().get_columns(), data.columns)
    if library == "pyarrow" and hasattr(data, "scanner"):
        return Dataset(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        import copy

        columns = [values if borrow else copy.deepcopy(values) for values in data.values()]
        return Frame(columns, [str(name) for name in data])
    if hasattr(type(data), "__arrow_c_stream__"):
        import pyarrow as pa

        table = pa.RecordBatchReader.from_stream(data).read_all()
        return Frame(table.columns, table.column_names)

    from rarescore.inputs.files import File, FileSource

    if isinstance(data, str | os.PathLike):
        data = File(data)
    if isinstance(data, File):
        return FileSource(data)
    if isinstance(data, FileSource):
        return data
    raise InputError(
        f"data= cannot be a {type(data).__name__}. Give a path, a dict of columns, or a pandas, "
        "Polars, Arrow or Spark frame."
    )


def _snapshot(frame: Any) -> Any:
    import pandas as pd

    # From pandas 3, writing to either frame copies first, so sharing the data is safe.
    return frame.copy(deep=int(pd.__version__.partition(".")[0]) < 3)


class Frame:
    """Columns that are all in memory: a pandas frame, or a list of columns."""

    name = None

    def __init__(self, data: Any, columns: Sequence[str]) -> None:
        self.data, self.columns = data, columns

    def column(self, name: str) -> Any:
        place = list(self.columns).index(name)
        return self.data[place] if isinstance(self.data, list) else self.data.iloc[:, place]

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        yield [self.column(name) for name, _ in wanted]


class LazyFrame:
    name = None

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.columns = frame.collect_schema().names()

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        import polars as pl

        places = sorted({self.columns.index(name) for name, _ in wanted})
        for batch in self._frame.select(pl.nth(places)).collect_batches(chunk_size=_STREAM_ROWS):
            yield [batch.get_column(name) for name, _ in wanted]


class Dataset:
    name = None

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self.columns = dataset.schema.names

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        batches = self._dataset.to_batches(
            columns=list({name for name, _ in wanted}),
            batch_size=_STREAM_ROWS,
            batch_readahead=2,
            fragment_readahead=1,
        )
        for batch in batches:
            yield [batch.column(name) for name, _ in wanted]

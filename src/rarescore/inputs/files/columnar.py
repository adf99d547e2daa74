"""Reading Parquet and Arrow files, which store their types."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from rarescore.inputs.arrow import with_stated_type
from rarescore.inputs.files.columns import TEXT_TYPES, BatchContext, CategoryColumn, StoredColumn
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import Reader, refusing_damage
from rarescore.runtime import thread_count

BATCH_ROWS = 1 << 19
_WORTH_THREADS = 1 << 16  # rows


class _ColumnarReader(Reader):
    def __init__(self, part: Part) -> None:
        self._part = part
        with refusing_damage(part), self._open() as stream:
            schema = self._schema = self._read_schema(stream)
            self.names = schema.names
            self._types = dict(zip(self.names, schema.types, strict=True))

    def stored_type(self, name: str) -> pa.DataType:
        field = self._schema.field(self.names.index(name))
        kind = with_stated_type(pa.nulls(0, field.type), field).type
        return kind.value_type if pa.types.is_dictionary(kind) else kind

    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        n_rows = 0
        for batch in self._checked_batches(columns):
            context = BatchContext(partial(self._place_of_row, n_rows), is_typed=True)
            names = batch.schema.names
            yield [column.convert(batch[names.index(column.name)], context) for column in columns]
            n_rows += batch.num_rows

    def _checked_batches(self, columns: Sequence[StoredColumn]) -> Iterator[pa.RecordBatch]:
        with refusing_damage(self._part), self._open() as stream:
            for batch in self._batches(stream, columns):
                batch.validate(full=True)
                yield batch

    def _open(self) -> Any:
        part = self._part
        return pa.OSFile(bytes(part.path)) if part.is_local else part.open()

    def _place_of_row(self, rows_before: int, index: int) -> str:
        return f"row {rows_before + index + 1:,} of {self._part.name}"

    @abstractmethod
    def _read_schema(self, stream: Any) -> pa.Schema: ...

    @abstractmethod
    def _batches(
        self, stream: Any, columns: Sequence[StoredColumn]
    ) -> Iterator[pa.RecordBatch]: ...


class ParquetReader(_ColumnarReader):
    def _read_schema(self, stream: Any) -> pa.Schema:
        parquet = _open_parquet(stream, [])
        self.n_rows = parquet.metadata.num_rows
        return parquet.schema_arrow

    def _batches(self, stream: Any, columns: Sequence[StoredColumn]) -> Iterator[pa.RecordBatch]:
        categories = {column.name for column in columns if isinstance(column, CategoryColumn)}
        parquet = _open_parquet(stream, [n for n in categories if self._types[n] in TEXT_TYPES])
        names = list(dict.fromkeys(column.name for column in columns))
        # Room for a full batch, and threads to fill it, cost more than reading a small part.
        n_rows = min(BATCH_ROWS, max(parquet.metadata.num_rows, 1))
        use_threads = thread_count() > 1 and n_rows > _WORTH_THREADS
        yield from parquet.iter_batches(n_rows, columns=names, use_threads=use_threads)


def _open_parquet(stream: Any, as_dictionaries: list[str]) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(
        stream,
        read_dictionary=as_dictionaries,
        # Without these two, a whole row group is held in memory, however large.
        buffer_size=1 << 20,
        pre_buffer=False,
        page_checksum_verification=True,
        # Spark's timestamps, in nanoseconds, would wrap around after the year 2262.
        coerce_int96_timestamp_unit="us",
    )


class ArrowReader(_ColumnarReader):
    """Arrow's file format (Feather) and its stream format."""

    def _read_schema(self, stream: Any) -> pa.Schema:
        self._is_stream = stream.read(6) != b"ARROW1"
        stream.seek(0)
        opened = pa.ipc.open_stream(stream) if self._is_stream else pa.ipc.open_file(stream)
        return opened.schema

    def _batches(self, stream: Any, columns: Sequence[StoredColumn]) -> Iterator[pa.RecordBatch]:
        positions = sorted({self.names.index(column.name) for column in columns})
        options = pa.ipc.IpcReadOptions(included_fields=positions)
        if self._is_stream:
            stored = pa.ipc.open_stream(stream, options=options)
        else:
            opened = pa.ipc.open_file(stream, options=options)
            stored = map(opened.get_batch, range(opened.num_record_batches))
        for batch in stored:
            for start in range(0, batch.num_rows, BATCH_ROWS):
                yield batch.slice(start, BATCH_ROWS)

"""Arrow streams, which give their rows once: record batch readers, cursors and DuckDB relations.

Nobody knows which columns will be asked for later, and a query that runs again may give other rows
or another order. So every column of a long stream goes to a temporary file as it arrives.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from rarescore.errors import InputError
from rarescore.inputs.arrow import with_stated_type, without_views
from rarescore.inputs.names import writable
from rarescore.inputs.source import Wanted
from rarescore.inputs.spool import Spool

_PIECE_ROWS = 1 << 19
_PIECE_BYTES = 32 << 20
_HELD_BYTES = 128 << 20


def read_stream(data: Any) -> Any:
    """A table if the stream is short, else a `SpooledStream`."""
    held, pieces, size = [], _pieces(data), 0
    for piece in pieces:
        held.append(piece)
        if (size := size + _size(piece)) > _HELD_BYTES:
            return SpooledStream(piece.schema, chain(_emptied(held), pieces))
    table = pa.concat_tables(held)
    if not table.num_rows:
        raise InputError(
            "There are no rows in the stream. A reader or cursor gives its rows only once: if it "
            "was read before, run its query again."
        )
    return table


class SpooledStream:
    name = None

    def __init__(self, schema: pa.Schema, pieces: Iterable[pa.Table]) -> None:
        self.columns = [writable(name) for name in schema.names]
        self._schema, self._pieces, self.n_rows = schema, [], 0
        spool = Spool(budget=0)
        for piece in pieces:
            self._pieces.append([spool.keep(_packed(column)) for column in piece.columns])
            self.n_rows += piece.num_rows

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        places = [self.columns.index(name) for name, _ in wanted]
        for piece in self._pieces:
            yield [with_stated_type(_unpacked(piece[i][:]), self._schema.field(i)) for i in places]


def _pieces(data: Any) -> Iterator[pa.Table]:
    """The stream's batches, gathered until they are worth a call. The last may be empty."""
    try:
        if not hasattr(type(data), "__arrow_c_stream__"):
            data = (getattr(data, "to_arrow_reader", None) or data.fetch_record_batch)()
        is_reader = isinstance(data, pa.RecordBatchReader)
        reader = data if is_reader else pa.RecordBatchReader.from_stream(data)
        batches, n_rows, size = [], 0, 0
        for batch in reader:
            batches.append(batch)
            n_rows, size = n_rows + batch.num_rows, size + _size(batch)
            if n_rows >= _PIECE_ROWS or size >= _PIECE_BYTES:
                yield pa.Table.from_batches(batches, reader.schema)
                batches, n_rows, size = [], 0, 0
        yield pa.Table.from_batches(batches, reader.schema)
    except MemoryError:
        raise
    except Exception as error:  # each database has errors of its own
        raise InputError(f"The stream's query failed, and needs correcting: {error}") from error


def _size(rows: Any) -> int:
    try:
        return int(rows.nbytes)
    except pa.ArrowTypeError:  # older versions of Arrow cannot measure a slice of views
        return int(rows.get_total_buffer_size())


def _emptied(held: list[pa.Table]) -> Iterator[pa.Table]:
    while held:
        yield held.pop(0)


def _packed(column: pa.ChunkedArray) -> Any:
    table, sink = pa.table([without_views(column)], [""]), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return np.frombuffer(sink.getvalue(), np.uint8)


def _unpacked(packed: Any) -> pa.ChunkedArray:
    # A copy, since whatever is mapped holds a file descriptor for as long as it is in use.
    return pa.ipc.open_stream(pa.py_buffer(packed.copy())).read_all().column(0)

"""Reading JSON Lines: one object a line, its keys the columns."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from rarescore.errors import InputError, quoted
from rarescore.inputs.files.columns import Column, Origin
from rarescore.inputs.files.reader import Reader
from rarescore.inputs.files.text import Text, arrow_stream
from rarescore.runtime import thread_count

_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class JsonLinesReader(Reader):
    def __init__(self, text: Text, head: bytes) -> None:
        self._text = text
        self._types: dict[str, pa.DataType] = {}
        _learn_types(self._types, self._objects(head, 0))
        self.names = list(self._types)

    def read(self, columns: Sequence[Column]) -> Iterator[list[pa.Array]]:
        types = {column.name: self._types.get(column.name, pa.null()) for column in columns}
        offset = n_rows = 0
        for block in self._text.blocks():
            cells = _arrow_parse(block, types) or self._python_parse(block, offset, types)
            origin = Origin(partial(self._place_of_row, block, offset, n_rows))
            batch = [column.convert(cells[column.name], origin) for column in columns]
            offset, n_rows = offset + len(block), n_rows + len(batch[0])
            yield batch

    def _python_parse(
        self, block: bytes, offset: int, types: dict[str, pa.DataType]
    ) -> dict[str, pa.Array]:
        """For blocks that are damaged, or in which a key changes its type."""
        rows = [{key: row.get(key) for key in types} for row in self._objects(block, offset)]
        _learn_types(types, rows)
        return {key: pa.array([_as_text(row[key]) for row in rows], pa.binary()) for key in types}

    def _objects(self, block: bytes, offset: int) -> Iterator[dict[str, Any]]:
        for index, line in _filled_lines(block):
            try:
                # Bytes that are not UTF-8 survive, to be refused only in a column that is read.
                row = json.loads(line.decode(errors="surrogateescape"))
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise InputError(
                    f"Line {self._text.line_at(offset) + index:,} of {self._text.part.name} is "
                    f"not a whole JSON object: {quoted(line[:200].decode(errors='replace'))}. "
                    "JSON Lines has one object a line, with no commas or brackets between them. "
                    "If that is the last line, the file may be truncated."
                )
            yield row

    def _place_of_row(self, block: bytes, offset: int, rows_before: int, index: int) -> str:
        lines_above, _ = next(islice(_filled_lines(block), index, None), (0, b""))
        line = self._text.line_at(offset) + lines_above
        return f"row {rows_before + index + 1:,} (line {line:,}) of {self._text.part.name}"


def _arrow_parse(block: bytes, types: dict[str, pa.DataType]) -> dict[str, pa.Array] | None:
    # Some versions of Arrow crash on a block that does not start with an object.
    if not block[:100].lstrip().startswith(b"{"):
        return None
    try:
        table = pyarrow.json.read_json(
            arrow_stream(block),
            pyarrow.json.ReadOptions(use_threads=thread_count() > 1),
            pyarrow.json.ParseOptions(pa.schema(types), unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return {key: table[key].combine_chunks() for key in types}


def _filled_lines(block: bytes) -> Iterator[tuple[int, bytes]]:
    return ((index, line) for index, line in enumerate(block.splitlines()) if line.strip())


def _learn_types(types: dict[str, pa.DataType], rows: Iterable[dict[str, Any]]) -> None:
    """Give each key the type of its latest value, except that floats stay floats."""
    for key, kind in dict.fromkeys((k, type(v)) for row in rows for k, v in row.items()):
        known = types.setdefault(key, pa.null())
        if kind is not type(None) and (known, kind) != (pa.float64(), int):
            types[key] = _ARROW_TYPES.get(kind, pa.string())


def _as_text(value: object) -> bytes | None:
    if value is None:
        return None
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    # Arrow spells 1.0 as 1, and a label must read the same whichever parser met it.
    return json.dumps(value).removesuffix(".0").encode()

"""Reading JSON Lines: one object a line, its keys the columns."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from rarescore.errors import InputError, quoted
from rarescore.inputs.files.cells import json_text
from rarescore.inputs.files.columns import BatchContext, CategoryColumn, StoredColumn
from rarescore.inputs.files.numbers import first_rounded
from rarescore.inputs.files.reader import Reader
from rarescore.inputs.files.text import Text, arrow_stream, matches_whole
from rarescore.runtime import thread_count

_ARROW_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}
_FIRST_LINES = 1000
# A number too long for a float stays as it is written.
_DECODER = json.JSONDecoder(
    parse_float=lambda text: float(text) if abs(float(text)) < 2**53 else text
)
_STRING = r'"(?:[^"\\]|\\.)*"'


class JsonLinesReader(Reader):
    omits_empty_columns = True

    def __init__(self, text: Text, head: bytes) -> None:
        self._text = text
        self._types: dict[str, pa.DataType] = {}
        first_rows = list(islice(self._objects(head, 0), _FIRST_LINES))
        _learn_types(self._types, first_rows)
        counts = Counter(key for row in first_rows for key in row)
        self._common = [key for key in counts if counts[key] * 100 >= len(first_rows)]
        offset = 0
        for block in text.blocks():
            if not _has_only_keys(block, self._types):
                _learn_types(self._types, self._objects(block, offset))
            offset += len(block)
        self.names = list(self._types)

    def common_names(self) -> list[str]:
        return self._common

    def hint(self) -> str:
        return self._text.hint()

    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        types = {column.name: self._types.get(column.name, pa.null()) for column in columns}
        categories = {column.name for column in columns if isinstance(column, CategoryColumn)}
        offset = n_rows = 0
        for block in self._text.blocks():
            cells = _arrow_parse(block, types)
            if cells is None or any(first_rounded(cells[name]) is not None for name in categories):
                cells = self._python_parse(block, offset, types)
            place = partial(self._place_of_row, block, offset, n_rows)
            context = BatchContext(place, guessed_encodings=self._text.guesses)
            batch = [column.convert(cells[column.name], context) for column in columns]
            offset, n_rows = offset + len(block), n_rows + len(batch[0])
            yield batch

    def _python_parse(
        self, block: bytes, offset: int, types: dict[str, pa.DataType]
    ) -> dict[str, pa.Array]:
        """For blocks that are damaged, hold long ids, or in which a key changes its type."""
        rows = [{key: row.get(key) for key in types} for row in self._objects(block, offset)]
        _learn_types(types, rows)
        return {key: pa.array([json_text(row[key]) for row in rows], pa.binary()) for key in types}

    def _objects(self, block: bytes, offset: int) -> Iterator[dict[str, Any]]:
        for index, line in _filled_lines(block):
            try:
                # Bytes that are not UTF-8 survive, to be refused only in a column that is read.
                row = _DECODER.decode(line.decode(errors="surrogateescape"))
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


def _has_only_keys(block: bytes, keys: Collection[str]) -> bool:
    """A quick proof, without parsing, that a block adds no column. Inner keys do not count."""
    if len(keys) > 1000 or not all(key.isprintable() for key in keys):
        return False
    spellings = {json.dumps(key, ensure_ascii=escaped) for key in keys for escaped in (True, False)}
    known = "|".join("".join(rf"\x{byte:02x}" for byte in key.encode()) for key in spellings)
    inner = rf'(?:[^"{{}}]|{_STRING})*'
    for _ in range(4):
        inner = rf'(?:[^"{{}}]|{_STRING}|\{{{inner}\}})*'
    member = rf'[^"{{}}]|(?:{known})\s*:|{_STRING}\s*[,\]]|\{{{inner}\}}'
    return matches_whole(block, rf"(?:\s|\{{(?:{member})*(?:{_STRING}\s*)?\}})*")


def _filled_lines(block: bytes) -> Iterator[tuple[int, bytes]]:
    return ((index, line) for index, line in enumerate(block.splitlines()) if line.strip())


def _learn_types(types: dict[str, pa.DataType], rows: Iterable[dict[str, Any]]) -> None:
    """Give each key the type of its latest value, except that floats stay floats."""
    for key, kind in dict.fromkeys((k, type(v)) for row in rows for k, v in row.items()):
        known = types.setdefault(key, pa.null())
        if kind is not type(None) and (known, kind) != (pa.float64(), int):
            types[key] = _ARROW_TYPES.get(kind, pa.string())

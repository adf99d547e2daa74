"""Reading a file that is one JSON value: an array of rows, or an object of columns."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa

from rarescore.errors import InputError, quoted
from rarescore.inputs.files.arrays import BATCH_ROWS, MOST_COLUMNS, ArraysReader, numbered_columns
from rarescore.inputs.files.cells import from_json
from rarescore.inputs.files.columns import BatchContext
from rarescore.inputs.files.header import numbered_names
from rarescore.inputs.files.text import Text
from rarescore.inputs.source import listed

MOST_BYTES = 1 << 30
_FIRST_ROWS = 1000
_SCALAR = rb'\s*(?:"(?:[^"\\\n]|\\.)*+"|[-+.\w]++)\s*'
# A CSV file may also start with a bracket, as in [id] or [0, 10).
_ARRAY = rb"\s*\[(?:\s*[\[{]|\s*\]\s*\Z|" + _SCALAR + b"," + _SCALAR + rb"(?:,|\]\s*\Z))"
_OBJECT = rb'\s*\{\s*"'
_TWO_OBJECTS = rb"\s*+[^\r\n]*\}[ \t]*[\r\n]\s*[^\s,\]}]"
_NAMED_AS_LINES = re.compile(r"(?i)\.(?:jsonl|ndjson)\b|\bpart-\d{5}")


class _Column(NamedTuple):
    """The values themselves or, with a key, the rows that hold them."""

    rows: list[Any]
    key: str | int | None = None

    def values(self, start: int) -> list[Any]:
        rows, key = self.rows[start : start + BATCH_ROWS], self.key
        if key is None:
            return rows
        try:
            return list(map(itemgetter(key), rows))
        except KeyError:
            return [row.get(key) for row in rows]


_Columns = list[tuple[str, _Column]]


class JsonReader(ArraysReader):
    def __init__(self, text: Text, columns: _Columns) -> None:
        super().__init__(text.part, [(name, len(column.rows)) for name, column in columns])
        self._text = text
        self._columns = dict(columns)

    def common_names(self) -> list[str]:
        """Without the keys that hardly any of the first records have."""
        names = super().common_names()
        tables = {id(c.rows): c.rows for c in self._columns.values() if isinstance(c.key, str)}
        first = [row for rows in tables.values() for row in rows[:_FIRST_ROWS]]
        counts = Counter(chain.from_iterable(first))
        keys = {name: self._columns[name].key for name in names}
        return [
            name
            for name, key in keys.items()
            if not isinstance(key, str) or counts[key] * 100 >= len(first)
        ]

    def hint(self) -> str:
        return self._text.hint()

    def _context(self, rows_before: int) -> BatchContext:
        return super()._context(rows_before)._replace(guessed_encodings=self._text.guesses)

    def _batches(self, names: Sequence[str]) -> Iterator[list[pa.Array]]:
        for start in range(0, self._lengths[names[0]], BATCH_ROWS):
            yield [from_json(self._columns[name].values(start)) for name in names]


def open_json(text: Text, stem: str) -> JsonReader | None:
    """None for JSON Lines, and for text that only starts with a bracket."""
    chunks = text.chunks()
    start = next(chunks)
    is_object = re.match(_OBJECT, start) is not None
    if not is_object and not re.match(_ARRAY, start):
        return None
    if is_object and not _has_lines(start):
        start += next(chunks, b"")
    is_one_line = is_object and not _has_lines(start)
    if is_object and not is_one_line and re.match(_TWO_OBJECTS, start):
        return None
    content = bytearray(start)
    for chunk in chunks:
        content += chunk
        if len(content) > MOST_BYTES:
            raise InputError(
                f"{text.part.name} is one JSON value of more than {MOST_BYTES >> 30} GiB, which is "
                "the limit. Save it with one object a line, or as Parquet."
            )
    document = _parsed(content, text.part.name)
    if not is_object:
        return JsonReader(text, _array_columns(document, stem, is_whole_file=True))
    columns = _object_columns(document)
    # One line that has values beside its lists may be a part with a single row.
    values = {key: v for key, v in document.items() if not isinstance(v, list | dict)}
    if is_one_line and values:
        if not columns or _NAMED_AS_LINES.search(text.part.name):
            return None
        taken = {name for name, _ in columns}
        columns += [(key, _Column([v])) for key, v in values.items() if key not in taken]
    if not columns:
        raise InputError(
            f"There is no table in {text.part.name}, whose keys are {listed(list(document))}. "
            "Save an array of records, or an object with an array for each column."
        )
    return JsonReader(text, columns)


def _has_lines(content: bytes) -> bool:
    return any(end in content.strip() for end in (b"\n", b"\r"))


def _parsed(content: bytearray, name: str) -> Any:
    try:
        # Bytes that are not UTF-8 survive, to be refused only in a column that is read.
        return json.loads(content.decode(errors="surrogateescape"))
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos : error.pos + 100].strip()
        raise InputError(
            f"{name} is not valid JSON at line {error.lineno:,}, character {error.colno:,}, where "
            f"it {'reads ' + quoted(rest) if rest else 'ends'}. Save one array or object, or one "
            "object a line. If that is near its end, the file may be truncated."
        ) from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{name} holds a number of thousands of digits, or values nested hundreds deep. "
            "Save only the table."
        ) from None


def _array_columns(rows: list[Any], name: str, *, is_whole_file: bool = False) -> _Columns:
    kinds = set(map(type, rows)) if rows and isinstance(rows[0], list | dict) else set()
    if kinds == {dict}:
        keys = rows[0] if len(set().union(*rows)) == len(rows[0]) else dict.fromkeys(chain(*rows))
        return [(key, _Column(rows, key)) for key in keys]
    if kinds == {list} and len(set(map(len, rows))) == 1 and len(rows[0]) <= MOST_COLUMNS:
        width = len(rows[0])
        names = numbered_names(width) if is_whole_file else numbered_columns(name, width)
        return [(name, _Column(rows, position)) for position, name in enumerate(names)]
    if kinds and is_whole_file:
        first = rows[0]
        odd = (
            i
            for i, row in enumerate(rows)
            if type(row) is not type(first) or (type(row) is list and len(row) != len(first))
        )
        raise InputError(
            f"Item {next(odd, 0) + 1:,} of the JSON array in {quoted(name)} is not a row like the "
            f"others. Make each an object, or each an array of one length, up to {MOST_COLUMNS:,}."
        )
    return [(name, _Column(rows))] if rows or not is_whole_file else []


def _object_columns(document: dict[str, Any]) -> _Columns:
    names, data = document.get("columns"), document.get("data")
    if (  # as pandas writes with orient="split"
        isinstance(names, list)
        and isinstance(data, list)
        and all(isinstance(row, list) and len(row) == len(names) for row in data)
    ):
        return [(str(name), _Column(data, i)) for i, name in enumerate(names)]
    if all(isinstance(value, dict) for value in document.values()):
        return _nested_columns(document)
    by_key = {k: _array_columns(v, k) for k, v in document.items() if isinstance(v, list)}
    # Where "train" and "test" both hold records, each column says whose it is.
    counts = Counter(name for columns in by_key.values() for name, _ in columns)
    return [
        (name if counts[name] == 1 or name == key else f"{key}_{name}", column)
        for key, columns in by_key.items()
        for name, column in columns
    ]


def _nested_columns(document: dict[str, dict[str, Any]]) -> _Columns:
    """Columns of values by row, as pandas writes by default, or records by id.

    Which it is shows in the keys: rows are numbered, or else outnumber the columns.
    """
    inner = list(next(iter(document.values())))
    are_alike = all(list(group) == inner for group in document.values())
    if not are_alike:
        inner = list(dict.fromkeys(chain.from_iterable(document.values())))
    if all(isinstance(v, list) for group in document.values() for v in group.values()):
        return [
            column
            for outer, group in document.items()
            for key, rows in group.items()
            for column in _array_columns(rows, key if len(document) == 1 else f"{outer}_{key}")
        ]
    outer_counts, inner_counts = (all(map(str.isdecimal, keys)) for keys in (document, inner))
    if outer_counts if outer_counts != inner_counts else len(document) > len(inner):
        rows = list(document.values())
        return [*((key, _Column(rows, key)) for key in inner), ("", _Column(list(document)))]
    if len(document) * len(inner) > 100 * sum(map(len, document.values())):
        return []
    columns = [
        (name, _Column(list(by_row.values() if are_alike else map(by_row.get, inner))))
        for name, by_row in document.items()
    ]
    return [*columns, ("", _Column(inner))]

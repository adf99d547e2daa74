"""Reading npy and npz files, a batch at a time. Nothing here can unpickle."""

from __future__ import annotations

import math
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from rarescore.arrays import Array
from rarescore.errors import InputError, quoted
from rarescore.inputs.files.arrays import BATCH_ROWS, MOST_COLUMNS, ArraysReader, numbered_columns
from rarescore.inputs.files.cells import from_numbers
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import refusing_damage

_BATCH_BYTES = 32 << 20


class _Run(NamedTuple):
    """Rows that lie end to end in the file, or in a member of the archive."""

    member: str | None
    start: int
    n_rows: int
    dtype: np.dtype[Any]
    width: int = 1


class _Column(NamedTuple):
    run: _Run
    position: int = 0
    field: str | None = None
    refusal: str = ""

    def cells(self, rows: Array) -> pa.Array:
        values = rows[:, self.position]
        return _as_arrow(values if self.field is None else values[self.field])


class NumpyReader(ArraysReader):
    """`members` are those of an npz archive. Without any, the part is one array, named `stem`."""

    def __init__(self, part: Part, stem: str, members: Sequence[str] = ()) -> None:
        self._part = part
        with refusing_damage(part):
            arrays: Sequence[str | None] = members or [None]
            found = [each for member in arrays for each in self._find(member, stem)]
        self._columns = dict(found)
        super().__init__(part, [(name, column.run.n_rows) for name, column in found])

    def stored_type(self, name: str) -> pa.DataType | None:
        column = self._columns[name]
        if column.refusal:
            return None
        dtype = column.run.dtype if column.field is None else column.run.dtype[column.field]
        # Text is left to be trimmed, as it is often padded to the array's width.
        return None if dtype.kind in "SU" else _as_arrow(np.empty(0, dtype)).type

    def common_names(self) -> list[str]:
        """Where none can be read, the preview says why."""
        names = super().common_names()
        return [name for name in names if not self._columns[name].refusal] or names

    def _find(self, member: str | None, stem: str) -> list[tuple[str, _Column]]:
        name = stem if member is None else member.removesuffix(".npy")
        with self._open(member) as (stream, size):
            shape, is_by_column, dtype = _read_header(stream)
            start = stream.tell()
        if not dtype.hasobject and (surplus := size - start - math.prod(shape) * dtype.itemsize):
            if surplus < 0:
                raise EOFError("it is shorter than its header says")
            raise InputError(
                f"{self._part.name} goes on after its first array, as when np.save is called twice "
                "on one open file. Join the arrays, or save them under names with np.savez."
            )
        n_rows, width, *deeper = [*(n for n in shape if n != 1), 1, 1]
        run = _Run(member, start, n_rows, dtype, width)
        if math.prod(deeper) != 1 or width > MOST_COLUMNS or (dtype.names and width > 1):
            refusal = (
                f"has the shape {shape}. Save it with one row for each case and at most "
                f"{MOST_COLUMNS:,} columns, or flattened with .ravel() if each value is a case."
            )
            return [(name, _Column(run, refusal=refusal))]
        if dtype.names and not dtype.hasobject:
            prefix = "" if member is None else f"{name}_"
            return [
                (prefix + field, _Column(run, 0, field, _refusal(dtype[field])))
                for field in dtype.names
            ]
        columns = [
            _Column(_Run(member, start + i * n_rows * dtype.itemsize, n_rows, dtype))
            if is_by_column
            else _Column(run, i)
            for i in range(width)
        ]
        columns = [column._replace(refusal=_refusal(dtype)) for column in columns]
        return list(zip(numbered_columns(name, width), columns, strict=True))

    def _check_readable(self, name: str) -> None:
        if refusal := self._columns[name].refusal:
            raise InputError(f"The array {quoted(name)} in {self._part.name} {refusal}")

    def _batches(self, names: Sequence[str]) -> Iterator[list[pa.Array]]:
        columns = [self._columns[name] for name in names]
        runs = {column.run for column in columns}
        row_bytes = sum(run.width * run.dtype.itemsize for run in runs)
        step, n_rows = min(BATCH_ROWS, 1 + _BATCH_BYTES // row_bytes), columns[0].run.n_rows
        with refusing_damage(self._part), ExitStack() as stack:
            streams = {run: stack.enter_context(self._open(run.member))[0] for run in runs}
            for run, stream in streams.items():
                stream.seek(run.start)
            for done in range(0, n_rows, step):
                rows = {run: _read(streams[run], run, min(step, n_rows - done)) for run in runs}
                yield [column.cells(rows[column.run]) for column in columns]

    @contextmanager
    def _open(self, member: str | None) -> Iterator[tuple[IO[bytes], int]]:
        with self._part.open() as stream:
            if member is None:
                size = stream.seek(0, os.SEEK_END)
                stream.seek(0)
                yield stream, size
            else:
                with zipfile.ZipFile(stream) as archive, archive.open(member) as contents:
                    yield contents, archive.getinfo(member).file_size


def _read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    version, _ = npy.read_magic(stream)
    read = npy.read_array_header_1_0 if version == 1 else npy.read_array_header_2_0
    shape, is_by_column, dtype = read(stream)
    if version == 3 and dtype.names:  # It differs from version 2 only in being UTF-8.
        dtype.names = tuple(name.encode("latin-1").decode() for name in dtype.names)
    return shape, is_by_column, dtype


def _read(stream: IO[bytes], run: _Run, n_rows: int) -> Array:
    content = stream.read(n_rows * run.width * run.dtype.itemsize)
    return np.frombuffer(content, run.dtype).reshape(n_rows, run.width)


def _refusal(dtype: np.dtype[Any]) -> str:
    if dtype.hasobject:
        return (
            "holds pickled Python objects, which are never loaded, as they can run code. Save it "
            "again after .astype(str) or .astype(float)."
        )
    if dtype.kind not in "biufSUM" or not dtype.itemsize or dtype.name == "datetime64":
        return f"holds values of type {dtype}. Save it as real numbers, text or dates."
    return ""


def _as_arrow(values: Array) -> pa.Array:
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind == "M":
        unit, _ = np.datetime_data(values.dtype)
        plain = "D" if unit in "YMWD" else unit if unit in ("s", "ms", "ns") else "us"
        return pa.array(values.astype(f"M8[{plain}]"))
    if values.dtype.kind in "SU":
        return pa.array(values)
    return from_numbers(values.astype(np.float64) if values.itemsize > 8 else values)

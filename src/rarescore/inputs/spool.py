"""Keep columns for later passes: in memory up to a budget, then in a nameless temporary file."""

from __future__ import annotations

import mmap
import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import IO, Any, Protocol

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError

MEMORY_BUDGET = 192 << 20
_ALIGNMENT = 64


class Stored(Protocol):
    """A column that gives an array for a slice."""

    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Array: ...


class Spool:
    """The file has no name, so nothing is left behind however the process ends."""

    def __init__(self, budget: float = float("inf")) -> None:
        self._room = budget
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, array: Array) -> Stored:
        if array.strides == (0,) or not array.size:
            return array
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                return array
            try:
                return self._write(np.ascontiguousarray(array))
            except OSError as error:
                raise InputError(
                    f"The data does not fit in memory, and the temporary folder would not take "
                    f"it ({error.strerror}). Set TMPDIR to a folder with more room."
                ) from error

    def _write(self, array: Array) -> Stored:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the spool
            weakref.finalize(self, self._file.close)
        offset = self._file.tell()
        self._file.write(array.data)
        self._file.write(bytes(-array.nbytes % _ALIGNMENT))
        self._file.flush()
        return _OnDisk(self, self._file.fileno(), offset, len(array), array.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, ()


class _OnDisk:
    def __init__(
        self, spool: Spool, descriptor: int, offset: int, length: int, dtype: np.dtype[Any]
    ) -> None:
        self._keeps_file_open = spool
        self._descriptor, self._offset, self._length = descriptor, offset, length
        self.dtype = dtype

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: slice) -> Array:
        """Map just these rows: the pages leave memory when the caller drops the array."""
        start, stop, _ = rows.indices(self._length)
        if stop <= start:
            return np.empty(0, self.dtype)
        first_byte = self._offset + start * self.dtype.itemsize
        skipped = first_byte % mmap.ALLOCATIONGRANULARITY
        size = skipped + (stop - start) * self.dtype.itemsize
        pages = mmap.mmap(
            self._descriptor, size, access=mmap.ACCESS_READ, offset=first_byte - skipped
        )
        return np.frombuffer(pages, self.dtype, offset=skipped)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.array(self[:]),)


class Chain:
    """Stretches of several stored parts, read as one column of their common type."""

    def __init__(
        self, parts: Sequence[Stored], starts: Array | None = None, stops: Array | None = None
    ) -> None:
        self._parts = parts
        self._starts = np.zeros(len(parts), int) if starts is None else starts
        stops = np.array([len(part) for part in parts]) if stops is None else stops
        self._bounds = np.concatenate([[0], np.cumsum(stops - self._starts)])
        self.dtype = np.result_type(*{part.dtype for part in parts})

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(len(self))
        clipped = np.clip(self._bounds, start, stop)
        shifts = self._starts - self._bounds[:-1]
        pieces = [
            self._parts[i][clipped[i] + shifts[i] : clipped[i + 1] + shifts[i]]
            for i in np.flatnonzero(clipped[1:] > clipped[:-1]).tolist()
        ]
        if len(pieces) == 1:
            return pieces[0].astype(self.dtype, copy=False)
        return np.concatenate(pieces or [np.empty(0, self.dtype)], dtype=self.dtype)

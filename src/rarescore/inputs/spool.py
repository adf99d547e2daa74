"""Keep columns for later passes: in memory up to a budget, then in a nameless temporary file."""

from __future__ import annotations

import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import pairwise
from typing import IO, Any, Protocol

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError

MEMORY_BUDGET = 192 << 20
_ALIGNMENT = 64

# Held while a file's position matters. On Windows, mapping a file moves that position too.
_lock = threading.Lock()
MAPPING_SEEKS = os.name == "nt"


def _renew_lock() -> None:
    """A forked child may inherit the lock while a thread that it lacks is holding it."""
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class Stored(Protocol):
    """A column that gives an array for a slice."""

    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Array: ...


class Spool:
    """The file has no name, so nothing is left behind however the process ends."""

    def __init__(self, budget: float = float("inf")) -> None:
        self._budget = self._room = budget
        self._file: IO[bytes] | None = None
        self._writer: object = None

    @property
    def is_on_disk(self) -> bool:
        return self._file is not None

    def keep(self, array: Array) -> Stored:
        if array.strides == (0,) or not array.size:
            return array
        with _lock:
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
        # Each process has its own lock. A forked child reads its parent's file, but writes another.
        if self._file is None or self._writer is not _lock:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - closed with the spool
            self._writer = _lock
            weakref.finalize(self, self._file.close)
        end = self._file.seek(0, os.SEEK_END)
        offset = self._file.seek(end + -end % _ALIGNMENT)
        left = array.view(np.uint8).data
        while left:
            left = left[self._file.write(left) :]
        return _OnDisk(self, self._file.fileno(), offset, len(array), array.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (self._budget,)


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
        with _lock if MAPPING_SEEKS else nullcontext():
            pages = mmap.mmap(
                self._descriptor, size, access=mmap.ACCESS_READ, offset=first_byte - skipped
            )
        return np.frombuffer(pages, self.dtype, offset=skipped)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (np.array(self[:]),)


class Chain:
    """Stretches of several stored parts, read as one column of `dtype`, or of their common type."""

    def __init__(
        self,
        parts: Sequence[Stored],
        starts: Array | None = None,
        stops: Array | None = None,
        dtype: np.dtype[Any] | None = None,
    ) -> None:
        self._parts = parts
        self._starts = np.zeros(len(parts), int) if starts is None else starts
        stops = np.array([len(part) for part in parts]) if stops is None else stops
        self._bounds = np.concatenate([[0], np.cumsum(stops - self._starts)])
        self.dtype = np.result_type(*{part.dtype for part in parts}) if dtype is None else dtype

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(len(self))
        first = int(self._bounds.searchsorted(start, "right")) - 1
        last = int(self._bounds.searchsorted(stop))
        if last == first + 1 and self._parts[first].dtype == self.dtype:
            return self._piece(first, start, stop)
        # One piece at a time: each that is mapped holds a file descriptor.
        joined = np.empty(max(stop - start, 0), self.dtype)
        bounds = np.clip(self._bounds[first : last + 1], start, stop).tolist()
        with np.errstate(over="ignore"):
            for part, (low, high) in enumerate(pairwise(bounds), first):
                if high > low:
                    joined[low - start : high - start] = self._piece(part, low, high)
        return joined

    def _piece(self, part: int, start: int, stop: int) -> Array:
        shift = self._starts[part] - self._bounds[part]
        return self._parts[part][start + shift : stop + shift]


class Runs:
    """A column in which each of `values` stands in the next of `lengths` rows."""

    def __init__(self, values: Array, lengths: Array) -> None:
        self._values, self._bounds = values, np.concatenate([[0], np.cumsum(lengths)])
        self.dtype = values.dtype

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(len(self))
        first, last = self._bounds.searchsorted(start, "right") - 1, self._bounds.searchsorted(stop)
        lengths = np.diff(self._bounds[first : last + 1].clip(start, stop))
        return self._values[first:last].repeat(lengths)

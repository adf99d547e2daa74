"""Where local rows came from, so that a column asked for later lines up with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rarescore.errors import InputError, quoted
from rarescore.inputs.checks import COUNT, SCORE, WEIGHT, role_of
from rarescore.inputs.containers import Column, IndexDigest, as_column, common_index, pandas_index
from rarescore.inputs.frames import Frame, LeftBehind
from rarescore.inputs.source import Source, Wanted, find_column
from rarescore.runtime import progress

NUMBERS = "number"


@dataclass(frozen=True)
class Origin:
    """`index` is the one that the pandas inputs share, if there were any."""

    source: Source | None = None
    index: Any = None

    @property
    def streamed(self) -> bool:
        return getattr(self.source, "streamed", self._comes_in_batches)

    @property
    def _comes_in_batches(self) -> bool:
        return self.source is not None and not isinstance(self.source, Frame)

    @property
    def in_file(self) -> bool:
        return getattr(self.source, "in_file", False)

    @property
    def paths(self) -> tuple[Path, ...]:
        return getattr(self.source, "paths", ())

    @property
    def hint(self) -> str:
        return getattr(self.source, "hint", getattr(self.source, "encoding_hint", ""))

    @property
    def day_first(self) -> bool | None:
        return getattr(getattr(self.source, "file", None), "day_first", None)

    def name_of(self, column: object) -> str | None:
        """The source's column that the user means, or None where they gave the values."""
        if self.source is not None and isinstance(column, str | int):
            return find_column(column, self.source.columns, hint=self.hint)
        # A tuple is a name only where pandas gave the columns several levels.
        if isinstance(column, tuple) and len(column) < 10 and isinstance(self.source, Frame):
            return str(column) if str(column) in self.source.columns else None
        return None

    def values_of(self, column: object) -> object:
        """The whole column where it is in memory; else its name."""
        name = self.name_of(column)
        if name is None:
            return column
        return self.source.column(name) if isinstance(self.source, Frame) else name

    def aligned(self, columns: Mapping[str, object]) -> Origin:
        indexes = [pandas_index(self.values_of(column)) for column in columns.values()]
        return Origin(self.source, common_index(self.index, *indexes))

    def read(
        self, columns: Mapping[str, object], what: Mapping[str, str]
    ) -> Iterator[dict[str, Column]]:
        """Yield the columns side by side: whole where they are in memory, else in batches."""
        found = {key: self.values_of(column) for key, column in columns.items()}
        named = {
            key: name
            for key, name in found.items()
            if self._comes_in_batches and isinstance(name, str)
        }
        whole = {key: as_column(found[key], what[key]) for key in found if key not in named}
        lengths = {key: len(column.values) for key, column in whole.items()}
        if not named or self.source is None:
            check_lengths(lengths, what)
            yield whole
            return
        wanted = [
            Wanted(
                name, "number" if role_of(key) in (SCORE, WEIGHT, COUNT, NUMBERS) else "category"
            )
            for key, name in named.items()
        ]
        done = 0
        for arrays in self.source.batches(wanted):
            rows = slice(done, done := done + len(arrays[0]))
            if rows.start == done or any(length < done for length in lengths.values()):
                continue
            batch = {
                key: as_column(array, what[key]) for key, array in zip(named, arrays, strict=True)
            }
            yield {key: batch[key] if key in named else whole[key].part(rows) for key in found}
            progress.get()("Reading", done, getattr(self.source, "n_rows", None))
        check_lengths(dict.fromkeys(named, done) | lengths, what)

    def changed(self, name: str) -> InputError:
        if isinstance(self.source, Frame):
            return InputError(
                f"The array behind column {quoted(name)} was overwritten after the frame was "
                "evaluated. Evaluate the frame again, or build it from a copy of that array."
            )
        return source_changed(self.source.name if self.source else None)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle carries neither the caller's frame nor its index."""
        source = self.source if self.source is None or self.in_file else LeftBehind()
        is_index = self.index is not None and not isinstance(self.index, IndexDigest)
        return Origin, (source, IndexDigest(self.index) if is_index else self.index)

    def __deepcopy__(self, memo: object) -> Origin:
        return self


def source_changed(name: str | None) -> InputError:
    return InputError(
        f"{quoted(name) if name else 'The data'} changed between two readings, so its columns no "
        "longer line up. Evaluate it again; if it is a query with a random step, store its "
        "result first."
    )


def check_lengths(lengths: Mapping[str, int], what: Mapping[str, str]) -> None:
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{length:,} {what[key]}" for key, length in lengths.items())
        raise InputError(f"The lengths differ: {found}. Give one of each for every row.")

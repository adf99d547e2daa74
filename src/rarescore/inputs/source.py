"""What `admit` needs from anything that holds named columns."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from rarescore.errors import InputError, quoted
from rarescore.inputs.names import writable


class Wanted(NamedTuple):
    """A column to read, by its exact name: as numbers, or as values that name something."""

    name: str
    kind: Literal["number", "category"]


class Source(Protocol):
    @property
    def name(self) -> str | None:
        """What reports call it: the path as the user gave it, or None."""

    @property
    def columns(self) -> Sequence[str]: ...

    def batches(self, wanted: Sequence[Wanted]) -> Iterator[list[Any]]:
        """Yield the wanted columns side by side, some rows at a time, in a repeatable order."""


def find_column(asked: object, columns: Sequence[str], *, hint: str = "") -> str:
    """The column that `asked` means, forgiving letter case and outer spaces."""
    name = writable(str(asked))
    exact = [column for column in columns if column in (name, asked)]
    matches = exact or [column for column in columns if folded_text(column) == folded_text(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(
            f"{len(matches)} columns are named {quoted(name)}: {listed(matches)}. "
            "Rename all but one."
        )
    by_folded = {folded_text(column): column for column in columns}
    near = [by_folded[match] for match in difflib.get_close_matches(folded_text(name), by_folded)]
    advice = f"The nearest: {listed(near)}." if near else f"The columns are {listed(columns)}."
    raise InputError(f"There is no column {quoted(name)}. {advice} {hint}".strip())


def listed(names: Sequence[object], most: int = 12) -> str:
    shown = ", ".join(quoted(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def folded_text(text: str) -> str:
    """Without outer spaces, letter case, or the several ways that Unicode spells one letter."""
    return unicodedata.normalize("NFKC", text).strip().casefold()

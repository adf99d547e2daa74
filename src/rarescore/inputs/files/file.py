"""A path and the options for reading it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.files.address import Address, is_address


@dataclass(frozen=True)
class File:
    """A file to pass as `data=`, with whatever its contents cannot tell.

    Args:
        path: A file, a folder of parts, a glob, a Delta table, or "-" for standard input. It may be
            an address such as "s3://bucket/scores.parquet".
        encoding: The text encoding, such as "big5". Guessed by default.
        sheet: A workbook's sheet, by name or by position from 1.
        header: False if no row names the columns. They are then "1", "2", ...
        decimal: "." or ",", for numbers such as 1,234 that could be read either way.
        day_first: Whether 01/02/2024 is in February.
        where: Keeps the rows whose column equals a value, or any of a list: {"sample": "test"}.
        na_values: Further codes for a missing value, such as [-99, "unknown"], in every column.

    Examples:
        >>> File("cohort.sav", where={"site": "Taipei"}, na_values=-99).na_values
        [-99]
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    encoding: str | None = None
    sheet: str | int | None = None
    header: bool = True
    decimal: str | None = None
    day_first: bool | None = None
    where: Mapping[str, object] | None = field(default=None, hash=False)
    na_values: Iterable[object] | float | None = field(default=None, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike):
            raise InputError(f"A file is given by its path, not by a {type(self.path).__name__}.")
        if not isinstance(self.path, Address) and is_address(path := os.fsdecode(self.path)):
            object.__setattr__(self, "path", Address(path))
        if self.decimal not in (None, ".", ","):
            raise InputError(f'{option("decimal")} takes "." or ",", not {quoted(self.decimal)}.')
        if not isinstance(self.header, bool):
            raise InputError(f"{option('header')} takes True or False, not {quoted(self.header)}.")
        self._settle_selection()
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"{quoted(self.encoding)} is not a text encoding. {option('encoding')} takes "
                    "names such as utf-8, utf-16, cp1252, big5 and gbk."
                ) from None

    def _settle_selection(self) -> None:
        """Keep copies: a column read later must see the same rows, whatever the caller changes."""
        if self.na_values is not None:
            object.__setattr__(self, "na_values", _plain_values("na_values", self.na_values))
        if self.where is None:
            return
        if not isinstance(self.where, Mapping):
            raise InputError(
                f'{option("where")} takes columns and their values, as in {{"sample": "test"}}, '
                f"not {quoted(self.where)}."
            )
        where = {}
        for name, given in self.where.items():
            if not (values := _plain_values("where", given)):
                raise InputError(f"{option('where')} has no value for {quoted(name)}. Give one.")
            where[name] = values if _is_several(given) else given
        object.__setattr__(self, "where", where)


def as_list(given: Any) -> list[Any]:
    return list(given) if _is_several(given) else [given]


def _is_several(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes)


def _plain_values(keyword: str, given: object) -> list[Any]:
    values = as_list(given)
    if isinstance(given, Mapping) or any(_is_several(each) or callable(each) for each in values):
        raise InputError(
            f"{option(keyword)} takes a value or a list of values, not {quoted(given)}."
        )
    return values

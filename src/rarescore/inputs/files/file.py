"""A path and the options for reading it."""

from __future__ import annotations

import os
from dataclasses import KW_ONLY, dataclass

from rarescore.errors import InputError, option, quoted


@dataclass(frozen=True)
class File:
    """A file to pass as `data=`, with whatever its contents cannot tell.

    Args:
        path: A file, a folder of parts, a glob, or "-" for standard input.
        encoding: The text encoding, such as "big5". Guessed by default.
        sheet: A workbook's sheet, by name or by position from 1.
        header: False if no row names the columns. They are then "1", "2", ...
        decimal: "." or ",", for numbers such as 1,234 that could be read either way.
        day_first: Whether 01/02/2024 is in February.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    encoding: str | None = None
    sheet: str | int | None = None
    header: bool = True
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.path, str | os.PathLike):
            raise InputError(f"A file is given by its path, not by a {type(self.path).__name__}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f'{option("decimal")} takes "." or ",", not {quoted(self.decimal)}.')
        if not isinstance(self.header, bool):
            raise InputError(f"{option('header')} takes True or False, not {quoted(self.header)}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise InputError(
                    f"{quoted(self.encoding)} is not a text encoding. {option('encoding')} takes "
                    "names such as utf-8, utf-16, cp1252, big5 and gbk."
                ) from None

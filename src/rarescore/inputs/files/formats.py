"""Telling a part's format by its contents, since names lie and pipes have none."""

from __future__ import annotations

import re

from rarescore.errors import InputError, option
from rarescore.inputs.files.columnar import ArrowReader, ParquetReader
from rarescore.inputs.files.compression import ZIP, decompressed, zipped_names
from rarescore.inputs.files.delimited import DelimitedReader
from rarescore.inputs.files.file import File
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import Reader, refusing_damage
from rarescore.inputs.files.text import Text

_PARQUET = rb"PAR1[\x00-\x1f]"
_ARROW = rb"ARROW1\x00|\xff\xff\xff\xff"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_JSON = rb'\s*(?://.*\s+|```.*\s+)*(?:\[\s*)?\{\s*["\'}]'
_UNREAD_FORMATS = {
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format 3": "a SQLite database",
    rb"ORC[\x00-\x1f]": "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"%PDF": "a PDF document",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": "a web page or XML",
    rb"version https://git-lfs": "a Git LFS pointer, not the data",
    _PARQUET: "Parquet inside a compressed file",
}


class Opener:
    """Opens the parts of one source, so that what is guessed for one holds for all."""

    def __init__(self, file: File) -> None:
        self._file = file
        self.guessed_encoding: str | None = None

    def open(self, part: Part) -> Reader:
        with refusing_damage(part), part.open() as stream:
            start = stream.read(8)
            is_workbook = start.startswith(_OLD_WORKBOOK) or (
                start.startswith(ZIP)
                and not {"[Content_Types].xml", "content.xml"}.isdisjoint(zipped_names(part))
            )
        if is_workbook:
            from rarescore.inputs.files.workbook import WorkbookReader

            return WorkbookReader(part, self._file)
        if self._file.sheet is not None:
            raise InputError(f"{part.name} is not a workbook. Leave out {option('sheet')}.")
        if re.match(_PARQUET, start):
            return ParquetReader(part)
        if re.match(_ARROW, start):
            return ArrowReader(part)
        return self._open_text(part)

    def _open_text(self, part: Part) -> Reader:
        with refusing_damage(part), decompressed(part) as stream:
            start = stream.read(64)
        for signature, description in _UNREAD_FORMATS.items():
            if re.match(signature, start):
                raise InputError(
                    f"{part.name} is {description}. Save the table as CSV, Parquet, Arrow, "
                    "JSON Lines or xlsx."
                )
        text = Text(part, self._file.encoding, self.guessed_encoding)
        self.guessed_encoding = self.guessed_encoding or text.guess
        head = text.head()
        if re.match(_JSON, head):
            from rarescore.inputs.files.json_lines import JsonLinesReader

            return JsonLinesReader(text, head)
        return DelimitedReader(text, head, self._file)

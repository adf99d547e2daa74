"""Telling a part's format by its contents, since names lie and pipes have none."""

from __future__ import annotations

import re

from rarescore.errors import InputError, option
from rarescore.inputs.files.columnar import ArrowReader, ParquetReader
from rarescore.inputs.files.compression import ZIP, decompressed, unpacked_tar, zipped_names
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


def open_reader(part: Part, file: File) -> Reader:
    with refusing_damage(part):
        part = unpacked_tar(part)
        with part.open() as stream:
            start = stream.read(8)
        is_workbook = start.startswith(_OLD_WORKBOOK) or (
            start.startswith(ZIP)
            and not {"[Content_Types].xml", "content.xml"}.isdisjoint(zipped_names(part))
        )
    if is_workbook:
        from rarescore.inputs.files.workbook import WorkbookReader

        return WorkbookReader(part, file)
    if file.sheet is not None:
        raise InputError(f"{part.name} is not a workbook. Leave out {option('sheet')}.")
    if re.match(_PARQUET, start):
        return ParquetReader(part)
    if re.match(_ARROW, start):
        return ArrowReader(part)
    return _open_text(part, file)


def _open_text(part: Part, file: File) -> Reader:
    with refusing_damage(part), decompressed(part) as stream:
        start = stream.read(64)
    for signature, description in _UNREAD_FORMATS.items():
        if re.match(signature, start):
            raise InputError(
                f"{part.name} is {description}. Save the table as CSV, Parquet, Arrow, "
                "JSON Lines or xlsx."
            )
    text = Text(part, file.encoding)
    head = text.head()
    if re.match(_JSON, head):
        from rarescore.inputs.files.json_lines import JsonLinesReader

        return JsonLinesReader(text, head)
    return DelimitedReader(text, head, file)

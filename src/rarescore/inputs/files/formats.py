"""Telling a part's format by its contents, since names lie and pipes have none."""

from __future__ import annotations

import re

from rarescore.errors import InputError, option
from rarescore.inputs.files.columnar import ArrowReader, ParquetReader
from rarescore.inputs.files.compression import ZIP, decompressed, unpacked_tar, zipped_names
from rarescore.inputs.files.delimited import DelimitedReader
from rarescore.inputs.files.file import File
from rarescore.inputs.files.parts import CopiedPart, Part
from rarescore.inputs.files.reader import Reader, refusing_damage
from rarescore.inputs.files.text import Text

_START_BYTES = 256
_PARQUET = rb"PAR1[\x00-\x1f]"
_ARROW = rb"ARROW1\x00|\xff\xff\xff\xff"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_NUMPY = b"\x93NUMPY"
_JSON = rb'\s*(?://.*\s+|```.*\s+)*(?:\[\s*)?\{\s*["\'}]'
_SAS = rb"\x00{12}\xc2\xea\x81"
_STATISTICAL = {
    _SAS + rb"\x60": ("SAS", "sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "xport"),
    rb"\$FL[23]@\(#\)": ("SPSS", "sav"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": ("Stata", "dta"),
}

_SAVE = "Save the table as CSV, Parquet, Arrow, JSON or xlsx."
_FROM_R = "Load it in R, and save the table with write.csv()."
_FROM_PYTHON = "If you trust it, load it in Python, and pass the arrays or save them with np.savez."
_EXPORT = "Export the table as CSV or Parquet."
_UNREAD_FORMATS = {
    rb"\x80[\x02-\x05]": f"a Python pickle, which can run code and is never loaded. {_FROM_PYTHON}",
    rb"[XB]\n\x00\x00\x00[\x02\x03]|A\n[23]\n\d{6}\n": f"an R object (rds). {_FROM_R}",
    rb"RD[XAB][23]\n": f"an R workspace (RData). {_FROM_R}",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB file (mat). Save the table with writetable().",
    rb"\x89HDF": f"an HDF5 file. {_EXPORT}",
    rb"CDF[\x01\x02\x05]": f"a NetCDF file. {_EXPORT}",
    rb'(?s).{3}\x00{5}\{"': f"a safetensors file. {_FROM_PYTHON}",
    rb"SQLite format 3": f"a SQLite database. {_EXPORT}",
    rb"(?s).{8}DUCK.\x00": f"a DuckDB database. {_EXPORT}",
    rb"\x00\x01\x00\x00Standard (?:Jet|ACE) DB": f"an Access database. {_EXPORT}",
    rb"ORC[\x00-\x1f]": f"an ORC file. {_SAVE}",
    rb"Obj\x01": f"an Avro file. {_SAVE}",
    _SAS + rb"\x63": "a SAS catalog, which holds formats and no rows. Name the sas7bdat file.",
    rb"\*\*COMPRESSED\*\*": "a SAS CPORT file. Restore it with PROC CIMPORT, and name the result.",
    rb"(?s).{40}ASCII SPSS PORT FILE": "an SPSS portable file (por). Save it as sav.",
    rb"(?s).{36}ENCRYPTEDSAV": "an encrypted SPSS file. Save it without a password.",
    rb"(?i)(?:\s|%.*\n)*@relation\s": "a Weka file (ARFF). Save it from Weka as CSV.",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it, and name the file that you need.",
    rb"%PDF": f"a PDF document. {_SAVE}",
    rb"\x89PNG|\xff\xd8\xff": f"an image. {_SAVE}",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": f"a web page or XML. {_SAVE}",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with git lfs pull.",
    _PARQUET: "Parquet inside a compressed file. Unpack it.",
}
# Formats that are zip archives, each told by a member.
_UNREAD_ARCHIVES = {
    r".*/data\.pkl": f"a PyTorch file (pt), which can run code and is never loaded. {_FROM_PYTHON}",
    r"word/document\.xml|ppt/presentation\.xml": f"a Word or PowerPoint document. {_SAVE}",
    r"Index/Document\.iwa": "an Apple Numbers document. Export it as xlsx or CSV.",
}


def open_reader(part: Part, file: File) -> Reader:
    stem = _stem(part)
    with refusing_damage(part):
        part = unpacked_tar(part)
        with part.open() as stream:
            start = stream.read(_START_BYTES)
        members = zipped_names(part) if start.startswith(ZIP) else []
    for pattern, description in _UNREAD_ARCHIVES.items():
        if any(re.fullmatch(pattern, member) for member in members):
            raise InputError(f"{part.name} is {description}")
    if start.startswith(_OLD_WORKBOOK) or {"[Content_Types].xml", "content.xml"} & set(members):
        from rarescore.inputs.files.workbook import WorkbookReader

        return WorkbookReader(part, file)
    if file.sheet is not None:
        raise InputError(f"{part.name} is not a workbook. Leave out {option('sheet')}.")
    if re.match(_PARQUET, start):
        return ParquetReader(part)
    if re.match(_ARROW, start):
        return ArrowReader(part)
    if members and all(member.endswith(".npy") for member in members):
        from rarescore.inputs.files.numpy_files import NumpyReader

        return NumpyReader(part, stem, members)
    return _open_contents(part, file, stem, start)


def _open_contents(part: Part, file: File, stem: str, outer_start: bytes) -> Reader:
    """The formats that may come compressed."""
    with refusing_damage(part), decompressed(part) as stream:
        start = stream.read(_START_BYTES)
    statistical = next((s for mark, s in _STATISTICAL.items() if re.match(mark, start)), None)
    if start != outer_start and (statistical or start.startswith(_NUMPY)):
        # These two are read out of order.
        with refusing_damage(part), decompressed(part) as stream:
            part = CopiedPart(part.name, stream)
    if statistical:
        from rarescore.inputs.files.statistical import StatisticalReader

        return StatisticalReader(part, *statistical, file.encoding)
    if start.startswith(_NUMPY):
        from rarescore.inputs.files.numpy_files import NumpyReader

        return NumpyReader(part, stem)
    for signature, description in _UNREAD_FORMATS.items():
        if re.match(signature, start):
            raise InputError(f"{part.name} is {description}")
    return _open_text(Text(part, file.encoding), file, stem)


def _open_text(text: Text, file: File, stem: str) -> Reader:
    if re.match(rb"\s*[\[{]", next(text.chunks(_START_BYTES))):
        from rarescore.inputs.files.json_document import open_json

        if reader := open_json(text, stem):
            return reader
    head = text.head()
    if re.match(_JSON, head):
        if head.lstrip().startswith((b"//", b"```")):
            raise InputError(
                f"{text.part.name} has a comment or a code fence above its JSON. Delete every "
                "line that is not data."
            )
        from rarescore.inputs.files.json_lines import JsonLinesReader

        return JsonLinesReader(text, head)
    return DelimitedReader(text, head, file)


def _stem(part: Part) -> str:
    """What a bare array's column is called. A pipe has no name to give it."""
    if isinstance(part, CopiedPart):
        return "values"
    return re.sub(r"(?i)(\.(npy|json))?(\.tar)?\.\w+$", "", part.path.name) or "values"

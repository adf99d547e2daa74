"""What only the XML of an xlsx sheet shows: stray cells, uncalculated formulas."""

from __future__ import annotations

import re
import zipfile
from contextlib import suppress
from xml.etree import ElementTree

from rarescore.errors import InputError, quoted
from rarescore.inputs.files.parts import Part

# A sheet is held as a full grid, at 32 bytes for each empty cell too.
_MOST_EMPTY_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)><(?!/)')
_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,9})"([^<>]*)><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v>([^<]*))?'
)


def inspect_sheet(part: Part, name: str) -> dict[int, list[int]]:
    """Refuse a sheet that is nearly all gaps. Return each column's uncalculated rows."""
    # Other kinds of workbook have no such XML.
    with suppress(KeyError, zipfile.BadZipFile), part.open() as stream:
        archive = zipfile.ZipFile(stream)
        book = archive.read("xl/workbook.xml")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.attrib["Target"] for link in links}
        sheets = {s.get("name"): s for s in ElementTree.fromstring(book).iterfind("*/{*}sheet")}
        link = next(value for key, value in sheets[name].items() if key.endswith("}id"))
        xml = archive.read("xl/" + targets[link].lstrip("/").removeprefix("xl/"))
        _check_extent(xml, f"the sheet {quoted(name)} in {part.name}")
        return _uncalculated(xml, awaits_calculation=b'fullCalcOnLoad="1"' in book)
    return {}


def _check_extent(xml: bytes, where: str) -> None:
    # A cell takes at least 16 bytes of XML, so this leaves room for every one that is filled.
    most = _MOST_EMPTY_CELLS + len(xml) // 8
    stated = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', xml[:4096])
    if stated and _column_number(stated[1]) * int(stated[2]) <= most:
        return
    last_rows = {match[1]: match[2] for match in _FILLED_CELL.finditer(xml)} or {b"A": b"1"}
    rightmost = max(last_rows, key=_column_number)
    lowest = max(last_rows, key=lambda letters: int(last_rows[letters]))
    if _column_number(rightmost) * int(last_rows[lowest]) > most:
        far = dict.fromkeys(
            (letters + last_rows[letters]).decode() for letters in (rightmost, lowest)
        )
        raise InputError(
            f"The cells of {where} reach as far as {' and '.join(far)}, with millions of empty "
            "cells between. Delete whatever lies far from the table."
        )


def _uncalculated(xml: bytes, *, awaits_calculation: bool) -> dict[int, list[int]]:
    """Programs that write formulas leave their results empty, or all 0, for Excel to fill in."""
    rows: dict[bytes, list[int]] = {}
    calculated = set()
    for letters, row, attributes, value in _FORMULA.findall(xml) if b"<f" in xml else ():
        is_empty = not value and b't="str"' not in attributes
        if is_empty or (value == b"0" and awaits_calculation):
            rows.setdefault(letters, []).append(int(row) - 1)
        elif awaits_calculation:
            calculated.add(letters)
    return {_column_number(letters) - 1: rows[letters] for letters in rows.keys() - calculated}


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))

"""Turning a column's cells, batch after batch, into numbers or into categories."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.files import numbers


class Origin(NamedTuple):
    """Where a batch came from."""

    place: Callable[[int], str]  # words a position in the batch: 'row 5 of "scores.csv"'
    is_typed: bool = False  # whether the format stores types, so that its text is exact
    first_rows: Sequence[Sequence[str]] = ()  # other columns may show the decimal mark
    has_semicolons: bool = False


class Column:
    """A column as it is stored. Subclasses convert it, and remember what earlier batches showed."""

    # What a text parser may produce directly, sparing `convert` the work.
    parse_as: pa.DataType = pa.binary()

    def __init__(self, name: str) -> None:
        self.name = name

    def convert(self, cells: pa.Array, origin: Origin) -> pa.Array:
        if origin.is_typed or not pa.types.is_binary(cells.type):
            return cells
        try:
            return cells.cast(pa.string())
        except pa.ArrowInvalid:
            return pa.array([cell and cell.decode(errors="replace") for cell in cells.to_pylist()])

    def _check_flat(self, cells: pa.Array, origin: Origin) -> None:
        if pa.types.is_nested(cells.type):
            raise InputError(
                f"Column {quoted(self.name)} holds lists or records, starting at "
                f"{origin.place(0)}. Save the value you need as a column of its own."
            )

    def _as_text(self, cells: pa.Array, origin: Origin) -> pa.Array:
        try:
            return cells.cast(pa.string())
        except pa.ArrowInvalid:
            raw = [cell or b"" for cell in cells.to_pylist()]
            row = next(
                i for i, cell in enumerate(raw) if cell.decode(errors="ignore").encode() != cell
            )
            raise InputError(
                f"Column {quoted(self.name)} is not UTF-8 text at {origin.place(row)}. "
                f"Name the file's encoding, as in {option('encoding', 'cp1252')}."
            ) from None


class CategoryColumn(Column):
    parse_as = pa.dictionary(pa.int32(), pa.string())

    def convert(self, cells: pa.Array, origin: Origin) -> pa.Array:
        self._check_flat(cells, origin)
        if origin.is_typed:
            return cells
        if cells.type != self.parse_as:
            cells = self._as_text(cells, origin).dictionary_encode()
        trimmed = pc.ascii_trim_whitespace(cells.dictionary)
        trimmed = numbers.null_where(pc.invert(pc.binary_length(trimmed).cast(pa.bool_())), trimmed)
        if trimmed.equals(cells.dictionary):
            return cells
        return trimmed.dictionary_encode().take(cells.indices)


class NumberColumn(Column):
    def __init__(self, name: str, decimal: str | None) -> None:
        super().__init__(name)
        self._mark = decimal
        self._types = [pa.int64(), pa.float64()]

    def convert(self, cells: pa.Array, origin: Origin) -> pa.Array:
        self._check_flat(cells, origin)
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        kind = cells.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            return cells
        text = self._as_text(cells, origin)
        if pa.types.is_decimal(kind):
            # Through text, because Arrow's direct cast misses the nearest float.
            return numbers.cast_plain(text, *self._types[kind.scale > 0 :], pa.float64())
        values = self._parse(text, origin)
        if values.type == pa.float64():
            self._types = [pa.float64()]
        return values

    def _parse(self, text: pa.Array, origin: Origin) -> pa.Array:
        if self._mark is None:
            self._mark = next(iter(numbers.marks_shown(text[:1000])), None)
        plain_types = [kind for kind in self._types if kind == pa.int64() or self._mark == "."]
        values = numbers.cast_plain(text, *plain_types)
        self.parse_as = pa.binary() if values is None else values.type
        if values is None and self._mark == ",":
            values = numbers.cast_decimal_commas(text)
        if values is not None:
            return values

        bare = numbers.without_ornaments(text)
        self._mark = self._mark or self._find_mark(bare, origin)
        mark = self._mark or "."
        misfits = pc.indices_nonzero(pc.invert(numbers.fits(bare, mark)))
        if len(misfits):
            row = misfits[0].as_py()
            value = quoted(text[row].as_py())
            found = f"Column {quoted(self.name)} holds {value} at {origin.place(row)}"
            if numbers.fits(bare[row : row + 1], numbers.other_mark(mark)).true_count:
                raise InputError(
                    f"{found}, but its decimal mark is {quoted(mark)}. Write all its numbers one "
                    f"way, or add {option('decimal', numbers.other_mark(mark))} if they are."
                )
            raise InputError(
                f"{found}, which is not a number. Correct it, or empty the cell and add "
                f"{option('missing', 'drop')}."
            )
        return numbers.cast_plain(numbers.with_point(bare, mark), *self._types)

    def _find_mark(self, bare: pa.Array, origin: Origin) -> str | None:
        """None while no value has a mark in it."""
        if shown := numbers.marks_shown(bare):
            return shown[0]
        unclear = bare.filter(pc.match_substring_regex(bare, r"^-?\d+[.,]\d{3}$"))
        if not len(unclear):
            return None
        example = unclear[0].as_py()
        cells = pa.array([cell for row in origin.first_rows for cell in row], pa.string())
        elsewhere = numbers.marks_shown(numbers.without_ornaments(cells))
        if "." in example and not origin.has_semicolons:
            if "," not in elsewhere:
                return "."
        elif len(elsewhere) == 1:
            return elsewhere[0]
        raise InputError(
            f"Column {quoted(self.name)} holds {quoted(example)} at "
            f"{origin.place(pc.index(bare, example).as_py())}, and nothing shows whether "
            f"{quoted(example[-4])} marks decimals or thousands. Give the decimal mark: "
            f"{option('decimal', ',')} or {option('decimal', '.')}."
        )

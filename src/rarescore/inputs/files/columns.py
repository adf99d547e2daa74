"""Turning a column's cells, batch after batch, into numbers or into categories."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.containers import as_column
from rarescore.inputs.files import numbers
from rarescore.inputs.files.encoding import check_sure, likely_encodings, unknown_encoding
from rarescore.inputs.files.header import second_table_error
from rarescore.inputs.grades import as_results

TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())


class BatchContext(NamedTuple):
    """What a reader knows about a batch besides its cells."""

    place: Callable[[int], str]  # words a position in the batch: 'row 5 of "scores.csv"'
    is_typed: bool = False  # whether the format stores types, so that its text is exact
    first_rows: Sequence[Sequence[str]] = ()  # other columns may show the decimal mark
    has_semicolons: bool = False
    guessed_encodings: Sequence[str] = ()
    repeats_header: Callable[[int], bool] = lambda index: False


class StoredColumn:
    """A column as it is stored. Subclasses convert it, and remember what earlier batches showed."""

    # What a text parser may produce directly, sparing `convert` the work.
    parse_as: pa.DataType = pa.binary()

    def __init__(self, name: str) -> None:
        self.name = name

    def convert(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        if context.is_typed or not pa.types.is_binary(cells.type):
            return cells
        try:
            return cells.cast(pa.string())
        except pa.ArrowInvalid:
            return pa.array([cell and cell.decode(errors="replace") for cell in cells.to_pylist()])

    def _check_flat(self, cells: pa.Array, context: BatchContext) -> None:
        if pa.types.is_nested(cells.type):
            raise InputError(
                f"Column {quoted(self.name)} holds lists or records, starting at "
                f"{context.place(0)}. Save the value you need as a column of its own."
            )

    def _cast(self, cells: pa.Array, kind: pa.DataType, context: BatchContext) -> pa.Array:
        with suppress(pa.ArrowException):
            values = cells.cast(kind)
            if not pa.types.is_floating(cells.type) or _n_finite(values) == _n_finite(cells):
                return values
        raise InputError(
            f"Column {quoted(self.name)} is of type {kind} in another part, which cannot hold its "
            f"values from {context.place(0)} on. Save all parts with the wider type."
        )

    def _as_text(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        if cells.type == pa.uuid():
            return pa.array([cell and str(cell) for cell in cells.to_pylist()], pa.string())
        try:
            return cells.cast(pa.string())
        except pa.ArrowException:
            if context.is_typed or cells.type != pa.binary():
                raise InputError(
                    f"Column {quoted(self.name)} holds values of type {cells.type} that are not "
                    f"text, from {context.place(0)} on. Save it as numbers or as text."
                ) from None
            raw = [cell or b"" for cell in cells.to_pylist()]
            row = next(
                i for i, cell in enumerate(raw) if cell.decode(errors="ignore").encode() != cell
            )
            where = f"column {quoted(self.name)}, which is not UTF-8 at {context.place(row)},"
            guesses = likely_encodings(b"\n".join(raw[row : row + 1000]) + b"\n")
            raise unknown_encoding(raw[row], guesses, where) from None


class CategoryColumn(StoredColumn):
    """Values that name something. They keep their type only if every part can share it."""

    parse_as = pa.dictionary(pa.int32(), pa.string())

    def __init__(self, name: str, stored_types: Collection[pa.DataType | None]) -> None:
        super().__init__(name)
        # Beside another part's 1 and 0, true and false are those numbers.
        self._has_numbers = any(kind and _is_number(kind) for kind in stored_types)
        self._type = _shared_type(
            set(stored_types) - {pa.bool_()} if self._has_numbers else stored_types
        )

    def convert(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        self._check_flat(cells, context)
        if self._has_numbers and cells.type == pa.bool_():
            cells = cells.cast(pa.int8())
        is_coded = pa.types.is_dictionary(cells.type)
        self._check_years(cells.dictionary if is_coded else cells, context)
        if self._type is not None:
            kind = cells.type.value_type if is_coded else cells.type
            is_shared = kind == self._type or (kind in TEXT_TYPES and self._type in TEXT_TYPES)
            return cells if is_shared else self._cast(cells, self._type, context)
        if pa.types.is_integer(cells.type):
            cells = cells.dictionary_encode().cast(self.parse_as)
        elif cells.type != self.parse_as:
            cells = cells.dictionary_decode() if is_coded else cells
            cells = self._spelled(cells, context).dictionary_encode()
        names = pc.ascii_trim_whitespace(cells.dictionary)
        if context.guessed_encodings:
            non_ascii = names.filter(pc.invert(pc.string_is_ascii(names))).to_pylist()
            where = f"column {quoted(self.name)}, from {context.place(0)} on,"
            check_sure(non_ascii, context.guessed_encodings, where)
        if "\u00a0".encode() in numbers.characters_of(names):
            names = pc.ascii_trim_whitespace(pc.replace_substring(names, "\u00a0", " "))
        names = numbers.empty_as_null(names)
        # One gap makes pandas write a column's 7 as 7.0.
        if pc.ends_with(names, ".0").true_count:
            names = pc.replace_substring_regex(names, r"^(-?\d+)\.0$", r"\1")
        if names.equals(cells.dictionary):
            return cells
        return names.dictionary_encode().take(cells.indices)

    def _check_years(self, cells: pa.Array, context: BatchContext) -> None:
        kind = cells.type
        # Nanoseconds cannot reach so far.
        if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.unit != "ns"):
            try:
                for end in pc.min_max(cells).values():
                    end.cast(pa.timestamp("us")).as_py()
            except (OverflowError, pa.ArrowInvalid):
                raise InputError(
                    f"Column {quoted(self.name)} holds a date outside the years 1 to 9999, from "
                    f"{context.place(0)} on. Replace it with the nearest date inside them."
                ) from None

    def _spelled(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        """As text, with each number spelled the same whatever its type."""
        if pa.types.is_decimal(cells.type) and cells.type.scale > 0:
            return pc.replace_substring_regex(
                cells.cast(pa.string()), r"(\.\d*[1-9])0+$|\.0+$", r"\1"
            )
        if not pa.types.is_floating(cells.type):
            return self._as_text(cells, context)
        self.check_exact(cells, context)
        wide = cells.cast(pa.float64())
        wide = numbers.null_where(pc.is_nan(wide), wide)
        whole = wide.cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(pc.equal(pc.floor(wide), wide), whole, cells.cast(pa.string()))

    def check_exact(self, floats: pa.Array, context: BatchContext) -> None:
        if (row := numbers.first_rounded(floats)) is not None:
            raise InputError(
                f"Column {quoted(self.name)} holds {floats[row]} at {context.place(row)}, stored "
                "as a float, which has lost its last digits. Save the column again from its "
                "source, as text."
            )


class NumberColumn(StoredColumn):
    """Where parts store floats, all are read in the narrowest, so that one 0.7 equals another."""

    def __init__(
        self, name: str, decimal: str | None, stored_types: Collection[pa.DataType | None] = ()
    ) -> None:
        super().__init__(name)
        self._mark, self._has_numbers = decimal, False
        self._types = [pa.int64(), pa.float64()]
        floats = [kind for kind in stored_types if kind and pa.types.is_floating(kind)]
        self._type = min(floats, key=lambda kind: kind.bit_width, default=None)

    def convert(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        if getattr(cells.type, "ordered", False) and cells.type.value_type in TEXT_TYPES:
            return cells  # grades, which bring their own order
        values = self._numbers(cells, context)
        self._has_numbers |= values.type != pa.bool_() and values.null_count < len(values)
        if self._type is None or values.type == self._type:
            return values
        return self._cast(values, self._type, context)

    def _numbers(self, cells: pa.Array, context: BatchContext) -> pa.Array:
        self._check_flat(cells, context)
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        kind = cells.type
        if _is_number(kind) or pa.types.is_boolean(kind):
            return cells
        text = self._as_text(cells, context)
        if pa.types.is_decimal(kind):
            # Through text, because Arrow's direct cast misses the nearest float.
            return numbers.cast_plain(text, *self._types[kind.scale > 0 :], pa.float64())
        values = self._parse(text, context)
        if values.type == pa.float64():
            self._types = [pa.float64()]
        return values

    def _parse(self, text: pa.Array, context: BatchContext) -> pa.Array:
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
        self._mark = self._mark or self._find_mark(bare, context)
        mark = self._mark or "."
        misfits = pc.indices_nonzero(pc.invert(numbers.fits(bare, mark)))
        if len(misfits):
            if not self._has_numbers and (results := as_results(as_column(text, "scores"))):
                return pa.array(results[0], mask=results[1])
            row = misfits[0].as_py()
            if context.repeats_header(row):
                raise second_table_error(context.place(row))
            value = quoted(text[row].as_py())
            found = f"Column {quoted(self.name)} holds {value} at {context.place(row)}"
            if numbers.fits(bare[row : row + 1], numbers.other_mark(mark)).true_count:
                raise InputError(
                    f"{found}, but its decimal mark is {quoted(mark)}. Write all its numbers one "
                    f"way, or add {option('decimal', numbers.other_mark(mark))} if they are."
                )
            raise InputError(f"{found}, {numbers.advice_on(text[row].as_py())}")
        return numbers.cast_plain(numbers.with_point(bare, mark), *self._types)

    def _find_mark(self, bare: pa.Array, context: BatchContext) -> str | None:
        """None while no value has a mark in it."""
        if shown := numbers.marks_shown(bare):
            return shown[0]
        unclear = bare.filter(pc.match_substring_regex(bare, r"^-?\d+[.,]\d{3}$"))
        if not len(unclear):
            return None
        example = unclear[0].as_py()
        cells = pa.array([cell for row in context.first_rows for cell in row], pa.string())
        elsewhere = numbers.marks_shown(numbers.without_ornaments(cells))
        if "." in example and not context.has_semicolons:
            if "," not in elsewhere:
                return "."
        elif len(elsewhere) == 1:
            return elsewhere[0]
        raise InputError(
            f"Column {quoted(self.name)} holds {quoted(example)} at "
            f"{context.place(pc.index(bare, example).as_py())}, and nothing shows whether "
            f"{quoted(example[-4])} marks decimals or thousands. Give the decimal mark: "
            f"{option('decimal', ',')} or {option('decimal', '.')}."
        )


def _shared_type(stored_types: Collection[pa.DataType | None]) -> pa.DataType | None:
    """A type that holds every part's values exactly, or None if only text does."""
    kinds = set(stored_types) - {pa.null()} or {pa.null()}
    if len(kinds) == 1 or kinds <= set(TEXT_TYPES):
        return kinds.pop()
    if kinds & {None, *TEXT_TYPES, pa.float16(), pa.float32(), pa.float64(), pa.uint64()}:
        return None
    try:
        schemas = [pa.schema({"": kind}) for kind in kinds]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return None


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _n_finite(values: pa.Array) -> int:
    return pc.is_finite(values.cast(pa.float64())).true_count

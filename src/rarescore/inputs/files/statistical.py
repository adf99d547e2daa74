"""Reading the data sets of SAS, SPSS and Stata, through pyreadstat."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rarescore.errors import InputError, option
from rarescore.inputs.files.cells import from_bytes, from_floats
from rarescore.inputs.files.columns import BatchContext, CategoryColumn, NumberColumn, StoredColumn
from rarescore.inputs.files.missing_codes import MissingCodes
from rarescore.inputs.files.numbers import first_rounded, null_where
from rarescore.inputs.files.parts import Part
from rarescore.inputs.files.reader import Reader, place_of_row, refusing_damage
from rarescore.inputs.files.selection import SelectedCells
from rarescore.inputs.files.spss_dictionary import can_decode_labelled_values
from rarescore.inputs.files.statistical_dates import as_dates

PREVIEW_ROWS = 10_000
# pyreadstat makes a Python object of each cell, so this is about 130 MB.
CHUNK_CELLS = 4_000_000
_XPORT_LINE = 80
# Labels which say that their code, such as 999, is no measurement.
_NO_VALUE = re.compile(
    r"(?i)missing( data| value)?|unknown|refused|n/?a|no (answer|data|response)"
    r"|do(n['’]t| not) know|not (applicable|available|done|known|measured|recorded|tested)"
    r"|遺漏值?|缺失值?|未知|不[詳详]|不[適适]用|未[測测]量?|未[檢检][測测驗验]|拒答"
)


class StatisticalReader(Reader):
    """`form` ends the name of pyreadstat's function for the part: sav, dta, xport or sas7bdat."""

    def __init__(self, part: Part, package: str, form: str, encoding: str | None) -> None:
        try:
            import pyreadstat
        except ImportError as error:
            raise InputError(
                f"{part.name} is a data set of {package}, which needs the stats extra. Install it "
                'with: pip install "rarescore[stats]"'
            ) from error
        self._part, self._package, self._form, self._encoding = part, package, form, encoding
        self._read_file = getattr(pyreadstat, f"read_{form}")
        if form == "xport":
            _check_one_whole_member(part)
        if form == "sav":
            with refusing_damage(part), part.open() as stream:
                if not can_decode_labelled_values(stream, encoding):
                    raise self._encoding_error()
        _, about = self._load(metadataonly=True)
        self.names = [name or "" for name in about.column_names]
        self._types = about.readstat_variable_types
        self._formats = about.original_variable_types
        self._labels = about.variable_value_labels
        # A transport file states no count, and a SAS data set's may include deleted rows.
        self.n_rows = None if package == "SAS" else about.number_rows or None

    def hint(self) -> str:
        return "Coded values are read as their value labels." if self._labels else ""

    def read(self, columns: Sequence[StoredColumn]) -> Iterator[list[pa.Array]]:
        names = list(dict.fromkeys(column.name for column in columns))
        is_preview = not all(isinstance(c, NumberColumn | CategoryColumn) for c in columns)
        chunks = self._longer_starts if self._form == "sas7bdat" else self._chunks
        n_rows = 0
        for chunk in chunks(names, is_preview=is_preview):
            with refusing_damage(self._part):
                cells = {name: self._as_arrow(name, chunk.pop(name)) for name in names}
            context = BatchContext(place_of_row(self._part, n_rows), is_typed=True)
            yield [self._converted(column, cells[column.name], context) for column in columns]
            n_rows += len(cells[names[0]])

    def _chunks(self, names: list[str], *, is_preview: bool) -> Iterator[dict[str, list[Any]]]:
        n_rows, limit = 0, PREVIEW_ROWS if is_preview else 0
        while n_rows != self.n_rows:
            if n_rows or not limit:
                limit = 1 + CHUNK_CELLS // len(names)
            if self._form != "dta":
                # The others are decoded from their start each time, so chunks must stay few.
                limit = max(limit, n_rows)
            chunk, _ = self._load(usecols=names, row_offset=n_rows, row_limit=limit)
            size = len(chunk[names[0]])
            n_rows += size
            yield chunk
            if size < limit:
                return

    def _longer_starts(
        self, names: list[str], *, is_preview: bool
    ) -> Iterator[dict[str, list[Any]]]:
        """ReadStat's limit counts SAS's deleted rows, so only a read with none is surely whole."""
        n_rows, limit = 0, PREVIEW_ROWS if is_preview else 0
        while True:
            chunk, _ = self._load(usecols=names, row_limit=limit)
            for values in chunk.values():
                del values[:n_rows]
            size = len(chunk[names[0]])
            n_rows += size
            yield chunk
            if not limit:
                return
            limit = 2 * limit if size else 0

    def _load(self, **options: Any) -> tuple[dict[str, list[Any]], Any]:
        """User-defined and special missing values come as None."""
        with refusing_damage(self._part), self._part.open() as stream:
            try:
                return self._read_file(
                    stream,
                    encoding=self._encoding,
                    output_format="dict",
                    disable_datetime_conversion=True,
                    **options,
                )
            except Exception as error:
                if not re.search("encoding|character set|codec|convert string", str(error)):
                    raise
                raise self._encoding_error() from error

    def _encoding_error(self) -> InputError:
        return InputError(
            f"The text in {self._part.name} is not in the encoding that was taken for it, or the "
            f"file is damaged. Name the right one, as in {option('encoding', 'cp1252')}."
        )

    def _as_arrow(self, name: str, values: list[Any]) -> pa.Array:
        if self._types[name] == "string":
            return from_bytes([(value or "").encode() for value in values], pa.string())
        numbers = from_floats(values)
        if (dates := as_dates(numbers, self._package, self._formats[name] or "")) is not None:
            return dates
        # These packages store whole numbers as floats too. They become integers, as from text.
        with suppress(pa.ArrowInvalid):
            numbers[:100].cast(pa.int64())
            if self._types[name] != "float" or first_rounded(numbers.cast(pa.float32())) is None:
                return numbers.cast(pa.int64())
        return numbers.cast(pa.float32()) if self._types[name] == "float" else numbers

    def _converted(self, column: StoredColumn, cells: pa.Array, context: BatchContext) -> pa.Array:
        labels = self._labels.get(column.name)
        if labels and isinstance(column, SelectedCells):
            cells = _without_missing(cells, labels, column)
        if labels and not isinstance(column, NumberColumn):
            distinct = pc.unique(cells).drop_null()
            codes = distinct.to_pylist()
            # In a preview, a measure with a few labelled values is still numbers.
            if isinstance(column, CategoryColumn) or all(code in labels for code in codes):
                names = from_bytes([n.encode() for n in _names_of(codes, labels)], pa.string())
                cells = names.take(pc.index_in(cells, distinct))
        return column.convert(cells, context)


def _without_missing(cells: pa.Array, labels: dict[Any, str], column: SelectedCells) -> pa.Array:
    """`na_values` may name a labelled value by its code or by its label."""
    names = from_bytes([name.encode() for name in _names_of([*labels], labels)], pa.string())
    kept = column.selection.without_codes(names).is_valid().to_pylist()
    gone = [code for code, is_kept in zip(labels, kept, strict=True) if not is_kept]
    if isinstance(column, NumberColumn):
        gone += [code for code, label in labels.items() if _NO_VALUE.fullmatch(label.strip())]
    if gone:
        cells = null_where(MissingCodes(gone).found_in(cells).fill_null(False), cells)
    return column.selection.without_codes(cells)


def _names_of(codes: list[Any], labels: dict[Any, str]) -> Iterator[str]:
    """Each code's label. Codes that share one stay apart."""
    uses = Counter(label.strip() for label in labels.values())
    for code in codes:
        label, spelled = labels.get(code, "").strip(), str(code).removesuffix(".0")
        yield spelled if not label else label if uses[label] == 1 else f"{label} ({spelled})"


def _check_one_whole_member(part: Part) -> None:
    """A transport file's rows run to its end, so a second data set would pass for more of them."""
    n_members = size = 0
    with refusing_damage(part), part.open() as stream:
        while lines := stream.read(_XPORT_LINE << 14):
            n_members += lines.count(b"HEADER RECORD*******MEMB")
            size += len(lines)
        if size % _XPORT_LINE:
            raise EOFError("its last record is incomplete")
    if n_members > 1:
        raise InputError(
            f"{part.name} holds {n_members} data sets. Export the one you need to a file of its "
            "own."
        )

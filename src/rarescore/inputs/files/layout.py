"""Working out a delimited file's separator, column names and first row of data."""

from __future__ import annotations

import re
from itertools import islice
from typing import NamedTuple

from rarescore.inputs.files.aligned import AlignedText, with_tabs, without_rules
from rarescore.inputs.files.header import SAMPLE_ROWS, FirstRows, Row, numbered_names
from rarescore.inputs.files.parts import CopiedPart, Part
from rarescore.inputs.files.records import Grammar, Record
from rarescore.inputs.files.text import Text

# On a tie the earlier wins: commas and spaces also turn up inside numbers and words.
_DELIMITERS = "\t;|, "
_NO_DELIMITER = "\x1f"
_SAMPLE_BYTES = 1 << 18
_ALIGNED_SAMPLE_BYTES = 1 << 15
_SPARK_NAME = re.compile(r"part-\d{5}-.*[-.]c\d{3}\.")


class Layout(NamedTuple):
    grammar: Grammar
    names: list[str]
    width: int  # one more than the names, where only the data rows end with a separator
    data_start: int  # in bytes
    first_rows: list[Row]


def find_layout(head: bytes, part: Part, *, has_header: bool) -> Layout:
    is_from_spark = not isinstance(part, CopiedPart) and bool(_SPARK_NAME.match(part.path.name))
    present = [delimiter for delimiter in _DELIMITERS if delimiter.encode() in head]
    readings = [_Reading(head, Grammar(delimiter, is_from_spark)) for delimiter in present]
    reading = max(readings, key=_Reading.plausibility, default=None)
    if reading is None or reading.sample.width < 2 or (has_header and reading.splits_decimals()):
        reading = _Reading(head, Grammar(_NO_DELIMITER, is_from_spark))
    grammar, records, sample = reading.grammar, reading.records, reading.sample
    if not sample.width:
        return Layout(grammar, [], 0, 0, [])
    if not has_header:
        first = sample.first_data_row()
        names = numbered_names(sample.width)
        return Layout(grammar, names, len(names), records[first].start, list(sample.rows[first:]))

    header = sample.header_row()
    sample.check_names(header, part.name)
    names = records[header].cells
    below = [record for record in records[header + 1 :] if any(record.cells)]
    rows: list[Row] = [record.cells for record in below]
    width = len(names)
    if rows and all(len(row) == width + 1 for row in rows):
        if not any(row[-1] for row in rows):
            width += 1
        elif _has_row_names(head, below, grammar.delimiter):
            names, width = ["", *names], width + 1
    elif sample.width == width - 1 and not names[-1]:
        names, width = names[:-1], width - 1
    return Layout(grammar, names, width, records[header].end, rows)


def as_aligned(text: Text, head: bytes, *, has_header: bool) -> AlignedText | None:
    """The text split at runs of spaces, if that makes a better table than any one separator."""
    top = head[: head.rfind(b"\n", 0, _ALIGNED_SAMPLE_BYTES) + 1] or head
    if not any(padding in top for padding in (b"  ", b"\n ", b" \t", b"\t ")):
        return None
    marks = [mark for mark in _DELIMITERS if mark != " " and mark.encode() in top]
    if any(_Reading(top, Grammar(mark, False)).splits_first_row(has_header) for mark in marks):
        return None
    best, best_fit = None, _Reading(top, Grammar(" ", False)).fit(has_header)
    top = without_rules(top)
    for wide_gaps in (False, True):
        reading = _Reading(with_tabs(top, wide_gaps=wide_gaps), Grammar("\t", False))
        fit = reading.fit(has_header, may_have_row_names=_has_indented_names(top))
        is_separated = any(row[0].endswith((",", ";", "|")) for row in reading.sample.body[-3:])
        if fit[0] and fit > best_fit and not is_separated:
            best, best_fit = AlignedText(text, wide_gaps=wide_gaps), fit
    return best


def _has_indented_names(top: bytes) -> bool:
    """Whether the first name starts to the right of the first cell, as R and pandas print them."""
    match = re.match(rb"(?:[ \r]*\n)*( *)\S.*\n( *\S+)", top)
    return match is not None and len(match[1]) >= len(match[2])


class _Reading:
    """The first rows, as one separator would split them."""

    def __init__(self, head: bytes, grammar: Grammar) -> None:
        self.grammar = grammar
        head = grammar.learn_escapes(head[: 2 * _SAMPLE_BYTES]) + head[2 * _SAMPLE_BYTES :]
        self.records: list[Record] = []
        for record in islice(self.grammar.records(head), SAMPLE_ROWS):
            self.records.append(record)
            if record.end > _SAMPLE_BYTES and len(self.records) > 10:
                break
        self.sample = FirstRows([record.cells for record in self.records])

    def plausibility(self) -> tuple[bool, ...]:
        return self.sample.width > 1, bool(self.sample.numeric), self.sample.has_names

    def splits_first_row(self, has_header: bool) -> bool:
        """Decimal commas split the rows below the names, and not the names."""
        if self.sample.width < 2:
            return False
        first = self._table(has_header)[0]
        return len(first) > 1 and not (has_header and self.sample.is_data(first))

    def fit(self, has_header: bool, *, may_have_row_names: bool = False) -> tuple[float, ...]:
        """Whether there is a table, whether each column has a name, and the share of whole rows."""
        sample = self.sample
        is_padded = not all(map(any, zip(*sample.body, strict=True)))
        if sample.width < 2 or is_padded:
            return False, False, 0
        names, *rows = self._table(has_header)
        is_named = len(names) == sample.width and (sample.has_names or not has_header)
        has_row_names = may_have_row_names and len(names) == sample.width - 1
        n_whole = sum(len(row) == sample.width for row in rows)
        return True, is_named or has_row_names, n_whole / max(1, len(rows))

    def _table(self, has_header: bool) -> list[Row]:
        first = self.sample.header_row() if has_header else self.sample.first_data_row()
        return [row for row in self.sample.rows[first:] if any(row)]

    def splits_decimals(self) -> bool:
        """Whether this is one named column of numbers such as 0,25."""
        first, *others = [row for row in self.sample.rows if any(row)]
        return (
            self.grammar.delimiter == ","
            and len(first) == 1
            and all(re.fullmatch(r"-?[\d.]+(,\d\S*)?", ",".join(row)) for row in others)
        )


def _has_row_names(head: bytes, records: list[Record], delimiter: str) -> bool:
    """R's write.table gives its row names no heading.

    Unquoted decimal commas also make rows a cell too long, so with commas R's quotes must be there.
    """
    are_distinct = len({record.cells[0] for record in records}) == len(records)
    are_quoted = all(head.startswith(b'"', record.start) for record in records)
    return are_distinct and (are_quoted or delimiter != ",")

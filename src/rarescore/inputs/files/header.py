"""Finding a table among the first rows of a text file or a sheet."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from rarescore.errors import InputError, option, quoted
from rarescore.inputs.files.numbers import looks_like_number, looks_missing

SAMPLE_ROWS = 200

Row = Sequence[str]

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|[合總总][計计]):?")


class FirstRows:
    """The first rows, their cells trimmed, and the shape that most of them share."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self._filled = [i for i, row in enumerate(rows) if any(row)]
        # Reversed, so that a tie goes to the later rows: titles come first.
        widths = Counter(len(rows[i]) for i in reversed(self._filled))
        self.width = widths.most_common(1)[0][0] if widths else 0
        self.body = [rows[i] for i in self._filled if len(rows[i]) == self.width]
        lower_half = list(zip(*self.body[len(self.body) // 2 :], strict=True))
        self._n_used = sum(map(any, lower_half))
        self.numeric = [i for i, cells in enumerate(lower_half) if _mostly_numbers(cells)]

    @property
    def has_names(self) -> bool:
        """Whether a row as wide as the table has words above the numbers."""
        return any(not self.is_data(row) and all(row[1:2]) for row in self.body)

    def first_data_row(self) -> int:
        """Where a table without a header starts: under a title only if an empty row parts them."""
        first = next((i for i in self._filled if self.is_data(self.rows[i])), 0)
        above = [row for row in self.rows[:first] if any(row)]
        is_parted = first > 0 and not any(self.rows[first - 1])
        return first if is_parted or not above else self._filled[0]

    def header_row(self) -> int:
        """The fullest row of words above the data. Titles and export details are sparser."""
        best, most_names, is_parted = None, 0, False
        for i, row in enumerate(self.rows):
            if not any(row):
                is_parted = True
            elif self.is_data(row):
                if all(map(self.is_data, self.rows[i + 1 : i + 2])):
                    break
            elif not row[0].endswith(":"):
                # The first cell does not count: above an index it is empty.
                n_names = 1 + sum(map(bool, row[1:]))
                if n_names > most_names or (n_names == most_names and is_parted):
                    best, most_names, is_parted = i, n_names, False
        first_data = next((i for i in self._filled if self.is_data(self.rows[i])), None)
        if first_data is not None and (best is None or most_names <= self._n_used / 2):
            return first_data
        return self._filled[0] if best is None else best

    def check_names(self, header: int, file_name: str) -> None:
        """Refuse to take a row of data for the names, which would lose it."""
        row = self.rows[header]
        if not self.is_data(row) or self._is_numbered(header):
            return
        if all(looks_like_number(row[i]) or looks_missing(row[i]) for i in self.numeric):
            raise InputError(
                f"{file_name} starts with data ({quoted(', '.join(row))}), not with column names. "
                f"Add {option('header', False)}, and the columns are 1, 2, ..."
            )

    def is_data(self, row: Row) -> bool:
        if len(row) < self.width or not any(row) or row[0].endswith(":"):
            return False
        cells = [row[i] for i in self.numeric if row[i]]
        n_values = sum(looks_like_number(cell) or looks_missing(cell) for cell in cells)
        return n_values >= max(1, len(self.numeric) / 2)

    def _is_numbered(self, header: int) -> bool:
        """Whether the names are 0, 1, ... above fractions, as pandas saves an array's columns."""
        row = self.rows[header]
        below = [other for other in self.rows[header + 1 :] if len(other) == len(row)]
        numbered = [i for i in self.numeric if row[i]]
        words = [i for i, cell in enumerate(row) if cell and i not in numbered]
        return (
            [row[i] for i in numbered] == [str(n) for n in range(len(numbered))]
            and any(not any(other[i].isdecimal() for other in below) for i in numbered)
            and not any(other[i] == row[i] for other in below for i in words)
        )


def numbered_names(width: int) -> list[str]:
    return [str(position) for position in range(1, width + 1)]


def is_totals(last_row: Row, first_rows: Sequence[Row]) -> bool:
    """Whether a table's last row sums the others. Read as data, it would pass for a score."""
    first_cell = next(filter(None, last_row), "")
    is_a_category = sum(first_cell in row for row in first_rows) > 1
    return _TOTAL.fullmatch(first_cell) is not None and not is_a_category


def totals_error(place: str) -> InputError:
    return InputError(f"The table ends with totals, at {place}. Delete that row.")


def repeats_header(row: Row, names: Row) -> bool:
    return any(cell and cell == name for cell, name in zip(row, names, strict=False))


def second_table_error(place: str) -> InputError:
    return InputError(
        f"A second table starts at {place}. Give each table a file or sheet of its own. If it only "
        "continues the first, with the same columns, delete its row of names."
    )


def _mostly_numbers(cells: Row) -> bool:
    present = [cell for cell in cells[-20:] if not looks_missing(cell)]
    return sum(map(looks_like_number, present)) > len(present) / 2

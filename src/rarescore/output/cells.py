"""A table as every output sees it: headings, and cells that know how they are spelled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

from rarescore.output.formats import is_numeric, printable, spell, spell_limits

_KEYS_BY_STYLE = {
    "count": "tp fp fn tn flagged rows positives support n_positive n_negative rank count "
    "reference_rows current_rows mean_flagged most_flagged",
    "share": "prevalence rate cumulative_share capture reference_share current_share "
    "overflow_share",
    "amount": "cost saving",
    "ratio": "lift cumulative_lift statistic",
    "score": "score_min score_max lower upper",
    "signed": "difference",
    "p": "p_value p_adjusted",
    "text": "label model segment first second better requirement",
}
_STYLES = {key: style for style, keys in _KEYS_BY_STYLE.items() for key in keys.split()}
_LONGEST_TEXT = 120
_ROWS_AT_EACH_END = 10


class Cell(NamedTuple):
    """Styles are the numeric ones of `formats`, "text", "aside" (the label of a row that belongs
    to the row above) and "threshold" (a number already spelled, never to be rounded)."""

    value: Any
    style: str = "text"
    limits: tuple[Any, Any] | None = None

    @property
    def is_number(self) -> bool:
        return self.style == "threshold" or is_numeric(self.style)

    @property
    def text(self) -> str:
        return printable(spell(self.value, self.style), _LONGEST_TEXT)

    @property
    def limits_text(self) -> str:
        return spell_limits(self.value, self.limits, self.style) if self.limits else ""


@dataclass(frozen=True)
class Table:
    """`section` groups tables on the page. A `detail` is left out of the summaries. In a `grouped`
    table, runs of rows share their first cell."""

    section: str
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    detail: bool = False
    grouped: bool = False

    @property
    def columns(self) -> list[tuple[Cell, ...]]:
        return [tuple(row[index] for row in self.rows) for index in range(len(self.headings))]

    @property
    def numeric_columns(self) -> list[bool]:
        return [any(cell.is_number for cell in column) for column in self.columns]

    @property
    def limits_widths(self) -> list[int]:
        """The longest interval in each column, in characters."""
        return [
            max((len(cell.limits_text) for cell in column), default=0) for column in self.columns
        ]


def style_of(key: str) -> str:
    return _STYLES.get(key, "figure")


def cell_of(record: Mapping[str, Any], key: str, style: str | None = None) -> Cell:
    """A document's value, with its limits from `intervals` or from the columns beside it."""
    value = record.get(key)
    interval = record.get("intervals", {}).get(key)
    if interval:
        limits = (interval["low"], interval["high"])
    elif f"{key}_low" in record:
        limits = (record[f"{key}_low"], record[f"{key}_high"])
    else:
        limits = None
    return Cell(value, style or style_of(key), limits)


def plain_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    """Any list of records under its own column names, with the middle of a long one left out."""
    names = list(rows[0]) if rows else []
    folded = {f"{name}_{side}" for name in names for side in ("low", "high")}
    keys = [name for name in names if name not in folded]
    is_long = len(rows) > 3 * _ROWS_AT_EACH_END
    shown = [*rows[:_ROWS_AT_EACH_END], *rows[-_ROWS_AT_EACH_END:]] if is_long else rows
    cells = [[cell_of(row, key, _plain_style(key, row[key])) for key in keys] for row in shown]
    if is_long:
        cells.insert(_ROWS_AT_EACH_END, [Cell("...")] * len(keys))
    notes = [f"{len(rows):,} rows"] if is_long else []
    return Table("", "", [printable(key) for key in keys], cells, notes)


def _plain_style(key: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, Real):
        return style_of(key) if value is None and key != "note" else "text"
    if key.startswith("threshold"):
        return "threshold"
    if key == "model" and isinstance(value, float):  # net benefit's column, not a name
        return "figure"
    return _STYLES.get(key, "count" if isinstance(value, Integral) else "figure")

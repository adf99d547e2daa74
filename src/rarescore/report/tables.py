"""A table as every output sees it: headings, and cells that know how they are written."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

from rarescore.measures.declared import METRICS
from rarescore.report.formats import (
    LONGEST_TEXT,
    formatted,
    formatted_limits,
    is_numeric,
    printable,
)
from rarescore.uncertainty.interval import Interval

_KEYS_BY_STYLE = {
    "count": "tp fp fn tn flagged rows positives support n_positive n_negative rank count "
    "reference_rows current_rows mean_flagged most_flagged expected_positives "
    "approved approved_bads",
    "share": "prevalence rate cumulative_share capture reference_share current_share "
    "overflow_share mean_probability observed_rate approval_rate bad_rate marginal_bad_rate "
    "declined_bad_rate bads_declined goods_declined",
    "ratio": "cumulative_lift statistic",
    "score": "score_min score_max lower upper riskiest_approved",
    "signed": "difference",
    "p": "p_value p_adjusted p_binomial p_jeffreys",
    "text": "label model segment first second better requirement band bin note grade",
}
_STYLES = {key: style for style, keys in _KEYS_BY_STYLE.items() for key in keys.split()}
_STYLES |= {name: metric.style for name, metric in METRICS.items()}
_ROWS_AT_EACH_END = 10
# The ink and the ground of each traffic light.
LIGHTS = {
    "green": ("#14532d", "#d3f0dc"),
    "amber": ("#663c00", "#ffe19a"),
    "red": ("#ffffff", "#b42318"),
}


class Cell(NamedTuple):
    """Styles are the numeric ones of `formats`, "text", "alarm" (text to stand out), "aside" (the
    label of a row that belongs to the row above) and "threshold" (a number already written). A word
    in one of the styles of `LIGHTS` is shown in that colour, where an output has colours."""

    value: Any
    style: str = "text"
    limits: tuple[Any, Any] | None = None

    @property
    def is_number(self) -> bool:
        return self.style == "threshold" or is_numeric(self.style)

    @property
    def colours(self) -> tuple[str, str] | None:
        return LIGHTS.get(self.style)

    @property
    def text(self) -> str:
        return printable(formatted(self.value, self.style), LONGEST_TEXT)

    @property
    def limits_text(self) -> str:
        return formatted_limits(self.value, self.limits, self.style) if self.limits else ""


@dataclass(frozen=True)
class Table:
    """Summaries leave out a detail, and a page folds a table away or shows it as cards if asked.

    In a grouped table, runs of rows share their first cell.
    """

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    is_detail: bool = False
    is_folded: bool = False
    is_cards: bool = False
    is_grouped: bool = False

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


def cell_of(value: Any, key: str) -> Cell:
    """A value in the column `key`."""
    if isinstance(value, Interval):
        style = "figure" if key == "model" else style_of(key)  # net benefit's column, not a name
        return Cell(value.estimate, style, (value.low, value.high))
    return value if isinstance(value, Cell) else Cell(value, style_of(key))


def flattened(row: Any) -> dict[str, Any]:
    """A named tuple in which an interval x has become x, x_low and x_high."""
    flat: dict[str, Any] = {}
    for key, value in zip(row._fields, row, strict=True):
        if isinstance(value, Interval):
            flat |= {key: value.estimate, f"{key}_low": value.low, f"{key}_high": value.high}
        else:
            flat[key] = value
    return flat


def metrics_by_row(rows: Sequence[Any], key: str) -> dict[Any, dict[str, Any]]:
    """Each named tuple's intervals and counts, by its field `key`."""
    return {
        getattr(row, key): {
            name: value
            for name, value in row._asdict().items()
            if name in METRICS or name in ("n_positive", "n_negative", "prevalence")
        }
        for row in rows
    }


def plain_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    """Any list of records under its own column names, with the middle of a long one left out."""
    names = list(rows[0]) if rows else []
    folded = {f"{name}_{side}" for name in names for side in ("low", "high")}
    keys = [name for name in names if name not in folded]
    is_long = len(rows) > 3 * _ROWS_AT_EACH_END
    shown = [*rows[:_ROWS_AT_EACH_END], *rows[-_ROWS_AT_EACH_END:]] if is_long else rows
    cells = [[_plain_cell(row, key) for key in keys] for row in shown]
    if is_long:
        cells.insert(_ROWS_AT_EACH_END, [Cell("...")] * len(keys))
    notes = [f"{len(rows):,} rows"] if is_long else []
    return Table("", [printable(key) for key in keys], cells, notes)


def _plain_cell(row: Mapping[str, Any], key: str) -> Cell:
    limits = (row[f"{key}_low"], row[f"{key}_high"]) if f"{key}_low" in row else None
    return Cell(row[key], _plain_style(key, row[key]), limits)


def _plain_style(key: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, Real):
        return style_of(key) if value is None else "text"
    if key.startswith("threshold"):
        return "threshold"
    style = _STYLES.get(key, "text")
    if style != "text" or key in ("segment", "label", "grade"):
        return style
    return "count" if isinstance(value, Integral) else "figure"

"""Named columns of equal length: every table and curve."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array
from rarescore.report.tables import flattened, plain_table
from rarescore.results.result import Immutable

_SHOWN_ROWS = 10_000


class Table(Immutable):
    """Read-only columns, by name: `table["lift"]` or `table.lift`.

    Its length is its rows, and iterating over it gives a dict for each.

    Examples:
        >>> table = ev.pr_curve()
        >>> table.columns
        ['thresholds', 'recall', 'precision']
    """

    _columns: dict[str, Array]

    def __init__(self, columns: Mapping[str, Any]) -> None:
        vars(self)["_columns"] = {name: _read_only(values) for name, values in columns.items()}

    @classmethod
    def of_rows(cls, rows: Sequence[NamedTuple]) -> Table:
        """From named tuples. An interval x becomes three columns: x, x_low and x_high."""
        flat = list(map(flattened, rows))
        return cls({name: [row[name] for row in flat] for name in (flat[0] if flat else ())})

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return list(self._columns)

    def keys(self) -> list[str]:
        """The columns' names, so that `dict(table)` works.

        Returns:
            The same as `columns`.

        Examples:
            >>> list(dict(table))
            ['thresholds', 'recall', 'precision']
        """
        return self.columns

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            raise KeyError(f"There is no column {name!r}. The columns are {self.columns}.")
        return self._columns[name]

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_") or name not in self._columns:
            raise AttributeError(name)
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.to_dicts())

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def to_dicts(self) -> list[dict[str, Any]]:
        """One dict a row, of plain Python values.

        Returns:
            The rows, in order.

        Examples:
            >>> table.to_dicts()[0]
            {'thresholds': 0.8, 'recall': 0.5, 'precision': 1.0}
        """
        rows = zip(*(values.tolist() for values in self._columns.values()), strict=True)
        return [dict(zip(self._columns, row, strict=True)) for row in rows]

    def to_pandas(self) -> Any:
        """A copy as a pandas DataFrame.

        Returns:
            A frame that may be changed freely.

        Examples:
            >>> table.to_pandas().shape
            (4, 3)
        """
        import pandas as pd

        return pd.DataFrame(self._columns, copy=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._columns,)

    def __repr__(self) -> str:
        from rarescore.render.terminal import table_text

        return (
            table_text(plain_table(self.to_dicts()))
            if len(self) <= _SHOWN_ROWS
            else self._outline()
        )

    def _repr_html_(self) -> str | None:
        from rarescore.render.notebook import table_html

        return table_html(plain_table(self.to_dicts())) if len(self) <= _SHOWN_ROWS else None

    def _outline(self) -> str:
        lines = [f"{name}: {np.array2string(self[name], precision=4)}" for name in self.columns]
        return "\n".join([f"{len(self):,} rows", *lines])


def _read_only(values: Any) -> Array:
    if not isinstance(values, np.ndarray):
        kinds = {type(value) for value in values}
        is_uniform = kinds <= {float, np.float64} or (len(kinds) == 1 and not kinds & {str, bytes})
        values = np.array(values, dtype=None if is_uniform else object)
    view = values.view()
    view.flags.writeable = False
    return view

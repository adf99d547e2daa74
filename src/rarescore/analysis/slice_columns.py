"""The columns that a search can use, and the conditions that each one offers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from rarescore.analysis.model import Model
from rarescore.analysis.statements import Statement, say
from rarescore.arrays import Array, Bools, Floats
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.categories import TooManyValuesError
from rarescore.inputs.checks import LABEL
from rarescore.inputs.rows import Batch
from rarescore.inputs.sample import Sample
from rarescore.inputs.source import folded_text
from rarescore.tally.binning import Binned, binned_alike
from rarescore.tally.crossing import Axis, CrossedTotals, Layout
from rarescore.tally.groups import RowsByGroup
from rarescore.tally.planner import ask, run, together
from rarescore.uncertainty.slices import LEAST_ROWS

# Of the categories with the most positives, so many are searched alone, and so many in pairs.
MOST_ALONE, MOST_PAIRED = 1000, 12


class Condition(NamedTuple):
    """A run of a column's bins, from `first` to `last`."""

    column: Binned
    first: int
    last: int

    def holds(self, batch: Batch) -> Bools:
        codes = batch[self.column.key]
        return (codes >= self.first) & (codes <= self.last)

    def facts(self) -> dict[str, Any]:
        """A `value` of None is the missing one. `above` is left out, and the other ends are in."""
        first, last = self.column.bins[self.first], self.column.bins[self.last]
        is_range = self.column.kind == "number" and isinstance(first.name, str)
        if self.first == self.last and not is_range:
            ends = {"value": first.name}
        elif self.column.kind == "period":
            ends = {"from": first.name, "to": last.name}
        else:
            ends = {"above": first.lower, "up_to": last.upper}
            ends = {key: _plain(end) for key, end in ends.items() if end is not None}
        return {"column": self.column.title, **ends}

    def statement(self) -> Statement:
        facts = self.facts()
        form = "missing" if facts.get("value", 0) is None else "_".join(list(facts)[1:])
        return say(f"slice.{form or 'present'}", **facts)


class Searched(NamedTuple):
    """A column's cells, and its conditions, each with a row of `members` that marks its cells."""

    axis: Axis
    conditions: list[Condition]
    members: Floats


class Feature(NamedTuple):
    title: Any
    alone: Searched
    paired: Searched


class Features(NamedTuple):
    """`left_out` has the reason for each column that is not `used`."""

    sample: Sample
    used: list[Feature]
    left_out: dict[Any, str]


def features_of(
    model: Model,
    columns: Mapping[Any, object],
    bins: int,
    categorical: Collection[Any],
    ranking: Layout,
    *,
    is_recall: bool,
) -> Features:
    if strays := [title for title in categorical if title not in columns]:
        raise InputError(
            f"{option('categorical')} names {quoted(strays[0])}, which is not among the columns "
            "to search. Add it to them."
        )
    left_out = dict(_own_columns(model, columns))
    sample, found = _read(model.sample, columns, bins, categorical, left_out)
    numbers = [column for column in found if column.kind == "number"]
    axes = [(Axis(each.key, tuple(range(len(each.bins))), len(each.bins)),) for each in numbers]
    tables, *counts = run(
        together(
            ask(sample, CrossedTotals(ranking, axes)) if axes else None,
            *(ask(sample, RowsByGroup(each.key, len(each.bins), weighty=True)) for each in found),
        )
    )
    for column, table in zip(numbers, tables or (), strict=True):
        if _follows_score(table[0, :-1].any(-1)):
            left_out[column.title] = "score"
    used = []
    for column, rows in zip(found, counts, strict=True):
        needed = rows[:, int(is_recall) :]
        alone, paired = (
            _searched(column, rows, needed, bins, n) for n in (MOST_ALONE, MOST_PAIRED)
        )
        if not alone.conditions:
            is_id = np.count_nonzero(rows.any(1)) > max(MOST_PAIRED, rows.sum() / (2 * LEAST_ROWS))
            left_out.setdefault(column.title, "identifier" if is_id else "sparse")
        if column.title not in left_out:
            used.append(Feature(column.title, alone, paired))
    return Features(
        sample, used, {title: left_out[title] for title in columns if title in left_out}
    )


def _own_columns(model: Model, columns: Mapping[Any, object]) -> Iterator[tuple[Any, str]]:
    """Within a slice of the label there is one class, and within one of the score no ranking."""
    for key, role in (LABEL, "label"), (model.sample.score, "score"):
        if (name := model.provenance.names.get(key)) is not None:
            yield from ((title, role) for title in columns if _is_named(columns[title], name))


def _is_named(column: object, name: str) -> bool:
    return isinstance(column, str | int) and folded_text(str(column)) == folded_text(name)


def _read(
    sample: Sample,
    columns: Mapping[Any, object],
    bins: int,
    categorical: Collection[Any],
    left_out: dict[Any, str],
) -> tuple[Sample, list[Binned]]:
    """In one reading. An identifier stops it early, is added to `left_out`, and it starts anew."""
    kinds: Any = dict.fromkeys(categorical, "category")
    while wanted := {title: own for title, own in columns.items() if title not in left_out}:
        try:
            (read,), found = binned_alike(
                [sample], [wanted], bins, few=MOST_PAIRED, per="day", kinds=kinds
            )
        except TooManyValuesError as error:
            culprits = [
                title
                for title, column in wanted.items()
                if _is_named(column, error.title) or error.title == f"values of {title}"
            ]
            if not culprits:
                raise
            left_out |= dict.fromkeys(culprits, "identifier")
        else:
            return read, found
    return sample, []


def _follows_score(is_held: Bools) -> bool:
    """Whether a column's bins hold bands of score in turn, as the score under another name does."""
    is_held = is_held[is_held.any(1)]
    first, last = is_held.argmax(1), is_held.shape[1] - 1 - is_held[:, ::-1].argmax(1)
    in_turn = (last[:-1] <= first[1:]).all() or (last[1:] <= first[:-1]).all()
    return bool(in_turn) and len(set(first.tolist())) > 2


def _searched(column: Binned, rows: Array, needed: Array, bins: int, most: int) -> Searched:
    """`rows` are by bin and class, and `needed` those of the classes that the metric needs."""
    missing = len(rows) - 1
    if column.kind == "category":
        largest = np.argsort(-rows[:, 1], kind="stable")[:most]
        cells = [(code, code) for code in sorted(largest[needed[largest].all(1)].tolist())]
        runs = [(place, place) for place in range(len(cells))]
    else:
        cells = _ordered_cells(rows[:-1].sum(1), bins if column.kind == "period" else None)
        runs = list(combinations_with_replacement(range(len(cells)), 2))
        runs.append((len(cells), len(cells)))
        cells.append((missing, missing))
    cell_of = np.full(len(rows), len(cells))
    for place, (first, last) in enumerate(cells):
        cell_of[first : last + 1] = place
    before = np.cumsum([0 * needed[0], *needed], axis=0)
    inside = [before[cells[last][1] + 1] - before[cells[first][0]] for first, last in runs]
    runs = [
        run
        for run, own in zip(runs, inside, strict=True)
        if min(own.min(), (before[-1] - own).min()) >= LEAST_ROWS
    ]
    return Searched(
        Axis(column.key, tuple(cell_of.tolist()), len(cells) + 1),
        [Condition(column, cells[first][0], cells[last][1]) for first, last in runs],
        _members(runs, len(cells) + 1),
    )


def _ordered_cells(rows: Array, groups: int | None) -> list[tuple[int, int]]:
    """The first and last bin of each cell. Days are put in `groups` of about equal size."""
    held = np.flatnonzero(rows)
    if groups is None or len(held) <= MOST_PAIRED:
        return [(code, code) for code in held.tolist()]
    group = (rows.cumsum() - rows / 2)[held] * groups // rows.sum()
    parts = np.split(held, np.flatnonzero(np.diff(group)) + 1)
    return [(int(part[0]), int(part[-1])) for part in parts]


def _members(runs: Sequence[tuple[int, int]], size: int) -> Floats:
    first, last = np.array(runs, int).reshape(-1, 2).T[..., None]
    return ((first <= np.arange(size)) & (np.arange(size) <= last)).astype(float)


def _plain(edge: float) -> float:
    return int(edge) if float(edge).is_integer() and abs(edge) < 2**53 else edge

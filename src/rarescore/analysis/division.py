"""A model's rows divided into segments, by one column or several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rarescore.analysis.model import Model
from rarescore.arrays import Array
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.admission import Provenance, named_columns
from rarescore.inputs.kinds import Kind
from rarescore.inputs.remote import RemoteTable
from rarescore.inputs.sample import Sample
from rarescore.inputs.source import find_column, listed
from rarescore.runtime import in_parallel, on_command_line
from rarescore.tally.binning import MOST_CATEGORIES, Binned, binned, checked_bins
from rarescore.tally.combinations import combined
from rarescore.tally.counting import given_tally
from rarescore.tally.groups import RowsByGroup
from rarescore.tally.planner import ask, in_step, run

CROSSED = " / "
_MOST_CROSSED = 8
_UNNAMED = "segments"


@dataclass(frozen=True, eq=False)
class Division:
    """`whole` has a column `key` of codes, and `counts` the rows by code and class.

    `codes` has those of the segments, which are the ones that hold any row, by name.
    """

    whole: Sample
    provenance: Provenance
    key: str
    counts: Array
    codes: Mapping[Any, int]
    column: str | None

    @cached_property
    def samples(self) -> dict[Any, Sample]:
        """Negatives keep the whole's factor, so a segment's own prevalence is an estimate again."""
        whole, positives = self.whole, self.counts[:, 1].tolist()
        parts = whole.rows.split(self.key, self.counts.sum(1))
        return {
            name: whole.with_columns(
                rows=parts[code], n_positive=positives[code], stated_prevalence=None
            )
            for name, code in self.codes.items()
        }

    @cached_property
    def models(self) -> dict[Any, Model]:
        """A segment with one class has none."""
        each = in_step if isinstance(self.whole.rows.table, RemoteTable) else in_parallel
        tallies = each(given_tally, list(self.samples.values()))
        return {
            name: Model(sample, self.provenance)
            for (name, sample), tally in zip(self.samples.items(), tallies, strict=True)
            if tally.positives and tally.negatives
        }


def divide(model: Model, by: Any, bins: Any, per: str | None) -> tuple[Division, str | None]:
    """Also gives `per` back if the segments are periods, and not periods crossed with more."""
    columns = _columns(model.sample, by)
    sample, found = _binned(model.sample, columns, bins, per)
    each_names = list(map(_names, found))
    if len(found) == 1:
        key, names = found[0].key, each_names[0]
    else:
        sample, key, places = run(combined(sample, found, MOST_CATEGORIES))
        names = [crossed_name(list(map(list.__getitem__, each_names, own))) for own in places]
    counts = run(ask(sample, RowsByGroup(key, len(names))))
    codes: dict[Any, int] = {}
    for code in np.flatnonzero(counts.any(axis=1)).tolist():
        codes[_unused(names[code], codes)] = code
    title = (
        None if list(columns) == [_UNNAMED] and not isinstance(by, str) else crossed_name(columns)
    )
    provenance = replace(model.provenance, n_dropped=0, left_out={})
    division = Division(sample, provenance, key, counts, codes, title)
    if isinstance(sample.rows.table, RemoteTable):  # whose rows a pickle leaves behind
        _ = division.models
    return division, per if len(found) == 1 else None


def crossed_name(parts: Any) -> str:
    return CROSSED.join(map(str, parts))


def _columns(sample: Sample, by: Any) -> dict[Any, Any]:
    """By title. A short list holds columns, unless it has a value for each row."""
    if isinstance(by, list) and 0 < len(by) <= _MOST_CROSSED:
        are_names = all(isinstance(each, str) for each in by)
        is_each_row = len(by) == getattr(sample.rows.table, "count", None)
        if (are_names and not is_each_row) or any(map(_is_column, by)):
            titles = [_title(each, f"column {place}") for place, each in enumerate(by, 1)]
            if len(set(titles)) == len(by):
                return dict(zip(titles, by, strict=True))
            if not are_names:
                raise InputError(f"The columns to cross are {listed(titles)}. Give each once.")
    return named_columns(by, by_name=False) or {_title(by, _UNNAMED): by}


def _is_column(thing: Any) -> bool:
    return hasattr(thing, "__len__") and not isinstance(thing, str | bytes)


def _title(column: Any, otherwise: str) -> str:
    title = column if isinstance(column, str) else getattr(column, "name", None)
    return otherwise if title is None or title == "" else str(title)


def _binned(
    sample: Sample, columns: Mapping[Any, Any], bins: Any, per: str | None
) -> tuple[Sample, list[Binned]]:
    """`per` is for the columns that hold dates or, if none seems to, for the first."""
    keyword = "by_bins" if on_command_line.get() else "bins"
    given = dict.fromkeys(columns, bins)
    if isinstance(bins, Mapping):
        titles, hint = {str(title): title for title in columns}, f"{option(keyword)} must name one."
        given = {titles[find_column(n, list(titles), hint=hint)]: own for n, own in bins.items()}
    own_bins = {
        title: checked_bins(own, keyword) for title, own in given.items() if own is not None
    }
    kinds: dict[Any, Kind] = dict.fromkeys(columns, "category")
    if own_bins or (per is not None and len(columns) > 1):
        kinds = sample.rows.table.kinds(columns)
    if per is not None and "date" not in kinds.values():
        kinds[next(iter(columns))] = "date"
    others = [title for title in own_bins if kinds[title] in ("date", "category")]
    if others and (isinstance(bins, Mapping) or len(others) == len(columns)):
        raise InputError(
            f"{option(keyword)} cuts numbers, and {quoted(others[0])} holds "
            f"{'dates' if kinds[others[0]] == 'date' else 'categories'}. Leave it out."
        )
    return binned(sample, columns, own_bins, per=per, kinds=kinds)


def _names(column: Binned) -> list[Any]:
    names = [each.name for each in column.bins[:-1]]
    return [*names, _unused("(missing)", names)]


def _unused(name: Any, taken: Sequence[Any] | Mapping[Any, Any]) -> Any:
    """The data may use that very text."""
    while name in taken:
        name = f"({name})"
    return name

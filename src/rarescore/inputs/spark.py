"""A Spark DataFrame as a table. Each pass runs on the executors, and only its sums come back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, quoted
from rarescore.inputs.categories import Categories
from rarescore.inputs.checks import (
    CLUSTER,
    COMPLETE,
    GRADE,
    LABEL,
    SCORE,
    Census,
    Checks,
    role_of,
)
from rarescore.inputs.containers import Column
from rarescore.inputs.kinds import Kind, Reading
from rarescore.inputs.labels import LabelRule, folded
from rarescore.inputs.origin import source_changed
from rarescore.inputs.remote import RemoteTable
from rarescore.inputs.rows import Batch, Merge, Names, StoredColumns
from rarescore.inputs.source import find_column
from rarescore.inputs.spark_pass import Raw, run_pass

# The counts around so many take under a megabyte.
_FEW_CUTS = 50_000
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["byte", "short", "integer", "long", "double", "decimal"], "float64"),
    **dict.fromkeys(["date", "timestamp", "timestamp_ntz"], "date"),
    "float": "float32",
    "void": "empty",
}


def column_names(frame: Any, columns: Mapping[str, object]) -> dict[str, str]:
    if not all(isinstance(column, str) for column in columns.values()):
        raise InputError("With a Spark DataFrame, give each column by its name, not as values.")
    return {key: find_column(column, list(frame.columns)) for key, column in columns.items()}


def read_spark(
    frame: Any, checks: Checks
) -> tuple[StoredColumns, Census, dict[str, np.dtype[Any]]]:
    if hasattr(type(frame), "to_spark"):  # pandas on Spark
        frame = frame.to_spark()
    selected = {key: _expression(frame, key, name, checks) for key, name in checks.names.items()}

    def survey(raw: Raw, seed: int) -> tuple[Census, int, dict[str, np.dtype[Any]]]:
        columns, census = checks.run(raw)
        checks.refuse_stray_labels(census)
        return census, _fingerprint(columns), {key: columns[key].dtype for key in raw}

    def merge(first: Any, second: Any) -> Any:
        return first[0] + second[0], first[1] + second[1], first[2]

    found, tasks = run_pass(_narrowed(frame, selected), survey, merge, None, is_small=True)
    census, fingerprint, dtypes = found or (Census(), 0, {})
    cuts = census.complete_rows if checks.classes is not None else np.ravel(census.class_rows)[-1]
    is_small = CLUSTER not in selected and cuts <= _FEW_CUTS
    source = SparkSource(frame, selected, checks, {}, fingerprint % 2**64, tasks, is_small)
    return RemoteTable(source), census, dtypes


def _narrowed(frame: Any, selected: Mapping[str, Any]) -> Any:
    return frame.select([expression.alias(key) for key, expression in selected.items()])


def _expression(frame: Any, key: str, name: str, checks: Checks) -> Any:
    column = frame["`" + name.replace("`", "``") + "`"]
    kind = frame.schema[name].dataType
    if kind.typeName() == "timestamp":  # only Spark knows all its zones' names, such as "PST"
        return column.cast("timestamp_ntz")
    if role_of(key) != SCORE or kind.typeName() != "vectorudt":  # of ML or of MLlib
        return column
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql.functions import when

    first = frame.where(column.isNotNull()).select(column).head()
    if first is not None and len(first[0]) != 2:
        raise InputError(
            f"{quoted(name)} holds vectors of {len(first[0])} values, but a score vector must have "
            "two. Split it into one column a class with vector_to_array."
        )
    pos_label = checks.rule.pos_label
    is_first = folded(pos_label) == 0
    if not (pos_label is None or is_first or LabelRule().is_positive(pos_label)):
        raise InputError(
            f"The vectors in {quoted(name)} do not say which value is for {quoted(pos_label)}. "
            "Use the indexed labels, 0 and 1, or pick the value with vector_to_array."
        )
    return when(column.isNotNull(), vector_to_array(column)[0 if is_first else 1])


@dataclass(frozen=True)
class SparkSource:
    """`later` converts the columns that were added after the first pass."""

    frame: Any
    selected: Mapping[str, Any]
    checks: Checks
    later: Mapping[str, Callable[[Column], Array]]
    fingerprint: int
    tasks: int
    has_small_sums: bool

    def reduce(self, work: Callable[[Batch], Any], merge: Merge) -> Any:
        checks, later = self.checks, self.later

        def of_batch(raw: Raw, seed: int) -> tuple[Any, int]:
            columns, census = checks.run({key: raw[key] for key in checks.names})
            fingerprint = _fingerprint(columns)
            columns |= {key: convert(raw[key]) for key, convert in later.items()}
            return work(Batch(columns.__getitem__, census.rows, seed)), fingerprint

        def merge_both(first: Any, second: Any) -> Any:
            return merge(first[0], second[0]), first[1] + second[1]

        frame = _narrowed(self._live_frame(), self.selected)
        found, _ = run_pass(frame, of_batch, merge_both, self.tasks, is_small=self.has_small_sums)
        if found is None or found[1] % 2**64 != self.fingerprint:
            raise source_changed(None)
        return found[0]

    def kinds(self, columns: Mapping[str, object]) -> dict[str, Kind]:
        names = column_names(self._live_frame(), columns)
        types = {key: self.frame.schema[name].dataType.typeName() for key, name in names.items()}
        return {key: _KINDS.get(name, "category") for key, name in types.items()}

    def with_columns(self, readings: Mapping[str, Reading]) -> tuple[SparkSource, Names]:
        own = column_names(self._live_frame(), {key: each.column for key, each in readings.items()})
        added = {key: _expression(self.frame, key, name, self.checks) for key, name in own.items()}
        coded = {
            key: Categories(own[key], per=each.per, limit=each.limit, trim=False, day_first=None)
            for key, each in readings.items()
            if each.limit
        }
        later = dict(self.later)
        later |= {key: partial(each.converted, trim=False) for key, each in readings.items()}
        names = {}
        for key, values in self._distinct({key: added[key] for key in coded}, coded).items():
            categories = coded[key]
            categories.add(np.arange(len(values)), list(values))
            final, names[key] = categories.settle()
            code_of = dict(zip(categories.seen, final.tolist(), strict=True))
            later[key] = partial(_codes, categories, code_of)
        return replace(self, selected={**self.selected, **added}, later=later), names

    def _distinct(self, selected: Mapping[str, Any], coded: Mapping[str, Categories]) -> Any:
        def values_in(raw: Raw, seed: int) -> dict[str, dict[Any, None]]:
            for key, categories in coded.items():
                categories.add(*categories.values_of(raw[key]))
            return {key: dict.fromkeys(categories.seen) for key, categories in coded.items()}

        def merge(first: Any, second: Any) -> Any:
            return {key: values | second[key] for key, values in first.items()}

        if not selected:
            return {}
        frame = _narrowed(self.frame, selected)
        return run_pass(frame, values_in, merge, self.tasks, is_small=True)[0]

    def _live_frame(self) -> Any:
        if self.frame is None:
            raise InputError(
                "This result was unpickled without its Spark DataFrame, and this question needs "
                "the rows. Evaluate the DataFrame again."
            )
        return self.frame

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "frame": None, "selected": {}}


def _codes(categories: Categories, code_of: Mapping[Any, int], column: Column) -> Array:
    codes, values = categories.values_of(column)
    found = np.array([code_of.get(value, -1) for value in values], np.int32).take(codes)
    if (found < 0).any():
        raise source_changed(None)
    return found


def _fingerprint(columns: Mapping[str, Array]) -> int:
    """A sum that row order cannot change, and other rows almost surely would."""
    complete, total = columns[COMPLETE], len(columns[COMPLETE])
    first = next(values for key, values in columns.items() if role_of(key) in (SCORE, GRADE))
    marked = [first[complete & (columns[LABEL] == 1)]] if LABEL in columns else []
    kept = [values if complete.all() else values[complete] for values in columns.values()]
    for values in kept + marked:
        total += int(values.view(f"u{values.itemsize}").sum(dtype=np.uint64))
    return total

"""A Spark DataFrame as a table. Each pass runs on the executors, and only its sums come back."""

from __future__ import annotations

import operator
import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, quoted
from rarescore.inputs.categories import Categories
from rarescore.inputs.checks import COMPLETE, LABEL, SCORE, Census, Checks, role_of, score_key
from rarescore.inputs.containers import Column, as_column
from rarescore.inputs.labels import LabelRule, folded
from rarescore.inputs.numbers import as_floats
from rarescore.inputs.origin import source_changed
from rarescore.inputs.rows import Batch, Batches, Merge, StoredColumns
from rarescore.inputs.source import find_column

_BATCH_ROWS = 1 << 20
# Every partition sends back its own counts, so their number is held to a few a core.
_PARTITIONS_PER_CORE = 2

Raw = Mapping[str, Column]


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

    census, fingerprint, dtypes = _run(frame, selected, survey, merge) or (Census(), 0, {})
    return SparkTable(frame, selected, checks, {}, fingerprint % 2**64), census, dtypes


def _expression(frame: Any, key: str, name: str, checks: Checks) -> Any:
    from pyspark.ml import functions, linalg
    from pyspark.mllib.linalg import VectorUDT as OlderVector
    from pyspark.sql.functions import when

    column = frame["`" + name.replace("`", "``") + "`"]
    kind = frame.schema[name].dataType
    if kind.typeName() == "timestamp":  # only Spark knows all its zones' names, such as "PST"
        return column.cast("timestamp_ntz")
    if role_of(key) != SCORE or not isinstance(kind, linalg.VectorUDT | OlderVector):
        return column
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
    return when(column.isNotNull(), functions.vector_to_array(column)[0 if is_first else 1])


@dataclass(frozen=True)
class SparkTable:
    """`later` converts the columns that were added after the first pass."""

    frame: Any
    selected: Mapping[str, Any]
    checks: Checks
    later: Mapping[str, Callable[[Column], Array]]
    fingerprint: int
    streamed = True

    def reduce(self, work: Callable[[Batch], Any], merge: Merge, at_least: int = 0) -> Any:
        checks, later = self.checks, self.later

        def of_batch(raw: Raw, seed: int) -> tuple[Any, int]:
            columns, census = checks.run({key: raw[key] for key in checks.names})
            fingerprint = _fingerprint(columns)
            columns |= {key: convert(raw[key]) for key, convert in later.items()}
            return work(Batch(columns.__getitem__, census.rows, seed)), fingerprint

        def merge_both(first: Any, second: Any) -> Any:
            return merge(first[0], second[0]), first[1] + second[1]

        found = _run(self._live_frame(), self.selected, of_batch, merge_both)
        if found is None or found[1] % 2**64 != self.fingerprint:
            raise source_changed(None)
        return found[0]

    def prepared(self, prepare: Callable[[Batch], Mapping[str, Array]], at_least: int) -> Batches:
        return _PreparedEachPass(self, prepare)

    def regrouped(self, view: Callable[[Batch], Batch], key: str, n: int) -> None:
        return None

    def with_numbers(self, key: str, column: object, what: str) -> StoredColumns:
        return self._with(key, self._select(key, column), partial(as_floats, what=what))

    def with_categories(
        self, key: str, column: object, what: str, *, per: str | None, limit: int
    ) -> tuple[StoredColumns, list[Any]]:
        expression = self._select(key, column)
        categories = Categories(str(column), per=per, limit=limit, trim=False, day_first=None)

        def values_in(raw: Raw, seed: int) -> dict[Any, None]:
            categories.add(*categories.values_of(raw[key]))
            return dict.fromkeys(categories.seen)

        values = list(_run(self.frame, {key: expression}, values_in, operator.or_))
        categories.add(np.arange(len(values)), values)
        final, names = categories.settle()
        code_of = dict(zip(categories.seen, final.tolist(), strict=True))
        return self._with(key, expression, partial(_codes, categories, code_of)), names

    def _select(self, key: str, column: object) -> Any:
        name = column_names(self._live_frame(), {key: column})[key]
        return _expression(self.frame, key, name, self.checks)

    def _with(self, key: str, expression: Any, convert: Callable[[Column], Array]) -> StoredColumns:
        selected, later = {**self.selected, key: expression}, {**self.later, key: convert}
        return replace(self, selected=selected, later=later)

    def _live_frame(self) -> Any:
        if self.frame is None:
            raise InputError(
                "This result was unpickled without its Spark DataFrame, and this question needs "
                "the rows. Evaluate the DataFrame again."
            )
        return self.frame

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "frame": None, "selected": {}}


@dataclass(frozen=True)
class _PreparedEachPass:
    table: Batches
    prepare: Callable[[Batch], Mapping[str, Array]]

    def reduce(self, work: Callable[[Batch], Any], merge: Merge, at_least: int = 0) -> Any:
        prepare = self.prepare
        return self.table.reduce(lambda batch: work(Batch(prepare(batch).__getitem__, 0)), merge)


def _codes(categories: Categories, code_of: Mapping[Any, int], column: Column) -> Array:
    codes, values = categories.values_of(column)
    found = np.array([code_of.get(value, -1) for value in values], np.int32).take(codes)
    if (found < 0).any():
        raise source_changed(None)
    return found


def _fingerprint(columns: Mapping[str, Array]) -> int:
    """A sum that row order cannot change, and other rows almost surely would."""
    complete, total = columns[COMPLETE], len(columns[COMPLETE])
    first = columns[score_key(0)]
    marked = [first[complete & (columns[LABEL] == 1)]] if LABEL in columns else []
    kept = [values if complete.all() else values[complete] for values in columns.values()]
    for values in kept + marked:
        total += int(values.view(f"u{values.itemsize}").sum(dtype=np.uint64))
    return total


def _run(
    frame: Any, selected: Mapping[str, Any], work: Callable[[Raw, int], Any], merge: Merge
) -> Any:
    """Merge `work` over the batches of every partition, in order; None if there are no rows."""
    keys = list(selected)

    def on_partition(pieces: Iterator[Any]) -> Iterator[Any]:
        import pyarrow as pa
        from pyspark import TaskContext

        context = TaskContext.get()
        partition = context.partitionId() if context else 0
        results = (
            work(
                {key: as_column(table[key], f"{role_of(key)}s") for key in keys},
                partition << 24 | place,
            )
            for place, table in enumerate(_joined(pieces))
        )
        try:
            first = next(results, None)
            result = None if first is None else reduce(merge, results, first)
        except InputError as error:
            result = error
        yield pa.record_batch([pa.array([pickle.dumps(result)], pa.binary())], ["result"])

    narrow = frame.select([expression.alias(key) for key, expression in selected.items()])
    cores = frame.sparkSession.sparkContext.defaultParallelism
    rows = narrow.coalesce(_PARTITIONS_PER_CORE * cores).mapInArrow(on_partition, "result binary")
    results = [pickle.loads(row.result) for row in rows.collect()]
    for result in results:
        if isinstance(result, InputError):
            raise result
    results = [result for result in results if result is not None]
    return reduce(merge, results) if results else None


def _joined(pieces: Iterator[Any]) -> Iterator[Any]:
    """Spark hands over some 10,000 rows at a time, too few to be worth a search for every cut."""
    import pyarrow as pa

    held, rows = [], 0
    for piece in pieces:
        held.append(piece)
        if (rows := rows + piece.num_rows) >= _BATCH_ROWS:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if rows:
        yield pa.Table.from_batches(held)

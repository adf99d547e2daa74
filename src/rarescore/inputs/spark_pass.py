"""One pass over a Spark DataFrame, by the means that classic and Connect sessions both have.

Each task sums its own batches. The executors then merge those sums, neighbours first and always in
order, so that the driver receives one however many tasks there were.
"""

from __future__ import annotations

import io
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import groupby
from typing import Any

import pyarrow as pa

from rarescore.errors import InputError, quoted
from rarescore.inputs.checks import role_of
from rarescore.inputs.containers import Column, as_column
from rarescore.inputs.rows import Merge
from rarescore.inputs.sample import Answers

_BATCH_ROWS = 1 << 20
# Every task has its own counts to merge, so their number is held to a few a core.
_TASKS_PER_CORE = 2
# So few sums are fetched sooner than another stage could start.
_MOST_FETCHED, _MOST_SMALL_FETCHED = 4, 16
_MERGED_AT_ONCE = 32
# A sum travels in pieces, because Spark limits the size of a row and of a message.
_PIECE_BYTES = 1 << 20
_PIECES = "place long, piece long, content binary"

Raw = Mapping[str, Column]
Work = Callable[[Raw, int], Any]


def run_pass(
    frame: Any, work: Work, merge: Merge, tasks: int | None, *, is_small: bool = False
) -> tuple[Any, int]:
    """`work` merged over all batches, or None if there are no rows, and the number of tasks.

    `tasks` is that number from an earlier pass. It shapes the merging, and cannot change the rows.
    `is_small` says that each task's sum is expected to be.
    """
    from pyspark.errors import PythonException

    if context := getattr(frame.sparkSession, "sparkContext", None):  # Connect has none
        most = _TASKS_PER_CORE * context.defaultParallelism
        frame, tasks = frame.coalesce(most), most if tasks is None else tasks
    merging = _shipped(merge)
    sums = frame.mapInArrow(partial(_sum_rows, _shipped(work), merging), _PIECES)
    left = _MERGED_AT_ONCE if tasks is None else tasks
    if left <= (_MOST_SMALL_FETCHED if is_small else _MOST_FETCHED):
        left = 1
    while left > 1:
        left = -(-left // _MERGED_AT_ONCE)
        group = (sums["place"] / _MERGED_AT_ONCE).cast("long")
        gathered = sums.repartition(left, group) if left > 1 else sums.repartition(1)
        sums = gathered.sortWithinPartitions("place", "piece").mapInArrow(
            partial(_merge_sums, merging, _MERGED_AT_ONCE if left > 1 else None), _PIECES
        )
    try:
        pieces = sorted(map(tuple, sums.collect()))
    except PythonException as error:
        if not (absent := re.search(r"ModuleNotFoundError: No module named '(\w+)", str(error))):
            raise
        raise InputError(
            f"Python on Spark's executors cannot import {quoted(absent[1])}. Install it there, "
            "with the same release of rarescore as here: as a library of the cluster, or in the "
            "environment that PYSPARK_PYTHON names."
        ) from error
    found, tasks = _merged(merge, pieces)
    if isinstance(found, InputError):
        raise found
    return found, tasks


def _shipped(function: Any) -> bytes:
    """Without what earlier passes found, which is large and of no use to an executor."""
    from pyspark.cloudpickle import Pickler

    class Forgetful(Pickler):
        def reducer_override(self, thing: Any) -> Any:
            return (Answers, ()) if type(thing) is Answers else super().reducer_override(thing)

    Forgetful(file := io.BytesIO()).dump(function)
    return file.getvalue()


def _sum_rows(working: bytes, merging: bytes, batches: Iterator[Any]) -> Iterator[Any]:
    from pyspark import TaskContext

    context, work = TaskContext.get(), pickle.loads(working)
    place = context.partitionId() if context else 0

    def results() -> Iterator[Any]:
        for number, table in enumerate(_joined(batches)):
            raw = {key: as_column(table[key], f"{role_of(key)}s") for key in table.column_names}
            yield work(raw, place << 24 | number)

    return _in_pieces(place, (_total(pickle.loads(merging), results()), 1))


def _merge_sums(merging: bytes, at_once: int | None, batches: Iterator[Any]) -> Iterator[Any]:
    """Merge each run of `at_once` places, or all of them."""
    merge = pickle.loads(merging)
    pieces = (
        tuple(value.as_py() for value in row)
        for batch in batches
        for row in zip(*batch.columns, strict=True)
    )
    for place, group in groupby(pieces, lambda row: row[0] // at_once if at_once else 0):
        yield from _in_pieces(place, _merged(merge, group))


def _merged(merge: Merge, pieces: Iterable[tuple[Any, ...]]) -> tuple[Any, int]:
    """The total of the sums in these ordered pieces, and how many tasks it stands for."""
    tasks = []

    def results() -> Iterator[Any]:
        for _, own in groupby(pieces, lambda row: row[0]):
            result, count = pickle.loads(b"".join(row[2] for row in own))
            tasks.append(count)
            if isinstance(result, InputError):
                raise result
            if result is not None:
                yield result

    return _total(merge, results()), sum(tasks)


def _total(merge: Merge, results: Iterator[Any]) -> Any:
    """An InputError is returned, so that Spark does not try again and bury it in a trace."""
    try:
        first = next(results, None)
        return None if first is None else reduce(merge, results, first)
    except InputError as error:
        return error


def _in_pieces(place: int, result: Any) -> Iterator[Any]:
    content = pickle.dumps(result)
    for start in range(0, len(content), _PIECE_BYTES):
        piece = content[start : start + _PIECE_BYTES]
        yield pa.record_batch({"place": [place], "piece": [start], "content": [piece]})


def _joined(batches: Iterator[Any]) -> Iterator[Any]:
    """Spark hands over some 10,000 rows at a time, too few to be worth a search for every cut."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + batch.num_rows) >= _BATCH_ROWS:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if rows:
        yield pa.Table.from_batches(held)

"""The one way in: whatever the user holds becomes checked rows, or a clear error."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.checks import (
    CLUSTER,
    COMPLETE,
    COUNT,
    LABEL,
    WEIGHT,
    Census,
    Checks,
    role_of,
    score_key,
)
from rarescore.inputs.containers import library_of
from rarescore.inputs.frames import Frame, open_source
from rarescore.inputs.labels import LabelRule
from rarescore.inputs.local import LocalTable
from rarescore.inputs.names import plain_name
from rarescore.inputs.origin import Origin
from rarescore.inputs.rows import Rows, StoredColumns, equals
from rarescore.inputs.sample import Sample, Scale
from rarescore.inputs.spool import MEMORY_BUDGET, Spool
from rarescore.inputs.store import Store


@dataclass(frozen=True)
class Provenance:
    """What was evaluated, for every output to state. `names` has the columns' names by key."""

    names: Mapping[str, str]
    file: str | None = None
    paths: tuple[Path, ...] = ()
    n_dropped: int = 0
    pos_label: Any = None
    neg_label: Any = None


@dataclass(frozen=True)
class Admitted:
    """A sample for each score column, all on the same rows."""

    samples: list[Sample]
    provenance: Provenance
    class_rows: Array


def admit(
    labels: object,
    scores: Sequence[object],
    *,
    data: object = None,
    pos_label: Any = None,
    direction: str = "higher",
    sample_weight: object = None,
    cluster: object = None,
    count: object = None,
    missing: str = "error",
    classes: Sequence[Any] | None = None,
    labelled: bool = True,
    borrow: bool = False,
) -> Admitted:
    """With `classes`, the label column holds codes into them. With `borrow`, nothing is copied."""
    _check_choice("direction", direction, ("higher", "lower"))
    _check_choice("missing", missing, ("error", "drop"))
    if np.ndim(pos_label):
        raise InputError(f"{option('pos_label')} must be one label, not {pos_label!r}.")
    columns = {LABEL: labels} if labelled else {}
    columns |= {score_key(model): column for model, column in enumerate(scores)}
    extras = {WEIGHT: sample_weight, CLUSTER: cluster, COUNT: count}
    columns |= {key: column for key, column in extras.items() if column is not None}

    table: StoredColumns
    if library_of(data) == "pyspark":
        from rarescore.inputs.spark import column_names, read_spark

        origin = Origin()
        checks = _checks(column_names(data, columns), origin, pos_label, classes)
        table, census, dtypes = read_spark(data, checks)
    else:
        source = None if data is None else open_source(data, borrow=borrow)
        origin = Origin(source).aligned(columns)
        names = {key: name for key in columns if (name := origin.name_of(columns[key])) is not None}
        checks = _checks(names, origin, pos_label, classes)
        table, census, dtypes = _read_local(origin, columns, checks, borrow)

    checks.refuse_stray_labels(census, is_whole=True)
    checks.refuse_faults(census, drop_missing=missing == "drop")
    pair = checks.rule.settle(census.labels) if labelled and classes is None else (None, None)
    if labelled and classes is None and not census.class_rows.all():
        raise InputError(
            "There is only one class left once the rows with missing values are dropped. "
            "Fill in the other class's values."
        )
    filters = (partial(equals, COMPLETE, True),) if census.left_out else ()
    rows = Rows(table, census.complete_rows, filters, stored=census.rows - census.left_out)
    if not labelled:
        rows = rows.derive(LABEL, _no_positives)
    samples = [
        Sample(
            rows,
            score_key(model),
            Scale(dtypes[score_key(model)], lower=direction == "lower"),
            n_positive=int(census.class_rows[1]),
            weight=WEIGHT if WEIGHT in columns else None,
            cluster=CLUSTER if CLUSTER in columns else None,
            count=COUNT if COUNT in columns else None,
        )
        for model in range(len(scores))
    ]
    file = plain_name(origin.source.name) if origin.source else None
    provenance = Provenance(checks.names, file, origin.paths, census.dropped, *pair)
    return Admitted(samples, provenance, census.class_rows)


def _check_choice(keyword: str, value: object, choices: tuple[str, str]) -> None:
    if not isinstance(value, str) or value not in choices:
        first, second = map(quoted, choices)
        raise InputError(f"{option(keyword, value)} is not valid; use {first} or {second}.")


def _no_positives(batch: Any) -> Array:
    return np.zeros(batch.size, bool)


def _checks(
    names: Mapping[str, str], origin: Origin, pos_label: object, classes: Sequence[Any] | None
) -> Checks:
    title = f"column {quoted(names[LABEL])}" if LABEL in names else "y_true"
    return Checks(LabelRule(pos_label, origin.in_file, title, origin.hint), names, classes)


def _read_local(
    origin: Origin, columns: Mapping[str, object], checks: Checks, borrow: bool
) -> tuple[StoredColumns, Census, dict[str, np.dtype[Any]]]:
    store = Store(checks, Spool(MEMORY_BUDGET) if origin.streamed else Spool())
    # Nobody else holds what was read from a file, so that needs no copy either.
    private = columns if borrow else checks.names if origin.in_file else ()
    for raw in origin.read(columns, {key: f"{role_of(key)}s" for key in columns}):
        store.append(raw, private)
    if isinstance(origin.source, Frame) and not borrow:
        origin.source.watch_all_but(checks.names.values())
    table = LocalTable.of(store, origin)
    return table, store.census, {key: column.dtype for key, column in table.columns.items()}


def named_columns(given: Any, *, by_name: bool) -> dict[Any, Any] | None:
    """Columns by name from a dict, a frame or, if `by_name`, a list of names; else None."""
    if isinstance(given, Mapping):
        return {plain_name(name): column for name, column in given.items()}
    if by_name and isinstance(given, list | tuple):
        names = [name for name in given if isinstance(name, str | int)]
        return {plain_name(name): name for name in names} if len(set(names)) == len(given) else None
    if library_of(given) and hasattr(given, "columns"):
        names = getattr(given, "column_names", given.columns)
        if len(set(names)) < len(names):
            raise InputError("Two score columns have the same name. Rename one of them.")
        return {plain_name(name): given[name] for name in names}
    return None

"""The one way in: whatever the user holds becomes checked rows, or a clear error."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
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
    LISTED,
    WEIGHT,
    Census,
    Checks,
    role_of,
    score_key,
)
from rarescore.inputs.containers import library_of
from rarescore.inputs.frames import Frame, open_source
from rarescore.inputs.grades import Grades, checked_order
from rarescore.inputs.labels import LabelRule
from rarescore.inputs.local import LocalTable
from rarescore.inputs.names import plain_name
from rarescore.inputs.origin import Origin
from rarescore.inputs.rows import Rows, StoredColumns, equals
from rarescore.inputs.sample import Sample, Scale
from rarescore.inputs.source import find_column
from rarescore.inputs.spool import MEMORY_BUDGET, Spool
from rarescore.inputs.store import Store
from rarescore.options import check_choice


@dataclass(frozen=True)
class Provenance:
    """What was evaluated, for every output to state. `names` and `grades` are by column key.

    `left_out` counts, by reason, the rows left out for anything but a missing value.
    """

    names: Mapping[str, str]
    file: str | None = None
    paths: tuple[Path, ...] = ()
    n_dropped: int = 0
    pos_label: Any = None
    neg_label: Any = None
    where: Mapping[str, list[Any]] = field(default_factory=dict)
    left_out: Mapping[str, int] = field(default_factory=dict)
    grades: Mapping[str, Grades] = field(default_factory=dict)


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
    neg_label: Any = None,
    other_labels: str = "error",
    direction: str = "higher",
    directions: Sequence[str] = (),
    orders: Sequence[Any] = (),
    sample_weight: object = None,
    cluster: object = None,
    count: object = None,
    more: Mapping[str, object] = {},
    missing: str = "error",
    classes: Sequence[Any] | None = None,
    labelled: bool = True,
    awaits_labels: bool = False,
    borrow: bool = False,
) -> Admitted:
    """With `classes`, the label column holds codes into them. With `borrow`, nothing is copied.

    `orders` has each score column's grades or None, and `directions` may give each its own.
    `more` has further columns of numbers, by key. With `awaits_labels`, a row may lack its label.
    """
    directions = directions or [direction] * len(scores)
    for each in directions:
        check_choice("direction", each, ("higher", "lower"))
    check_choice("missing", missing, ("error", "drop"))
    rule = _label_rule(pos_label, neg_label, other_labels)
    stated = {model: checked_order(own) for model, own in enumerate(orders) if own is not None}
    keys = [score_key(model, is_graded=model in stated) for model in range(len(scores))]
    grades = {keys[model]: own for model, own in stated.items()}
    columns = {LABEL: labels} if labelled else {}
    columns |= dict(zip(keys, scores, strict=True))
    extras = {WEIGHT: sample_weight, CLUSTER: cluster, COUNT: count, **more}
    columns |= {key: column for key, column in extras.items() if column is not None}

    table: StoredColumns
    if library_of(data) == "pyspark":
        from rarescore.inputs.spark import column_names, read_spark

        origin = Origin()
        checks = _checks(column_names(data, columns), origin, rule, classes, grades)
        checks = replace(checks, awaits_labels=awaits_labels)
        table, census, dtypes = read_spark(data, checks)
    else:
        source = None if data is None else open_source(data, borrow=borrow)
        if awaits_labels and (with_unlabelled := getattr(source, "with_unlabelled", None)):
            source = with_unlabelled()
        if classes is None and (is_listed := _telling_negatives(source, labels)):
            columns[LISTED] = is_listed
        origin = Origin(source).aligned(columns)
        names = {key: name for key in columns if (name := origin.name_of(columns[key])) is not None}
        checks = _checks(names, origin, rule, classes, grades)
        checks = replace(checks, awaits_labels=awaits_labels)
        table, census, dtypes = _read_local(origin, columns, checks, borrow)

    checks.refuse_stray_labels(census, is_whole=True)
    left_out = dict(getattr(origin.source, "left_out", {}))
    checks.refuse_faults(census, drop_missing=missing == "drop", is_cut=any(left_out.values()))
    is_binary = labelled and classes is None
    if is_binary and awaits_labels and not census.unlisted:
        checks.rule.refuse_lone_positives(census.labels)
    pair = checks.rule.settle(census.labels, census.unlisted) if is_binary else (None, None)
    if is_binary and not census.class_rows.all():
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
            key,
            Scale(dtypes[key], lower=own == "lower"),
            n_positive=int(census.class_rows[1]),
            weight=WEIGHT if WEIGHT in columns else None,
            cluster=CLUSTER if CLUSTER in columns else None,
            count=COUNT if COUNT in columns else None,
        )
        for key, own in zip(keys, directions, strict=True)
    ]
    file = plain_name(origin.source.name) if origin.source else None
    left_out["other_labels"] = census.other_labels
    provenance = Provenance(
        checks.names, file, origin.paths, census.dropped, pair[0], pair[1],
        dict(getattr(origin.source, "where", None) or {}),
        {reason: rows for reason, rows in left_out.items() if rows}, census.grades,
    )  # fmt: skip
    return Admitted(samples, provenance, census.class_rows)


def _label_rule(pos_label: Any, neg_label: Any, other_labels: str) -> LabelRule:
    check_choice("other_labels", other_labels, ("error", "drop", "negative"))
    for keyword, label in ("pos_label", pos_label), ("neg_label", neg_label):
        if label is not None and np.ndim(label):
            raise InputError(f"{option(keyword)} must be one label, not {label!r}.")
    if neg_label is not None and neg_label == pos_label:
        raise InputError(f"{quoted(neg_label)} is given as both classes. Name two labels.")
    return LabelRule(pos_label, neg_label=neg_label, others=other_labels)


def _telling_negatives(source: Any, labels: object) -> str | None:
    """The column that tells which rows a joined truth lacks, if those are negatives."""
    is_asked = isinstance(labels, str | int) and getattr(source, "absent_are_negative", False)
    return source.listed_beside(labels) if is_asked else None


def _no_positives(batch: Any) -> Array:
    return np.zeros(batch.size, bool)


def _checks(
    names: Mapping[str, str],
    origin: Origin,
    rule: LabelRule,
    classes: Sequence[Any] | None,
    grades: Mapping[str, Grades],
) -> Checks:
    title = f"column {quoted(names[LABEL])}" if LABEL in names else "y_true"
    rule = rule._replace(in_file=origin.in_file, title=title, hint=origin.hint)
    return Checks(rule, names, classes, grades)


def _read_local(
    origin: Origin, columns: Mapping[str, object], checks: Checks, borrow: bool
) -> tuple[StoredColumns, Census, dict[str, np.dtype[Any]]]:
    store = Store(checks, Spool(MEMORY_BUDGET) if origin.streamed else Spool())
    # Nobody else holds what was read from a file, so that needs no copy either.
    private = columns if borrow else checks.names if origin.in_file else ()
    store.append_each(origin.read(columns, {key: f"{role_of(key)}s" for key in columns}), private)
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
            twin = next(name for name, times in Counter(names).items() if times > 1)
            raise InputError(f"Two columns are named {quoted(twin)}. Rename one of them.")
        return {plain_name(name): given[name] for name in names}
    return None


def for_each(keyword: str, value: Any, names: Sequence[Any], usual: Any) -> list[Any]:
    """One value for all the models, or a dict that has it for some of them, as a list."""
    if not isinstance(value, Mapping):
        return [value] * len(names)
    spelled = list(map(str, names))
    hint = f"{option(keyword)} must name one of the models."
    own = {find_column(name, spelled, hint=hint): each for name, each in value.items()}
    return [own.get(name, usual) for name in spelled]

"""Check one batch of raw columns, and add up what the checks found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.clusters import cluster_keys
from rarescore.inputs.containers import Column
from rarescore.inputs.grades import Grades, as_places, as_results, own_order
from rarescore.inputs.labels import LabelCounts, LabelRule, described
from rarescore.inputs.numbers import are_weights, as_numbers, either

# Keys of the checked columns. Each model's scores are under SCORE and its number.
LABEL, SCORE, WEIGHT, CLUSTER, COMPLETE = "label", "score", "weight", "cluster", "complete"
# Scores in a stated order are under GRADE. LISTED tells the rows that a joined truth has.
COUNT, GRADE, LISTED = "count", "grade", "listed"
# Where labels are awaited, this tells the rows that have none yet.
BLANK = "blank"

# Floats hold such totals exactly, with room to spare.
MOST_COUNTED_ROWS = 10**13


def score_key(model: int, *, is_graded: bool = False) -> str:
    return f"{GRADE if is_graded else SCORE} {model}"


def role_of(key: str) -> str:
    return key.partition(" ")[0]


class Faults(NamedTuple):
    rows: int
    first: int


@dataclass
class Census:
    """`class_rows` counts complete rows: negatives then positives, or one entry a class.

    `rows`, `left_out` and `faults` are of rows as stored. The others count each as often as its
    count says.
    """

    rows: int = 0
    class_rows: Any = 0
    labels: LabelCounts = field(default_factory=dict)
    faults: dict[tuple[str, str], Faults] = field(default_factory=dict)
    left_out: int = 0
    dropped: int = 0
    other_labels: int = 0
    unlisted: int = 0
    grades: dict[str, Grades] = field(default_factory=dict)

    def note(self, fault: str, key: str, rows: Bools | None) -> None:
        if rows is not None and rows.any():
            self.faults[fault, key] = Faults(int(np.count_nonzero(rows)), int(rows.argmax()))

    def __add__(self, later: Census) -> Census:
        labels = self.labels | {
            label: self.labels.get(label, 0) + rows for label, rows in later.labels.items()
        }
        faults = dict(self.faults)
        for kind, (rows, first) in later.faults.items():
            earlier = faults.get(kind, Faults(0, self.rows + first))
            faults[kind] = Faults(earlier.rows + rows, earlier.first)
        if any(self.grades.get(key, own) != own for key, own in later.grades.items()):
            raise InputError(f"The parts order their grades differently. Add {option('order')}.")
        return Census(
            self.rows + later.rows, self.class_rows + later.class_rows, labels, faults,
            self.left_out + later.left_out, self.dropped + later.dropped,
            self.other_labels + later.other_labels, self.unlisted + later.unlisted,
            self.grades | later.grades,
        )  # fmt: skip

    @property
    def complete_rows(self) -> int:
        return int(self.class_rows.sum()) if self.rows else 0

    def refuse_too_many(self) -> None:
        if self.complete_rows > MOST_COUNTED_ROWS:
            raise InputError(
                f"The counts add up to more than the limit of {MOST_COUNTED_ROWS:,} rows. "
                "Check that the column holds numbers of rows."
            )


@dataclass(frozen=True)
class Checks:
    """`names` gives the user's name of each column that has one, by key.

    Where it `awaits_labels`, a row whose label is missing, or one to drop, is kept as `BLANK`.
    """

    rule: LabelRule
    names: Mapping[str, str]
    classes: Sequence[Any] | None = None
    orders: Mapping[str, Grades] = field(default_factory=dict)
    awaits_labels: bool = False

    def run(self, raw: Mapping[str, Column]) -> tuple[dict[str, Array], Census]:
        census = Census(rows=len(next(iter(raw.values())).values))
        columns, incomplete = {}, None
        counts = absent = None
        if COUNT in raw:
            columns[COUNT], counts, incomplete = _read_counts(raw[COUNT], census)
            absent = counts == 0
        if (others := self._other_rows(raw)) is not None and not self.awaits_labels:
            census.other_labels = _rows_in(others, counts)
            absent = either(absent, others)
        for key, column in raw.items():
            if key != COUNT:
                columns[key], missing = self._convert(key, column, census, counts, absent)
                if key == LABEL and LISTED in raw:
                    is_listed = raw[LISTED].values
                    columns[key], census.unlisted = columns[key] & is_listed, _rows_in(~is_listed)
                    missing = None if missing is None else missing & is_listed
                if key == LABEL and self.awaits_labels:
                    blank, missing = either(missing, others), None
                    columns[BLANK] = np.zeros(census.rows, bool) if blank is None else blank
                if missing is not None and absent is not None:
                    missing = missing & ~absent
                census.note("missing", key, missing)
                incomplete = either(incomplete, missing)
        if incomplete is not None:
            census.dropped = _rows_in(incomplete, counts)
        incomplete = either(incomplete, absent)
        if incomplete is None:
            columns[COMPLETE] = np.broadcast_to(True, census.rows)
        else:
            columns[COMPLETE] = ~incomplete
            census.left_out = int(np.count_nonzero(incomplete))
        census.class_rows = self._count_classes(columns, incomplete, counts)
        return columns, census

    def _convert(
        self, key: str, column: Column, census: Census, counts: Floats | None, absent: Bools | None
    ) -> tuple[Array, Bools | None]:
        if key == LABEL:
            if self.classes is None:
                labels, missing, census.labels = self.rule.read(column)
            else:
                labels, missing, census.labels = self.rule.read_classes(column, self.classes)
            if counts is not None:
                census.labels = self.rule.tabulate(column, counts)[3]
            return labels, missing
        if key == CLUSTER:
            return cluster_keys(column, trim=self.rule.in_file)
        if role_of(key) in (SCORE, GRADE):
            if grades := self.orders.get(key) or own_order(column):
                census.grades[key] = grades
                title = f"Column {quoted(self.names[key])}" if key in self.names else "y_score"
                return as_places(
                    column._replace(missing=either(column.missing, absent)), grades, title
                )
            if results := as_results(column):
                return results
        values, missing = as_numbers(column, f"{role_of(key)}s")
        if key == WEIGHT and not are_weights(values):
            known = True if missing is None else ~missing
            census.note("negative", key, (values < 0) & known)
            census.note("infinite", key, (values == np.inf) & known)
        return values, missing

    def _other_rows(self, raw: Mapping[str, Column]) -> Bools | None:
        if self.rule.others != "drop" or LABEL not in raw:
            return None
        if self.classes is None:
            return self.rule.other_rows(raw[LABEL])
        places, missing, _ = self.rule.read_classes(raw[LABEL], self.classes)
        return (places < 0) & (True if missing is None else ~missing)

    def _count_classes(
        self, columns: Mapping[str, Array], incomplete: Bools | None, counts: Floats | None
    ) -> Array:
        if counts is not None:
            codes = columns[LABEL] + np.intp(1) if LABEL in columns else np.ones(len(counts), int)
            classes = 2 if self.classes is None else len(self.classes)
            totals = np.bincount(codes, counts * columns[COMPLETE], classes + 1)[1:]
            return np.minimum(totals, MOST_COUNTED_ROWS + 1).astype(np.int64)
        if LABEL not in columns:
            return np.array([np.count_nonzero(columns[COMPLETE]), 0])
        labels = columns[LABEL] if incomplete is None else columns[LABEL][~incomplete]
        if self.classes is not None:
            return np.bincount(labels + 1, minlength=len(self.classes) + 1)[1:]
        positives = np.count_nonzero(labels)
        return np.array([len(labels) - positives, positives])

    def refuse_stray_labels(self, census: Census, *, is_whole: bool = False) -> None:
        """Refuse labels that are wrong whatever follows. Only a whole census's counts are shown."""
        if self.classes is None:
            self.rule.refuse_many(census.labels, is_whole=is_whole)
            return
        if self.rule.others == "drop":
            return
        known = self.rule.places(self.classes)
        strays = {
            label: rows
            for label, rows in census.labels.items()
            if self.rule.meaning(label) not in known
        }
        if strays:
            found = described(strays, with_rows=is_whole)
            raise InputError(
                f"{self.rule.title} holds {found}, with no score column. Give one "
                f"score column a class, and name the classes in that order with "
                f"{option('labels')}. If the columns are rival models, use compare. "
                f"{self.rule.hint}".strip()
            )

    def refuse_faults(self, census: Census, *, drop_missing: bool, is_cut: bool = False) -> None:
        """Rows are numbered among those kept, where a filter or a join `is_cut` some out."""
        if not census.rows:
            raise InputError("There are no rows. Check the data, and any filter applied to it.")
        for (fault, key), (rows, first) in census.faults.items():
            if fault == "missing" and drop_missing:
                continue
            column = f" in {quoted(self.names[key])}" if key in self.names else ""
            place = f"data row {first + 1:,}" if self.rule.in_file else f"position {first}"
            place += " of those kept" * is_cut
            cure = (
                f"Fill them in, or drop those rows with {option('missing', 'drop')}."
                if fault == "missing"
                else "Counts must be whole numbers, zero or more. For rows that were sampled, "
                f"use {option('sample_weight')}."
                if key == COUNT
                else "Weights must be finite, and zero or more."
            )
            raise InputError(
                f"Found {rows:,} {fault} {role_of(key)}{'s' if rows > 1 else ''}{column}, "
                f"the first at {place}. {cure}"
            )
        census.refuse_too_many()
        if not census.complete_rows and census.other_labels:
            raise InputError(
                f"No rows are left once other labels are dropped: {self.rule.title} holds "
                f"{described(census.labels)}. Name the labels that you want."
            )
        if not census.complete_rows and not census.dropped:
            raise InputError("There are no rows: every count is 0. Check the column of counts.")
        if not census.complete_rows:
            raise InputError("There are no rows left once those with missing values are dropped.")


def _rows_in(rows: Bools, counts: Floats | None = None) -> int:
    return int(np.count_nonzero(rows) if counts is None else counts[rows].sum())


def _read_counts(column: Column, census: Census) -> tuple[Array, Floats, Bools | None]:
    """The counts as given; as floats, with 1 for any that is at fault; and the missing rows."""
    values, missing = as_numbers(column, "counts")
    counts = values.astype(np.float64)
    if missing is not None:
        counts[missing] = 1
    census.note("missing", COUNT, missing)
    for fault, rows in (
        ("negative", counts < 0),
        ("infinite", counts == np.inf),
        ("fractional", counts != np.floor(counts)),
    ):
        census.note(fault, COUNT, rows)
        counts[rows] = 1
    return values, np.minimum(counts, MOST_COUNTED_ROWS + 1), missing

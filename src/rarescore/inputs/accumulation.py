"""Mini-batches, each checked as it comes, kept as one table of rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from rarescore.arrays import Array
from rarescore.errors import InputError
from rarescore.inputs.admission import Provenance
from rarescore.inputs.checks import CLUSTER, COUNT, LABEL, WEIGHT, Census, Checks, role_of
from rarescore.inputs.clusters import mixed
from rarescore.inputs.condensing import LEAST_ITEM_ROWS, condensed, scores_repeat
from rarescore.inputs.containers import as_column, two_class_cure
from rarescore.inputs.labels import LabelRule, described, is_conventional_pair
from rarescore.inputs.local import LocalTable
from rarescore.inputs.origin import Origin
from rarescore.inputs.rows import Rows
from rarescore.inputs.sample import Sample, Scale
from rarescore.inputs.spool import Runs, Spool
from rarescore.inputs.store import Store
from rarescore.inputs.tensors import SCORES, MiniBatch

# Small, since training needs the memory, and the system caches the file while it has room.
MEMORY_BUDGET = 32 << 20


class Accumulation:
    """Whatever can fail in a change comes before the first step that alters anything."""

    def __init__(self, pos_label: Any) -> None:
        self.rule = LabelRule(pos_label)
        self.store = Store(Checks(self.rule, {}), Spool(MEMORY_BUDGET))
        # The stored rows of each cluster, by batch. Empty where the rows are independent.
        self.item_rows: list[Array] = []
        self.axes, self.is_one_hot = 0, True
        self._condenses: bool | None = None

    def add(self, batch: MiniBatch) -> None:
        item_rows, size = batch.item_rows, len(batch.columns[LABEL])
        if not size:
            self.store.add([], Census(other_labels=batch.n_ignored))
            return
        raw = {key: as_column(values, f"{role_of(key)}s") for key, values in batch.columns.items()}
        # The rows left once some are ignored are copies already.
        pieces, census = self.store.check(raw, raw if batch.n_ignored else ())
        _refuse_faults(census)
        self._refuse_unlike(census, batch.axes)
        self.store.keep()
        columns = {key: _joined([part for own, part in pieces if own == key]) for key in raw}
        if item_rows is not None:
            if WEIGHT not in columns and self._is_worth_condensing(columns[SCORES], item_rows):
                *counted, item_rows = condensed(columns[LABEL], columns[SCORES], item_rows)
                columns = dict(zip((LABEL, SCORES, COUNT), counted, strict=True))
            self.item_rows.append(item_rows[item_rows > 0])
        census.rows, census.other_labels = len(columns[LABEL]), batch.n_ignored
        self.store.add(list(columns.items()), census)
        self.axes = batch.axes
        self.is_one_hot &= batch.is_one_hot

    def _is_worth_condensing(self, scores: Array, item_rows: Array) -> bool:
        """Decided once: a single batch with counts would slow each pass over all the others."""
        if item_rows.mean() < LEAST_ITEM_ROWS:
            return False
        if self._condenses is None:
            self._condenses = scores_repeat(scores, item_rows)
        return self._condenses

    def extend(self, other: Accumulation) -> None:
        if other.store.census.rows:
            self._refuse_unlike(other.store.census, other.axes)
        self.store.extend(other.store)
        self.item_rows += other.item_rows
        self.axes = self.axes or other.axes
        self.is_one_hot &= other.is_one_hot

    def _refuse_unlike(self, later: Census, axes: int) -> None:
        """Refuse rows that cannot stand beside those so far."""
        if self.axes and axes != self.axes:
            raise InputError(
                f"These labels and scores have {'more' if axes > self.axes else 'fewer'} axes than "
                "the earlier ones, so it is unclear which rows share an item. Keep the first axis "
                "in every batch: squeeze() drops it from a batch of one."
            )
        rule = self.rule
        labels = rule.merged((self.store.census + later).labels)
        found = described(labels, with_rows=False)
        if len(labels) > 2:
            rule._replace(others="drop").refuse_many(labels, is_whole=False)  # continuous ones
            raise InputError(
                f"There are more than two labels: with the earlier batches, y_true holds {found}. "
                "Name one that marks rows to skip with ignore_label=, or pass y == k for class k."
            )
        if len(labels) == 2:
            rule.settle(labels)
        elif rule.pos_label is None and not any(map(self._is_conventional, labels)):
            raise InputError(
                f"The positive label is ambiguous: y_true holds {found}. Name it with pos_label=."
            )

    def _is_conventional(self, label: Any) -> bool:
        rule = self.rule
        return rule.is_positive(label) or rule.is_negative(label) or is_conventional_pair(label, 1)

    def snapshot(self) -> tuple[Sample, Provenance]:
        """The rows so far, which later batches leave alone."""
        census = self.store.census
        if not census.rows:
            raise InputError("There are no rows. Call update with labels that are not ignored.")
        if self.is_one_hot:
            raise InputError(
                "The labels are one-hot, so each row would count once as a positive and once as a "
                f"negative. Pass y[:, 1], with one score for each. {two_class_cure()}"
            )
        pos_label, neg_label = self.rule.settle(census.labels)
        columns = self.store.snapshot(narrow=False)
        if self.item_rows:
            lengths = np.concatenate(self.item_rows)
            columns[CLUSTER] = Runs(mixed(np.arange(len(lengths), dtype=np.uint64)), lengths)
        # What the evaluation works out goes to a spool of its own, and so ends with it.
        table = LocalTable(
            columns, census.rows, _Condensed() if COUNT in columns else Origin(),
            Spool(MEMORY_BUDGET), self.store.checks, streamed=False,
        )  # fmt: skip
        weight, cluster, count = (
            key if key in columns else None for key in (WEIGHT, CLUSTER, COUNT)
        )
        sample = Sample(
            Rows(table, census.complete_rows, stored=census.rows), SCORES,
            Scale(columns[SCORES].dtype), int(census.class_rows[1]),
            weight=weight, cluster=cluster, count=count,
        )  # fmt: skip
        left_out = {"other_labels": census.other_labels} if census.other_labels else {}
        return sample, Provenance({}, pos_label=pos_label, neg_label=neg_label, left_out=left_out)


class _Condensed(Origin):
    def aligned(self, columns: Mapping[str, object]) -> NoReturn:
        raise InputError(
            "These items were kept as counts at each score, so a value for each row cannot be "
            "paired with them. Keep an accumulator for each segment, or flatten the batches."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _Condensed, ()


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _refuse_faults(census: Census) -> None:
    for (fault, key), (rows, _) in census.faults.items():
        cure = (
            "Weights must be finite, and zero or more."
            if key == WEIGHT
            else "To skip a row, give it the ignore_label."
        )
        noun = f"{role_of(key)}{'s' * (rows > 1)}{' (NaN or None)' * (fault == 'missing')}"
        raise InputError(f"This batch has {rows:,} {fault} {noun}, so it was not added. {cure}")

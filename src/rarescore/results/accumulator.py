"""`Accumulator`, which evaluates a model from its mini-batches."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Self

from numpy.typing import ArrayLike

from rarescore.analysis.model import Model
from rarescore.errors import InputError
from rarescore.inputs.accumulation import Accumulation
from rarescore.inputs.containers import as_array
from rarescore.inputs.tensors import mini_batch
from rarescore.results.evaluation import Evaluation
from rarescore.tally.frugal import tally_frugally


class Accumulator:
    """Collects the mini-batches of a validation loop, for exact figures at its end.

    It can be pickled, so that processes can exchange and merge theirs. Past 32 MB, its rows go
    to a temporary file that has no name.

    Args:
        pos_label: The class of concern. Needed unless the labels are a pair such as 1/0.
        ignore_label: The label of rows to skip, such as 255 or -100.

    Raises:
        InputError: Either is not one label, or they are the same.

    Examples:
        >>> acc = Accumulator(ignore_label=255)
        >>> acc.update([0, 0, 255], [0.1, 0.4, 0.9])
        >>> acc.update([1, 1], [0.35, 0.8])
        >>> acc.evaluate().roc_auc
        0.75
    """

    def __init__(self, pos_label: Hashable = None, ignore_label: Hashable = None) -> None:
        self.pos_label = _one_label("pos_label", pos_label)
        self.ignore_label = _one_label("ignore_label", ignore_label)
        if self.pos_label is not None and self.pos_label == self.ignore_label:
            raise InputError("pos_label and ignore_label are the same. Name two labels.")
        self.reset()

    def update(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> None:
        """Add a copy of one batch, which may hold just one class.

        Each value is a row. The values of one item on the first axis are a cluster.

        Args:
            y_true: The true classes: a tensor or array of any shape, on any device.
            y_score: A score for each, of any float type. Axes of length 1 need not match.
            sample_weight: A weight for each, or for each item on the first axis. By default 1.

        Raises:
            InputError: The shapes differ, a value is missing, or there is a third label. Nothing
                of the batch is then added.

        Examples:
            >>> acc = Accumulator()
            >>> acc.update([[0, 1], [0, 0]], [[0.2, 0.9], [0.1, 0.4]])
            >>> acc
            <Accumulator of 4 rows>
        """
        self.rows.add(mini_batch(y_true, y_score, sample_weight, self.ignore_label))

    def merge(self, other: Accumulator) -> Self:
        """Add the batches of another accumulator, which stays as it is.

        Args:
            other: One with the same `pos_label` and `ignore_label`, from any process.

        Returns:
            This accumulator.

        Raises:
            InputError: The two differ in their labels, or only one has clusters.

        Examples:
            >>> one, other = Accumulator(), Accumulator()
            >>> one.update([0, 0], [0.1, 0.4])
            >>> other.update([1, 1], [0.35, 0.8])
            >>> one.merge(other).evaluate().roc_auc
            0.75
        """
        if not isinstance(other, Accumulator) or other is self:
            raise InputError("merge takes one other Accumulator. For a list, call it with each.")
        for name in "pos_label", "ignore_label":
            ours, theirs = getattr(self, name), getattr(other, name)
            if ours != theirs and repr(ours) != repr(theirs):  # NaN differs from itself
                raise InputError(
                    f"One accumulator has {name}={ours!r} and the other {name}={theirs!r}. "
                    "Create both with the same labels."
                )
        self.rows.extend(other.rows)
        return self

    def reset(self) -> None:
        """Forget every batch. Evaluations made earlier keep theirs.

        Examples:
            >>> acc = Accumulator()
            >>> acc.update([0, 1], [0.1, 0.8])
            >>> acc.reset()
            >>> acc
            <Accumulator of 0 rows>
        """
        self.rows = Accumulation(self.pos_label)

    def evaluate(self) -> Evaluation:
        """Evaluate the batches so far.

        Returns:
            An evaluation that later updates, merges and resets leave alone.

        Raises:
            InputError: The batches so far lack a class, or their labels are one-hot.

        Examples:
            >>> acc = Accumulator()
            >>> acc.update([0, 1, 0], [0.1, 0.8, 0.9])
            >>> acc.evaluate().average_precision
            0.5
        """
        sample, provenance = self.rows.snapshot()
        tally_frugally(sample)
        return Evaluation(Model.of(sample, provenance))

    def __repr__(self) -> str:
        return f"<Accumulator of {self.rows.store.census.complete_rows:,} rows>"


def _one_label(keyword: str, label: Hashable) -> Any:
    value = as_array(label, "labels")
    if value.ndim:
        raise InputError(f"{keyword} must be one label, not {label!r}.")
    return value.item()

"""One model's scores on one set of labelled rows: what every pass is given."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rarescore.arrays import Array, Bools, Floats
from rarescore.inputs.checks import LABEL
from rarescore.inputs.rows import Batch, Batches, Rows


@dataclass(frozen=True)
class Scale:
    """Between the user's scores and cuts, on which higher always points to the positive class."""

    dtype: np.dtype[Any]
    lower: bool = False

    def oriented(self, scores: Array) -> Array:
        if scores.dtype != self.dtype:
            with np.errstate(over="ignore"):
                scores = scores.astype(self.dtype)
        if scores.dtype.kind == "b":
            scores = scores.view(np.uint8)
        elif scores.dtype == np.float16:
            scores = scores.astype(np.float32)
        return self._flipped(scores)

    def scores(self, cuts: Array) -> Array:
        """Cuts on the user's scale, where -0.0 is shown as 0.0."""
        return self._flipped(cuts) + 0

    def score(self, cut: Any) -> Any:
        return None if cut is None else self.scores(np.array([cut])).item()

    def _flipped(self, values: Array) -> Array:
        if not self.lower:
            return values
        return -values if values.dtype.kind == "f" else ~values  # negation would overflow

    def cut(self, threshold: float) -> Any:
        """The cut that flags what `threshold` does, or None where no score could be flagged."""
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                return self.oriented(np.array([threshold], self.dtype))[0]
        is_bool = self.dtype.kind == "b"
        least, most = (0, 1) if is_bool else (np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
        if threshold < least if self.lower else threshold > most:
            return None
        inside = min(max(threshold, least), most)
        whole = math.floor(inside) if self.lower else math.ceil(inside)
        return self.oriented(np.array([whole], self.dtype))[0]


class Answers(dict[Any, Any]):
    """What passes have found, by question or by type. It serves every stated prevalence."""

    def __init__(self, *known: Any) -> None:
        super().__init__(*known)
        # These two are large, so they stay in this process.
        self.ranked: Batches | None = None
        self.local: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Answers, (dict(self),)


@dataclass(frozen=True)
class Sample:
    """`score`, `positive`, `weight`, `cluster` and `count` are keys of columns in `rows`.

    A stored row has the weight of all the copies that its count stands for, so sums of weights need
    no more care. Sums of squares and numbers of rows do: see `squared` and `rows_among`.

    With a stated prevalence, each negative's weight is multiplied by `negative_factor`.
    """

    rows: Rows
    score: str
    scale: Scale
    n_positive: int
    positive: str = LABEL
    weight: str | None = None
    cluster: str | None = None
    count: str | None = None
    negative_factor: float = 1.0
    stated_prevalence: float | None = None
    unseen_positive: float = 0.0  # a weight that one could have, which `weight` may not show
    answers: Answers = field(default_factory=Answers, compare=False, repr=False)

    def with_columns(self, **changes: Any) -> Sample:
        """A sample of other rows or columns, of which nothing is known yet."""
        return replace(self, answers=Answers(), **changes)

    @property
    def n_negative(self) -> int:
        return self.rows.count - self.n_positive

    @property
    def is_plain(self) -> bool:
        """Unweighted, independent rows, whose cell counts say all there is to know."""
        return self.weight is None and self.cluster is None

    @property
    def counts_rows(self) -> bool:
        """Every row weighs 1 in the population, so totals are whole numbers."""
        return self.weight is None and self.negative_factor == 1

    @property
    def has_weights(self) -> bool:
        """Stored rows may differ in their given weight, by a weight or a count."""
        return self.weight is not None or self.count is not None

    @property
    def needs_weighing(self) -> bool:
        """`weights` may be other than ones: by a weight, a count or a stated prevalence."""
        return self.has_weights or self.negative_factor != 1

    def scores(self, batch: Batch) -> Array:
        return self.scale.oriented(batch[self.score])

    def positives(self, batch: Batch) -> Bools:
        return batch[self.positive]

    def counts(self, batch: Batch) -> Floats | None:
        return None if self.count is None else np.asarray(batch[self.count], np.float64)

    def rows_among(self, batch: Batch, chosen: Bools) -> int:
        counts = self.counts(batch)
        return int(np.count_nonzero(chosen) if counts is None else counts[chosen].sum())

    def squared(self, batch: Batch, totals: Floats) -> Floats:
        """The sum of squares over each row's copies, which share its total equally."""
        counts = self.counts(batch)
        return totals**2 if counts is None else totals**2 / counts

    def sum_of_squares(self, batch: Batch, totals: Floats) -> Floats:
        """The same, summed along the last axis."""
        counts = self.counts(batch)
        return np.einsum("...i,...i->...", totals, totals if counts is None else totals / counts)

    def weights_of_one(self, batch: Batch) -> Floats | None:
        """The given weight of one copy of each row."""
        return None if self.weight is None else np.asarray(batch[self.weight], np.float64)

    def given_weights(self, batch: Batch) -> Floats | None:
        weights, counts = self.weights_of_one(batch), self.counts(batch)
        if weights is None or counts is None:
            return counts if weights is None else weights
        return weights * counts

    def weights(self, batch: Batch) -> Floats:
        """Each row's weight in the population."""
        given = self.given_weights(batch)
        if self.negative_factor == 1:
            return np.ones(batch.size) if given is None else given
        factors = np.array([self.negative_factor, 1.0]).take(self.positives(batch).view(np.uint8))
        return factors if given is None else given * factors


def on_one_scale(samples: Sequence[Sample], *, narrow: bool = False) -> list[Sample]:
    """Give the samples' scores one type, so that they can be compared with each other.

    With `narrow`, floats take the narrowest of their types, in which 0.1 is one value in all.
    """
    dtypes = {sample.scale.dtype for sample in samples}
    are_floats = all(dtype.kind == "f" for dtype in dtypes)
    dtype = min(dtypes) if narrow and are_floats else np.result_type(*dtypes)
    return [sample.with_columns(scale=replace(sample.scale, dtype=dtype)) for sample in samples]

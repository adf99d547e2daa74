"""Split the rows once, and fit a classifier on each fold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.errors import InputError
from rarescore.inputs.categories import encode
from rarescore.inputs.containers import as_column

# Every fold's model also scores a probe of common rows: all of them, up to this many scores in all.
_MOST_PROBE_SCORES, _SMALLEST_PROBE = 10_000_000, 1000


class Split(NamedTuple):
    """`number` counts from 1, in the splitter's order."""

    number: int
    train: Array
    test: Array


class FoldScores(NamedTuple):
    """One fitted model's scores, with a column a class: of its test rows, and of the probe."""

    tested: Floats
    probe: Floats


@dataclass(frozen=True)
class Folds:
    """`splits` leaves out those of the `total` with one class to train on, or no row to test."""

    labels: Array
    codes: Array
    groups: Array | None
    splits: Sequence[Split]
    total: int

    @classmethod
    def of(cls, X: Any, y: Any, classes: Sequence[Any], cv: Any, groups: Any) -> Folds:
        from sklearn.model_selection import StratifiedGroupKFold, check_cv

        codes = _codes(y, classes)
        rows, ids = np.arange(len(codes)), None if groups is None else np.asarray(groups)
        try:
            if groups is not None and isinstance(cv, Integral):
                cv = StratifiedGroupKFold(cv)
            pairs = check_cv(cv, codes, classifier=True).split(X, codes, groups)
            splits = [Split(n, rows[a], rows[b]) for n, (a, b) in enumerate(pairs, 1)]
        except (ValueError, IndexError) as error:
            raise InputError(f"cv cannot split these rows. {error}") from error
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if n_rows != len(rows):
            raise InputError(f"X has {n_rows:,} rows and y has {len(rows):,}. Give the same rows.")
        _refuse_leaks(splits, None if ids is None else encode(as_column(groups, "groups"))[0])
        kept = [s for s in splits if len(s.test) and len(np.unique(codes[s.train])) > 1]
        if len({code for s in kept for code in np.unique(codes[s.test])}) < len(classes):
            raise InputError(
                "cv leaves a class that no fold can both learn and test. Give a number of folds, "
                "which stratifies them, or a splitter that spreads the rare rows."
            )
        return cls(np.asarray(y).ravel(), codes, ids, kept, len(splits))

    @cached_property
    def trained_per_left_out(self) -> float:
        """The rows that a model learns from, for each row of the other folds that it lacks."""
        is_used = np.zeros(len(self.codes), bool)
        for split in self.splits:
            is_used[split.train] = is_used[split.test] = True
        trained = float(np.mean([len(np.unique(split.train)) for split in self.splits]))
        return trained / (int(is_used.sum()) - trained)

    def scores(
        self, estimators: Sequence[tuple[Any, str]], X: Any, n_jobs: int | None
    ) -> list[list[FoldScores]]:
        """By estimator, then fold. Each estimator comes with the name of its scoring method."""
        from sklearn.utils import indexable
        from sklearn.utils.parallel import Parallel, delayed

        (X,), count = indexable(X), len(self.splits)
        size = max(_MOST_PROBE_SCORES // count, _SMALLEST_PROBE)
        probe = np.sort(np.random.default_rng(0).permutation(len(self.codes))[:size])
        found = Parallel(n_jobs=n_jobs)(
            delayed(_fitted_scores)(
                estimator, method, X, self.labels, self.codes, split, probe, self._routed(estimator)
            )
            for estimator, method in estimators
            for split in self.splits
        )
        return [found[start : start + count] for start in range(0, len(found), count)]

    def _routed(self, estimator: Any) -> dict[str, Any]:
        """A search inside the estimator may ask for the groups too."""
        from sklearn import get_config
        from sklearn.utils.metadata_routing import get_routing_for_object

        if self.groups is None or not get_config()["enable_metadata_routing"]:
            return {}
        wanted = get_routing_for_object(estimator).consumes("fit", ["groups"])
        return dict.fromkeys(wanted, self.groups)


def _codes(y: Any, classes: Sequence[Any]) -> Array:
    codes, names = encode(as_column(y, "labels"))
    places = np.array([classes.index(name) if name in classes else -1 for name in names])[codes]
    if gaps := int((places < 0).sum()):
        raise InputError(
            f"The label is missing in {gaps:,} of the rows, and no classifier can be fitted on "
            "those. Leave them out of X and y."
        )
    return places


def _refuse_leaks(splits: Sequence[Split], groups: Array | None) -> None:
    for number, train, test in splits:
        if np.isin(test, train).any():
            raise InputError(
                f"Fold {number} tests rows that it was trained on, which flatters a model. Give "
                "splits whose two parts share no row."
            )
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(
                "cv puts rows of one group in different folds. Give a number of folds or a "
                "splitter such as StratifiedGroupKFold, or pass the groups as cluster= instead."
            )


def _fitted_scores(
    estimator: Any,
    method: str,
    X: Any,
    labels: Array,
    codes: Array,
    split: Split,
    probe: Array,
    params: Mapping[str, Array],
) -> FoldScores:
    from sklearn.base import clone
    from sklearn.utils import _safe_indexing, get_tags

    _, train, test = split
    if get_tags(estimator).input_tags.pairwise:  # a kernel has a column for each training row
        X = _safe_indexing(X, train, axis=1)
    model, routed = clone(estimator), {key: ids[train] for key, ids in params.items()}
    # The labels as given, since class weights and samplers name them.
    model.fit(_safe_indexing(X, train), labels[train], **routed)
    rows = np.union1d(test, probe)
    scored = X if len(rows) == len(codes) else _safe_indexing(X, rows)
    scores = np.asarray(getattr(model, method)(scored), np.float64)
    if not np.isfinite(scores).all():
        raise InputError(
            f"{type(model).__name__} gives scores that are not finite in fold {split.number}. "
            "Check that its fit converges."
        )
    seen, n_classes = np.unique(codes[train]), codes.max() + 1
    if len(seen) < n_classes:
        if method != "predict_proba":
            raise InputError(
                "One fold holds every row of a class, so its model has no margin for that class. "
                "Give a number of folds, which stratifies them, or merge the rarest classes."
            )
        scores = scores[:, : len(seen)] @ np.eye(n_classes)[seen]
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return FoldScores(scores[rows.searchsorted(test)], scores[rows.searchsorted(probe)])

"""Out-of-fold scores that can be pooled.

A fold with many positives leaves few to train on, so its model scores every row lower, and pooled
scores rank the folds backwards. Each model is therefore moved to the models' common mean score.
The means are taken over the same rows, so folds that truly differ still do.
"""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from rarescore.arrays import Array, Floats, ratio
from rarescore.errors import InputError


def out_of_fold(
    estimator: Any, X: Any, y: Any, method: str, cv: Any, groups: Any, n_jobs: int | None
) -> Floats:
    """Each row's scores from the model that did not see it, laid out as `method` gives them."""
    from sklearn import get_config
    from sklearn.model_selection import StratifiedGroupKFold, check_cv
    from sklearn.preprocessing import LabelEncoder
    from sklearn.utils import indexable
    from sklearn.utils.metadata_routing import get_routing_for_object
    from sklearn.utils.parallel import Parallel, delayed

    if groups is not None and isinstance(cv, Integral):
        cv = StratifiedGroupKFold(cv)
    folds = list(check_cv(cv, y, classifier=True).split(X, y, groups))
    if (np.bincount(np.concatenate([test for _, test in folds]), minlength=len(y)) != 1).any():
        raise InputError(
            "cv must test every row exactly once, as KFold does. Give such a splitter."
        )
    params = {}
    if groups is not None:
        ids = np.asarray(groups)
        if not all(set(ids[test].tolist()).isdisjoint(ids[fit].tolist()) for fit, test in folds):
            raise InputError(
                "cv puts rows of one group in different folds. Give a number of folds or a "
                "splitter such as StratifiedGroupKFold, or pass the groups as cluster= instead."
            )
        if get_config()["enable_metadata_routing"]:  # a search inside may ask for them too
            wanted = get_routing_for_object(estimator).consumes("fit", ["groups"])
            params = dict.fromkeys(wanted, ids)
    (X,), codes = indexable(X), LabelEncoder().fit_transform(y)
    tested, means = zip(
        *Parallel(n_jobs=n_jobs)(
            delayed(_fitted_scores)(estimator, X, codes, method, fit, test, params)
            for fit, test in folds
        ),
        strict=True,
    )
    common = np.mean(means, axis=0)
    scores = np.empty((len(codes), *np.shape(common)))
    for (_, test), own, mean in zip(folds, tested, means, strict=True):
        if method == "predict_proba":  # Bayes' rule, for a change of the classes' prior shares
            odds = ratio(own, mean, undefined=0.0) * common
            scores[test] = ratio(odds, odds.sum(axis=1, keepdims=True))
        else:
            scores[test] = own - mean + common
    return scores


def _fitted_scores(
    estimator: Any, X: Any, codes: Array, method: str, fit: Array, test: Array, params: Any
) -> tuple[Floats, Floats]:
    """One fold's scores, and its model's mean score over all the rows."""
    from sklearn.base import clone
    from sklearn.utils import _safe_indexing, get_tags

    if get_tags(estimator).input_tags.pairwise:  # a kernel has a column for each training row
        X = _safe_indexing(X, fit, axis=1)
    model = clone(estimator)
    model.fit(_safe_indexing(X, fit), codes[fit], **{key: ids[fit] for key, ids in params.items()})
    scores = np.asarray(getattr(model, method)(X), np.float64)
    seen, n_classes = np.unique(codes[fit]), codes.max() + 1
    if len(seen) < n_classes:
        if method != "predict_proba":
            raise InputError(
                "One fold holds every row of a class, so its model has no margin for that class. "
                "Give a number of folds, which stratifies them, or merge the rarest classes."
            )
        scores = scores[:, : len(seen)] @ np.eye(n_classes)[seen]
    # Taken about one row, so that constant scores have exactly their own mean and stay tied.
    return scores[test], scores[0] + (scores - scores[0]).mean(axis=0)

"""The variance of a figure from cross-validation, whose folds share their training rows.

Rows that are tested in one fold are learned from in the others. That adds nothing to the variance
if every fold learns the same ranking, and about doubles it if what they learn is noise. So the
allowance follows the measured instability. Its size was set by simulation: see
docs/methods/folds.md.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rarescore.arrays import Array, Floats, ratio
from rarescore.uncertainty.differences import Contrast
from rarescore.uncertainty.ranking import Estimate

METHOD = "overlap-t"
_LEAST_FACTOR, _PER_INSTABILITY, _MOST_FACTOR = 1.05, 1.8, 2.3
_MOST_RANKED = 2000


def instability(scores: Sequence[Floats], trained_per_left_out: float) -> float:
    """The share of a ranking's variance that is owed to the training rows, by the jackknife.

    `scores` has each fold's model's scores of the same rows.
    """
    step = -(-len(scores[0]) // _MOST_RANKED)
    ranks = np.array([_ranks(own[::step]) for own in scores])
    between, total = ranks.var(axis=0).mean(), ranks.var(axis=1).mean()
    return min(float(ratio(trained_per_left_out * between, total, undefined=0.0)), 1.0)


def _ranks(scores: Floats) -> Array:
    ascending = np.sort(scores)
    return ascending.searchsorted(scores) + ascending.searchsorted(scores, "right")


def overlap_factor(unstable: float) -> float:
    """What the shared training rows multiply a variance by."""
    return min(_LEAST_FACTOR + _PER_INSTABILITY * unstable, _MOST_FACTOR)


def independent_folds(tests: Sequence[Array]) -> float:
    """How many folds with no row in common these are worth: five, for any repeats of five."""
    sizes = np.array([len(test) for test in tests])
    weights = np.bincount(np.concatenate(tests), np.repeat(1 / sizes, sizes)) / len(tests)
    return float((1 / sizes).mean() / np.square(weights).sum())


def mean_of_folds(values: Floats, within: float, freedom: float, scale: float) -> Contrast:
    """The mean of the folds' `values`, whose variance is `scale` times that of one.

    One fold's variance is seen twice: between the folds, which are few, and `within` them from the
    rows, which miss the luck of a fit and any drift. The larger of the two has the more say.
    """
    between = float(values.var(ddof=1))
    if not between + within:
        return Contrast(float(values.mean()), 0.0, freedom)
    parts = np.square([between, within]) / (between + within)
    doubt = (np.square(parts / parts.sum()) / [len(values) - 1, freedom]).sum()  # Satterthwaite's
    return Contrast(float(values.mean()), float(scale * parts.sum()), float(1 / doubt))


def widened(estimate: Estimate, factor: float) -> Estimate:
    """With its measured variance multiplied by `factor`."""
    more = (factor - 1) * estimate.measured
    lower, upper = (s._replace(variance=s.variance + more) for s in estimate[1:3])
    return estimate._replace(
        lower=lower,
        upper=upper,
        null_scale=estimate.null_scale * factor**0.5,
        measured=estimate.measured + more,
    )

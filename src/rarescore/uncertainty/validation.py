"""How far a chosen threshold varies, and how it does on rows that did not choose it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.measures.influence import thinned
from rarescore.measures.thresholds import first_best
from rarescore.tally.counting import tally_of
from rarescore.tally.order import cells_around
from rarescore.tally.planner import run
from rarescore.tally.tally import Cells
from rarescore.uncertainty.bootstrap import MOST_CUTS, Resampler, at_stated_prevalence

_RESAMPLES = 200
_FOLDS, _REPEATS = 10, 20
_AT_CUTS = slice(1, None, 2)


class Trials(NamedTuple):
    """Every candidate's counts in each bootstrap replicate, training set and held-out fold."""

    resampled: Confusion
    training: Confusion
    held_out: Confusion


class CrossValidated(NamedTuple):
    """The range of cuts chosen, in which None flags nothing, and the held-out counts."""

    loosest: Any
    strictest: Any
    counts: Confusion
    priced_counts: Confusion


def validate(
    sample: Sample, priced: Sample, merits: Callable[[Confusion], Floats]
) -> CrossValidated:
    """Repeat the choice on resamples. `priced` has the weights that `merits` is judged on."""
    cuts = thinned(tally_of(priced), MOST_CUTS).cuts
    paired = priced.weight != sample.weight
    trials = _trials(priced, cuts, paired)
    counted = _trials(sample, cuts, paired) if paired else trials
    choices = np.sort(_choices(merits, trials.resampled))
    strictest, loosest = (choices[round(share * (len(choices) - 1))] for share in (0.025, 0.975))
    chosen = _choices(merits, trials.training)[None]

    def pooled(held_out: Confusion) -> Confusion:
        sums = (np.take_along_axis(cell, chosen, axis=0).sum() for cell in held_out)
        return Confusion(*(float(total) / _REPEATS for total in sums))

    return CrossValidated(
        cuts[loosest - 1] if loosest else None,
        cuts[strictest - 1] if strictest else None,
        pooled(counted.held_out),
        pooled(trials.held_out),
    )


def _choices(merits: Callable[[Confusion], Floats], candidates: Confusion) -> Array:
    with np.errstate(all="ignore"):  # a replicate may lack a class
        return first_best(merits(candidates))


def _trials(sample: Sample, cuts: Array, paired: bool) -> Trials:
    key = Trials, sample.negative_factor, sample.stated_prevalence
    if not paired and key in sample.answers.local:
        return sample.answers.local[key]
    cells = run(cells_around(sample, cuts)) if paired else thinned(tally_of(sample), MOST_CUTS)
    resampler = Resampler(sample, cells, seed=0, paired=paired)
    resampled, folds = resampler.bootstrap(_RESAMPLES), resampler.folds(_FOLDS, _REPEATS)
    training = Cells(
        cuts,
        np.maximum(cells.positives[:, None] - folds.positives, 0),
        np.maximum(cells.negatives[:, None] - folds.negatives, 0),
    )
    with np.errstate(all="ignore"):
        replicates = (
            resampled.tally() if paired else at_stated_prevalence(sample, resampled.tally())
        )
    tallies = replicates, training.tally(), folds.tally()
    trials = Trials(*(Confusion.candidates(tally, _AT_CUTS) for tally in tallies))
    if not paired:
        sample.answers.local[key] = trials
    return trials

"""How far a chosen threshold varies, and how it does on rows that did not choose it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Array, Floats, pair
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.measures.influence import thinned
from rarescore.measures.thresholds import first_best
from rarescore.tally.counting import tally_of
from rarescore.tally.order import cells_around
from rarescore.tally.planner import run
from rarescore.tally.tally import Cells
from rarescore.uncertainty.bootstrap import MOST_CUTS, Resampler, at_stated_prevalence
from rarescore.uncertainty.chosen import angle

_RESAMPLES = 200
_FOLDS, _REPEATS = 10, 20
_AT_CUTS = slice(1, None, 2)


class Trials:
    """Every candidate's counts in the sample, in its bootstrap replicates and in its folds."""

    def __init__(self, sample: Sample, cells: Cells, paired: bool) -> None:
        self._cells, self._resampler = cells, Resampler(sample, cells, seed=0, paired=paired)
        replicates = self._resampler.bootstrap(_RESAMPLES).tally()
        with np.errstate(all="ignore"):
            replicates = replicates if paired else at_stated_prevalence(sample, replicates)
        self.cuts = cells.cuts
        self.observed = Confusion.candidates(cells.tally(), _AT_CUTS)
        self.resampled = Confusion.candidates(replicates, _AT_CUTS)

    @cached_property
    def folds(self) -> tuple[Confusion, ...]:
        """The counts of each training set, and of the fold that it holds out."""
        cells, folds = self._cells, self._resampler.folds(_FOLDS, _REPEATS)
        del self._resampler  # its table of groups is large
        training = Cells(
            cells.cuts,
            np.maximum(cells.positives[:, None] - folds.positives, 0),
            np.maximum(cells.negatives[:, None] - folds.negatives, 0),
        )
        return tuple(Confusion.candidates(each.tally(), _AT_CUTS) for each in (training, folds))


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
    counted, trials = _trials_of(sample, priced)
    cuts = trials.cuts
    choices = np.sort(_choices(merits, trials.resampled))
    strictest, loosest = (choices[round(share * (len(choices) - 1))] for share in (0.025, 0.975))
    chosen = _choices(merits, trials.folds[0])[None]

    def pooled(held_out: Confusion) -> Confusion:
        sums = (np.take_along_axis(cell, chosen, axis=0).sum() for cell in held_out)
        return Confusion(*(float(total) / _REPEATS for total in sums))

    return CrossValidated(
        cuts[loosest - 1] if loosest else None,
        cuts[strictest - 1] if strictest else None,
        pooled(counted.folds[1]),
        pooled(trials.folds[1]),
    )


def optimism(
    sample: Sample, priced: Sample, merits: Callable[[Confusion], Floats]
) -> tuple[Floats, Floats]:
    """How far choosing raises each class's flagged share, as an angle, negatives first.

    The first answer is for `sample` and the second for `priced`. Each replicate chooses its own
    cut, where it is compared with the sample.
    """
    both = _trials_of(sample, priced)
    chosen = _choices(merits, both[1].resampled)

    def gap(trials: Trials) -> Floats:
        own = Confusion(*(cell[chosen, np.arange(_RESAMPLES)] for cell in trials.resampled))
        whole = Confusion(*(cell[chosen] for cell in trials.observed))
        gaps = angle(pair(own.fpr, own.recall)) - angle(pair(whole.fpr, whole.recall))
        return np.nan_to_num(gaps).mean(axis=0)  # a replicate may lack a class

    priced_gap = gap(both[1])
    return priced_gap if both[0] is both[1] else gap(both[0]), priced_gap


def _choices(merits: Callable[[Confusion], Floats], candidates: Confusion) -> Array:
    with np.errstate(all="ignore"):  # a replicate may lack a class
        return first_best(merits(candidates))


def _trials_of(sample: Sample, priced: Sample) -> tuple[Trials, Trials]:
    """The trials of both samples, which draw the same rows."""
    paired = priced.weight != sample.weight
    key = Trials, sample.negative_factor, sample.stated_prevalence
    if key not in priced.answers.local:
        cells = thinned(tally_of(priced), MOST_CUTS)
        if paired:
            trials = tuple(
                Trials(each, run(cells_around(each, cells.cuts)), paired)
                for each in (sample, priced)
            )
        else:
            trials = (Trials(sample, cells, paired),) * 2
        priced.answers.local[key] = trials
    return priced.answers.local[key]

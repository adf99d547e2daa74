"""How far the figures of models on the same rows differ, and the variance of that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rarescore.inputs.sample import Sample
from rarescore.measures import influence
from rarescore.measures.ranking import RANKING
from rarescore.measures.roc import roc_auc
from rarescore.tally.counting import tally_of
from rarescore.tally.influence import Influence, covariances, variances
from rarescore.tally.planner import run
from rarescore.tally.sizes import sizes_of
from rarescore.tally.tally import Cells
from rarescore.uncertainty import ranking
from rarescore.uncertainty.bootstrap import replicated
from rarescore.uncertainty.differences import Contrast, influence_for_tests

# Two models may agree on every positive seen and still differ on the next. Each test adds the
# variance of this fraction of one positive on which they do.
_UNSEEN = {"average_precision": 0.25, "pr_auc": 0.25, "ks": 0.9, "recall": 0.75}
# The same for ROC AUC, which needs it only for what an unseen row weighs beyond the usual.
_UNSEEN_IF_HEAVY = {"roc_auc": 0.05}
# The least that held false alarms to their level on graded scores, where it is needed most.
_OF_THE_INTERVALS_ALLOWANCE = 0.7
# Influences are heavy-tailed, so their variance is known less well than a normal sample's.
_FREEDOM_PER_ROW = 2 / 3
# Where two models' influences cancel to less than this share, subtracting loses too many digits.
_NEARLY_ALIKE = 1e-5
_OF_PRECISION = ("average_precision", "pr_auc")


class RankingContrasts:
    """Between any two of the models, on the named metrics. One pass serves all the pairs."""

    def __init__(self, samples: Mapping[Any, Sample], names: Sequence[str]) -> None:
        self._names, self._places = names, {model: place for place, model in enumerate(samples)}
        self._terms = [influence_for_tests(sample, names) for sample in samples.values()]
        self._doubts = [_Doubt.of(sample, names) for sample in samples.values()]
        tallies = map(tally_of, samples.values())
        self._values = [[float(RANKING[n].formula(tally)) for n in names] for tally in tallies]
        self._spreads = None
        if len(samples) > 2:
            both = run(covariances(self._terms)).transpose(1, 2, 0)
            own = both.diagonal().T
            self._spreads = (sums := own[:, None] + own) - 2 * both
            self._are_apart = (self._spreads > _NEARLY_ALIKE * sums).min(axis=-1)

    def between(self, first: Any, second: Any) -> dict[str, Contrast]:
        one, other = pair = self._places[first], self._places[second]
        if self._spreads is not None and self._are_apart[pair]:
            spreads = self._spreads[pair].tolist()
        else:
            spreads = _variances_of_differences(self._terms[one], self._terms[other])
        each = zip(self._names, self._values[one], self._values[other], spreads, strict=True)
        return {
            name: _contrast(name, ours - theirs, variance, self._doubts[one], self._doubts[other])
            for name, ours, theirs, variance in each
        }


class _Doubt(NamedTuple):
    """What one model's rows leave open. `heavy` is the `evidence` where its rows weigh most."""

    evidence: float
    heavy: float
    freedom: float
    from_sampled_negatives: float

    @classmethod
    def of(cls, sample: Sample, names: Sequence[str] = ()) -> _Doubt:
        sizes, variance = sizes_of(sample), 0.0
        if any(name in _OF_PRECISION for name in names):
            # A model may lead only because its worst negative was left out of the sample.
            loss, fraction = ranking.unseen_top_negative(tally_of(sample), sizes)
            variance = _OF_THE_INTERVALS_ALLOWANCE * fraction * loss**2
        evidence = float(sizes.evidence.min())
        heavy = min(evidence, float(sizes.evidence_at_ends.min()))
        return cls(evidence, heavy, float(sizes.freedom), variance)


def _contrast(
    name: str, difference: float, variance: float, first: _Doubt, second: _Doubt
) -> Contrast:
    evidence, heavy = min(first.evidence, second.evidence), min(first.heavy, second.heavy)
    if variance or difference:
        # The second term keeps a handful of rows that all agree from seeming certain.
        variance += _UNSEEN.get(name, 0.0) / heavy**2 + difference**2 / 2 / evidence**2
        variance += _UNSEEN_IF_HEAVY.get(name, 0.0) * (heavy**-2 - evidence**-2)
        if name in _OF_PRECISION:
            variance += (first if difference > 0 else second).from_sampled_negatives
    return Contrast(difference, variance, _freedom(evidence, first.freedom))


def _freedom(evidence: float, of_clusters: float) -> float:
    return max(min(_FREEDOM_PER_ROW * evidence, of_clusters), 1)


def _variances_of_differences(first: Influence, second: Influence) -> list[float]:
    return run(variances([first, second._replace(table=-second.table)])).tolist()


def recall_contrast(first: Sample, second: Sample, budget: float, difference: float) -> Contrast:
    """Of recall when each model flags as much as `budget` allows."""

    def term(sample: Sample) -> Influence:
        cells = Cells.of(tally_of(sample))
        table = influence.of_recall_at_budget(cells, cells.tally(), budget)
        return Influence(sample, cells, influence.for_sample(table, cells, sample)[None])

    one, other = term(first), term(second)
    (variance,) = _variances_of_differences(one, other)
    return _contrast("recall", difference, variance, _Doubt.of(first), _Doubt.of(second))


def cost_contrast(first: Influence, second: Influence, difference: float) -> Contrast:
    """Of total cost, where each influence gives the price of a unit of weight in each cell."""
    (variance,) = _variances_of_differences(first, second)
    sizes = sizes_of(first.sample)
    evidence = float(sizes.evidence[sizes.totals > 0].min(initial=np.inf))
    if variance or difference:
        unseen = sizes.row_weights if sizes.unseen_at_ends is None else sizes.unseen_at_ends.max(0)
        dearest_row = (first.table[0] * unseen * (sizes.totals > 0)).max()
        variance += _UNSEEN["recall"] * dearest_row**2 + difference**2 / 2 / evidence**2
    return Contrast(difference, variance, _freedom(evidence, sizes.freedom))


def paired_delong(first: Sample, second: Sample) -> Contrast:
    (variance,) = _variances_of_differences(
        *(influence_for_tests(each, ["roc_auc"]) for each in (first, second))
    )
    difference = roc_auc(tally_of(first)) - roc_auc(tally_of(second))
    return Contrast(difference, variance, np.inf)


def paired_bootstrap(
    first: Sample, second: Sample, name: str, resamples: int, seed: int
) -> Contrast:
    measure = RANKING[name].formula
    one, other = (
        replicated(each, measure, resamples, seed, paired=True) for each in (first, second)
    )
    difference = measure(tally_of(first)) - measure(tally_of(second))
    return Contrast(difference, float(np.nanvar(one - other, ddof=1)), np.inf)

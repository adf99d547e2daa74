"""Turn a user's rule into a cut."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from rarescore.analysis.budget import Periods, choose_within_budget
from rarescore.analysis.costs import Costs
from rarescore.arrays import Floats
from rarescore.errors import InputError, option
from rarescore.inputs.sample import Sample
from rarescore.measures.confusion import Confusion
from rarescore.measures.thresholds import LIMITS, MAXIMIZED, Prices, first_best, merits
from rarescore.options import checked_amount, checked_share
from rarescore.tally.counting import tally_of
from rarescore.tally.flagging import spread_at, totals_at
from rarescore.tally.order import landmarks
from rarescore.tally.planner import run
from rarescore.uncertainty.guarantee import Bounds
from rarescore.uncertainty.rates import cells_of_share, share_design_effect


@dataclass(frozen=True)
class Choice:
    """A cut, where None flags nothing, and how it came about.

    `merits` is set where the labels chose the cut, so that the choice can be tried out of sample.
    """

    rule: str
    cut: Any
    settings: Mapping[str, Any] = field(default_factory=dict)
    merits: Callable[[Confusion], Floats] | None = None
    periods: Periods | None = None
    date: str | None = None  # the column of those periods, if it has a name


def choose(sample: Sample, costs: Costs | None, given: Mapping[str, Any]) -> Choice:
    """`given` holds the keywords of `Evaluation.choose` that are not None, costs aside."""
    rules = [keyword for keyword in ("maximize", *LIMITS, "max_flagged") if keyword in given]
    _check_keywords(rules, given, has_costs=costs is not None)
    if not rules and costs is not None:
        return _best(costs.sample, "cost", {}, partial(_cheapness, costs.prices))
    (rule,) = rules
    if rule == "maximize":
        return _maximized(sample, given["maximize"], given.get("beta"))
    if rule == "max_flagged":
        budget = checked_amount(rule, given[rule])
        cut, periods = choose_within_budget(sample, budget, given.get("date"), given.get("per"))
        settings = {"target": budget} | ({"per": periods.per} if periods else {})
        date = given["date"] if isinstance(given.get("date"), str) else None
        return Choice(rule, cut, settings, periods=periods, date=date)
    target = checked_share(rule, given[rule], ends=True)
    plain = _limited(sample, rule, target)
    if "confidence" not in given:
        return plain
    return _guaranteed(sample, plain, target, checked_share("confidence", given["confidence"]))


def _check_keywords(rules: list[str], given: Mapping[str, Any], has_costs: bool) -> None:
    known = ("maximize", *LIMITS, "max_flagged", "beta", "confidence", "date", "per")
    if unknown := [keyword for keyword in given if keyword not in known]:
        raise TypeError(f"There is no keyword {unknown[0]!r}. A rule takes {', '.join(known)}.")
    if len(rules) > 1:
        raise InputError(f"Give one rule, not {' and '.join(map(option, rules))}.")
    if not rules and not has_costs:
        choices = ", ".join(map(option, ("maximize", *LIMITS, "max_flagged")))
        raise InputError(
            f"Give a rule: {choices}, or {option('cost_fp')} with {option('cost_fn')}."
        )
    needs = {
        "beta": ["maximize"],
        "confidence": [*LIMITS],
        "date": ["max_flagged"],
        "per": ["date"],
    }
    for keyword, partners in needs.items():
        if keyword in given and not any(partner in given for partner in partners):
            raise InputError(f"{option(keyword)} goes with {' or '.join(map(option, partners))}.")


def _cheapness(prices: Prices, candidates: Confusion) -> Floats:
    return -prices.cost(candidates)


def _best(
    sample: Sample, rule: str, settings: Mapping[str, Any], judge: Callable[[Confusion], Floats]
) -> Choice:
    tally = tally_of(sample)
    place = int(first_best(judge(Confusion.candidates(tally))))
    return Choice(rule, tally.cuts[place - 1] if place else None, settings, judge)


def _maximized(sample: Sample, rule: str, beta: object) -> Choice:
    if rule not in MAXIMIZED:
        raise InputError(f"{option('maximize', rule)} is not valid; use {', '.join(MAXIMIZED)}.")
    if (rule == "f_beta") != (beta is not None):
        raise InputError(f"{option('maximize', 'f_beta')} and {option('beta')} go together.")
    settings = {} if beta is None else {"beta": checked_amount("beta", beta)}
    choice = _best(sample, rule, settings, partial(merits, rule, setting=settings.get("beta", 1.0)))
    if rule != "mcc":
        return choice
    # MCC is undefined for flagging nothing, so a reversed model's best may flag one negative.
    rivals = [run(landmarks(sample))[0], choice.cut]
    values = Confusion.of_totals(np.stack([run(totals_at(sample, c)) for c in rivals], axis=-1)).mcc
    cut = None if np.isnan(values).all() else rivals[int(first_best(values))]
    return Choice(rule, cut, settings, choice.merits)


def _limited(sample: Sample, rule: str, target: float) -> Choice:
    choice = _best(sample, rule, {"target": target}, partial(merits, rule, setting=target))
    if rule == "min_precision" and choice.cut is None:
        candidates = Confusion.candidates(tally_of(sample))
        best = first_best(candidates.precision)
        raise InputError(
            f"No threshold reaches a precision of {target:g}. The best attainable is "
            f"{candidates.precision[best]:.4g}, at a recall of {candidates.recall[best]:.4g}. "
            "Ask for less."
        )
    return choice


def _guaranteed(sample: Sample, plain: Choice, target: float, confidence: float) -> Choice:
    rule, tally, effect = plain.rule, tally_of(sample), 1.0
    rate = LIMITS[rule][0]
    if sample.cluster is not None:
        spread = run(spread_at(sample, plain.cut, run(totals_at(sample, plain.cut))))
        effect = max(share_design_effect(spread, *cells_of_share(rate)), 1.0)
    bounds = Bounds(sample, rule, effect)
    cuts = bounds.passing(target, confidence)
    if not len(cuts):
        raise InputError(
            f"The data cannot support {option(rule, target)} with {100 * confidence:g}% "
            f"confidence. The best attainable at that confidence is "
            f"{bounds.best_promise(confidence):.4g}. Ask for less, or bring more rows."
        )
    best = cuts[first_best(merits(rule, Confusion.at_cuts(tally, cuts), target))]
    return Choice(rule, tally.cuts[best], {"target": target, "confidence": confidence})

"""What errors cost: one price for each kind, or a price for each row."""

from __future__ import annotations

from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rarescore.arrays import Floats, dot, ratio
from rarescore.errors import InputError, option, quoted
from rarescore.inputs.rows import Batch, Rows
from rarescore.inputs.sample import Sample
from rarescore.measures.thresholds import Prices
from rarescore.options import checked_amount
from rarescore.tally.counting import share_negatives
from rarescore.tally.planner import Question, ask, run, together
from rarescore.tally.sizes import sizes_of

PER_ROW = "per row"
_PRICES, _PRICED = "price", "priced weight"


class Costs(NamedTuple):
    """Prices for each row are folded into the weights of `sample`, so the same tally sums them."""

    sample: Sample
    prices: Prices
    settings: dict[str, Any]

    def for_model(self, model: Sample) -> Costs:
        """The same costs for another model on the same rows."""
        if self.sample.weight != _PRICED:
            return self._replace(sample=model)
        return self._replace(sample=self.sample.with_columns(score=model.score, scale=model.scale))


def costs_of(sample: Sample, cost_fp: object, cost_fn: object) -> Costs | None:
    given = {"cost_fp": cost_fp, "cost_fn": cost_fn}
    if cost_fp is None and cost_fn is None:
        return None
    if cost_fp is None or cost_fn is None:
        raise InputError(
            f"Give both {option('cost_fp')} and {option('cost_fn')}: the cost of a false alarm "
            "and that of a missed positive."
        )
    rows, prices = sample.rows, {}
    settings: dict[str, Any] = {}
    for keyword, cost in given.items():
        if isinstance(cost, Real):
            settings[keyword] = prices[keyword] = checked_amount(keyword, cost)
        else:
            rows = rows.with_numbers(keyword, cost, "costs")
            settings[keyword] = cost if isinstance(cost, str) else PER_ROW
    if len(prices) == len(given):
        return Costs(sample, Prices(*prices.values()), settings)

    named = " and ".join(quoted(settings[key]) for key in given if key not in prices)
    priced = _priced(sample, rows, tuple(prices), "cost", named)
    return Costs(priced, Prices(*(prices.get(keyword, 1.0) for keyword in given)), settings)


def valued(sample: Sample, amount: object) -> Sample:
    """The sample in which each positive weighs its amount. Negatives need not have one."""
    if amount is None or isinstance(amount, Real):
        raise InputError(f"{option('value')} takes the amounts: a column's name, or one a row.")
    rows = sample.rows.with_numbers("cost_fn", amount, "amounts")
    named = quoted(amount if isinstance(amount, str) else PER_ROW)
    return _priced(sample, rows, ("cost_fp",), "amount", named)


def _priced(sample: Sample, rows: Rows, flat: tuple[str, ...], what: str, named: str) -> Sample:
    """`rows` has a column for each of the two costs that is not `flat`."""
    rows = rows.derive(_PRICES, partial(_row_prices, sample.positive, flat))
    checked = sample.with_columns(rows=rows)
    amounts = None if "cost_fn" in flat else ask(checked, AmountSums())
    bad, sums = run(together(ask(checked, UnpricedRows()), amounts))
    if bad:
        raise InputError(
            f"The {what} is missing, negative or infinite for {bad:,} of the rows that it applies "
            f"to ({named}). Give each {'an' if what == 'amount' else 'a'} {what} of zero or more."
        )
    rows = rows.derive(_PRICED, partial(_priced_weights, sample.weight))
    # A few positives seldom show how large an amount can be, but all the rows' amounts do.
    ends = None if sample.weight is None else sizes_of(sample).unseen_at_ends
    weight = 1.0 if ends is None else float(ends[:, 1].min())
    unseen = 0.0 if sums is None else weight * ratio(float(sums[1]), float(sums[0]), 0.0)
    # A stated prevalence fixes each class's number of rows, not what they cost.
    priced = sample.with_columns(
        rows=rows, weight=_PRICED, stated_prevalence=None, unseen_positive=unseen
    )
    if "cost_fp" in flat:  # the negatives need no second count: they keep their weights
        share_negatives(priced, sample)
    return priced


class UnpricedRows(Question[int]):
    def of_batch(self, sample: Sample, batch: Batch) -> int:
        prices = batch[_PRICES]
        if 0 <= prices.min(initial=0) <= prices.max(initial=0) < np.inf:
            return 0
        return sample.rows_among(batch, ~((prices >= 0) & (prices < np.inf)))


class AmountSums(Question[Floats]):
    """The sum of `cost_fn` over every row that has one, and of its squares."""

    def of_batch(self, sample: Sample, batch: Batch) -> Floats:
        amounts, counts = batch["cost_fn"], sample.counts(batch)
        if not 0 <= amounts.min(initial=0) <= amounts.max(initial=0) < np.inf:
            amounts = np.where((amounts >= 0) & (amounts < np.inf), amounts, 0.0)
        totals = amounts if counts is None else amounts * counts
        return np.array([totals.sum(), dot(totals, amounts)])


def _row_prices(positive: str, flat: tuple[str, ...], batch: Batch) -> Floats:
    """A class with a `flat` price keeps its weights, which still show how it was sampled."""
    missed, false_alarm = (1.0 if key in flat else batch[key] for key in ("cost_fn", "cost_fp"))
    return np.where(batch[positive], missed, false_alarm)


def _priced_weights(weight: str | None, batch: Batch) -> Floats:
    return batch[_PRICES] if weight is None else batch[_PRICES] * batch[weight]

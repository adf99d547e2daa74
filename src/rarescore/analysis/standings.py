"""What the tests between several models come to, in statements."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rarescore.analysis.findings import about_signal
from rarescore.analysis.model import Model
from rarescore.analysis.pairs import PairTest
from rarescore.analysis.statements import Alarm, Statement, alarms, say
from rarescore.measures.ranking import COMPARED

MOST_NAMES = 4


def standings(
    values: Mapping[Any, float],
    metric: str,
    tests: Sequence[PairTest],
    n_tests: int,
    baseline: Any = None,
) -> Iterator[Statement]:
    """`values` are the models' on the `metric` that orders them, best first.

    The best is held against the baseline or else the runner-up. `n_tests` were corrected for.
    """
    first, *others = (name for name in values if name != baseline)
    second = others.pop(0) if baseline is None else baseline
    if worse := [] if baseline is None else rivals_of(tests, baseline, [first, *others], won=True):
        named = {"models": worse[:MOST_NAMES], "count": len(worse)}
        lost = [test.metric for test in tests if test.better == baseline]
        code = "worse_many" if len(worse) > MOST_NAMES else "worse"
        yield Alarm(f"alarm.{code}", {**named, "metrics": _metrics(lost)})
    plain, versus = ("leaders", "best_challenger") if others else ("two_models", "challenger")
    yield say(
        f"verdict.{plain if baseline is None else versus}",
        count=len(values) - (baseline is not None),
        metric=say(f"metric.{metric}"),
        first=first,
        second=second,
        first_value=_amount(metric, "value", value=values[first]),
        second_value=_amount(metric, "value", value=values[second]),
    )
    own = [test for test in tests if (test.first, test.second) == (first, second)]
    yield from _between(own, n_tests, is_loss_said=first in worse)
    if baseline is None:
        yield from _over_the_rest(first, others, tests)
    elif better := rivals_of(tests, baseline, others, won=False):
        code = "better_many" if len(better) > MOST_NAMES else "better"
        yield say(f"verdict.others_{code}", models=better, count=len(better), total=len(others))
    elif set(others) - set(worse):
        yield say("verdict.no_other_better")


def signal_alarms(ranked: Mapping[Any, Model], baseline: Any = None) -> Iterator[Statement]:
    """Of the best model and the baseline, and of any model that looks leaked."""
    subject = next(name for name in ranked if name != baseline)
    for name, model in ranked.items():
        for finding in about_signal(model):
            if name in (subject, baseline) or finding.code == "perfect_separation":
                yield Alarm("join.label", {"label": name, "text": alarms([finding])[0]})


def rivals_of(tests: Sequence[PairTest], name: Any, others: Sequence[Any], won: bool) -> list[Any]:
    """The others that this model is shown to beat or, unless it `won`, to lose to."""
    decided = [t for t in tests if t.better is not None and name in (t.first, t.second)]
    met = {side for t in decided if (t.better == name) == won for side in (t.first, t.second)}
    return [other for other in others if other in met]


def _over_the_rest(
    leader: Any, others: Sequence[Any], tests: Sequence[PairTest]
) -> Iterator[Statement]:
    beaten, beating = (rivals_of(tests, leader, others, won=won) for won in (True, False))
    metric, *more = _metrics([test.metric for test in tests])
    on = say("metric.any") if more else metric
    if beaten or (others and not beating):
        code = "beats_many" if len(beaten) > MOST_NAMES else "beats" if beaten else "beats_none"
        counts = {"count": len(beaten), "total": len(others)}
        yield say(f"verdict.{code}", model=leader, others=beaten, metric=on, **counts)
    if beating:
        yield say("verdict.beaten", model=leader, others=beating[:MOST_NAMES])


def _between(own: Sequence[PairTest], count: int, is_loss_said: bool) -> Iterator[Statement]:
    first, second = own[0].first, own[0].second
    wins = [
        say("verdict.wins", model=model, metrics=won)
        for model in (first, second)
        if (won := _metrics([test.metric for test in own if test.better == model]))
    ]
    is_said = is_loss_said and len(wins) == 1
    if len(wins) == 2 and is_loss_said:
        wins = wins[:1]
    elif len(wins) == 2:
        wins = [say("join.contrast", first=wins[0], second=wins[1])]
    undecided = [test for test in own if test.better is None]
    # These would pass alone, so their uncorrected ranges leave out zero.
    near = [test for test in undecided if not test.low <= 0 <= test.high]
    if wins and not is_said:
        yield say("verdict.decided", wins=wins)
    if not wins and not near:
        names = [test.metric for test in own]
        code = "undecided" if set(names) == set(COMPARED) else "undecided_on"
        yield say(f"verdict.{code}", metrics=_metrics(names))
    if near:
        yield say("verdict.uncorrected", metrics=_metrics([t.metric for t in near]), count=count)
    ranges = [
        _amount(t.metric, "range", metric=say(f"metric.{t.metric}"), low=t.low, high=t.high)
        for t in undecided or own
        if t not in near
    ]
    if ranges:
        code = "possible" if not wins else "partly_undecided" if undecided else "differences"
        yield say(f"verdict.{code}", first=first, second=second, ranges=ranges)


def _metrics(names: Sequence[str]) -> list[Statement]:
    return [say(f"metric.{name}") for name in dict.fromkeys(names)]


def _amount(name: str, code: str, /, **values: Any) -> Statement:
    """Money is written otherwise than a share."""
    return say(f"verdict.{code}_amount" if name == "cost" else f"verdict.{code}", **values)

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from oracles import cases, scored

import rarescore as rs
from rarescore.inputs.rows import Rows
from rarescore.tally.extent import extent
from rarescore.tally.flagging import Flagged
from rarescore.tally.order import scores_crossing
from rarescore.tally.planner import ask, known, run, together


def test_plans_share_each_pass_and_kept_answers_need_none(monkeypatch):
    y, scores = scored(500)
    sample, passes, visit = rs.evaluate(y, scores).analysis.sample, [], Rows.reduce
    monkeypatch.setattr(Rows, "reduce", lambda *arguments: passes.append(1) or visit(*arguments))

    def at_half_the_top():
        top = (yield from extent(sample)).highest
        return (yield from ask(sample, Flagged(top / 2)))[:2].sum()

    plans = at_half_the_top(), None, together(ask(sample, Flagged(0.1)), known("x")), extent(sample)
    half, nothing, (tenth, given), scores_found = run(together(*plans))
    assert (half, tenth[:2].sum()) == ((scores >= scores.max() / 2).sum(), (scores >= 0.1).sum())
    assert (nothing, given, scores_found.lowest) == (None, "x", scores.min())
    assert run(extent(sample)) == scores_found
    assert len(passes) == 2


@given(cases(), st.lists(st.integers(0, 80), min_size=1, max_size=5))
def test_crossings_are_those_of_a_full_sort(path, monkeypatch, case, halves):
    monkeypatch.setattr("rarescore.tally.order._LANDMARKS_PER_BATCH", 2)
    sample = rs.evaluate(case.y, case.scores, **case.keywords()).analysis.sample
    found = sample.scale.scores(run(scores_crossing(sample, np.array(halves) / 2)))
    scores = case.thresholds()[1:]
    assert found.tolist() == [
        next((score for score in scores if sum(case.counts(score)[:2]) > half / 2), scores[-1])
        for half in halves
    ]

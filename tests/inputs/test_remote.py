"""Passes over a remote table, for which a local one stands in. Spark's own tests are slower."""

import pickle

import numpy as np
import pandas as pd
import pytest
from oracles import scored

import rarescore as rs
from rarescore.inputs import admission, local
from rarescore.inputs.remote import RemoteTable

Y, SCORES = scored(6000, 0.1)
RANDOM = np.random.default_rng(3)
PLACE = RANDOM.integers(0, 24, len(Y))
FRAME = pd.DataFrame(
    {
        "y": Y,
        # The model misses the positives of a quarter of the segments, which are then tested again.
        "score": np.r_[np.nan, np.where(Y & (PLACE % 4 == 0), SCORES / 50, SCORES)[1:]],
        "weight": RANDOM.integers(1, 5, len(Y)),
        "customer": RANDOM.integers(0, 2000, len(Y)),
        "few": PLACE % 12,
        "many": PLACE,
    }
)
DESIGNS = [{}, {"sample_weight": "weight", "cluster": "customer"}, {"count": "weight"}]


def evaluated(**design):
    return rs.evaluate("y", "score", data=FRAME, missing="drop", **design)


def make_remote(monkeypatch):
    """From now on every table is remote. The list gains an item for each pass."""
    passes, reduce = [], local.LocalTable.reduce

    def read(*given):
        table, *rest = read_local(*given)
        return RemoteTable(table), *rest

    read_local = admission._read_local
    monkeypatch.setattr(admission, "_read_local", read)
    monkeypatch.setattr(local.LocalTable, "reduce", lambda *a: passes.append(1) or reduce(*a))
    return passes


def assert_alike(found, expected):
    pd.testing.assert_frame_equal(found.table().to_pandas(), expected.table().to_pandas())
    assert found.findings == expected.findings


@pytest.mark.parametrize("design", DESIGNS, ids=["plain", "weights and clusters", "counts"])
def test_segments_share_their_passes(design, monkeypatch):
    expected = evaluated(**design).by("many")
    assert "weak_segment" in {finding.code for finding in expected.findings}
    passes, taken = make_remote(monkeypatch), []
    for column in "few", "many":
        passes.clear()
        found = evaluated(**design).by(column)
        assert found.findings
        taken.append(len(passes))
    assert 0 < taken[0] == taken[1] < 24
    assert_alike(found, expected)


def test_a_report_takes_no_passes_for_each_segment(monkeypatch):
    passes, taken = make_remote(monkeypatch), []
    for column in "few", "many":
        passes.clear()
        assert evaluated().to_dict(by=column)["segments"]["table"]
        taken.append(len(passes))
    assert taken[0] == taken[1] < 24


def test_a_segment_can_be_split_again_and_pickled(monkeypatch):
    expected = evaluated().by("few")[1].by("many")
    make_remote(monkeypatch)
    found = evaluated().by("few")[1].by("many")
    assert_alike(found, expected)
    assert pickle.loads(pickle.dumps(found))[13].interval() == expected[13].interval()


def test_segments_with_too_many_clusters_take_turns(monkeypatch):
    expected = evaluated(cluster="customer").by("few")
    assert expected.findings
    passes, taken = make_remote(monkeypatch), []
    for room in 6000, 2500:
        monkeypatch.setattr("rarescore.analysis.segment_figures._MOST_CLUSTERS_AT_ONCE", room)
        passes.clear()
        assert_alike(evaluated(cluster="customer").by("few"), expected)
        taken.append(len(passes))
    assert taken[0] < taken[1]


@pytest.mark.parametrize("design", DESIGNS)
def test_features_share_their_passes(design, monkeypatch):
    tables = [own.dropna().assign(x=own.score, z=-own.score) for own in (FRAME[::2], FRAME[1::2])]

    def measured(*features):
        return rs.stability(*tables, score="score", features=features, **design).features

    expected, passes = measured("x", "z", "few"), make_remote(monkeypatch)
    pd.testing.assert_frame_equal(measured("x", "z", "few").to_pandas(), expected.to_pandas())
    for_three = len(passes)
    measured("x")
    assert for_three < 1.2 * (len(passes) - for_three)

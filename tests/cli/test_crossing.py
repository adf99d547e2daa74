"""Options crossed with each other and with the outputs.

A seeded share of the lines runs here. With CROSSING_SEED set to a number, all of that seed's do.
"""

import os
import pickle
import re
from pathlib import Path

import pandas as pd
import pytest
from crossing import COMMANDS, faults, pairwise, wording_faults, write_files
from sklearn.linear_model import LogisticRegression

import rarescore as rs

SEED = os.environ.get("CROSSING_SEED")
pytestmark = pytest.mark.filterwarnings("ignore:.*(font|字型|字体)")
# Drawing takes most of the time, so only some lines get a page, a workbook or a figure.
DRAWN = ["html", "xlsx", "svg"]
DESIGNS = [
    {"sample_weight": "W1", "cluster": "C1"},
    {"count": "N1", "prevalence": 0.004},
    {"y_score": "P1", "direction": "lower", "prevalence": 0.3},
    {"y_score": "G1", "order": ["R1", "R2", "R3", "R4", "R5"], "count": "N1"},
]
WORDS = [("zh-TW", "credit"), ("en", "clinical"), ("zh-CN", None), ("zh-CN", "clinical")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crossing")
    write_files(folder)
    return folder


@pytest.mark.parametrize("command", COMMANDS)
def test_commands(command, files, monkeypatch):
    monkeypatch.chdir(files)
    lines, found = list(pairwise(command, int(SEED or 0))), {}
    for place, line in enumerate(lines if SEED else lines[::4]):
        drawn = DRAWN if SEED else DRAWN[place : place + 1]
        found[line] = faults(line, ["json", "md", *drawn])
    assert {line: each for line, each in found.items() if each} == {}


def results_of(rows, y_score="S1", **design):
    """The results that no command gives, and one that several do."""
    ev = rs.evaluate("Y1", y_score, data=rows, **design)
    earlier = rs.evaluate("Y1", y_score, data=rows[:1200], **design)
    point = earlier.choose(min_recall=0.5)
    yield from (ev, ev.by("K2"), ev.by("D1", per="month"), ev.at(point))
    yield ev.review_band(review=ev.choose(min_recall=0.9), block=ev.choose(min_recall=0.3))
    if y_score == "S1":
        yield ev.calibration(grade="G1")
        yield rs.compare("Y1", ["S1", "S2"], data=rows, **design).swap_set("S1", "S2", approval=0.8)


@pytest.mark.parametrize("place", range(len(DESIGNS)))
def test_results(place, files, monkeypatch):
    monkeypatch.chdir(files)
    paths = [Path(f"result.{ending}") for ending in ["json", "md", *DRAWN * bool(SEED)]]
    for result in results_of(pd.read_parquet("rows.parquet"), **DESIGNS[place]):
        for lang, field in WORDS if SEED else [WORDS[place]]:
            for path in paths:
                result.save(path, lang=lang, field=field)
            methods = result.methods(lang=lang, field=field)
            assert wording_faults(methods, paths, lang != "en") == [], type(result)
        twin = pickle.loads(pickle.dumps(result))
        assert repr(twin) == repr(result)
        assert twin.metrics() == pytest.approx(result.metrics(), nan_ok=True)
        assert all(re.fullmatch(r"[\w-]+", key) for key in result.metrics())


def test_a_worse_learner_is_not_then_called_no_better(files):
    rows = pd.read_parquet(files / "rows.parquet").assign(noise=lambda rows: rows.W1)

    class Blind(LogisticRegression):
        def decision_function(self, X):
            return X["noise"].to_numpy() / 3 + X["S2"].to_numpy()

    learners = {"plain": LogisticRegression(C=100), "blind": Blind()}
    found = rs.compare_classifiers(learners, rows[["P1", "S2", "noise"]] / [100, 1, 1], rows.Y1)
    assert 'Besides ranking worse than "plain", "blind" gives' in found.verdict
    assert "not affected" not in repr(found)

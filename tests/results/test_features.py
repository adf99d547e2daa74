"""The stability of further columns, and of scores between fixed edges."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import chi2_contingency

import rarescore as rs
from rarescore.cli import main

FEATURES = ["income", "age", "region", "opened"]


def sample(seed, rows, *, moved=False):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "pd": random.random(rows),
            "income": random.lognormal(size=rows),
            "age": np.where(random.random(rows) < 0.02 + 0.3 * moved, np.nan, random.random(rows)),
            "region": random.choice(["N", "S", "W"], rows, p=[0.5, 0.3, 0.2] if moved else None),
            "opened": pd.Timestamp(2024, 1, 1) + pd.to_timedelta(random.random(rows) * 90, "D"),
            "n": random.integers(1, 4, rows),
        }
    )


BEFORE, AFTER = sample(0, 3000), sample(1, 2000, moved=True)
DRIFT = rs.stability(BEFORE, AFTER, score="pd", features=FEATURES)


def counts_of(name, edges=None):
    cut = [t[name] if edges is None else pd.cut(t[name], edges) for t in (BEFORE, AFTER)]
    return np.array([own.value_counts(dropna=False).sort_index() for own in cut])


def psi_of(counts):
    before, after = counts / counts.sum(axis=1, keepdims=True)
    return ((after - before) * np.log(after / before)).sum()


def test_indexes_and_p_values_match_pandas_and_scipy():
    rows = {row["feature"]: row for row in DRIFT.features}
    deciles = BEFORE.income.quantile(np.arange(1, 10) / 10, interpolation="lower")
    assert rows["income"]["psi"] == pytest.approx(
        psi_of(counts_of("income", [0, *deciles, np.inf]))
    )
    assert rows["region"]["psi"] == pytest.approx(psi_of(counts_of("region")))
    bins = DRIFT.feature_bins.to_pandas()
    for name, own in bins.groupby("feature"):
        counts = own[["reference_rows", "current_rows"]].to_numpy().T
        assert rows[name]["psi"] == pytest.approx(psi_of(counts))
        assert np.log(rows[name]["p_value"] / chi2_contingency(counts).pvalue) == pytest.approx(
            0, abs=1e-6
        )
    assert bins[bins.feature == "opened"].bin.tolist() == ["2024-01", "2024-02", "2024-03"]


def test_the_verdict_leads_with_the_features_that_moved():
    assert DRIFT.features["feature"][:2].tolist() == ["age", "region"]
    assert DRIFT.features["shift"].tolist() == ["large", "moderate", "small", "small"]
    assert DRIFT.verdict.startswith('2 of 4 features have shifted: "age"')
    assert "missing values went from" in DRIFT.findings[0].message
    assert pickle.loads(pickle.dumps(DRIFT)).metrics()["features_moved"] == 2
    steady = rs.stability(BEFORE, sample(2, 2000), score="pd", features=FEATURES)
    assert "No feature" in steady.verdict


def test_files_and_counts_give_the_figures_of_expanded_frames(tmp_path):
    BEFORE.to_csv(tmp_path / "a.csv", index=False)
    AFTER.to_parquet(tmp_path / "b.parquet")
    keywords = {"score": "pd", "features": FEATURES}
    counted = rs.stability(tmp_path / "a.csv", tmp_path / "b.parquet", count="n", **keywords)
    expanded = rs.stability(*(t.loc[t.index.repeat(t.n)] for t in (BEFORE, AFTER)), **keywords)
    pd.testing.assert_frame_equal(counted.features.to_pandas(), expanded.features.to_pandas())


def of_pair(before, after, **keywords):
    scores = np.zeros(len(before)), np.zeros(len(after))
    return next(iter(rs.stability(*scores, features={"x": (before, after)}, **keywords).features))


def test_a_new_category_is_seen_in_a_small_sample():
    found = of_pair(["old"] * 50_000, ["old"] * 190 + ["new"] * 10)
    assert (found["shift"], found["bin"]) == ("large", "new")


def test_rare_categories_alone_are_no_shift():
    random = np.random.default_rng(0)
    found = of_pair(*(random.integers(300, size=n).astype(str) for n in (20_000, 150)))
    assert (found["psi"] > 0.25, found["psi_low"], found["shift"]) == (True, 0, "unclear")


def test_copies_within_clusters_are_no_evidence():
    random = np.random.default_rng(0)
    values, ids = random.normal(size=(2, 60)).repeat(30, axis=1), np.arange(1800) // 30
    assert of_pair(*values)["shift"] in ("moderate", "large")
    assert of_pair(*values, cluster=(ids, ids))["shift"] == "unclear"


def test_types_and_empty_columns_make_no_false_shift():
    values = np.resize([0.1, 0.2, 0.7], 300)
    assert of_pair(values, values.astype(np.float32))["psi"] == 0
    assert of_pair(np.arange(300) % 3, np.arange(300.0) % 3)["psi"] == 0
    assert of_pair([None] * 300, [None] * 300)["shift"] == "small"
    assert of_pair(np.arange(300.0), [None] * 300)["bin"] is None
    assert of_pair([None] * 300, np.arange(300.0))["shift"] == "large"


def test_fixed_edges_close_the_bins_and_empty_ones_change_nothing():
    drift = rs.stability(BEFORE, AFTER, score="pd", bins=[0.5, 0.1], threshold=0.9)
    assert drift.table["upper"].tolist() == [0.1, 0.5, None]
    assert drift.psi == pytest.approx(psi_of(counts_of("pd", [-1, 0.1, 0.5, 1])))
    wider = rs.stability(BEFORE, AFTER, score="pd", bins=[-2, -1, 0.1, 0.5, 1, 2])
    assert wider.interval().high == pytest.approx(drift.interval().high)


def test_mistakes_are_named():
    with pytest.raises(rs.InputError, match="need score="):
        rs.stability(BEFORE.pd, AFTER.pd, features=["age"])
    with pytest.raises(rs.InputError, match="more than 1,000 categories"):
        of_pair(np.arange(2000).astype(str), ["0"])


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        (["--require", "psi<0.1"], 0),
        (["--require", "features_moved<1"], 1),
        (["--require-each", "psi<0.25"], 1),
        (["--require-each", "psi<5"], 0),
    ],
)
def test_the_command_is_a_gate(rule, status, tmp_path):
    BEFORE.to_csv(first := tmp_path / "a.csv", index=False)
    AFTER.to_csv(second := tmp_path / "b.csv", index=False)
    line = "--score pd --features age,region --features income --bins 0.1,0.5 --json"
    done = CliRunner().invoke(main, ["stability", str(first), str(second), *line.split(), *rule])
    assert done.exit_code == status
    assert [row["feature"] for row in json.loads(done.stdout)["features"]][-1] == "income"


@pytest.mark.parametrize("ending", ["html", "xlsx", "md"])
def test_reports_show_the_features(ending, tmp_path):
    DRIFT.save(path := tmp_path / f"report.{ending}")
    if ending == "xlsx":
        assert "Feature bins" in pd.ExcelFile(path, engine="calamine").sheet_names
    else:
        assert "Stability by feature" in path.read_text(encoding="utf-8")


def test_codes_that_vanish_are_seen_once_they_are_named_as_categories(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.arange(10_000)
    for name, branch in ("before.csv", rows % 100), ("after.csv", rows % 50 * 2):
        pd.DataFrame({"score": rows / 10_000, "branch": branch}).to_csv(name, index=False)
    line = "stability before.csv after.csv --features branch --require features_moved<1"
    runs = [
        CliRunner().invoke(main, (line + more).split()) for more in ("", " --categorical branch")
    ]
    assert [run.exit_code for run in runs] == [0, 1]
    with pytest.raises(rs.InputError, match="not a feature"):
        rs.stability("before.csv", "after.csv", score="score", categorical=["branch"])

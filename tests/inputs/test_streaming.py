import pickle
import tempfile

import numpy as np
import polars as pl
import pyarrow.dataset as ds
import pytest
from oracles import scored

import rarescore as rs
from rarescore.inputs import admission, frames

ROWS = 150_000


@pytest.fixture(scope="module")
def frame():
    y, scores = scored(ROWS, 0.01)
    random = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "y": np.where(y, "yes", "no"),
            "a": pl.Series(scores).scatter([3, 140_000], None),
            "b": (scores * random.random(ROWS)).round(4),
            "weight": random.random(ROWS),
            "customer": np.char.add("customer-", random.integers(0, 9000, ROWS).astype(str)),
            "country": random.choice(["DE", "NA", "TW"], ROWS),
            "day": np.datetime64("2026-01-01") + random.integers(0, 60, ROWS),
            "amount": random.lognormal(4, 1, ROWS),
        }
    )


def everything(data):
    keywords = {"data": data, "missing": "drop", "sample_weight": "weight", "cluster": "customer"}
    models = rs.compare("y", ["a", "b"], **keywords)
    ev = models["a"]
    point = ev.choose(max_flagged=20, date="day", cost_fp=5, cost_fn="amount")
    document = ev.to_dict(threshold=point, by="country", gains=True, calibration=True)
    return document | {"source": None, "tests": models.tests().to_dicts()}


@pytest.fixture(scope="module")
def in_memory(frame):
    return everything(frame)


@pytest.fixture
def spilling(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(admission, "MEMORY_BUDGET", 300_000)
    monkeypatch.setattr(frames, "_STREAM_ROWS", 40_000)
    folder = tmp_path_factory.mktemp("spool")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize("kind", ["csv", "parquet", "lazy", "dataset"])
def test_streams_give_the_figures_of_memory(kind, frame, in_memory, tmp_path, spilling):
    for part, rows in enumerate(frame.iter_slices(60_000)):
        rows.write_parquet(tmp_path / f"{part}.parquet")
    if kind == "csv":
        frame.write_csv(data := tmp_path / "scored.csv")
    else:
        data = {"parquet": str, "lazy": pl.scan_parquet, "dataset": ds.dataset}[kind](tmp_path)
    assert everything(data) == in_memory


def test_a_spooled_result_pickles_whole_and_leaves_no_file(frame, tmp_path, spilling):
    frame.write_parquet(path := tmp_path / "scored.parquet")
    ev = rs.evaluate("y", "b", data=path)
    assert not list(spilling.iterdir())
    path.unlink()
    assert pickle.loads(pickle.dumps(ev)).to_dict(gains=True) == ev.to_dict(gains=True)


def test_whole_numbers_that_turn_to_decimals(tmp_path):
    scores = np.r_[np.arange(1_500_000) % 700, 0.5, 699.5]
    y = np.arange(len(scores)) % 3 == 1
    lines = (f"{int(label)},{score:g}" for label, score in zip(y, scores, strict=True))
    (path := tmp_path / "scored.csv").write_text("y,s\n" + "\n".join(lines))
    ev, expected = (
        rs.evaluate("y", "s", data=data, direction="lower")
        for data in (path, {"y": y, "s": scores})
    )
    assert (ev.roc_auc, ev.at(0.5).flagged) == (expected.roc_auc, expected.at(0.5).flagged)


def test_a_changed_file_is_an_error(frame, tmp_path):
    frame.write_parquet(path := tmp_path / "scored.parquet")
    ev = rs.evaluate("y", "b", data=path)
    frame.reverse().write_parquet(path)
    with pytest.raises(rs.InputError, match="changed"):
        ev.by("country")


def test_arrays_beside_a_stream_must_match_its_length(frame, tmp_path):
    frame.write_parquet(path := tmp_path / "scored.parquet")
    weights = frame["weight"].to_numpy()
    expected = rs.evaluate("y", "b", data=frame, sample_weight="weight").roc_auc
    assert rs.evaluate("y", "b", data=path, sample_weight=weights).roc_auc == expected
    for wrong in weights[:-1], np.r_[weights, 1]:
        with pytest.raises(rs.InputError, match="lengths differ"):
            rs.evaluate("y", "b", data=path, sample_weight=wrong)

"""Further columns as codes, against pandas."""

import operator

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rarescore as rs
from rarescore.inputs.files.source import FileSource
from rarescore.tally.binning import binned

COLUMNS = {name: name for name in ("amount", "visits", "spent", "region", "day", "new")}


@pytest.fixture(scope="module")
def frame():
    rng, n = np.random.default_rng(0), 2000
    columns = {
        "y": rng.random(n) < 0.1,
        "s": rng.random(n),
        "amount": np.where(np.arange(n) < 200, np.nan, rng.normal(size=n)),
        "visits": rng.integers(3, size=n),
        "spent": np.where(rng.random(n) < 0.6, 0, rng.random(n)),
        "region": rng.choice(np.array(["north", "south", None]), n),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(400, size=n), "D"),
        "new": rng.random(n) < 0.5,
    }
    return pd.DataFrame(columns)


def bins_and_codes(data, columns, *bins, **options):
    sample, found = binned(
        rs.evaluate("y", "s", data=data).analysis.sample, columns, *bins, **options
    )
    return {
        each.title: (each, np.array(sample.rows.reduce(codes_of(each.key), operator.add)))
        for each in found
    }


def codes_of(key):
    return lambda batch: batch[key].tolist()


@pytest.mark.parametrize("kind", ["pandas", "csv", "parquet", "lazy"])
def test_every_source_gives_the_same_bins(frame, kind, tmp_path):
    frame.to_csv(tmp_path / "csv.csv", index=False)
    frame.to_parquet(tmp_path / "parquet.parquet")
    data = {"pandas": frame, "lazy": pl.scan_parquet(tmp_path / "parquet.parquet")}
    found = bins_and_codes(data.get(kind, tmp_path / f"{kind}.{kind}"), COLUMNS, per="quarter")
    names = {title: [each.name for each in own.bins] for title, (own, _) in found.items()}
    assert np.array_equal(found["amount"][1], pd.qcut(frame.amount, 5, labels=False).fillna(5))
    for each, code in zip(found["amount"][0].bins[:-1], range(5), strict=True):
        inside = frame.amount.between(each.lower or -np.inf, each.upper or np.inf, "right")
        assert np.array_equal(inside, found["amount"][1] == code)
    assert names["visits"] == [0, 1, 2, None]
    assert names["spent"][0] == 0
    assert np.ptp(np.bincount(found["spent"][1])[1:]) <= 1
    assert names["region"] == ["north", "south", None]
    assert np.array_equal(found["region"][1] == 2, frame.region.isna())
    quarters = frame.day.dt.to_period("Q").astype(str).str.replace("Q", "-Q")
    assert [names["day"][code] for code in found["day"][1]] == quarters.tolist()
    assert found["new"][0].kind == "category"


def test_fixed_edges_are_compared_in_the_type_of_the_column(frame):
    values = np.resize(np.float32([0.1, 0.3, 0.7, np.nan]), len(frame))
    found, codes = bins_and_codes(frame, {"x": values}, [0.1, 0.5])["x"]
    assert [each.name for each in found.bins] == ["<= 0.1", "(0.1, 0.5]", "> 0.5", None]
    assert codes[:4].tolist() == [0, 1, 2, 3]


def test_a_column_of_gaps_has_only_its_missing_rows(frame):
    found, codes = bins_and_codes(frame, {"x": np.full(len(frame), np.nan)})["x"]
    assert {found.bins[code].name for code in codes} == {None}


def test_many_columns_take_one_reading(frame, tmp_path, monkeypatch):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    sample, readings = rs.evaluate("y", "s", data=path).analysis.sample, []
    read = FileSource.batches

    def counted(*arguments):
        yield from read(*arguments)
        readings.append("to the end")

    monkeypatch.setattr(FileSource, "batches", counted)
    binned(sample, COLUMNS)
    assert len(readings) == 1


@pytest.mark.parametrize("kind", ["objects", "csv", "joined"])
def test_a_column_is_judged_by_its_first_values_however_late(kind, tmp_path):
    rows = np.arange(10_200)
    late = pd.DataFrame({"text": np.where(rows % 2, "a", "b"), "number": rows / 2}, dtype=object)
    late = late.where(pd.Series(rows > 10_100), None, axis=0).assign(s=rows)
    late.to_csv(path := tmp_path / "rows.csv", index=False)
    data = {
        "objects": late.assign(y=rows % 2),
        "csv": tmp_path / "labelled.csv",
        "joined": rs.join(path, {"y": rows % 2}),
    }
    data["objects"].to_csv(data["csv"], index=False)
    found = bins_and_codes(data[kind], {"text": "text", "number": "number"})
    assert [each.kind for each, _ in found.values()] == ["category", "number"]

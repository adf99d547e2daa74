"""A column asked for later belongs to the rows that were evaluated, or is refused."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import rarescore as rs
from rarescore.inputs import frames

ROWS = 3000


@pytest.fixture
def frame(random):
    group = random.integers(0, 2, ROWS)
    y = random.random(ROWS) < np.where(group, 0.3, 0.05)
    return pl.DataFrame(
        {
            "id": np.arange(ROWS),
            "y": y,
            "s": pl.Series((random.normal(size=ROWS) + y).round()).scatter([5, 2900], None),
            "g": group,
            "amount": random.integers(1, 9, ROWS) * (1.0 + 9 * group),
            "day": np.datetime64("2026-01-01") + random.integers(0, 5, ROWS) * group,
        }
    )


def later_answers(data):
    ev = rs.evaluate("y", "s", data=data, missing="drop")
    parts = ev.by("g").values()
    return (
        [(part.n_positive, part.roc_auc) for part in parts],
        [part.at(1, cost_fp="id", cost_fn="amount").cost for part in parts],
        ev.choose(max_flagged=200, date="day").periods,
    )


def shuffled(query):
    seeds = itertools.count()
    return query.map_batches(lambda rows: rows.sample(fraction=1, shuffle=True, seed=next(seeds)))


QUERIES = {
    "group_by": lambda query: query.group_by("id").agg(pl.all().max()),
    "unique, sorted": lambda query: query.unique("id").sort("s"),
    "join": lambda query: query.drop("g").join(query.select("id", "g"), on="id"),
    "shuffled": shuffled,
    "shuffled among ties": lambda query: shuffled(query).sort("s", "y"),
    "shuffled at the end": lambda query: pl.concat([query.head(2000), shuffled(query.tail(1000))]),
}


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("scanned", [True, False])
def test_a_query_may_reorder_its_rows(query, scanned, frame, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "_STREAM_ROWS", 700)
    frame.write_parquet(path := tmp_path / "scored.parquet")
    lazy = QUERIES[query](pl.scan_parquet(path) if scanned else frame.lazy())
    assert later_answers(lazy) == later_answers(frame)


def test_a_query_that_gives_other_rows_is_refused(frame, tmp_path):
    frame.drop_nulls().write_parquet(path := tmp_path / "scored.parquet")
    seeds = itertools.count()
    drawn = pl.scan_parquet(path).map_batches(lambda rows: rows.sample(1000, seed=next(seeds)))
    sampled = rs.evaluate("y", "s", data=drawn)
    weights = np.arange(ROWS - 2)
    by_position = rs.evaluate("y", "s", data=shuffled(pl.scan_parquet(path)), sample_weight=weights)
    for ev in sampled, by_position:
        with pytest.raises(rs.InputError, match="changed between two readings"):
            ev.by("g")


SHARING = {
    "dict": dict,
    "dict of polars": lambda columns: {name: pl.Series(part) for name, part in columns.items()},
    "dict of arrow": lambda columns: {name: pa.array(part) for name, part in columns.items()},
    "dict of tables": lambda columns: {
        name: pa.table([part], ["a"]) for name, part in columns.items()
    },
    "pandas": lambda columns: pd.DataFrame(columns, copy=False),
    "arrow-backed pandas": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy": lambda columns: pl.LazyFrame(columns).with_columns(other=1),
    "arrow": pa.table,
    "dataset": lambda columns: ds.dataset(pa.table(columns)),
}


def swap_two(values):
    values[[0, 1]] = values[[1, 0]]


@pytest.mark.parametrize("overwrite", [swap_two, lambda values: values.fill(0)])
@pytest.mark.parametrize("name", ["group", "day", "weight"])
@pytest.mark.parametrize("container", SHARING)
def test_an_overwritten_array_never_changes_an_answer(container, name, overwrite, random):
    rows = np.arange(200)
    columns = {"y": rows % 5 == 0, "s": random.random(200), "group": rows % 2}
    columns |= {"day": (rows % 2).astype("M8[us]"), "weight": rows % 2 + 1.0}
    ev = rs.evaluate("y", "s", data=SHARING[container](columns), sample_weight="weight")
    before = ev.by(name).to_dict()
    overwrite(columns[name])
    try:
        after = ev.by(name).to_dict()
    except rs.InputError as error:
        after = str(error)
    assert after == before or f'behind column "{name}" was overwritten' in after


def test_structured_and_masked_and_coded_columns_are_copied(random):
    rows = np.arange(200)
    records = np.rec.fromarrays([rows % 5 == 0, random.random(200), rows % 2], names="y,s,g")
    numbers, codes, objects = rows % 2, (rows % 2).astype("i1"), (rows % 2).astype(object)
    frame = pd.DataFrame(
        {
            "masked": pd.arrays.IntegerArray(numbers, np.zeros(200, bool)),
            "coded": pd.Categorical.from_codes(codes, [0, 1]),
            "objects": objects,
        },
        copy=False,
    )
    of_records = rs.evaluate("y", "s", data=records)
    of_frame = rs.evaluate(records.y, records.s, data=frame)
    records["g"] = numbers[:] = codes[:] = objects[:] = 0
    assert [list(of_records.by("g")), *(list(of_frame.by(name)) for name in frame)] == [[0, 1]] * 4

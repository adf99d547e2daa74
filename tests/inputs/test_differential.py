"""The same rows give the same document, however they are held."""

import json
import multiprocessing
import os

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import rarescore as rs
from rarescore.inputs import admission, frames

ROWS = 900


def rows(seed):
    """Scores are in 64ths, which every float type holds exactly."""
    random = np.random.default_rng(seed)
    y = (random.random(ROWS) < 0.15).astype(int)
    return pa.table(
        {
            "y": y,
            "s": pa.array(
                (random.integers(1, 44, ROWS) + 20 * y) / 64, mask=random.random(ROWS) < 0.01
            ),
            "weight": random.integers(1, 4, ROWS),
            "customer": random.integers(-20, 100, ROWS),
            "branch": pa.array(random.integers(7, 11, ROWS), mask=random.random(ROWS) < 0.1),
            "amount": random.integers(1, 500, ROWS),
            "day": np.datetime64("2025-10-20") + random.integers(0, 20, ROWS),
        }
    )


NUMBERS = [pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.decimal128(38, 0)]
STORED_AS = {
    "y": [pa.int8(), pa.float64(), pa.string()],
    "s": [pa.float32(), pa.float64()],
    "weight": NUMBERS,
    "customer": [*NUMBERS, pa.string()],
    "branch": [*NUMBERS, pa.string()],
    "amount": NUMBERS,
    "day": [pa.date32(), pa.timestamp("ns"), pa.string()],
}


def mixed_parts(table, seed):
    """Six parts, in which each column goes through all its types."""
    random = np.random.default_rng(seed)
    types = {name: random.permutation(kinds) for name, kinds in STORED_AS.items()}
    bounds = [0, *sorted(random.choice(np.arange(1, ROWS), 5, replace=False)), ROWS]
    for part in range(6):
        schema = pa.schema({name: kinds[part % len(kinds)] for name, kinds in types.items()})
        yield table.slice(bounds[part], bounds[part + 1] - bounds[part]).cast(schema)


def write_arrow(table, path):
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=100)


def write_json(table, path):
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in table.to_pylist()))


WRITERS = {
    "parquet": lambda table, path: pq.write_table(table, path, row_group_size=200),
    "arrow": write_arrow,
    "csv": lambda table, path: pl.from_arrow(table).write_csv(path),
    "csv.gz": lambda table, path: table.to_pandas().to_csv(path, index=False),
    "jsonl": write_json,
    "xlsx": lambda table, path: table.to_pandas().to_excel(path, index=False),
}
IN_MEMORY = {
    "lists": pa.Table.to_pydict,
    "pandas": pa.Table.to_pandas,
    "nullable pandas": lambda table: table.to_pandas().convert_dtypes(),
    "categorical pandas": lambda table: table.to_pandas().astype("category"),
    "arrow-backed pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "records": lambda table: table.to_pandas().to_records(index=False),
    "polars": pl.from_arrow,
    "lazy": lambda table: pl.from_arrow(table).lazy(),
    "chunks": lambda table: pa.concat_tables([table[:10], table[10:]]),
    "reader": lambda table: table.to_reader(max_chunksize=100),
    "duckdb": duckdb.from_arrow,
}
STREAMED = [
    *WRITERS,
    *(f"{suffix} parts" for suffix in WRITERS if suffix != "xlsx"),
    *("parquet dataset", "arrow dataset", "parquet scan"),
]


def held_as(form, table, folder, seed):
    if form in IN_MEMORY:
        return IN_MEMORY[form](table)
    suffix, _, layout = form.partition(" ")
    parts = mixed_parts(table, seed) if layout in ("parts", "dataset") else [table]
    for place, part in enumerate(parts):
        WRITERS[suffix](part, path := folder / f"{place}.{suffix}")
    if layout == "dataset":
        return ds.dataset(folder, format=suffix)
    return pl.scan_parquet(path) if layout == "scan" else folder if layout else path


def evaluated(data):
    keywords = {"sample_weight": "weight", "cluster": "customer", "missing": "drop"}
    return rs.evaluate("y", "s", data=data, **keywords)


def document(ev):
    point = ev.choose(max_flagged=10, date="day", cost_fp=5, cost_fn="amount")
    return ev.to_dict(threshold=point, by="branch", gains=True, calibration=True) | {"source": None}


@pytest.fixture(scope="module", params=[1, 2])
def case(request):
    table = rows(request.param)
    return request.param, table, document(evaluated(table))


@pytest.mark.parametrize("form", [*IN_MEMORY, *STREAMED])
def test_every_form_gives_one_document(form, case, tmp_path, monkeypatch):
    seed, table, expected = case
    if seed == 2:
        monkeypatch.setattr(admission, "MEMORY_BUDGET", 1000)
        monkeypatch.setattr(frames, "_STREAM_ROWS", 130)
    assert document(evaluated(held_as(form, table, tmp_path, seed))) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("form", ["pandas", "csv parts", "parquet parts", "parquet dataset"])
def test_so_do_forked_children(form, case, tmp_path, monkeypatch):
    seed, table, expected = case
    monkeypatch.setattr(admission, "MEMORY_BUDGET", 1000 if seed == 2 else 10**9)
    ev = evaluated(held_as(form, table, tmp_path, seed))
    context = multiprocessing.get_context("fork")
    found = context.Queue()
    for _ in range(2):
        context.Process(target=lambda: found.put(document(ev)), daemon=True).start()
    assert [document(ev), found.get(timeout=60), found.get(timeout=60)] == [expected] * 3

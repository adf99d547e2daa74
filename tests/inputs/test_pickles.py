import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from oracles import scored

import rarescore as rs

Y, SCORES = scored(400)
SECRET = np.float64(0.123456789012345)
COLUMNS = {
    "y": Y,
    "s": SCORES,
    "t": 1 - SCORES,
    "g": np.arange(400) % 2,
    "amount": np.arange(400.0),
    "private_name": np.array([f"PRIVATE-{row}" for row in range(400)]),
    "salary": np.full(400, SECRET),
}
FRAMES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas index": lambda columns: pd.DataFrame(columns).set_index("private_name"),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "dataset": lambda columns: ds.dataset(pa.table(columns)),
    "structured": lambda columns: np.rec.fromarrays(list(columns.values()), names=list(columns)),
}


def assert_private(result):
    pickled = pickle.dumps(result)
    for secret in b"PRIVATE", "PRIVATE".encode("utf-32-le"), b"private_name", SECRET.tobytes():
        assert secret not in pickled
    assert pickle.loads(pickled).to_dict() == result.to_dict()


@pytest.mark.parametrize("frame", FRAMES)
def test_no_result_carries_the_rest_of_the_frame(frame):
    data = FRAMES[frame](COLUMNS)
    ev = rs.evaluate("y", "s", data=data)
    for result in (
        *(ev, ev.at(0.5), ev.calibration(), ev.by("g"), ev.by("g")[1]),
        ev.choose(cost_fp=5, cost_fn="amount"),
        rs.compare("y", ["s", "t"], data=data),
        rs.stability("s", "t", data=data),
        rs.evaluate_multiclass("y", ["t", "s"], labels=[0, 1], data=data),
    ):
        assert_private(result)


def test_nor_does_a_query_carry_the_frames_that_it_joins(tmp_path):
    pl.DataFrame(COLUMNS).select("y", "s", "amount").write_parquet(path := tmp_path / "a.parquet")
    query = pl.scan_parquet(path).join(pl.LazyFrame(COLUMNS).drop("y", "s"), on="amount")
    assert_private(rs.evaluate("y", "s", data=query).by("g"))


def test_nor_a_series_index_nor_the_rest_of_an_array():
    frame = FRAMES["pandas index"](COLUMNS)
    ev = rs.evaluate(frame.y, frame.s)
    for result in ev, ev.by(frame.g), ev.choose(cost_fp=5, cost_fn=frame.amount):
        assert_private(result)
    longer = np.r_[SCORES, SECRET]
    for view in np.c_[SCORES, COLUMNS["salary"]][:, 0], longer[:-1], pa.array(longer)[:-1]:
        assert_private(rs.evaluate(Y, view))


def test_an_unpickled_result_takes_values_but_not_names():
    frame = FRAMES["pandas index"](COLUMNS)
    ev = rs.evaluate("y", "s", data=frame)
    unpickled = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(ev))))
    with pytest.raises(rs.InputError, match=r"leaves the frame behind.*Pass the column's values"):
        unpickled.by("g")
    assert unpickled.by(frame.g).to_dict() == ev.by("g").to_dict()
    with pytest.raises(rs.InputError, match="different indexes"):
        unpickled.by(frame.g[::-1])
    assert copy.deepcopy(ev).by("g").to_dict() == ev.by("g").to_dict()

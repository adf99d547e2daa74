"""Every type that can name a class, a cluster or a segment, and the types of a column's parts."""

import datetime as dt
import subprocess
import sys
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from oracles import scored
from sklearn.metrics import roc_auc_score

import rarescore as rs

Y, SCORES = scored(400)
AUC = pytest.approx(roc_auc_score(Y, SCORES))
IDS = np.arange(400) // 20


def huge(ids, base=10**18):
    return [base + int(code) for code in ids]


def uuids(ids):
    return [uuid.UUID(int=2**127 + int(code)) for code in ids]


def months(ids):
    return pd.Series(pd.PeriodIndex.from_ordinals(648 + ids, freq="M"))


TYPES = {
    "decimal": lambda ids: pa.array(huge(ids), pa.decimal128(38, 0)),
    "decimal with places": lambda ids: pa.array(huge(ids), pa.decimal128(38, 10)),
    "decimal past 64 bits": lambda ids: pa.array(huge(ids, 10**30), pa.decimal128(38, 0)),
    "short decimal": lambda ids: pa.array(ids.tolist(), pa.decimal32(5, 1)),
    "decimal objects": lambda ids: list(map(Decimal, huge(ids))),
    "int128": lambda ids: pl.DataFrame({"id": pl.Series(huge(ids, 2**100), dtype=pl.Int128)}),
    "hugeint": lambda ids: duckdb.from_arrow(pa.table({"i": huge(ids)})).select("i::hugeint"),
    "huge beside a float": lambda ids: [1.0 if code == 0 else 10**18 + int(code) for code in ids],
    "fractions": lambda ids: ids / 7,
    "uuid": lambda ids: pa.array([one.bytes for one in uuids(ids)], pa.binary(16)).cast(pa.uuid()),
    "uuid objects": uuids,
    "binary": lambda ids: pa.array([bytes([255, code]) for code in ids]),
    "binary view": lambda ids: pa.array([bytes([255, code]) for code in ids], pa.binary_view()),
    "bytes": lambda ids: [bytes(int(code)) + b"\xff" for code in ids],
    "period": months,
    "arrow period": lambda ids: pa.array(months(ids)),
    "interval": lambda ids: pa.array(pd.arrays.IntervalArray.from_arrays(ids, ids + 1)),
    "run-end": lambda ids: pc.run_end_encode(pa.array(ids)),
    "duration": lambda ids: pa.array(ids, pa.duration("s")),
    "numpy duration": lambda ids: ids.astype("m8[D]"),
    "time": lambda ids: pa.array(ids * 1000, pa.time64("us")),
    "nanosecond time": lambda ids: pa.array(ids, pa.time64("ns")),
    "nanoseconds": lambda ids: ids.astype("M8[ns]"),
    "arrow nanoseconds": lambda ids: pa.array(ids, pa.timestamp("ns", "GMT+8")),
    "polars objects": lambda ids: pl.Series(uuids(ids), dtype=pl.Object),
    "surrogates": lambda ids: [f"\udcff{code:02}" for code in ids],
    "zeros in front": lambda ids: ["0" * int(code) + "7" for code in ids],
}


@pytest.mark.parametrize("kind", TYPES)
def test_every_type_names_things(kind):
    expected = rs.evaluate(Y, SCORES, cluster=IDS).interval()
    found = rs.evaluate(Y, SCORES, cluster=TYPES[kind](IDS)).interval()
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))

    ev = rs.evaluate(Y, SCORES)
    table = ev.by(TYPES[kind](IDS)).table()
    assert sorted(table["n_positive"]) == sorted(np.bincount(IDS, Y))
    "".join(map(str, table["segment"])).encode()

    labels = ev.by(TYPES[kind](Y * 1)).table()
    positive = labels["segment"].tolist()[labels["n_positive"].argmax()]
    assert rs.evaluate(TYPES[kind](Y * 1), SCORES, pos_label=positive).roc_auc == AUC


def test_bytes_may_differ_only_in_a_last_zero():
    labels = [b"\xff" + bytes(int(label)) for label in Y]
    assert rs.evaluate(labels, SCORES, pos_label=b"\xff\0").roc_auc == AUC
    assert len(rs.evaluate(Y, SCORES).by(labels).table()["segment"]) == 2


def test_bool8_and_binary_labels_need_no_pos_label():
    assert rs.evaluate(pa.array(Y.astype("i1")).cast(pa.bool8()), SCORES).roc_auc == AUC
    words = np.where(Y, b"yes", b"no")
    for pos_label in None, "yes", b"yes":
        assert rs.evaluate(pa.array(words), SCORES, pos_label=pos_label).roc_auc == AUC
        assert rs.evaluate(words, SCORES, pos_label=pos_label).roc_auc == AUC


@pytest.mark.parametrize(
    "wrap",
    [
        lambda values, order: pd.Categorical(values, order, ordered=True),
        lambda values, order: pl.Series(values, dtype=pl.Enum(order)),
        lambda values, order: pa.chunked_array(
            pa.array(pd.Categorical(part, order, ordered=True)) for part in (values[:1], values[1:])
        ),
    ],
)
def test_ordered_categories_keep_their_order(wrap):
    column = wrap(["high", None, "low", "mid"] * 100, ["low", "unused", "mid", "high"])
    segments = rs.evaluate(Y, SCORES).by(column).table()["segment"]
    assert segments.tolist() == ["low", "mid", "high", "(missing)"]


def dataset(folder, *parts):
    for place, columns in enumerate(parts):
        pq.write_table(pa.table({"y": Y, "s": SCORES} | columns), folder / f"{place}.parquet")
    return ds.dataset(folder)


@pytest.mark.parametrize(
    "ids", [IDS - 5, IDS / 4, np.array(huge(IDS)), np.array(huge(IDS, 2**64 - 20), "u8")]
)
def test_ids_are_the_same_as_numbers_and_as_text(ids, tmp_path):
    text = [str(int(code) if code % 1 == 0 else code) for code in ids]
    mixed = dataset(tmp_path, {"id": text}, {"id": ids})
    alike = {"y": np.r_[Y, Y], "s": np.r_[SCORES, SCORES], "id": np.r_[ids, ids]}
    found, expected = (rs.evaluate("y", "s", data=data, cluster="id") for data in (mixed, alike))
    assert found.to_dict(by="id") == expected.to_dict(by="id")


@pytest.mark.parametrize("types", [("f4", "f8"), ("f8", "f4")])
def test_score_parts_are_compared_in_the_narrower_type(types, tmp_path):
    grades = SCORES.round(1)
    data = dataset(tmp_path, *({"s": grades.astype(kind)} for kind in types))
    ev = rs.evaluate("y", "s", data=data)
    assert ev.at(0.7).flagged == 2 * (grades >= 0.7).sum() > 2 * (grades > 0.7).sum()
    assert ev.roc_auc == pytest.approx(roc_auc_score(Y, grades))
    with pytest.raises(rs.InputError, match="several types"):
        rs.evaluate("y", "s", data=data.filter(pc.field("s") > 0))


@pytest.mark.parametrize("source", ["pq.read_table(path)", "ds.dataset(path)", "path"])
def test_stored_periods_are_read_in_a_process_that_has_not_met_one(source, tmp_path):
    pd.DataFrame({"y": Y, "s": SCORES, "m": months(IDS % 2)}).to_parquet(path := tmp_path / "a.pq")
    script = (
        "import sys, pyarrow.dataset as ds, pyarrow.parquet as pq, rarescore as rs\n"
        f"path = sys.argv[1]; ev = rs.evaluate('y', 's', data={source})\n"
        "print(*ev.by('m'), *ev.by('m', per='day'))"
    )
    shown = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert shown.split() == ["2024-01", "2024-02", "2024-01-01", "2024-02-01"]


class Tensor:
    """As PyTorch's: with gradients it neither converts nor copies, and bfloat16 never converts."""

    def __init__(self, values, dtype="bfloat16", has_gradients=True):
        self.values, self.dtype, self.has_gradients = values, dtype, has_gradients
        self.shape = np.shape(values)

    def detach(self):
        return Tensor(self.values, self.dtype, False)

    def float(self):
        return Tensor(self.values, "float32", self.has_gradients)

    def __array__(self, dtype=None, copy=None):
        if self.has_gradients or self.dtype == "bfloat16":
            raise RuntimeError("cannot convert")
        return np.asarray(self.values)

    def __deepcopy__(self, memo):
        raise RuntimeError("only leaves of the graph can be copied")


def test_tensors_with_gradients():
    assert rs.evaluate("y", "s", data={"y": Tensor(Y), "s": Tensor(SCORES)}).roc_auc == AUC
    assert rs.evaluate(Y, list(map(Tensor, SCORES))).roc_auc == AUC
    scores = np.c_[SCORES, 1 - SCORES, np.zeros(400)]
    expected = roc_auc_score(IDS % 3, scores, multi_class="ovr")
    for given in Tensor(scores), list(map(Tensor, scores)):
        assert rs.evaluate_multiclass(IDS % 3, given).roc_auc() == pytest.approx(expected)
        found = rs.metrics.roc_auc_score(IDS % 3, given, multi_class="ovr")
        assert found == pytest.approx(expected)


def test_bfloat16_arrays():
    scores = SCORES.astype(pytest.importorskip("ml_dtypes").bfloat16)
    assert rs.evaluate(Y, scores).roc_auc == pytest.approx(roc_auc_score(Y, scores.astype(float)))


def test_class_columns_named_by_the_labels_as_text():
    scores = {"1": SCORES, "0": 1 - SCORES}
    assert rs.evaluate_multiclass(Y * 1, pl.DataFrame(scores))["1"].roc_auc == AUC
    assert rs.evaluate_multiclass("y", ["1", "0"], data={"y": Y * 1, **scores}).roc_auc() == AUC


def test_and_by_floats_and_booleans_as_text():
    for y in Y * 1.0, Y == 1:
        scores = {str(y.min()): 1 - SCORES, str(y.max()): SCORES}
        assert rs.evaluate_multiclass(y, scores).roc_auc() == AUC


@pytest.mark.parametrize("step", [10**9, 10**6, 1])
def test_a_time_is_one_cluster_in_any_unit(step, tmp_path):
    times = (IDS * step).astype("M8[ns]")
    coarse = times.astype("M8[ms]") if step > 1 else pa.array(times).dictionary_encode()
    mixed = dataset(tmp_path, {"id": coarse}, {"id": times})
    alike = {"y": np.r_[Y, Y], "s": np.r_[SCORES, SCORES], "id": np.r_[times, times]}
    found, expected = (rs.evaluate("y", "s", data=data, cluster="id") for data in (mixed, alike))
    assert found.to_dict(by="id") == expected.to_dict(by="id")


def test_odd_column_names(tmp_path):
    levels = pd.concat({"a": pd.DataFrame({"y": Y, "s": SCORES})}, axis=1)
    assert rs.evaluate(("a", "y"), ("a", "s"), data=levels).roc_auc == AUC
    ev = rs.evaluate("y", "\udcff", data={"y": Y, "\udcff": SCORES})
    assert ev.to_dict()["source"]["score"] == r"\udcff"


def test_durations_sort_by_length():
    days = rs.evaluate(Y, SCORES).by(IDS.astype("m8[D]")).table()["segment"]
    assert days.tolist() == [dt.timedelta(day) for day in range(20)]

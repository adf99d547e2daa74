"""`where` and `na_values` give what the same rows give when they are picked by hand."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracles import scored
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.inputs.files import FileSource
from rarescore.inputs.source import Wanted

Y, SCORES = scored(240, 0.3)
ROWS = pd.DataFrame(
    {
        "y": Y,
        "s": SCORES.round(6),
        "sample": np.resize(["train", "test", "oot"], len(Y)),
        "fold": np.resize([1, 2, 3, 4], len(Y)),
        "shop": np.resize(list("abcde"), len(Y)),
    }
)
WRITERS = {
    "csv": lambda rows, path: rows.to_csv(path, index=False),
    "jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True),
    "parquet": lambda rows, path: rows.to_parquet(path),
    "arrow": lambda rows, path: rows.to_feather(path),
    "xlsx": lambda rows, path: rows.to_excel(path, index=False),
    "json": lambda rows, path: rows.to_json(path, orient="records"),
    "npz": lambda rows, path: np.savez(path, **{n: np.array(rows[n].tolist()) for n in rows}),
    "dta": lambda rows, path: rows.to_stata(path, write_index=False),
    "hive": lambda rows, path: rows.to_parquet(path, partition_cols=["sample"]),
}


@pytest.fixture(params=WRITERS)
def save(request, tmp_path):
    if request.param == "dta":
        pytest.importorskip("pyreadstat")

    def save(rows):
        WRITERS[request.param](rows, path := tmp_path / f"rows.{request.param}")
        return path

    return save


def auc(rows):
    return pytest.approx(roc_auc_score(rows.y, rows.s.astype(float)))


def read(file, name, kind):
    batches = FileSource(file).batches([Wanted(name, kind)])
    return [value for (cells,) in batches for value in cells.to_pylist()]


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ({"Sample": " TEST "}, "sample == 'test'"),
        ({"fold": ["1.0", 2.0]}, "fold < 3"),
        ({"sample": ("test", "oot"), "fold": "3"}, "sample != 'train' and fold == 3"),
    ],
)
def test_the_rows_are_those_picked_by_hand(save, where, query):
    source, rows = FileSource(rs.File(save(ROWS), where=where)), ROWS.query(query)
    ev = rs.evaluate("y", "s", data=source)
    assert ev.roc_auc == auc(rows)
    assert source.left_out == {"where": len(ROWS) - len(rows)}
    assert list(source.where) == [name.lower() for name in where]
    for each in ev, pickle.loads(pickle.dumps(ev)):
        assert each.by("shop")["b"].roc_auc == auc(rows[rows.shop == "b"])
    assert sorted(ev.by("sample").table()["segment"]) == sorted(set(rows["sample"]))


def test_bad_cells_in_other_rows_do_not_matter(save):
    rows = ROWS.astype({"s": str, "y": str})
    rows.loc[rows["sample"] == "train", ["y", "s"]] = "maybe", "<0.01"
    file = rs.File(save(rows), where={"sample": "test"})
    assert rs.evaluate("y", "s", data=file).roc_auc == auc(ROWS[ROWS["sample"] == "test"])


def test_a_value_that_no_row_has_is_refused(save):
    path = save(ROWS)
    with pytest.raises(rs.InputError, match=r'No row has "tset" .* "oot", "test", "train"'):
        rs.evaluate("y", "s", data=rs.File(path, where={"sample": ["oot", "tset"]}))
    with pytest.raises(rs.InputError, match='no column "smple"'):
        rs.evaluate("y", "s", data=rs.File(path, where={"smple": "test"}))


def test_conditions_that_no_row_meets_together_are_refused(save):
    file = rs.File(save(ROWS[:3]), where={"sample": "test", "fold": 1})
    with pytest.raises(rs.InputError, match="No row meets"):
        rs.evaluate("y", "s", data=file)


def test_an_error_names_the_row_of_the_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("k,y,s\na,0,0.1\na,1,oops\nb,0,0.2\nb,1,high\n")
    with pytest.raises(rs.InputError, match=r'"high" at row 4 \(line 5\)'):
        rs.evaluate("y", "s", data=rs.File(path, where={"k": "b"}))


def test_a_filter_does_not_hide_a_second_table(tmp_path):
    (path := tmp_path / "a.csv").write_text("k,y,s\nb,0,0.1\nb,1,0.4\n" * 2)
    with pytest.raises(rs.InputError, match="second table"):
        rs.evaluate("y", "s", data=rs.File(path, where={"k": "b"}))


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (pa.array([0.2, 0.1, None], pa.float32()), 0.1),
        (pa.array([False, True, None]), "TRUE"),
        (pa.array([dt.date(2024, 1, 1), dt.date(2024, 1, 2), None]), "2024-01-02"),
        (pa.array([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 2), None]), dt.date(2024, 1, 2)),
        (pa.array(["", "NA", None]), "NA"),
        (pa.array(["a", "b", None], pa.string_view()), "b"),
        (pa.array([2**60, 2**60 + 1, None]), str(2**60 + 1)),
        (pa.array(["a", None, "NA"]), None),
    ],
)
def test_typed_columns_match_their_spellings(tmp_path, cells, value):
    pq.write_table(pa.table({"k": cells, "s": [1, 2, 3]}), path := tmp_path / "a.parquet")
    assert read(rs.File(path, where={"k": value}), "s", "number") == [2]


@pytest.mark.parametrize("codes", [[-99, "unknown"], ["-99.0", " Unknown"]])
def test_codes_are_missing_values(save, codes):
    rows = ROWS.copy()
    rows.loc[:9, "s"], rows.loc[10:19, "y"], rows.loc[20:59, "shop"] = -99, -99, "unknown"
    file = rs.File(save(rows), na_values=codes)
    with pytest.raises(rs.InputError, match="10 missing"):
        rs.evaluate("y", "s", data=file)
    ev = rs.evaluate("y", "s", data=file, missing="drop")
    assert ev.roc_auc == auc(rows[20:])
    assert ev.by("shop")["(missing)"].roc_auc == auc(rows[20:60])


def test_codes_as_people_write_them(tmp_path):
    (path := tmp_path / "a.csv").write_text("k;s\na;0,5\nb;?\nc;-99,0\nd;9.999\ne;－９９\nf;1,5\n")
    file = rs.File(path, na_values=["?", -99, 9999])
    assert read(file, "s", "number") == [0.5, None, None, None, None, 1.5]


def test_codes_in_typed_columns(tmp_path):
    days = [dt.datetime(9999, 12, 31), dt.datetime(2024, 1, 2)]
    table = pa.table({"s": pa.array([-99.9, 0.5], pa.float32()), "day": days})
    pq.write_table(table, path := tmp_path / "a.parquet")
    file = rs.File(path, na_values=[-99.9, "9999-12-31"])
    assert read(file, "s", "number") == [None, 0.5]
    assert read(file, "day", "category") == [None, days[1]]


def test_the_filter_is_copied(tmp_path):
    ROWS.to_csv(path := tmp_path / "a.csv")
    file = rs.File(path, where=(where := {"fold": [1]}))
    where["fold"].append(2)
    assert set(read(file, "fold", "number")) == {1}


@pytest.mark.parametrize(
    "options",
    [{"where": "a=1"}, {"where": {"a": []}}, {"where": {"a": len}}, {"na_values": {"a": 1}}],
)
def test_other_shapes_are_refused(options):
    with pytest.raises(rs.InputError, match=next(iter(options))):
        rs.File("a.csv", **options)

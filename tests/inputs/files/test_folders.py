"""Which files a folder or glob stands for, and how their columns are joined."""

import json
import os
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rarescore as rs
from rarescore.inputs.files import File, FileSource
from rarescore.inputs.source import Wanted

needs_links = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
LONG = 10**18 + 1


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.table({"c": values}), path)
    elif path.suffix == ".json":
        path.write_text("".join(json.dumps({"c": value}) + "\n" for value in values))
    else:
        path.write_text("".join(f"{value}\n" for value in ["c", *values]))


def read(path, name="c", kind="category"):
    batches = [cells for (cells,) in FileSource(File(path)).batches([Wanted(name, kind)])]
    assert len({cells.type for cells in batches}) == 1
    return [value for cells in batches for value in cells.to_pylist()]


@pytest.mark.parametrize(
    ("kind", "marker"),
    [("Delta", "_delta_log/0.json"), ("Hudi", ".hoodie/a"), ("Iceberg", "metadata/snap-1.avro")],
)
@pytest.mark.parametrize("path", ["", "t", "t/data", "t/data/day=1", "t/*", "**/*.parquet"])
def test_versioned_tables_are_refused_however_reached(tmp_path, kind, marker, path):
    save(tmp_path / "t" / marker, [1])
    save(file := tmp_path / "t/data/day=1/0.parquet", [1])
    with pytest.raises(rs.InputError, match=f"{kind} table"):
        read(tmp_path / path)
    assert read(file) == [1]


@needs_links
@pytest.mark.parametrize("path", ["", "*", "*/*.csv", "**/*.csv", "**"])
def test_each_real_file_is_read_once(tmp_path, path):
    table = tmp_path / "table"
    save(table / "day=1/a.csv", ["a"])
    save(tmp_path / "elsewhere/b.csv", ["b"])
    save(tmp_path / "unrelated.csv", ["c"])
    (table / "day=2").symlink_to(tmp_path / "elsewhere")
    (table / "current").symlink_to("day=1")
    (table / "day=1/same.csv").symlink_to("a.csv")
    (table / "day=1/loop").symlink_to(".")
    (table / "day=1/up").symlink_to("../..")
    assert read(table / path) == ["a", "b"]
    assert read(table / path, "day") == ["1", "2"]


@needs_links
@pytest.mark.parametrize("target", ["gone.csv", "b.csv"])
def test_a_broken_link_is_refused(tmp_path, target):
    save(tmp_path / "a.csv", ["a"])
    (tmp_path / "b.csv").symlink_to(target)
    with pytest.raises(rs.InputError, match=r"b.csv\" cannot be read"):
        read(tmp_path)


@pytest.mark.parametrize("path", ["", "*", "[a-zA-Z]*"])
def test_litter_is_passed_over(tmp_path, path):
    for name in ["a.csv", "a.csv~", "a.csv.crc", "desktop.ini", "Thumbs.db", "$RECYCLE.BIN/a.csv"]:
        save(tmp_path / name, [name])
    assert read(tmp_path / path) == ["a.csv"]
    assert FileSource(File(tmp_path / path)).name == (path or tmp_path.name)


@pytest.mark.parametrize("first", ["parquet", "csv", "json"])
@pytest.mark.parametrize("second", ["parquet", "csv", "json"])
def test_an_id_is_spelled_one_way_in_all_parts(tmp_path, first, second):
    save(tmp_path / f"0.{first}", [7, LONG])
    save(tmp_path / f"1.{second}", [7.0, 1e15, 0.5])
    save(tmp_path / f"2.{first}", ["7", "007"])
    assert read(tmp_path) == ["7", str(LONG), "7", str(10**15), "0.5", "7", "007"]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([pa.array([7], pa.int8()), [LONG]], [7, LONG]),
        ([[True], [1]], [1, 1]),
        ([[True], [1.0]], [1.0, 1.0]),
        ([[b"a"], ["a"]], ["a", "a"]),
        ([pa.array([UUID(int=2**127).bytes], pa.uuid()), ["a"]], [str(UUID(int=2**127)), "a"]),
        ([pa.nulls(1), [LONG]], [None, LONG]),
        ([[float("nan")], [LONG]], [None, str(LONG)]),
        ([pa.array([0.7], pa.float32()), [0.7]], ["0.7", "0.7"]),
        ([[Decimal("70.00"), Decimal("7.50")], ["70"]], ["70", "7.5", "70"]),
        ([[Decimal(10**30 + 1)], ["7"]], [str(10**30 + 1), "7"]),
    ],
)
def test_stored_types_are_joined_exactly(tmp_path, parts, expected):
    for number, values in enumerate(parts):
        save(tmp_path / f"{number}.parquet", values)
    assert read(tmp_path) == expected


def test_long_json_ids_stay_exact_beside_floats(tmp_path):
    (path := tmp_path / "a.json").write_text(f'{{"c":1.0}}\n{{"c":{LONG}}}\n{{"c":{10**30}.0}}\n')
    assert read(path) == ["1", str(LONG), str(10**30)]


def test_ids_that_one_part_has_rounded_are_refused(tmp_path):
    save(tmp_path / "0.parquet", [LONG])
    save(tmp_path / "1.parquet", [float(LONG)])
    with pytest.raises(rs.InputError, match="lost its last digits"):
        read(tmp_path)


@pytest.mark.parametrize("other", ["parquet", "csv"])
def test_scores_are_compared_in_the_narrowest_float(tmp_path, other):
    save(tmp_path / f"0.{other}", [0.7, 0.1])
    save(tmp_path / "1.parquet", pa.array([0.7, 0.1], pa.float32()))
    assert rs.evaluate([1, 0, 1, 0], "c", data=tmp_path).at(0.7).flagged == 2
    save(tmp_path / f"0.{other}", [1e300, 0.1])
    with pytest.raises(rs.InputError, match="wider type"):
        read(tmp_path, kind="number")


def test_json_parts_may_omit_empty_keys(tmp_path):
    for number, line in enumerate(['{"a":1}', '{"a":1,"c":"x"}', "{}"]):
        (tmp_path / f"{number}.json").write_text(line)
    assert read(tmp_path) == [None, "x", None]

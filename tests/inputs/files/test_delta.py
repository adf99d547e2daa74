"""Delta tables are read at their live version."""

import datetime as dt
import json
import pickle
import struct
import sys
import uuid
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from oracles import scored
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.cli import main
from rarescore.inputs.files import FileSource, columnar
from rarescore.inputs.source import Wanted

deltalake = pytest.importorskip("deltalake")

Y, SCORES = scored(300, 0.3)
SHOPS = np.resize(["a b/c", "50%25", "台北"], len(Y))
TABLE = pa.table({"y": Y, "s": SCORES, "shop": SHOPS, "id": np.arange(len(Y))})


def auc(rows):
    return pytest.approx(roc_auc_score(Y[rows], SCORES[rows]))


def read(path, *names):
    batches = FileSource(rs.File(path)).batches([Wanted(name, "category") for name in names])
    return [row for b in batches for row in zip(*(cells.to_pylist() for cells in b), strict=True)]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "my table"
    deltalake.write_deltalake(path, TABLE[:50], partition_by=["shop"])
    deltalake.write_deltalake(path, TABLE[:200], mode="overwrite")
    deltalake.write_deltalake(path, TABLE[200:], mode="append")
    deltalake.DeltaTable(path).delete("id < 30")
    return path


def test_only_live_rows_are_read(table):
    live = np.arange(len(Y)) >= 30
    ev = rs.evaluate("y", "s", data=table)
    assert ev.roc_auc == auc(live)
    for shop in SHOPS[:3].tolist():
        assert ev.by("shop")[shop].roc_auc == auc(live & (shop == SHOPS))
    file = rs.File(table, where={"shop": "台北"})
    assert rs.evaluate("y", "s", data=file).roc_auc == auc(live & (SHOPS == "台北"))
    run = CliRunner().invoke(main, ["report", str(table), "--label", "y", "--score", "s"])
    assert f"{ev.roc_auc:.3f}" in run.output


def test_later_columns_come_from_the_version_that_was_evaluated(table):
    ev = rs.evaluate("y", "s", data=table)
    copy = pickle.loads(pickle.dumps(ev))
    deltalake.write_deltalake(table, TABLE[:9], mode="overwrite")
    for each in ev, copy:
        assert each.by("shop")["台北"].roc_auc == auc(np.arange(32, len(Y), 3))
    deltalake.DeltaTable(table).vacuum(0, dry_run=False, enforce_retention_duration=False)
    with pytest.raises(rs.InputError, match="vacuumed"):
        ev.by("y")


def test_added_columns_and_typed_partitions(tmp_path):
    day = dt.date(2024, 1, 2)
    first = pa.table({"id": [1, 2], "day": [day, None]})
    deltalake.write_deltalake(tmp_path, first, partition_by=["day"])
    second = pa.table({"id": [3], "day": [day], "new": ["x"]})
    deltalake.write_deltalake(tmp_path, second, mode="append", schema_mode="merge")
    rows = sorted(read(tmp_path, "id", "day", "new"))
    assert rows == [(1, day, None), (2, None, None), (3, day, "x")]


def test_a_table_with_no_live_rows(table):
    deltalake.DeltaTable(table).delete()
    with pytest.raises(rs.InputError, match="no rows"):
        rs.evaluate("y", "s", data=table)


def written_by_hand(folder, features, settings, adds):
    """A log as the protocol describes it. `id` and `shop` have other names in the files."""
    mapped = "delta.columnMapping.mode" in settings
    fields = [
        {"name": name, "type": kind, "nullable": True, "metadata": {
            "delta.columnMapping.id": i, "delta.columnMapping.physicalName": f"col-{i}"
        } if mapped else {}}
        for i, (name, kind) in enumerate([("id", "long"), ("shop", "string")], 1)
    ]  # fmt: skip
    actions = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7,
                      "readerFeatures": features, "writerFeatures": features}},
        {"metaData": {"id": str(uuid.UUID(int=1)), "format": {"provider": "parquet", "options": {}},
                      "schemaString": json.dumps({"type": "struct", "fields": fields}),
                      "partitionColumns": ["shop"], "configuration": settings}},
    ]  # fmt: skip
    for shop, extra in adds.items():
        (folder / shop).mkdir()
        path = folder / shop / "part.parquet"
        pq.write_table(pa.table({"col-1" if mapped else "id": range(10)}), path)
        add = {"path": f"{shop.replace(' ', '%20')}/part.parquet", "size": path.stat().st_size}
        add |= {"partitionValues": {"col-2" if mapped else "shop": shop}, "modificationTime": 0}
        actions.append({"add": add | {"dataChange": True, "stats": '{"numRecords":10}'} | extra})
    (folder / "_delta_log").mkdir()
    (folder / "_delta_log" / f"{0:020}.json").write_text("\n".join(map(json.dumps, actions)))


def test_deletion_vectors(tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "BATCH_ROWS", 3)
    # A portable Roaring bitmap of the rows 1 and 4.
    bitmap = struct.pack("<IQIIIHHIHH", 1681511377, 1, 0, 12346, 1, 0, 1, 16, 1, 4)
    framed = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (tmp_path / f"deletion_vector_{uuid.UUID(int=0)}.bin").write_bytes(framed)
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "cardinality": 2}
    adds = {"a b": {"deletionVector": vector | {"sizeInBytes": len(bitmap)}}, "c": {}}
    written_by_hand(tmp_path, ["deletionVectors"], {}, adds)
    expected = [("a b", i) for i in range(10) if i not in (1, 4)] + [("c", i) for i in range(10)]
    assert read(tmp_path, "shop", "id") == expected


def test_column_mapping(tmp_path):
    written_by_hand(tmp_path, ["columnMapping"], {"delta.columnMapping.mode": "name"}, {"a": {}})
    assert read(tmp_path, "shop", "id") == [("a", i) for i in range(10)]


@pytest.mark.parametrize(
    ("features", "settings", "add", "cause"),
    [
        (["columnMapping"], {"delta.columnMapping.mode": "id"}, {}, "column mapping by id"),
        (["newFeature"], {}, {}, "newFeature"),
        ([], {}, {"path": "file:///elsewhere/part.parquet"}, "shallow clone"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, features, settings, add, cause):
    written_by_hand(tmp_path, features, settings, {"a": add})
    with pytest.raises(rs.InputError, match=cause):
        read(tmp_path, "id")


def test_the_missing_extra_is_named(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(rs.InputError, match=r"rarescore\[delta\]"):
        rs.evaluate("y", "s", data=table)

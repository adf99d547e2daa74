"""Object stores, against an S3 server on loopback. Every address names that server."""

import logging
import os
import pickle
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from oracles import scored
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.cli import main

Y, SCORES = scored(3000, 0.2)
ROWS = pd.DataFrame({"y": Y, "s": SCORES.round(6), "shop": np.resize(list("abc"), len(Y))})
USER, SECRET = "DUMMYUSER", "12/dummy+secret"


def auc(rows):
    return pytest.approx(roc_auc_score(rows.y, rows.s))


class Store:
    def __init__(self, port):
        import boto3

        self.endpoint = f"127.0.0.1:{port}"
        self.client = boto3.client("s3", endpoint_url=f"http://{self.endpoint}")
        self.client.create_bucket(Bucket="bucket")

    def put(self, key, content):
        self.client.put_object(Bucket="bucket", Key=key, Body=content)

    def put_folder(self, key, folder):
        for path in filter(Path.is_file, folder.rglob("*")):
            self.put(f"{key}/{path.relative_to(folder).as_posix()}", path.read_bytes())

    def address(self, key, user=f"{USER}:{SECRET}@"):
        options = f"region=us-east-1&scheme=http&endpoint_override={self.endpoint}"
        return f"s3://{user}bucket/{key}?{options}"


@pytest.fixture(scope="module")
def store():
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server.start()
    port = server.get_host_and_port()[1]
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AWS_") or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        for name in "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY":
            patch.setenv(name, "environment")
        for name in "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE":
            patch.setenv(name, os.devnull)
        store = Store(port)
        store.put("rows.csv", ROWS.to_csv())
        for shop, rows in ROWS.groupby("shop"):
            store.put(f"parts/shop={shop}/0.parquet", rows[["y", "s"]].to_parquet(index=False))
        for litter in "_SUCCESS", "_temporary/0.parquet", "shop=a/.0.parquet.crc":
            store.put(f"parts/{litter}", b"litter")
        yield store
    server.stop()


def assert_no_credentials(*outputs):
    for output in outputs:
        for secret in USER, "dummy":
            assert (secret.encode() if isinstance(output, bytes) else secret) not in output


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("台北 50%.csv", pd.DataFrame.to_csv),
        ("a@b.csv.gz", pd.DataFrame.to_csv),
        ("rows.csv.zip", pd.DataFrame.to_csv),
        ("rows[1].parquet", pd.DataFrame.to_parquet),
        ("rows.arrow", pd.DataFrame.to_feather),
        ("rows.json", lambda rows, path: rows.to_json(path, orient="records")),
        ("rows.npz", lambda rows, path: np.savez(path, **{n: rows[n].tolist() for n in rows})),
        ("rows.dta", pd.DataFrame.to_stata),
        ("rows.xlsx", pd.DataFrame.to_excel),
    ],
)
def test_files(store, tmp_path, name, write):
    if name.endswith(".dta"):
        pytest.importorskip("pyreadstat")
    write(ROWS, tmp_path / name)
    store.put_folder("files", tmp_path)
    ev = rs.evaluate("y", "s", data=store.address(f"files/{name}"))
    assert ev.roc_auc == auc(ROWS)
    assert ev.by("shop")["b"].roc_auc == auc(ROWS[ROWS.shop == "b"])


@pytest.mark.parametrize(
    ("key", "shops"),
    [
        ("parts", "abc"),
        ("parts/", "abc"),
        ("parts/**/*.parquet", "abc"),
        ("parts/shop=[ab]", "ab"),
        ("par?s/*/?.parquet", "abc"),
    ],
)
def test_folders_and_globs(store, key, shops):
    ev = rs.evaluate("y", "s", data=store.address(key))
    assert ev.roc_auc == auc(ROWS[ROWS.shop.isin(list(shops))])
    assert ev.by("shop")["b"].roc_auc == auc(ROWS[ROWS.shop == "b"])


def test_a_delta_table(store, tmp_path):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake(tmp_path, pa.table(ROWS), partition_by=["shop"])
    deltalake.DeltaTable(tmp_path).delete("shop = 'a'")
    store.put_folder("my delta", tmp_path)
    ev = rs.evaluate("y", "s", data=store.address("my delta"))
    assert ev.roc_auc == auc(ROWS[ROWS.shop != "a"])
    assert_no_credentials(pickle.dumps(ev))
    with pytest.raises(rs.InputError, match='"s3://bucket/my delta" is a Delta table'):
        rs.evaluate("y", "s", data=store.address("my delta/shop=b"))


@pytest.mark.parametrize(
    ("kind", "marker"), [("Hudi", ".hoodie/a"), ("Iceberg", "metadata/snap-1.avro")]
)
def test_other_versioned_tables_are_refused(store, kind, marker):
    store.put(f"{kind}/{marker}", b"1")
    store.put(f"{kind}/data/0.parquet", ROWS.to_parquet())
    with pytest.raises(rs.InputError, match=f"{kind} table"):
        rs.evaluate("y", "s", data=store.address(f"{kind}/data"))


def test_a_replaced_object_is_refused(store):
    store.put("changing.csv", ROWS.to_csv())
    ev = rs.evaluate("y", "s", data=store.address("changing.csv"))
    store.put("changing.csv", ROWS[1:].to_csv())
    with pytest.raises(rs.InputError, match="changed"):
        ev.by("shop")


def test_results_hold_no_credentials(store, tmp_path):
    file = rs.File(address := store.address("rows.csv"))
    ev = rs.evaluate("y", "s", data=file)
    arguments = ["report", address, "-o", tmp_path / "a.json", "-o", tmp_path / "a.html"]
    run = CliRunner().invoke(main, [*map(str, arguments), "--label", "y", "--score", "s"])
    assert f"{ev.roc_auc:.3f}" in run.output
    saved = [path.read_bytes() for path in tmp_path.iterdir()]
    assert all(b"rows.csv" in content for content in saved)
    assert_no_credentials(run.output, *saved, repr(ev), repr(file), pickle.dumps((ev, file)))
    with pytest.raises(rs.InputError, match="pickle leaves behind"):
        pickle.loads(pickle.dumps(ev)).by("shop")


def test_credentials_from_the_environment_serve_a_pickle_too(store):
    ev = rs.evaluate("y", "s", data=store.address("rows.csv", user=""))
    by_shop = pickle.loads(pickle.dumps(ev)).by("shop")
    assert by_shop["b"].roc_auc == auc(ROWS[ROWS.shop == "b"])


@pytest.mark.parametrize(
    ("key", "ending", "cause"),
    [
        ("absent.csv", "", 'no file "s3://bucket/absent.csv"'),
        ("*.absent", "", "No file matches"),
        ("rows.csv", "&X-Amz-Signature=dummysignature", "X-Amz-Signature"),
        ("rows.csv", "&token=dummy token", "cannot be read"),
        ("a//b.csv", "", "cannot be read"),
        ("parts/_SUCCESS", "", 'no column "y"'),
    ],
)
def test_errors_hold_no_credentials(store, key, ending, cause):
    address = store.address(key) + ending
    with pytest.raises(rs.InputError, match=cause) as caught:
        rs.evaluate("y", "s", data=address)
    run = CliRunner().invoke(main, ["report", address])
    assert run.exit_code
    assert_no_credentials("".join(traceback.format_exception(caught.value)), run.output)
    assert_no_credentials(repr(caught.value.__context__))


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("s3a://DUMMYUSER:dummy@dummy@bucket/a@b.csv", "s3a://bucket/a@b.csv"),
        (Path("s3://DUMMYUSER:du/dummy@bucket/a.csv"), "s3://bucket/a.csv"),
        ("gs://bucket/a?.csv?X-Goog-Signature=dummy", "gs://bucket/a?.csv"),
        ("abfss://box:dummy@account.invalid/a?sv=1&sig=dummy", "abfss://box@account.invalid/a"),
        ("hdfs://node.invalid:8020/a@b.csv", "hdfs://node.invalid:8020/a@b.csv"),
        ("hdfs:///data/a.csv", "hdfs:///data/a.csv"),
        ("https://host.invalid/dummy/a.csv", "https://..."),
        ("jdbc:sqlserver://host.invalid;password=dummy", "sqlserver://..."),
    ],
)
def test_how_addresses_are_shown(given, shown):
    """Nothing is opened here."""
    file = rs.File(given)
    assert os.fspath(file.path) == shown
    assert_no_credentials(repr(file), pickle.dumps(file))

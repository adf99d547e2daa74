"""Readers, cursors and relations give their rows once, and still answer for later columns."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from oracles import scored
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.inputs import streams

Y, SCORES = scored(3000, 0.2)
SCORES = SCORES.round(1)  # ties would hide a wrong pairing from a check of the scores
SHOPS = np.random.default_rng(0).choice(list("abc"), len(Y))
TABLE = pa.table({"y": Y, "s": SCORES, "shop": SHOPS})


@pytest.fixture(params=["short", "long"], autouse=True)
def length(request, monkeypatch):
    if request.param == "long":
        monkeypatch.setattr(streams, "_HELD_BYTES", 10_000)
        monkeypatch.setattr(streams, "_PIECE_ROWS", 500)


def check(ev):
    assert ev.roc_auc == pytest.approx(roc_auc_score(Y, SCORES))
    rows = SHOPS == "b"
    assert ev.by("shop")["b"].roc_auc == pytest.approx(roc_auc_score(Y[rows], SCORES[rows]))


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())], ids=str
)
def test_a_reader(kind):
    table = TABLE.set_column(2, "shop", TABLE["shop"].cast(kind))
    table = table.append_column("unused", pa.array([[1]] * len(Y)))
    check(rs.evaluate("y", "s", data=table.to_reader(max_chunksize=250)))


def test_periods_survive():
    months = pd.PeriodIndex(np.where(SHOPS == "b", "2024-01", "2024-02"), freq="M")
    table = pa.table(pd.DataFrame({"y": Y, "s": SCORES, "month": months}))
    by_month = rs.evaluate("y", "s", data=table.to_reader(250)).by("month").table()
    assert list(map(str, by_month["segment"])) == ["2024-01", "2024-02"]


@pytest.mark.filterwarnings("ignore:Arrow output on a DB-API")
@pytest.mark.parametrize("run", ["sql", "execute"])
def test_a_query_in_random_order_whose_connection_has_closed(run):
    with duckdb.connect() as connection:
        connection.register("rows", TABLE)
        query = getattr(connection, run)("select * from rows order by random()")
        ev = rs.evaluate("y", "s", data=query)
    check(ev)


@pytest.mark.filterwarnings("ignore:Cannot disable autocommit")
def test_an_adbc_cursor():
    sqlite = pytest.importorskip("adbc_driver_sqlite.dbapi")
    with sqlite.connect() as connection, connection.cursor() as cursor:
        with pytest.raises(rs.InputError, match="before execute"):
            rs.evaluate("y", "s", data=cursor)
        cursor.adbc_ingest("scored", TABLE)
        cursor.execute("select * from scored")
        ev = rs.evaluate("y", "s", data=cursor)
    check(ev)


def test_a_spent_reader_is_refused():
    rs.evaluate("y", "s", data=(reader := TABLE.to_reader()))
    with pytest.raises(rs.InputError, match="only once"):
        rs.evaluate("y", "s", data=reader)


def test_a_stream_that_breaks_off_gives_no_result():
    def batches():
        yield from TABLE.to_batches(250)
        raise OSError("the connection was lost")

    with pytest.raises(rs.InputError, match="connection was lost"):
        rs.evaluate("y", "s", data=pa.RecordBatchReader.from_batches(TABLE.schema, batches()))


def test_a_long_stream_is_never_held_whole(monkeypatch):
    monkeypatch.setattr(streams, "_HELD_BYTES", 100_000)
    monkeypatch.setattr(streams, "_PIECE_ROWS", len(Y))
    before, held = pa.total_allocated_bytes(), []

    def batches():
        for _ in range(100):
            held.append(pa.total_allocated_bytes() - before)
            yield from TABLE.take(np.arange(len(Y))).to_batches()

    check(rs.evaluate("y", "s", data=pa.RecordBatchReader.from_batches(TABLE.schema, batches())))
    assert max(held) < 10 * TABLE.nbytes

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import scored

import rarescore as rs
from rarescore.inputs import spark_pass

pyspark = pytest.importorskip("pyspark")
pytestmark = [
    pytest.mark.skipif(shutil.which("java") is None, reason="Spark needs Java 17"),
    pytest.mark.xdist_group("spark"),
]

Y, SCORES = scored(30_000, 0.03)
RANDOM = np.random.default_rng(1)
FRAME = pd.DataFrame(
    {
        "y": np.where(Y, "yes", "no"),
        "a.score": np.r_[np.nan, SCORES[1:]],
        "b": (SCORES * 1000).astype(int),
        "weight": RANDOM.integers(1, 5, len(Y)),
        "customer": RANDOM.integers(0, 4000, len(Y)).astype(str),
        "branch": RANDOM.integers(0, 40, len(Y)),
        "day": np.where(np.arange(len(Y)) % 2, "2026-01-30", "2026-02-03"),
    }
)
ENVIRONMENT = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # a short run starts sooner
    "spark.sql.shuffle.partitions": "2",
}


@pytest.fixture(scope="module")
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="module")
def spark(tmp_path_factory, port):
    """A classic session, which also serves Spark Connect on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ENVIRONMENT.items():
            patch.setenv(name, value)
        settings = SETTINGS | {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))}
        settings |= {
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(port),
        }
        session = (
            pyspark.sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        )
        yield session
        session.stop()


@pytest.fixture(scope="module")
def frame(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for part in range(3):
        FRAME[part * 10_000 :][:10_000].to_parquet(folder / f"{part}.parquet", index=False)
    return spark.read.parquet(str(folder))


def answers(data):
    keywords = {"missing": "drop", "sample_weight": "weight", "cluster": "customer"}
    models = rs.compare("y", ["a.score", "b"], data=data, **keywords)
    ev, points = models["a.score"], rs.evaluate("y", "b", data=data)
    point = points.choose(cost_fp=1, cost_fn="weight")
    return [
        ev.roc_auc, ev.average_precision, ev.ks, ev.n_dropped, ev.interval("ks").low,
        models.test("a.score", "b").p_value, point.threshold, point.cost,
        *points.gains()["positives"], points.by("day", per="month")["2026-02"].roc_auc,
    ]  # fmt: skip


def test_spark_gives_the_figures_of_memory(frame):
    assert answers(frame) == pytest.approx(answers(FRAME), rel=1e-9)


def test_connect_gives_the_figures_of_memory(frame, port, tmp_path):
    """The client has a process of its own, so there is no JVM for it to fall back on."""
    pytest.importorskip("grpc", reason="Spark Connect needs pyspark[connect]")
    FRAME[:3000].to_parquet(tmp_path / "rows.parquet")
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("connect_client.py"), f"sc://127.0.0.1:{port}"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert len(found["memory"]) > 30
    assert found["connect"] == pytest.approx(found["memory"], rel=1e-9)
    assert 'executors cannot import "connect_client"' in found["refusal"]


def test_grades_counts_and_a_third_label(spark):
    rows = [("bad", "C", 5), ("good", "C", 9), ("bad", "A", 1), ("good", "A", 70), ("open", "A", 3)]
    keywords = {"pos_label": "bad", "neg_label": "good", "other_labels": "drop", "count": "n"}
    frame = spark.createDataFrame(rows, ["y", "grade", "n"])
    ev = rs.evaluate("y", "grade", data=frame, order=["A", "C"], **keywords)
    assert ev.roc_auc == pytest.approx((5 / 6 + 70 / 79) / 2)
    assert ev.to_dict()["rows_left_out"] == {"other_labels": 3}


def test_weak_slices_are_those_of_memory(spark, tmp_path):
    rows = FRAME[1:8000].copy()
    rows["b"] = rows["b"].mask(rows["branch"] < 10, np.roll(rows["b"], 1))
    rows.to_parquet(file := str(tmp_path / "rows.parquet"), index=False)
    found, expected = (
        rs.evaluate("y", "b", data=data).weak_slices(["branch", "day"])
        for data in (spark.read.parquet(file), rows)
    )
    assert expected.table()["slice"][0].startswith("branch <=")
    pd.testing.assert_frame_equal(found.table().to_pandas(), expected.table().to_pandas())


def test_calibration_gives_the_figures_of_memory(frame):
    def figures(data):
        keywords = {"missing": "drop", "sample_weight": "weight", "cluster": "customer"}
        found = rs.evaluate("y", "a.score", data=data, **keywords).calibration(grade="branch")
        curve, ratio = found.curve, found.interval("oe_ratio")
        columns = curve["score_max"], curve["observed_high"], found.table["p_binomial"]
        return [found.miscalibration, ratio.low, *np.concatenate(columns)]

    assert figures(frame) == pytest.approx(figures(FRAME), rel=1e-6)


def jobs_of(spark, work):
    spark.sparkContext.setJobGroup(group := str(uuid.uuid4()), "")
    return work(), len(spark.sparkContext.statusTracker().getJobIdsForGroup(group))


def test_segments_cost_no_jobs_each(spark, frame):
    ev = rs.evaluate("y", "b", data=frame)
    table, jobs = jobs_of(spark, lambda: ev.by("branch").table())
    assert 0 < jobs <= 5  # for 40 segments
    expected = rs.evaluate("y", "b", data=FRAME).by("branch").table()
    pd.testing.assert_frame_equal(table.to_pandas(), expected.to_pandas())


def test_the_driver_receives_one_sum_however_many_tasks(spark, monkeypatch):
    monkeypatch.setattr(spark_pass, "_TASKS_PER_CORE", 100)
    monkeypatch.setattr(spark_pass, "_MERGED_AT_ONCE", 3)
    frames = [spark.range(0, 3400, 1, tasks).selectExpr("id as score") for tasks in (1, 9)]
    received, collect = [], type(frames[0]).collect

    def watched(self):
        rows = collect(self)
        received.append(sum(len(row.content) for row in rows))
        return rows

    def work(raw, seed):
        return raw["score"].values, np.full(300_000, len(raw["score"].values))

    def merge(first, second):
        return np.r_[first[0], second[0]], first[1] + second[1]

    monkeypatch.setattr(type(frames[0]), "collect", watched)
    for data, tasks in zip(frames, (1, 9), strict=True):
        (order, sums), counted = spark_pass.run_pass(data, work, merge, tasks)
        assert (order.tolist(), set(sums), counted) == (list(range(3400)), {3400}, tasks)
    assert received[1] < 1.01 * received[0]


def test_no_rows_are_shuffled(spark, frame):
    spark.sparkContext.setJobGroup("evaluate", "")
    ev = rs.evaluate("y", "b", data=frame)
    tracker = spark.sparkContext.statusTracker()
    stages = [
        len(tracker.getJobInfo(job).stageIds) for job in tracker.getJobIdsForGroup("evaluate")
    ]
    assert set(stages) == {1}
    unpickled = pickle.loads(pickle.dumps(ev))
    assert unpickled.interval() == ev.interval()
    with pytest.raises(rs.InputError, match="without its Spark DataFrame"):
        unpickled.gains()


def test_bad_input_is_an_input_error(frame):
    with pytest.raises(rs.InputError, match="1 missing score"):
        rs.evaluate("y", "a.score", data=frame)
    with pytest.raises(rs.InputError, match="scores are not numbers"):
        rs.evaluate("y", "day", data=frame)
    with pytest.raises(rs.InputError, match="no rows"):
        rs.evaluate("y", "b", data=frame.limit(0))


def test_a_plan_that_changes_between_passes_is_an_error(frame):
    changing = frame.selectExpr("y", "double(reflect('java.lang.Math', 'random')) as score")
    with pytest.raises(rs.InputError, match="changed between two readings"):
        rs.evaluate("y", "score", data=changing)


def test_cross_validator_and_probability_vectors(frame, tmp_path):
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler
    from pyspark.ml.tuning import CrossValidator

    from rarescore.integrations.spark import RareEventEvaluator

    labelled = frame.selectExpr("double(y = 'yes') as label", "b")
    data = VectorAssembler(inputCols=["b"], outputCol="features").transform(labelled)
    model = LogisticRegression(maxIter=3, elasticNetParam=1)
    RareEventEvaluator(metricName="ks").save(str(tmp_path / "evaluator"))
    evaluator = RareEventEvaluator.load(str(tmp_path / "evaluator"))
    grid = [{model.regParam: 10.0}, {model.regParam: 0.0}]
    fitted = CrossValidator(
        estimator=model, estimatorParamMaps=grid, evaluator=evaluator, numFolds=2
    ).fit(data)
    expected = rs.evaluate("y", "b", data=FRAME)
    assert fitted.avgMetrics == pytest.approx([0, expected.ks], abs=0.03)
    for pos_label in 1, 0:
        found = rs.evaluate(
            "label", "probability", data=fitted.transform(data), pos_label=pos_label
        )
        assert found.roc_auc == pytest.approx(expected.roc_auc)


def test_vectors_that_are_null_old_or_oddly_named(spark):
    from pyspark.ml.linalg import Vectors
    from pyspark.mllib.linalg import Vectors as OlderVectors

    scores = [(0, 0.1), (1, 0.4), (0, 0.5), (1, 0.9)]
    for kind in Vectors, OlderVectors:
        rows = [(y, ["good", "bad"][y], kind.dense(1 - p, p)) for y, p in scores]
        data = spark.createDataFrame([*rows, (0, "good", None)], ["y", "text", "p"])
        ev = rs.evaluate("y", "m.p", data=data.withColumnRenamed("p", "m.p"), missing="drop")
        assert (ev.roc_auc, ev.n_dropped) == (0.75, 1)
    with pytest.raises(rs.InputError, match="which value is for"):
        rs.evaluate("text", "p", data=data, pos_label="good")


@pytest.mark.parametrize("zone", ["GMT+8", "PST"])
def test_months_are_those_of_the_session_zone(spark, frame, zone):
    usual = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        edges = "if(weight > 2, timestamp'2024-02-01 00:30', timestamp'2024-02-29 23:30') as time"
        ev = rs.evaluate("y", "b", data=frame.selectExpr("y", "b", edges))
        assert list(ev.by("time", per="month")) == ["2024-02"]
    finally:
        spark.conf.set("spark.sql.session.timeZone", usual)


def test_long_decimal_ids_stay_apart(frame):
    ids = "cast('1e30' as decimal(38, 0)) + cast(customer as int) as id"
    found = rs.evaluate("y", "b", data=frame.selectExpr("y", "b", ids), cluster="id").interval()
    expected = rs.evaluate("y", "b", data=FRAME, cluster="customer").interval()
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


def test_pandas_on_spark(frame):
    pytest.importorskip(
        "pyspark.pandas", reason="this PySpark rejects this pandas", exc_type=ImportError
    )
    from pyspark.pandas import option_context

    with option_context("compute.fail_on_ansi_mode", False):  # as Spark 4.0 demands
        ev = rs.evaluate("y", "b", data=frame.select("y", "b").pandas_api())
    assert ev.roc_auc == rs.evaluate("y", "b", data=FRAME).roc_auc


def test_an_evaluator_stored_by_the_first_release(frame):
    from rarescore.integrations.spark import RareEventEvaluator

    evaluator = RareEventEvaluator.load(str(Path(__file__).with_name("stored") / "0.1.0/evaluator"))
    expected = rs.evaluate("y", "b", data=FRAME, sample_weight="weight")
    assert evaluator.evaluate(frame) == pytest.approx(expected.ks)
    assert evaluator.setMetricName("roc_auc").evaluate(frame) == pytest.approx(expected.roc_auc)


def test_executors_in_their_own_processes(tmp_path):
    code = f"""
import rarescore as rs
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local-cluster[2,1,1024]").config(map={SETTINGS}).getOrCreate()
data = spark.range(0, 200_000, 1, 4).selectExpr("id % 97 = 0 as y", "id * 7919 % 10007 as s")
print(rs.evaluate("y", "s", data=data).average_precision)
spark.stop()
"""
    # The workers write under Spark's home, so they get one of their own.
    installed = os.path.dirname(pyspark.__file__)
    (home := tmp_path / "home").mkdir()
    for part in os.listdir(installed):
        (home / part).symlink_to(os.path.join(installed, part))
    environment = (
        os.environ | ENVIRONMENT | {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13"}
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=environment,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    rows = np.arange(200_000)
    assert (
        float(done.stdout.split()[-1])
        == rs.evaluate(rows % 97 == 0, rows * 7919 % 10007).average_precision
    )


def test_bins_and_crossings_are_those_of_memory(frame):
    def found(data):
        parts = rs.evaluate("y", "b", data=data).by(["day", "a.score"], bins=[0.01], per="quarter")
        return {name: ev.roc_auc for name, ev in parts.items()}

    assert found(frame) == found(FRAME)


def test_monitoring_on_spark_gives_the_figures_of_memory(spark, tmp_path):
    week = np.arange(len(Y)) % 8
    days = (np.datetime64("2026-01-05") + 7 * week).astype(str)
    rows = FRAME.assign(day=days, y=FRAME.y.where(week < 7), b=FRAME.b.where(week != 5, 3))
    rows.to_parquet(tmp_path / "rows.parquet")
    options = {"date": "day", "reference_until": "2026-01-25", "threshold": 500}
    found, expected = (
        rs.monitor("y", "b", data=data, sample_weight="weight", **options)
        for data in (spark.read.parquet(str(tmp_path / "rows.parquet")), rows)
    )
    pd.testing.assert_frame_equal(found.table().to_pandas(), expected.table().to_pandas())
    assert found.verdict == expected.verdict
    assert found.alarms.period[0] == "2026-02-09"

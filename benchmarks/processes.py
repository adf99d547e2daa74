"""Races of whole processes, start-up included, and on Spark."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Race, python
from peers import scored, three_of

import rarescore as rs

COLUMNS = "--label", "y", "--score", "s"
BARE_FIGURES = (
    "import sys, polars as pl\n"
    "d = (pl.read_csv if sys.argv[1].endswith('csv') else pl.read_parquet)(sys.argv[1])\n"
    "from rapidstats import metrics as m\n"
    "print([call(d['y'], d['s']) for call in (m.roc_auc, m.average_precision, m.max_ks)])"
)
JOINED_FIGURES = (
    "import sys, polars as pl; from rapidstats import metrics as m\n"
    "d, t = map(pl.read_parquet, sys.argv[1:]); y = d['id'].is_in(t['id'].implode())\n"
    "print([call(y, d['s']) for call in (m.roc_auc, m.average_precision, m.max_ks)])"
)
ROC_AUC_ALONE = (
    "import sys, pandas as pd; from sklearn.metrics import roc_auc_score\n"
    "d = pd.read_csv(sys.argv[1]); print(roc_auc_score(d.y, d.s))"
)


def rarescore(*arguments):
    return python("-m", "rarescore", *arguments)


def command(work, rows, ours, rival_name, rival, target=None):
    return Race(work, rows, ours, {rival_name: rival}, target, is_command=True)


def saved(random, path, rows, prevalence=0.004):
    frame = pl.DataFrame(dict(zip("ys", scored(random, rows, prevalence), strict=True)))
    frame.write_csv(path) if path.suffix == ".csv" else frame.write_parquet(path)
    return path


def commands(random):
    numpy = python("-c", "import numpy")
    yield command(
        "`import rarescore`", 0, python("-c", "import rarescore"), "`import numpy`", numpy, 1 / 1.5
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = rarescore(
            "report", saved(random, folder / "small.csv", 2000, 0.05), *COLUMNS, "--json"
        )
        loading = python("-c", "import sklearn.metrics")
        yield command("`report --json`", 2000, small, "`import sklearn.metrics`", loading, 1)
        for kind in "csv", "parquet":
            path = saved(random, folder / f"large.{kind}", 10_000_000)
            ours, theirs = (
                rarescore("report", path, *COLUMNS, "--json"),
                python("-c", BARE_FIGURES, path),
            )
            yield command(
                f"`report --json`, {kind}", 10_000_000, ours, "Polars, rapidstats", theirs, 2
            )
        path = saved(random, folder / "medium.csv", 1_000_000)
        page, theirs = (
            rarescore("report", path, *COLUMNS, "-o", folder / "page.html"),
            python("-c", ROC_AUC_ALONE, path),
        )
        yield command(
            "`report -o page.html`", 1_000_000, page, "scikit-learn, ROC AUC alone", theirs, 1 / 3
        )


def scale(random):
    """Ten times the rows in at most twelve times the time is a ratio of 1/12."""
    with tempfile.TemporaryDirectory() as name:
        reports = []
        for parts in 4, 40:
            path = Path(name) / f"{parts}.parquet"
            schema = pa.schema({"y": pa.int8(), "s": pa.float64()})
            with pq.ParquetWriter(path, schema, use_dictionary=["y"]) as writer:
                for _ in range(parts):
                    writer.write_table(
                        pa.table(list(scored(random, 5_000_000, 0.001)), schema=schema)
                    )
            reports.append(rarescore("report", path, *COLUMNS, "-o", Path(name) / "page.html"))
        work = "`report -o page.html`, Parquet, 0.1%"
        yield command(work, 200_000_000, reports[1], "the same on 20M rows", reports[0], 1 / 12)
        released = _first_release(Path(name))
        line = "-m", "rarescore", "report", path, *COLUMNS, "-o", Path(name) / "page.html"
        yield command(work, 200_000_000, reports[1], "0.1.0", python(*line, PYTHONPATH=released), 3)


def _first_release(folder):
    """The source of 0.1.0, from this repository's history."""
    root, archive = Path(__file__).parents[1], folder / "released.zip"
    subprocess.check_call(["git", "archive", "-o", archive, "05fff4b", "src"], cwd=root)
    shutil.unpack_archive(archive, folder)
    return str(folder / "src")


def joined(random):
    """100 million scores, and the keys of the 1% that are positive in another file."""
    with tempfile.TemporaryDirectory() as name:
        scores, truth, keys = Path(name) / "scores.parquet", Path(name) / "truth.parquet", []
        schema = pa.schema({"id": pa.int64(), "s": pa.float64()})
        with pq.ParquetWriter(scores, schema, use_dictionary=False) as writer:
            for start in range(0, 100_000_000, 5_000_000):
                ids, (y, s) = np.arange(start, start + 5_000_000), scored(random, 5_000_000, 0.01)
                writer.write_table(pa.table([ids, s], schema=schema))
                keys.append(ids[y == 1])
        pq.write_table(pa.table({"id": random.permutation(np.concatenate(keys))}), truth)
        ours = rarescore("report", scores, "--truth", truth, "--on", "id", "--score", "s", "--json")
        theirs = python("-c", JOINED_FIGURES, scores, truth)
        yield command("`report --truth`, 1M keys", 100_000_000, ours, "Polars, rapidstats", theirs)


def spark(random):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "4g",
    }
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    with tempfile.TemporaryDirectory() as name:
        frame = session.read.parquet(str(saved(random, Path(name) / "scored.parquet", 5_000_000)))
        evaluator = BinaryClassificationEvaluator(labelCol="y", rawPredictionCol="s")
        evaluator.evaluate(frame.limit(100_000))  # warm the JVM for both
        yield Race(
            "`evaluate`, three figures, Spark",
            5_000_000,
            lambda: three_of(rs.evaluate("y", "s", data=frame))[0],
            {"Spark's evaluator, one figure": lambda: evaluator.evaluate(frame)},
            5,
            1e-3,
        )
    session.stop()

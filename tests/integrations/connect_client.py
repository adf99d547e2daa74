"""Evaluate rows.parquet through the Spark Connect server at the given address, and in memory."""

import importlib
import json
import sys
from pathlib import Path

import pandas as pd

import rarescore as rs
from rarescore.inputs import spark_pass


def figures(data):
    models = rs.compare("y", ["a.score", "b"], data=data, missing="drop")
    days = models["b"].by("day", per="month").table().to_pandas().select_dtypes("number")
    return [models["a.score"].roc_auc, *days.fillna(-1).to_numpy(float).ravel().tolist()]


def stored_evaluator(frame):
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql.functions import array

    from rarescore.integrations.spark import RareEventEvaluator

    evaluator = RareEventEvaluator.load(str(Path(__file__).with_name("stored") / "0.1.0/evaluator"))
    return evaluator.evaluate(frame.withColumn("b", array_to_vector(array(-frame.b, frame.b))))


def unknown_to_workers(*arguments):
    yield from ()


def refusal(frame):
    """Send a task from a module that only this client has, as if the workers lacked ours."""
    spark_pass._sum_rows = importlib.import_module(Path(__file__).stem).unknown_to_workers
    try:
        rs.evaluate("y", "b", data=frame)
    except rs.InputError as error:
        return str(error)


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
    path = Path("rows.parquet").resolve()
    try:
        frame, rows = spark.read.parquet(str(path)), pd.read_parquet(path)
        weighted = rs.evaluate("y", "b", data=rows, sample_weight="weight")
        found = {
            "connect": [*figures(frame), stored_evaluator(frame)],
            "memory": [*figures(rows), weighted.ks],
            "refusal": refusal(frame),
        }
    finally:
        spark.stop()  # left to the interpreter's exit, closing the channel hangs
    print(json.dumps(found))

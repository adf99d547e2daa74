"""The bytes that Spark's driver receives for `evaluate`, by the number of tasks."""

import os
import sys

from pyspark.sql import SparkSession

import rarescore as rs

ROWS, TASKS = 1_000_000, (2, 8, 40)


def main():
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.default.parallelism": str(max(TASKS)),  # as on a cluster, so none are coalesced
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    kind, received = type(spark.range(1)), []
    collect = kind.collect

    def watched(frame):
        rows = collect(frame)
        received.append(sum(len(row[-1]) for row in rows))
        return rows

    kind.collect = watched
    for tasks in TASKS:
        received.clear()
        rows = spark.range(0, ROWS, 1, tasks)
        data = rows.selectExpr("id % 10 = 0 as y", "id * 7919 % 1000003 / 1000003 as score")
        ev = rs.evaluate("y", "score", data=data)
        print(f"{tasks} tasks: {sum(received) / 1e6:.1f} MB, ROC AUC {ev.roc_auc}", flush=True)
    spark.stop()


if __name__ == "__main__":
    main()

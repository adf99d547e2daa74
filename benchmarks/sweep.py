"""Every function and command, at three sizes, against a peer or the plain way of doing it."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
import plain
import polars as pl
import pyarrow as pa
from harness import Race, python
from peers import scored, three_figures, three_of
from processes import BARE_FIGURES, COLUMNS, command, rarescore
from questions import MONDAY, REFERENCE_WEEKS, columns, every_question

import rarescore as rs

SIZES = [1000, 100_000, 10_000_000]


def _race(work, rows, ours, rivals, tolerance=1e-6):
    return Race(work, rows, ours, rivals, 2 if rows >= 100_000 else None, tolerance)


def shapes(random):
    for rows in SIZES:
        y, scores = scored(random, rows, 0.01)
        ascending, grouped = scores.argsort(), y.argsort()
        inputs = (
            {
                "sorted": lambda: (y[ascending], scores[ascending]),  # noqa: B023
                "reverse-sorted": lambda: (y[ascending[::-1]], scores[ascending[::-1]]),  # noqa: B023
                "positives in one block": lambda: (y[grouped], scores[grouped]),  # noqa: B023
                "positives in the majority": partial(scored, random, rows, 0.9),
                "balanced": partial(scored, random, rows, 0.5),
            }
            | {
                shape: partial(scored, random, rows, 0.01, shape)
                for shape in list(peers.SHAPES)[-3:]
            }
        )
        for name, make in inputs.items():
            pair = make()
            ours = partial(rs.metrics.roc_auc_score, *pair)
            yield _race(f"`roc_auc_score`, {name}", rows, ours, peers.for_figure("roc_auc", *pair))
        for share in 0.01, 0.5:
            pair, weights = scored(random, rows, share), random.lognormal(size=rows)
            ours = partial(rs.metrics.average_precision_score, *pair, sample_weight=weights)
            rivals = peers.for_figure("average_precision", *pair, weights)
            yield _race(f"`average_precision_score`, weights, {share:.0%}", rows, ours, rivals)


def containers(random):
    def from_data(data):
        return three_of(rs.evaluate("y", "s", data=data))

    def from_frame(read):
        frame = read()
        return three_figures(frame["y"], frame["s"])

    for rows in SIZES:
        y, scores = scored(random, rows, 0.01)
        frame = pl.DataFrame({"y": y, "s": scores})
        text = np.where(y, "yes", "no")
        kinds = {
            "lists": (y.tolist(), scores.tolist()),
            "Arrow": (pa.array(y), pa.array(scores)),
            "object labels": (text.astype(object), scores),
            "categorical labels": (pd.Series(text, dtype="category"), scores),
        }
        for name, (labels, values) in kinds.items():
            yield _race(
                f"`evaluate`, {name}",
                rows,
                lambda labels=labels, values=values: three_of(rs.evaluate(labels, values)),
                {"rapidstats": partial(plain.converted, labels, values, is_text="labels" in name)},
            )
        with tempfile.TemporaryDirectory() as folder:
            frame.write_csv(csv := Path(folder) / "scored.csv")
            frame.write_parquet(parquet := Path(folder) / "scored.parquet")
            sources = {
                "CSV": (csv, partial(pl.read_csv, csv)),
                "Parquet": (parquet, partial(pl.read_parquet, parquet)),
                "lazy frame": (pl.scan_parquet(parquet), partial(pl.read_parquet, parquet)),
            }
            for name, (data, read) in sources.items():
                rival = {"Polars, rapidstats": partial(from_frame, read)}
                yield _race(f"`evaluate`, {name}", rows, partial(from_data, data), rival)


def questions(random):
    for rows in SIZES:
        for work, ours, theirs, *tolerance in every_question(random, rows):
            # On few rows, bins and empty segments are settled differently.
            usual = 1e-3 if rows >= 100_000 else None
            rival = {"NumPy and peers": np.errstate(all="ignore")(theirs)}
            yield _race(work, rows, ours, rival, *tolerance or [usual])


def each_command(random):
    """Each against a script that does its job, then against one that prints three bare figures."""
    script, first = Path(__file__).with_name("plain_commands.py"), MONDAY + 7 * REFERENCE_WEEKS
    watching = "--date", "day", "--reference-until", str(first - 1), "--threshold", "0.1"
    for rows in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path, book, figure = (Path(folder) / name for name in ("s.parquet", "r.xlsx", "r.png"))
            data = columns(random, rows)
            data |= {"country": data["country"].astype(str), "day": data["day"].astype("M8[D]")}
            pl.DataFrame(data).write_parquet(path)
            # Our options, then the script's.
            lines = {
                "report": (COLUMNS, []),
                "report -o report.xlsx": ([*COLUMNS, "-o", book], [book]),
                "report -o report.png": ([*COLUMNS, "-o", figure], [figure]),
                "compare": ([*COLUMNS, "--score", "t"], []),
                "threshold": ([*COLUMNS, "--max-flagged", "500"], []),
                "stability": ([path, "--score", "s"], []),
                "slices": ([*COLUMNS, "--columns", "country,channel,amount"], []),
                "monitor": ([*COLUMNS, *watching], [str(first)]),
            }
            # The bare script reads every column, so its file has only the two that it needs.
            pl.DataFrame({name: data[name] for name in "ys"}).write_parquet(
                two_columns := Path(folder) / "bare.parquet"
            )
            bare = python("-c", BARE_FIGURES, two_columns)
            for work, (options, arguments) in lines.items():
                job = work.split()[0]
                ours, theirs = rarescore(job, path, *options), python(script, job, path, *arguments)
                target = 2 if rows >= 100_000 else None
                yield command(f"`{work}`", rows, ours, "a script for that job", theirs, target)
                yield command(f"`{work}`", rows, ours, "three bare figures", bare)
    loading = python("-c", "import sklearn.linear_model")
    yield command("`demo`", 5000, rarescore("demo"), "importing scikit-learn", loading)

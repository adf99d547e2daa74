"""Write proc.json: pROC's answers on the data of `samples`.

Run `python tests/golden/make_proc.py` where R and pROC are installed (on Debian: r-cran-proc).
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ANSWERS = Path(__file__).with_name("proc.json")
R_PROGRAM = """
suppressMessages(library(pROC))
rows <- read.csv(commandArgs(TRUE)[1])
curve <- function(scores, kept = TRUE)
  roc(rows$y[kept], scores[kept], levels = 0:1, direction = "<")
say <- function(name, values) cat(name, sprintf("%.17g", values), "\\n")
a <- curve(rows$a)
paired <- roc.test(a, curve(rows$b), method = "delong")
unpaired <- suppressWarnings(
  roc.test(curve(rows$a, rows$half == 0), curve(rows$a, rows$half == 1), paired = FALSE))
say("roc_auc", auc(a))
say("interval", ci.auc(a, conf.level = 0.9, method = "delong")[c(1, 3)])
say("partial_auc", auc(a, partial.auc = c(1, 0.8)))
say("standardized", auc(a, partial.auc = c(1, 0.8), partial.auc.correct = TRUE))
say("youden", max(a$sensitivities + a$specificities - 1))
say("paired", c(paired$statistic, paired$p.value, paired$conf.int))
say("unpaired", c(unpaired$statistic, unpaired$p.value))
cat(as.character(packageVersion("pROC")))
"""


def samples():
    """Columns by sample. RandomState, because NumPy promises never to change its numbers."""
    random = np.random.RandomState(0)
    made = {}
    for name, rows, positives, decimals in [
        ("rare", 5000, 40, 9),
        ("graded", 600, 90, 0),
        ("small", 40, 12, 1),
    ]:
        y = (np.arange(rows) < positives).astype(int)
        shared = random.normal(size=rows)
        a, b = (shared + random.normal(size=rows) + shift * y for shift in (1.8, 1.2))
        scores = {"a": a.round(decimals), "b": b.round(decimals)}
        made[name] = {"y": y, **scores, "half": np.arange(rows) % 2}
    return made


def ask_proc(columns):
    with tempfile.TemporaryDirectory() as folder:
        data, program = Path(folder, "rows.csv"), Path(folder, "ask.R")
        table = np.column_stack(list(columns.values()))
        np.savetxt(data, table, "%.17g", ",", header=",".join(columns), comments="")
        program.write_text(R_PROGRAM)
        *lines, version = subprocess.check_output(["Rscript", program, data], text=True).split("\n")
    answers = {name: list(map(float, values)) for name, *values in map(str.split, lines)}
    return {"pROC": version, "answers": answers}


if __name__ == "__main__":
    found = {name: ask_proc(columns) for name, columns in samples().items()}
    ANSWERS.write_text(json.dumps(found, indent=1) + "\n")

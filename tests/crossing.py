"""Command lines in which every two options meet, and what must hold for all that they write."""

import html
import itertools
import json
import random
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from click.testing import CliRunner

from rarescore.cli import main

# Names are in capitals with a digit, so that any word in a Chinese report is the report's own.
ROWS = {
    "design": ["", "--weight W1", "--count N1", "--cluster C1", "--weight W1 --cluster C1"],
    "where": ["", "--where K1=A1"],
    "lang": ["--lang en", "--lang zh-TW", "--lang zh-CN"],
    "field": ["", "--field credit", "--field clinical"],
}
LABELS = {
    "labels": [
        "--label Y1",
        "--truth truth.csv --on ID1 --unmatched drop",
        "--label Y2 --positive B1 --drop-missing",
    ],
    "prevalence": ["", "--prevalence 0.004"],
}
# Each with a strict threshold and a loose one.
SCALES = {
    "--score S1": (0.3, 0.05),
    "--score P1 --direction lower": (520, 560),
    "--score G1 --order R1,R2,R3,R4,R5": ("R5", "R3"),
}
RULES = [
    "--maximize mcc", "--min-recall 0.6 --confidence 0.9", "--max-fpr 0.02", "--min-precision 0.2",
    "--max-flagged 40 --date D1 --per week", "--cost-fp 2 --cost-fn V1",
]  # fmt: skip
CAUGHT = ["", "--value V1", "--case C1", "--review {loose}"]
COMMANDS = {
    "report rows.parquet": {
        "scale": list(SCALES), **LABELS, **ROWS,
        "rule": ["", "--threshold {strict}", *RULES],
        "caught": CAUGHT,
        "by": ["", "--by K2", "--by K2 --by K1", "--by V1 --by-bins 3", "--by D1 --per month",
               "--by K2 --reference A2", "--by K2 --require-each roc_auc>0.99"],
        "against": ["", "--against gini=0.95", "--against ks=0.1,roc_auc=0.6"],
        "section": ["", "--strategy", "--grade G1", "--calibration --net-benefit", "--bins 4",
                    "--shares 0.01,0.1", "--partial-auc 0.1"],
        "gate": ["", "--require recall.low>0.99"],
    },
    "threshold rows.parquet": {
        "scale": list(SCALES), **LABELS, **ROWS, "rule": RULES, "caught": CAUGHT,
        "gate": ["", "--require precision>0"],
    },
    "compare rows.parquet --score S2": {
        "scale": ["--score S1", "--score S1 --score P1 --direction P1=lower",
                  "--score G1 --order G1=R1,R2,R3,R4,R5"],
        **LABELS, **ROWS,
        "rule": ["", *RULES],
        "terms": ["", "--baseline S2", "--metric roc_auc --method delong", "--metric gini"],
        "more": ["", "--margin roc_auc=0.05", "--approval 0.8", "--calibration"],
        "gate": ["", "--require ks>0.99"],
    },
    "compare rows.parquet --score S1 --score S2 --threshold 0.2": {
        **LABELS, **ROWS,
        "terms": ["", "--baseline S1", "--metric recall", "--metric roc_auc"],
        "more": ["", "--margin 0.05", "--cost-fp 1 --cost-fn 9"],
    },
    "slices rows.parquet --columns K1,K2,V1": {
        "scale": list(SCALES), **LABELS, **ROWS,
        "metric": ["", "--threshold {strict}", "--metric recall"],
        "gate": ["", "--require slices<1"],
    },
    "monitor rows.parquet --date D1 --reference-until 2026-01-31": {
        "scale": list(SCALES), **LABELS, **ROWS,
        "threshold": ["", "--threshold {loose}"],
        "per": ["", "--per month", "--labels-until 2026-02-20"],
        "gate": ["", "--require alarms<1"],
    },
    "stability rows.parquet later.parquet": {
        "scale": list(SCALES), **ROWS,
        "threshold": ["", "--threshold {strict}"],
        "features": ["", "--features K2,V1", "--features V1 --require-each psi<0.01"],
    },
    "report rows.parquet --label K2 --score S1 --score S2 --score V1 --labels A1,A2,A3": ROWS,
    "confusion": {
        "counts": ["--tp 17 --fp 1 --fn 81 --tn 900", "--tp 0 --fp 0 --fn 8 --tn 90",
                   "--tp 1 --fp 80 --fn 30 --tn 9"],
        "lang": ROWS["lang"], "field": ROWS["field"],
    },
}  # fmt: skip
_CLASHES = [("--per week", "--per month"), ("--grade", "--score P1"), ("--grade", "--score G1")]
# Names of people and figures, the labels of a joined list, and code that a reader is told to type.
_NOT_ENGLISH = re.compile(
    r"Gini|Holm|Youden|Brier|Clopper|Pearson|Tango|McNemar|DeLong|Jeffreys|Kolmogorov|Smirnov|Beta"
    r"|Bonferroni|Scott|Lift|beta|inf\b|True|False|label"
    r"|Python|Matthews|JavaScript|G-mean|logit|probit|rarescore|n/a|\w+\.(parquet|csv)"
    r"|--[\w-]+( lower| higher)?|[\w.]+\(\)|[\w.]+[<>=]+"
)
_OUT_OF_REACH = re.compile("No threshold reaches|The threshold for review")
_LEFT_OVER = re.compile(r"\{\w*(:[^}]*)?\}|\b(nan|None|Statement|inf%)\b|np\.\w+|\0|n/a%")


def write_files(folder):
    draw, size = np.random.default_rng(0), 2400
    y, kind = draw.random(size) < 0.08, draw.choice(["A1", "A2", "A3"], size)
    day = draw.integers(0, 63, size)
    logit = -3.6 + 1.5 * (
        draw.normal(size=size) + np.where((kind == "A3") | (day > 48), 0.5, 2.2) * y
    )
    rows = pd.DataFrame(
        {
            "ID1": np.arange(size),
            "Y1": y.astype(int),
            "Y2": np.where(draw.random(size) < 0.003, None, np.where(y, "B1", "B0")),
            "S1": 1 / (1 + np.exp(-logit)),
            "S2": 1 / (1 + np.exp(-logit - draw.normal(1, 2, size))),
            "P1": np.round(500 - 20 * logit).astype(int),
            "G1": [f"R{n + 1}" for n in np.digitize(logit, [-4.5, -3.5, -2.5, -1])],
            "W1": draw.uniform(0.5, 3, size),
            "N1": draw.integers(1, 4, size),
            "C1": draw.integers(0, 700, size),
            "V1": draw.lognormal(4, 1, size),
            "K1": draw.choice(["A1", "A2"], size, p=[0.7, 0.3]),
            "K2": kind,
            "D1": np.datetime64("2026-01-05") + day,
        }
    )
    rows.to_parquet(folder / "rows.parquet")
    rows[rows.S1 > 0.01].assign(V1=rows.V1 * 2).to_parquet(folder / "later.parquet")
    rows.loc[y, ["ID1"]].to_csv(folder / "truth.csv", index=False)


def is_refused(line):
    """Whether it has options that cannot go together, by design."""
    return any(all(part in line for part in parts) for parts in _CLASHES)


def pairwise(command, seed):
    """Greedily: each line is the one of 30 at random that has the most pairs not yet met."""
    draw, options = random.Random(seed), COMMANDS[command]
    choices = [[(name, value) for value in values] for name, values in options.items()]
    unmet = {
        pair for a, b in itertools.combinations(choices, 2) for pair in itertools.product(a, b)
    }
    while unmet:
        wanted = dict(min(unmet))
        tries = [
            [(name, wanted.get(name, draw.choice(values))) for name, values in options.items()]
            for _ in range(30)
        ]
        tries = [line for line in tries if not is_refused(str(line))]
        if not tries:
            unmet.remove(min(unmet))
            continue
        best = max(tries, key=lambda line: len(unmet.intersection(itertools.combinations(line, 2))))
        unmet -= set(itertools.combinations(best, 2))
        strict, loose = SCALES.get(dict(best).get("scale"), (None, None))
        line = " ".join([command, *filter(None, dict(best).values())])
        yield line.format(strict=strict, loose=loose)


def text_of(path):
    """What a reader sees of a file."""
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(path, read_only=True)
        cells = [cell for sheet in book for row in sheet.values for cell in row]
        book.close()
        return "\n".join([*book.sheetnames, *(cell for cell in cells if isinstance(cell, str))])
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        document = json.loads(text)
        return "\n".join([document["verdict"], *(f["message"] for f in document["findings"])])
    if path.suffix == ".md":
        return text.replace("\\", "").replace("&lt;", "<")
    return html.unescape(re.sub(r"(?s)<(script|style|metadata).*?</\1>|<[^>]+>", " ", text))


def faults(line, endings):
    """Run a line in the folder of `write_files`, and list what is wrong with its outputs."""
    paths = [Path(f"out.{ending}") for ending in endings]
    done = CliRunner().invoke(main, [*shlex.split(line), *(f"-o{path}" for path in paths)])
    if done.exit_code not in (0, 1):
        return [] if _OUT_OF_REACH.search(done.output) else [done.output]
    return wording_faults(done.stdout, paths, "--lang zh" in line)


def wording_faults(printed, paths, is_chinese):
    found = []
    for name, text in {"printed": printed, **{path: text_of(path) for path in paths}}.items():
        found += [f"{name}: {match[0]}" for match in _LEFT_OVER.finditer(text)]
        if is_chinese:
            words = re.findall(r"[A-Z]?[a-z]{3,}", _NOT_ENGLISH.sub("", text))
            found += [f"{name}: {word}" for word in set(words)]
    return found

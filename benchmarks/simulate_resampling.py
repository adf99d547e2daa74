"""Run the guide's study of resampling on many seeds, and count how often each conclusion holds.

python benchmarks/simulate_resampling.py [--seeds N]
"""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd

import rarescore as rs

GUIDE = (Path(__file__).parents[1] / "docs" / "guide.md").read_text(encoding="utf-8")
FIGURES = ["average_precision", "recall", "precision", "raw", "shifted", "refitted"]


def study(seed):
    """The guide's own code, so that the two cannot drift apart."""
    code = next(each for each in re.findall(r"```python\n(.*?)```", GUIDE, re.S) if "SMOTE" in each)
    exec(code, names := {"np": np, "rs": rs})
    table = pd.DataFrame(names["study"](seed), columns=["learner", "way", *FIGURES])
    return table.set_index(["learner", "way"])


def conclusions(table):
    """Whether each of the guide's statements holds."""
    treated = table.drop("plain", level="way")
    gain = treated.sub(table.xs("plain", level="way"), level="learner")
    ranking, shifted = gain.average_precision, treated.shifted
    checks = {
        "Ranking gains nothing": ranking < 0.005,
        "The linear model hardly changes": ranking["linear"].abs() < 0.005,
        "Resampled trees are worse": ranking["trees"][["undersampled", "SMOTE"]] < 0,
        "A moved threshold does the same": (gain.recall < 0.04) & (gain.precision < 0.01),
        "The risk is overstated ten times": treated.raw > 10,
        "The shift repairs the linear model": abs(shifted["linear"] - 1) < 0.2,
        "SMOTE leaves it higher": gain.shifted["linear", "SMOTE"] > 0,
        "Shifted trees are too low": shifted["trees"][["SMOTE", "class weights"]] < 0.9,
        "Undersampled trees come near": abs(shifted["trees", "undersampled"] - 1) < 0.25,
        "Refitting repairs all": abs(table.refitted - 1) < 0.15,
    }
    return pd.Series({name: np.all(holds) for name, holds in checks.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    tables = [study(seed) for seed in range(parser.parse_args().seeds)]
    print(tables[0].round(3).to_string(), f"\n\nOf {len(tables)} seeds, each holds on:")
    print(sum(map(conclusions, tables)).to_string())

"""Race rarescore against its peers, on fresh data, and print Markdown tables.

python benchmarks/speed.py [GROUP ...] [--seed N] [--rows N ...]
"""

import argparse
import platform
import secrets
from importlib.metadata import version

import first_call
import harness
import numpy as np
import processes
import sweep
import targets
import training

GROUPS = {
    group.__name__: group
    for group in (
        first_call.first_call, targets.many_models, targets.page,
        targets.headline, targets.limit, targets.evaluate, targets.drop_ins, targets.uncertainty,
        targets.segments, targets.groups, targets.boosting, processes.commands, processes.scale,
        processes.joined, processes.spark, sweep.shapes, sweep.containers, sweep.questions,
        sweep.each_command,
        training.accumulator, training.billion,
    )
}  # fmt: skip
PACKAGES = (
    "numpy",
    "numba",
    "pyarrow",
    "scikit-learn",
    "scors",
    "rapidstats",
    "polars-ds",
    "polars",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument(
        "--rows", type=int, nargs="+", default=sweep.SIZES, help="the sweep's sizes"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    sweep.SIZES = arguments.rows
    print(
        f"Seed {arguments.seed}, Python {platform.python_version()},",
        ", ".join(f"{name} {version(name)}" for name in PACKAGES),
    )
    harness.put_to_work()
    missed = 0
    for name in arguments.groups or GROUPS:
        print(f"\n{name}\n\n{harness.HEADER}", flush=True)
        for race in GROUPS[name](np.random.default_rng(arguments.seed)):
            missed += not (race.report() if isinstance(race, training.Timed) else harness.run(race))
    print(f"\n{missed} targets missed")


if __name__ == "__main__":
    main()

"""Time our call beside its rivals, check that they agree, and print one row."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

HEADER = (
    "| Work | Rows | Ours, ms | Extra MB | Against | Theirs, ms | Ratio | Target |\n"
    + "|---" * 8
    + "|"
)
_SECONDS_EACH = 1.0


class Race(NamedTuple):
    """With `tolerance`, every rival must give our values. A command's run returns its peak MB.

    Calls that `time_themselves` return their seconds, then their value.
    """

    work: str
    rows: int
    ours: Callable
    rivals: dict[str, Callable]
    target: float | None = None
    tolerance: float | None = 1e-9
    is_command: bool = False
    time_themselves: bool = False


def timed(call):
    start = time.perf_counter()
    value = call()
    return time.perf_counter() - start, value


def best_times(calls, clock, least_tries):
    """Each call's least time. They take turns, so that each has the same tries and conditions."""
    rounds, deadline = [], time.perf_counter() + _SECONDS_EACH
    while len(rounds) < least_tries or time.perf_counter() < deadline:
        rounds.append([clock(call)[0] for call in calls])
    return np.min(rounds, axis=0)


def put_to_work():
    """Repeated calls are timed in a process that has already evaluated 70 million rows."""
    from rarescore.metrics import roc_auc_score

    scores = np.random.default_rng(0).random(10_000_000)
    for _ in range(7):
        roc_auc_score(scores > 0.999, scores)


def extra_megabytes(call):
    """The peak of what Python and NumPy allocate; Arrow's buffers are not seen."""
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


# A child starts with its parent's peak memory on record, so a small process starts the command.
_LAUNCHER = (
    "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ);"
    "_, status, usage = os.wait4(pid, 0); print(usage.ru_maxrss); sys.exit(status != 0)"
)


def python(*arguments, **environment):
    """A call that runs a whole Python process, and returns its peak memory in MB."""

    def run():
        command = [
            sys.executable,
            "-S",
            "-c",
            _LAUNCHER,
            sys.executable,
            *map(os.fspath, arguments),
        ]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return int(done.stdout.split()[-1]) / 1024

    return run


def run(race):
    """Print the race's row, and return whether it met its target."""
    clock = (lambda call: call()) if race.time_themselves else timed
    # One try of each, which is not counted, checks the values and finds the fastest rival.
    _, value = clock(race.ours)
    trials = {name: clock(rival) for name, rival in race.rivals.items()}
    if race.tolerance is not None and not race.is_command:
        for name, (_, theirs) in trials.items():
            np.testing.assert_allclose(
                value, theirs, rtol=0, atol=race.tolerance, err_msg=f"{race.work}: {name}"
            )
    quickest = min(seconds for seconds, _ in trials.values())
    close = [name for name, (seconds, _) in trials.items() if seconds < 1.2 * quickest]
    tries = 1 if quickest > 10 else 3 if quickest > 1.5 or race.is_command else 5
    seconds, *others = best_times([race.ours, *map(race.rivals.get, close)], clock, tries)
    rival_seconds, rival = min(zip(others, close, strict=True))
    ratio = rival_seconds / seconds
    is_apart = race.is_command or race.time_themselves
    megabytes = value if race.is_command else None if is_apart else extra_megabytes(race.ours)
    met = race.target is None or ratio >= race.target
    target = (
        ""
        if race.target is None
        else f"{race.target:.2g}x"
        if race.target < 1
        else f"{race.target:g}x"
    )
    rows = f"{race.rows:,}" if race.rows else ""
    cells = [race.work, rows, _shown(1000 * seconds), _shown(megabytes), rival]
    cells += [
        _shown(1000 * rival_seconds),
        f"{_shown(ratio)}x",
        target + " **missed**" * (not met),
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    return met


def _shown(number):
    if number is None:
        return ""
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 1 else f"{number:.2g}"

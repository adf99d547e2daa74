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
_SECONDS_EACH = 0.6


class Race(NamedTuple):
    """With `tolerance`, every rival must give our values. A command's run returns its peak MB."""

    work: str
    rows: int
    ours: Callable
    rivals: dict[str, Callable]
    target: float | None = None
    tolerance: float | None = 1e-9
    is_command: bool = False


def fastest(call, least_runs):
    """The least time of several runs, and the last value."""
    times, deadline = [], time.perf_counter() + _SECONDS_EACH
    while len(times) < least_runs or time.perf_counter() < deadline:
        start = time.perf_counter()
        value = call()
        times.append(time.perf_counter() - start)
    return min(times), value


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


def python(*arguments):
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
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return int(done.stdout.split()[-1]) / 1024

    return run


def run(race):
    """Print the race's row, and return whether it met its target."""
    race.ours()  # loading and compiling are timed by the races of whole commands
    seconds, value = fastest(race.ours, 3 if race.is_command else 7)
    megabytes = value if race.is_command else extra_megabytes(race.ours)
    timed = {
        name: fastest(rival, 2 if race.is_command else 1) for name, rival in race.rivals.items()
    }
    if race.tolerance is not None and not race.is_command:
        for name, (_, theirs) in timed.items():
            np.testing.assert_allclose(
                value, theirs, rtol=0, atol=race.tolerance, err_msg=f"{race.work}: {name}"
            )
    rival = min(timed, key=lambda name: timed[name][0])
    ratio = timed[rival][0] / seconds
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
        _shown(1000 * timed[rival][0]),
        f"{_shown(ratio)}x",
        target + " **missed**" * (not met),
    ]
    print("| " + " | ".join(cells) + " |", flush=True)
    return met


def _shown(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 1 else f"{number:.2g}"

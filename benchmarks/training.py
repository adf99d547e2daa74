"""Race the accumulator against torchmetrics' exact figures, on the pixels of a validation loop.

Each loop runs in a new process, which starts its clock once PyTorch is loaded and stops it while
the next batch is made. To run one: python benchmarks/training.py ours float32 48 [--print]
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

SHAPE = 4, 512, 512
PIXELS = int(np.prod(SHAPE))
PREVALENCE = 0.01


def batches(count, dtype, seed):
    """Masks of int64 and probabilities with a channel axis, as a segmentation model gives them."""
    import torch

    random = np.random.default_rng(seed)
    for _ in range(count):
        # Made in NumPy: PyTorch's threads spin after their work, which would count as CPU time.
        masks = random.random(SHAPE, np.float32) < PREVALENCE
        logits = 1.5 * random.standard_normal(SHAPE, np.float32) - np.float32(4) * ~masks
        scores = torch.from_numpy(1 / (1 + np.exp(-logits[:, None])))
        yield torch.from_numpy(masks.astype(np.int64)), scores.to(getattr(torch, dtype))


def ours():
    import rarescore as rs

    acc = rs.Accumulator()

    def figures():
        ev = acc.evaluate()
        return ev.roc_auc, ev.average_precision, ev

    return acc.update, figures


def theirs():
    """The collection keeps one copy of the rows for both metrics."""
    from torchmetrics import MetricCollection, classification

    both = MetricCollection(
        {"roc": classification.BinaryAUROC(), "ap": classification.BinaryAveragePrecision()}
    )

    def figures():
        found = both.compute()
        return found["roc"].item(), found["ap"].item(), None

    return lambda masks, scores: both.update(scores[:, 0], masks), figures


@contextmanager
def added_to(seconds):
    """Add the time that passes, and the processor's time, which a busy machine disturbs less."""
    start = np.array([time.perf_counter(), time.process_time()])
    yield
    seconds += np.array([time.perf_counter(), time.process_time()]) - start


def loop(make, dtype, count, seed, prints):
    seconds, printing = np.zeros(2), np.zeros(2)
    with added_to(seconds):
        update, figures = make()
    for masks, scores in batches(count, dtype, seed):
        with added_to(seconds):
            update(masks, scores)
    with added_to(seconds):
        *values, ev = figures()
    if prints:
        with added_to(printing):
            str(ev)
    return {"values": values, "seconds": seconds.tolist(), "printing": printing.tolist()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("who", choices=["ours", "theirs"])
    parser.add_argument("dtype")
    parser.add_argument("batches", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--print", action="store_true")
    given = parser.parse_args()
    # The rival's import takes seconds, and is left out of its time. Ours is counted.
    __import__("torch" if given.who == "ours" else "torchmetrics")
    make = ours if given.who == "ours" else theirs
    epochs = [
        loop(make, given.dtype, given.batches, given.seed, given.print) for _ in range(given.epochs)
    ]
    print(json.dumps([epochs, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


def in_a_new_process(*arguments):
    """Each epoch's figures and times, and the process's peak memory in MB."""
    # A child starts with its parent's peak memory on record, so a shell stands between them.
    command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


class Timed(NamedTuple):
    """A race that timed itself. `target` is the least ratio or, without a rival, the most MB."""

    work: str
    rows: int
    seconds: float
    megabytes: float
    rival_seconds: float | None = None
    target: float | None = None

    def report(self):
        """Print a row under the harness's header, and return whether it met its target."""
        if self.rival_seconds is None:
            met = self.target is None or self.megabytes < self.target
            against = ["", "", "", f"under {self.target:,} MB" if self.target else ""]
        else:
            ratio = self.rival_seconds / self.seconds
            met = self.target is None or ratio >= self.target
            against = ["torchmetrics", f"{1000 * self.rival_seconds:,.0f}", f"{ratio:.1f}x"]
            against.append(f"{self.target}x" if self.target else "")
        cells = [self.work, f"{self.rows:,}", f"{1000 * self.seconds:,.0f}"]
        cells += [f"{self.megabytes:,.0f}", *against]
        print("| " + " | ".join(cells) + " **missed**" * (not met) + " |", flush=True)
        return met


def accumulator(random):
    seed, count = random.integers(10**6), 48
    (rival,), _ = in_a_new_process("theirs", "float32", count, "--seed", seed)
    epochs, megabytes = in_a_new_process("ours", "float32", count, "--seed", seed, "--epochs", 2)
    for name, epoch in zip(("first", "second"), epochs, strict=True):
        # The rival adds up in float32.
        np.testing.assert_allclose(epoch["values"], rival["values"], rtol=0, atol=1e-4)
        for clock, own, other in zip(
            ("", ", CPU"), epoch["seconds"], rival["seconds"], strict=True
        ):
            work = f"Updates and two figures, {name} epoch{clock}"
            yield Timed(work, count * PIXELS, own, megabytes, other, 30)
    for dtype in "float32", "float16", "bfloat16":
        (epoch,), megabytes = in_a_new_process("ours", dtype, count, "--seed", seed, "--print")
        yield Timed(f"Printing, {dtype}", count * PIXELS, epoch["printing"][0], megabytes)


def billion(random):
    seed, count = random.integers(10**6), -(-(10**9) // PIXELS)
    for dtype in "bfloat16", "float32":
        (epoch,), megabytes = in_a_new_process("ours", dtype, count, "--seed", seed)
        work = f"Updates and two figures, {dtype}"
        yield Timed(work, count * PIXELS, epoch["seconds"][0], megabytes, target=1000)


if __name__ == "__main__":
    main()

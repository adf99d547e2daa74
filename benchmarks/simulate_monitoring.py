"""False alarms, power and clearing of monitoring: the tables of docs/methods/monitoring.md.

python benchmarks/simulate_monitoring.py [steady] [changes] [--runs N]
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from rarescore.results.monitoring import monitor

MONDAY = np.datetime64("2026-01-05")
WEEKS, BREAK = 52, 10


class World(NamedTuple):
    """Binormal scores, as calibrated probabilities. Sizes are for a week."""

    reference: int = 13
    positives: float = 50
    negatives: float = 1000
    auc: float = 0.9
    design: str = ""
    weeks: int = WEEKS


class Change(NamedTuple):
    """From the week BREAK after the reference, for `weeks`."""

    auc: float | None = None
    shift: float = 0
    positives: float = 1
    weeks: int = WEEKS


def watched(world, seed, change=Change(weeks=0)):  # noqa: B008
    random, total = np.random.default_rng(seed), world.reference + world.weeks
    after = np.arange(total) - world.reference - BREAK
    is_changed = (after >= 0) & (after < change.weeks)
    volume = random.lognormal(-0.32, 0.8, total) if world.design == "volume" else np.ones(total)
    positives = world.positives * np.where(is_changed, change.positives, 1)
    sizes = random.poisson(np.r_[world.negatives * volume, positives * volume])
    week, y = np.repeat(np.tile(np.arange(total), 2), sizes), np.repeat([0, 1], [total] * 2)
    y = np.repeat(y, sizes)
    noise, options = random.normal(size=len(y)), {}
    if world.design == "customers":  # each stays for about eight weeks, in one class
        customer = 2 * (random.integers(0, np.where(y, 40, 800)) + 1000 * ((week + 3) // 8)) + y
        noise = 0.7 * random.normal(size=customer.max() + 1)[customer] + 0.51**0.5 * noise
        options = {"cluster": customer}
    elif world.design == "rings":  # positives come in bursts of very unequal size, scored alike
        is_first = (y == 0) | (random.random(len(y)) < 0.25) | (np.diff(week, prepend=-1) != 0)
        ring = np.cumsum(is_first) - 1
        noise, options = noise[is_first][ring], {"cluster": ring}
    elif world.design == "days":
        day = 7 * week + random.integers(0, 7, len(y))
        noise, options = noise + 0.3 * random.normal(size=7 * total)[day], {"cluster": day}
    elif world.design == "weights":
        options = {"sample_weight": random.lognormal(0, 1, len(y)) * np.where(y, 1, 20)}
    elif world.design == "prevalence":
        options = {"prevalence": 0.002}
    gap, changed = (2**0.5 * ndtri(auc) for auc in (world.auc, change.auc or world.auc))
    latent = noise + y * np.where(is_changed[week], changed, gap) + change.shift * is_changed[week]
    prior = logit(world.positives / (world.positives + world.negatives))
    scores, threshold = (expit(prior + gap * (each - gap / 2)) for each in (latent, 2.0))
    until = MONDAY + 7 * world.reference - 1
    return monitor(
        y, scores, date=MONDAY + 7 * week, reference_until=until, threshold=threshold, **options
    )


def wobbling(seed, rows=5_000_000):
    """Each week the scores move by about 0.02 standard deviations, and the positives by 4%."""
    random, edges = np.random.default_rng(seed), np.linspace(-5, 7, 121)
    week, y, latent = np.meshgrid(np.arange(13 + WEEKS), [0, 1], edges[:-1], indexing="ij")
    mean = 1.8 * y + random.normal(0, 0.02, 13 + WEEKS)[week]
    share = np.where(y, 0.005 * random.lognormal(0, 0.04, 13 + WEEKS)[week], 0.995)
    count = random.poisson(rows * share * (ndtr(latent + 0.1 - mean) - ndtr(latent - mean)))
    scores = expit(logit(0.005) + 1.8 * (latent.ravel() - 0.9))
    options = {"reference_until": MONDAY + 90, "threshold": 0.035, "count": count.ravel()}
    return monitor(y.ravel(), scores, date=MONDAY + 7 * week.ravel(), **options)


STEADY = {
    "As above": World(),
    "A reference of 2 weeks": World(reference=2),
    "3 positives a week": World(positives=3),
    "3 positives a week, and a reference of 4 weeks": World(reference=4, positives=3),
    "ROC AUC 0.99": World(auc=0.99),
    "ROC AUC 0.7, classes of equal size": World(auc=0.7, positives=100, negatives=100),
    "Volume that varies some twentyfold": World(design="volume"),
    "Log-normal weights": World(design="weights"),
    "Sampled negatives, with `prevalence`": World(design="prevalence"),
    "Customers who stay for 8 weeks, as clusters": World(design="customers"),
    "Bursts of identical positives, as clusters": World(design="rings"),
    "Scores that move together each day, with days as clusters": World(design="days"),
}
SHORT = World(weeks=BREAK + 8)
CHANGES = {
    "ROC AUC falls to 0.8": (SHORT, Change(auc=0.8)),
    "The same, with a reference of 4 weeks": (SHORT._replace(reference=4), Change(auc=0.8)),
    "The same, at 10 positives a week": (SHORT._replace(positives=10), Change(auc=0.8)),
    "ROC AUC falls to 0.85": (SHORT, Change(auc=0.85)),
    "The positives double": (SHORT, Change(positives=2)),
    "All scores rise by 0.3 standard deviations": (SHORT, Change(shift=0.3)),
    "ROC AUC falls to 0.8, with the weights": (SHORT._replace(design="weights"), Change(auc=0.8)),
    "The same, with the customers": (SHORT._replace(design="customers"), Change(auc=0.8)),
}


def steady(runs):
    print("| Steady year | Runs with any alarm |\n|---|---|")
    for place, (name, world) in enumerate(STEADY.items()):
        alarmed = [len(watched(world, [place, seed]).alarms) > 0 for seed in range(runs)]
        print(f"| {name} | {np.mean(alarmed):.1%} |", flush=True)
    alarmed = [len(wobbling([99, seed]).alarms) > 0 for seed in range(runs)]
    print(f"| 5 million rows a week, with a slight weekly wobble | {np.mean(alarmed):.1%} |")


def changes(runs):
    print("| Change | Caught in 1 week | In 3 | In 8 | Still on at 8 |\n|---|---|---|---|---|")
    for place, (name, (world, change)) in enumerate(CHANGES.items()):
        found = []
        for seed in range(runs):
            seen = watched(world, [100 + place, seed], change)
            on = seen.table().alarms[-8:] > 0
            found.append([on[:1].any(), on[:3].any(), on.any(), on[-1]])
        print(f"| {name} |", " | ".join(f"{x:.0%}" for x in np.mean(found, 0)), "|", flush=True)
    healed = [
        watched(World(weeks=BREAK + 12), [200, seed], Change(auc=0.8, weeks=4)).table().alarms[-8:]
        for seed in range(runs)
    ]
    off = np.mean(np.array(healed) == 0, axis=0)
    print(f"\nAfter 4 weeks at 0.8, all clear 4 weeks later: {off[3]:.0%}; 8: {off[7]:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["steady", "changes"])
    parser.add_argument("--runs", type=int, default=200)
    given = parser.parse_args()
    for part in given.parts:
        {"steady": steady, "changes": changes}[part](given.runs)

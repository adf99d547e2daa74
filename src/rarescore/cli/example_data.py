"""The simulated tables that the manual uses, each with a known truth for its reader to find.

`RandomState` draws them, because NumPy keeps its streams the same in every version.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

Array = NDArray[Any]

FRAUD_RATE, PAYMENTS_A_DAY = 0.02, 1000
FIRST_DAY, APRIL, MAY, BREAKDOWN, END = np.array(
    ["2026-03-02", "2026-04-01", "2026-05-01", "2026-07-06", "2026-08-31"], "datetime64[D]"
)
BAD_RATE = 0.06
# Obligors, the stated probability of default and the true one. BB is understated.
GRADES = {
    "AAA": (1500, 0.0005, 0.0005),
    "AA": (3000, 0.001, 0.001),
    "A": (5000, 0.004, 0.004),
    "BBB": (5000, 0.01, 0.01),
    "BB": (3000, 0.025, 0.045),
    "B": (1500, 0.08, 0.08),
    "CCC": (400, 0.22, 0.22),
}


def example_tables() -> Iterator[tuple[str, str, pa.Table]]:
    """Each file's name, what it holds, and its table."""
    history = _payments(RandomState(1))
    day = history["day"].to_numpy()
    march = history.filter(day < APRIL)
    scored = march.append_column("score", march["challenger"])
    history = history.drop_columns("champion").rename_columns({"challenger": "score"})
    yield "scored.csv", "March's payments, with labels and two models' scores", scored
    yield "payments.parquet", "The same payments, as Parquet", march
    unlabelled = scored.select(["id", "day", "customer", "amount", "score"])
    yield "scores.parquet", "The same payments, without labels", unlabelled
    frauds = march.filter(march["fraud"].to_numpy() == 1).select(["id"])
    yield "chargebacks.csv", "The ids of those that were fraud", frauds
    april = history.filter((day >= APRIL) & (day < MAY))
    yield "april.parquet", "The next month's payments", april
    yield "history.parquet", "March to August; the model breaks on 6 July", history

    random = RandomState(2)
    samples = {
        "train": _loans(random, 6000, separation=1.24),
        "test": _loans(random, 3000, separation=1.24),
        "out of time": _loans(random, 3000, separation=0.9),
    }
    loans = pa.concat_tables(
        table.append_column("sample", pa.repeat(name, len(table)))
        for name, table in samples.items()
    )
    yield "loans.xlsx", "A scorecard on three samples; Gini falls out of time", loans
    yield "development.csv", "Its training sample", samples["train"]
    younger = _loans(random, 3000, separation=1.24, shift=0.35)
    yield "march.csv", "Later borrowers, who are younger and score lower", younger
    yield "grades.csv", "Obligors and defaults by grade; BB is understated", _grades(random)
    yield "cohort.csv", "400 patients, 35 events and three markers", _cohort(RandomState(3))
    yield "parts.csv", "Three classes of part, with a score for each", _parts(RandomState(4))


def _probability(evidence: Array, separation: float, rate: float) -> Array:
    """Bayes' rule for unit normal evidence, whose mean is `separation` higher for a positive."""
    return expit(logit(rate) + separation * (evidence - separation / 2))


def _payments(random: RandomState) -> pa.Table:
    """The challenger beats the champion. Both are weak on large payments by phone."""
    day = np.repeat(np.arange(FIRST_DAY, END), PAYMENTS_A_DAY)
    rows = len(day)
    fraud = random.rand(rows) < FRAUD_RATE
    amount = random.lognormal(4 + 0.4 * fraud, 1).round(2)
    channel = random.choice(["web", "app", "phone"], rows, p=[0.45, 0.35, 0.2])
    # A defrauded customer is often hit again within the week.
    week = (day - FIRST_DAY).astype(int) // 7
    victims = random.randint(8000, size=(week[-1] + 1, 150))
    victim = victims[week, random.randint(150, size=rows)]
    signal = fraud * np.where((channel == "phone") & (amount > 100), 0.45, 1.0)
    signal[day >= BREAKDOWN] *= 0.7
    shared = 0.8 * random.randn(rows)

    def model(separation: float) -> Array:
        evidence = separation * signal + shared + 0.6 * random.randn(rows)
        return _probability(evidence, separation, FRAUD_RATE).round(6)

    return pa.table(
        {
            "id": np.arange(1, rows + 1),
            "day": day,
            "customer": np.where(fraud, victim, random.randint(8000, size=rows)),
            "country": random.choice(["DE", "FR", "TW"], rows),
            "channel": channel,
            "amount": amount,
            "fraud": fraud.astype(int),
            "champion": model(2.4),
            "challenger": model(2.7),
        }
    )


def _loans(random: RandomState, rows: int, separation: float, shift: float = 0.0) -> pa.Table:
    """A separation of 1.24 is a Gini of 0.62, and 0.9 one of 0.48."""
    bad = random.rand(rows) < BAD_RATE
    evidence = separation * bad + shift + random.randn(rows)
    probability = _probability(evidence, 1.24, BAD_RATE)
    return pa.table(
        {
            "status": np.where(bad, "壞", "好"),
            # 600 points are odds of 20 to 1, and 20 more double them.
            "points": (600 - 20 * np.log2(20 * probability / (1 - probability))).astype(int),
            "pd": probability.round(4),
            "age": (42 - 5 * evidence - 10 * shift + 9 * random.randn(rows)).clip(18).astype(int),
            "region": random.choice(["north", "centre", "south"], rows),
        }
    )


def _grades(random: RandomState) -> pa.Table:
    obligors, stated, true = zip(*GRADES.values(), strict=True)
    defaults = random.binomial(obligors, true)
    return pa.table(
        {"grade": list(GRADES), "pd": stated, "obligors": obligors, "defaults": defaults}
    )


def _cohort(random: RandomState) -> pa.Table:
    """The true ROC AUCs are 0.90, 0.71 and 0.74. `risk` uses two markers, and is too extreme."""
    event = random.permutation(400) < 35
    troponin, crp, lactate = (random.normal(shift * event) for shift in (1.8, 0.8, 0.9))
    log_odds = logit(35 / 400) + 1.8 * (troponin - 0.9) + 0.9 * (lactate - 0.45)
    return pa.table(
        {
            "event": event.astype(int),
            "troponin": (8 * np.exp(0.8 * troponin)).round(1),
            "crp": (6 * np.exp(0.9 * crp)).round(1),
            "lactate": (1.5 * np.exp(0.4 * lactate)).round(1),
            "risk": expit(1.8 * log_odds + 1).round(6).clip(1e-6, 1 - 1e-6),
        }
    )


def _parts(random: RandomState) -> pa.Table:
    """Cracks are rarer than dents, and harder to see."""
    kinds, shares = np.array(["dent", "crack", "none"]), [0.08, 0.03, 0.89]
    separation = np.array([2.2, 1.2, 1.0])
    kind = random.choice(3, 2000, p=shares)
    evidence = separation * np.eye(3)[kind] + random.randn(len(kind), 3)
    scores = softmax(np.log(shares) + separation * (evidence - separation / 2), axis=1).round(6)
    return pa.table({"defect": kinds[kind], **dict(zip(kinds.tolist(), scores.T, strict=True))})

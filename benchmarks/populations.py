"""Score distributions whose true figures are known, for measuring intervals and tests."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_ndtr, ndtr

SHAPES = ("normal", "unequal variance", "graded", "partly undetectable")
# No constant was set on these.
HELD_OUT_SHAPES = ("narrow", "heavy-tailed", "skewed")
GRADE_EDGES = np.array([-0.5, 0.25, 0.85, 1.4, 2.0, 2.7])

# How to turn standard normal noise into each kind, and its chance of being above a value.
TAILS = {
    "normal": (lambda z: z, lambda x: ndtr(-x)),
    "logistic": (lambda z: log_ndtr(z) - log_ndtr(-z), lambda x: expit(-x)),
    "gumbel": (lambda z: np.log(-log_ndtr(-z)), lambda x: np.exp(-np.exp(x))),
}


@dataclass(frozen=True)
class Population:
    """Negatives are standard normal. Positives are shifted, save a `hidden` share of them.

    Their own noise has normal, logistic or Gumbel `tails`.
    """

    shift: float
    spread: float = 1.0
    hidden: float = 0.0
    graded: bool = False
    tails: str = "normal"

    def scores(self, positive, noise, luck):
        """Turn standard normal `noise` and uniform `luck` into scores."""
        detectable = positive & (luck >= self.hidden)
        scores = np.where(detectable, self.shift + self.spread * TAILS[self.tails][0](noise), noise)
        return np.digitize(scores, GRADE_EDGES) if self.graded else scores

    def threshold(self, latent):
        """The score at a point of the latent normal scale."""
        return np.digitize(latent, GRADE_EDGES) if self.graded else latent

    def rates(self, thresholds):
        """The true TPR and FPR at thresholds on the latent normal scale."""
        fpr = ndtr(-thresholds)
        found = TAILS[self.tails][1]((thresholds - self.shift) / self.spread)
        return (1 - self.hidden) * found + self.hidden * fpr, fpr

    def truth(self, prevalence):
        thresholds = np.r_[GRADE_EDGES[::-1], -30] if self.graded else np.linspace(25, -15, 40_001)
        tpr, fpr = (np.r_[0, rate] for rate in self.rates(thresholds))

        def mean_precision(tpr, fpr):
            hits = prevalence * tpr[1:]
            return np.diff(tpr) @ (hits / (hits + (1 - prevalence) * fpr[1:] + 1e-300))

        fine = np.linspace(0, len(tpr) - 1, 200_001)
        between = (np.interp(fine, np.arange(len(rate)), rate) for rate in (tpr, fpr))
        return {
            "roc_auc": np.trapezoid(tpr, fpr),
            "average_precision": mean_precision(tpr, fpr),
            "pr_auc": mean_precision(*between),
            "ks": np.abs(tpr - fpr).max(),
        }


@cache
def population(shape, auc):
    """The population of this shape with this true ROC AUC."""
    settings = {
        "normal": {},
        "unequal variance": {"spread": 2.0},
        "graded": {"graded": True},
        # The hidden positives account for two thirds of the pairs in the wrong order.
        "partly undetectable": {"hidden": 4 / 3 * (1 - auc)},
        "narrow": {"spread": 0.6},
        "heavy-tailed": {"tails": "logistic", "spread": 0.8},
        "skewed": {"tails": "gumbel"},  # a long tail of positives among the negatives
    }[shape]

    def excess(shift):
        return Population(shift, **settings).truth(0.5)["roc_auc"] - auc

    return Population(brentq(excess, 0, 12) if auc > 0.5 else 0.0, **settings)


DESIGNS = (
    "plain",
    "weights",
    "prevalence",
    "case-control",
    "by score",
    "by another score",
    "amounts",
    "clusters",
    "7 sites",
    "30 sites",
)
NEGATIVES_PER_POSITIVE = 50
PREVALENCE = 1 / (1 + NEGATIVES_PER_POSITIVE)


def expected_weight(positives, design):
    """The mean total weight of a sample from `draw`."""
    of_each = {"clusters": 4, "weights": 1.5**1.5, "amounts": np.exp(1.5**2 / 2)}.get(design, 1)
    return of_each * positives / PREVALENCE


def draw(random, models, positives, design="plain", correlation=0.5):
    """One sample: labels, each model's scores, and the keywords that describe its design.

    `positives` counts effective rows under "weights", clusters that hold a positive under
    "clusters", and otherwise rows, before any are sampled by score.
    """
    keywords = {}
    if design == "clusters":
        # A customer has 1 to 7 rows of one class, which share 70% of each model's error.
        sizes = random.integers(1, 8, positives * (1 + NEGATIVES_PER_POSITIVE))
        unit = keywords["cluster"] = np.repeat(np.arange(len(sizes)), sizes)
        y = unit < positives
    elif design == "weights":
        # Log-normal weights whose effective share of the rows is two thirds.
        rows = round(1.5 * positives)
        y = np.arange(rows * (1 + NEGATIVES_PER_POSITIVE)) < rows
        keywords["sample_weight"] = random.lognormal(0, np.log(1.5) ** 0.5, len(y))
    elif design in ("prevalence", "case-control"):  # one negative in ten was kept
        y = np.arange(positives * (1 + NEGATIVES_PER_POSITIVE // 10)) < positives
        weighted = {"sample_weight": np.where(y, 1.0, 10.0)}
        keywords = {"prevalence": PREVALENCE} if design == "prevalence" else weighted
    else:
        y = np.arange(positives * (1 + NEGATIVES_PER_POSITIVE)) < positives
    if design == "amounts":
        keywords["sample_weight"] = random.lognormal(0, 1.5, len(y))
    if design.endswith("sites"):  # the largest is three times the smallest
        shares = np.linspace(1, 3, int(design.split()[0]))
        unit = keywords["cluster"] = random.choice(len(shares), len(y), p=shares / shares.sum())

    def noise():
        own = random.normal(size=len(y))
        if design.endswith("sites"):  # a site shifts all its scores, and each class's besides
            shifts = random.normal(size=(len(shares), 1)) + random.normal(size=(len(shares), 2))
            return 0.05**0.5 * shifts[unit, y.astype(int)] + 0.9**0.5 * own
        if design != "clusters":
            return own
        return 0.7**0.5 * random.normal(size=len(sizes))[unit] + 0.3**0.5 * own

    def errors(shared):
        return correlation**0.5 * shared + (1 - correlation) ** 0.5 * noise()

    shared, shared_luck = noise(), noise()
    scores = [model.scores(y, errors(shared), ndtr(errors(shared_luck))) for model in models]
    if design.startswith("by "):  # one model's alerts are all labelled, and 1 in 30 of the rest
        if design == "by score":
            sampler = scores[0]
        else:
            sampler = models[0].scores(y, errors(shared), ndtr(errors(shared_luck)))
        weights = np.where(sampler >= models[0].threshold(2.0), 1.0, 30.0)
        kept = random.random(len(y)) < 1 / weights
        kept[0] |= not kept[y].any()  # a sample with no positive cannot be evaluated
        return y[kept], [each[kept] for each in scores], {"sample_weight": weights[kept]}
    return y, scores, keywords

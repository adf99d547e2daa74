"""Slow answers straight from the definitions, and data to ask them about."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from scipy.special import expit


class Case(NamedTuple):
    y: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None
    direction: str

    def keywords(self):
        return {"sample_weight": self.weights, "direction": self.direction}

    def rows(self):
        """(is positive, score, exact weight) of the rows that count."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        each = zip(self.y.tolist(), self.scores.tolist(), weights.tolist(), strict=True)
        return [(bool(y), score, Fraction(weight)) for y, score, weight in each if weight]

    def flags(self, score, threshold):
        if threshold is None:
            return False
        return score >= threshold if self.direction == "higher" else score <= threshold

    def thresholds(self):
        """Flagging nothing, then every score from the strictest."""
        scores = {score for _, score, _ in self.rows()}
        return [None, *sorted(scores, reverse=self.direction == "higher")]

    def counts(self, threshold):
        """tp, fp, fn, tn."""
        cells = [Fraction(0)] * 4
        for y, score, weight in self.rows():
            cells[2 * (not self.flags(score, threshold)) + (not y)] += weight
        return cells

    def roc_auc(self):
        rows = self.rows()
        pairs = [(a, b, u * v) for y, a, u in rows if y for n, b, v in rows if not n]
        right = sum(w * (Fraction(1, 2) if a == b else self.flags(a, b)) for a, b, w in pairs)
        return float(right / sum(w for *_, w in pairs))

    def average_precision(self):
        terms = [(w, self.counts(score)) for y, score, w in self.rows() if y]
        total = sum(w * tp / (tp + fp) for w, (tp, fp, _, _) in terms)
        return float(total / sum(w for w, _ in terms))

    def best(self, merit):
        """The first threshold with the best merit. The merit None rules one out."""
        scored = [(merit(*self.counts(threshold)), threshold) for threshold in self.thresholds()]
        allowed = [each for each in scored if each[0] is not None]
        return max(allowed, key=lambda each: each[0]) if allowed else None


SCORES = {
    "float64": st.sampled_from([-np.inf, -2.5, -0.0, 0.0, 5e-324, 0.1, 0.3, 0.5, 1.0, np.inf])
    | st.floats(-3, 3),
    "float32": st.floats(0, 1, width=32) | st.sampled_from([0.25, 0.5]),
    "float16": st.floats(-2, 2, width=16),
    "int64": st.integers(-3, 5) | st.sampled_from([-(2**63), 2**63 - 1, 2**53, 2**53 + 1]),
    "uint8": st.sampled_from([0, 1, 2, 3, 254, 255]),
    "bool": st.booleans(),
}


@st.composite
def cases(draw, dtypes=tuple(SCORES)):
    dtype = draw(st.sampled_from(dtypes))
    row = st.tuples(st.integers(0, 1), SCORES[dtype], st.sampled_from([0, 0.5, 1, 1, 2, 7]))
    rows = [(1, draw(SCORES[dtype]), 1), (0, draw(SCORES[dtype]), 1)]
    y, scores, weights = zip(
        *draw(st.permutations(rows + draw(st.lists(row, max_size=24)))), strict=True
    )
    return Case(
        np.array(y),
        np.array(scores, dtype),
        np.array(weights, float) if draw(st.booleans()) else None,
        draw(st.sampled_from(["higher", "lower"])),
    )


def scored(rows=2000, prevalence=0.1, shift=1.5, seed=0):
    """Labels, and the well-calibrated probabilities of a binormal model."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < prevalence).astype(int)
    latent = random.normal(size=rows) + shift * y
    return y, expit(shift * latent - shift**2 / 2 + np.log(prevalence / (1 - prevalence)))

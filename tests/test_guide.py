"""The guide shows what its code gives and concludes what is so, in both of its languages."""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import simulate_resampling
from simulate_resampling import GUIDE, conclusions

study = cache(simulate_resampling.study)
CHINESE = (Path(__file__).parents[1] / "docs" / "guide.zh-TW.md").read_text(encoding="utf-8")


def test_the_table_is_what_the_code_gives():
    rows = [line.split(" | ") for line in re.findall(r"^\| ((?:linear|trees) .*) \|$", GUIDE, re.M)]
    assert [tuple(row[:2]) for row in rows] == study(0).index.tolist()
    shown = np.array([row[2:] for row in rows], float)
    # Boosted trees differ a little between releases of scikit-learn.
    for row, own, found in zip(rows, shown, study(0).to_numpy(), strict=True):
        assert own == pytest.approx(found, rel=0.05 if row[0] == "trees" else 0.01)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_conclusions_hold(seed):
    assert [name for name, holds in conclusions(study(seed)).items() if not holds] == []


def figures_by_paragraph(text):
    """After the title and the note on languages. Word order differs within a paragraph."""
    return [Counter(re.findall(r"\d+(?:[.,]\d+)*%?", each)) for each in text.split("\n\n")[2:]]


def test_the_chinese_guide_has_the_same_figures_and_code():
    assert figures_by_paragraph(CHINESE) == figures_by_paragraph(GUIDE)
    for pattern in r"(?s)```.*?```", r"(?m)(?:\| [\d.]+ )+\|$":
        assert re.findall(pattern, CHINESE) == re.findall(pattern, GUIDE)

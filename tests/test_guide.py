"""The guide's study of resampling shows what its code gives, and concludes what is so."""

import re
from functools import cache

import numpy as np
import pytest
import simulate_resampling
from simulate_resampling import GUIDE, conclusions

study = cache(simulate_resampling.study)


def test_the_table_is_what_the_code_gives():
    rows = [line.split(" | ") for line in re.findall(r"^\| ((?:linear|trees) .*) \|$", GUIDE, re.M)]
    assert [tuple(row[:2]) for row in rows] == study(0).index.tolist()
    shown = np.array([row[2:] for row in rows], float)
    assert shown == pytest.approx(study(0).to_numpy(), rel=0.01)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_conclusions_hold(seed):
    assert [name for name, holds in conclusions(study(seed)).items() if not holds] == []

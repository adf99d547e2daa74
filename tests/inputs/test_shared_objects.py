"""Columns in which a few objects fill many rows are coded by identity, to the same effect."""

import numpy as np
import pytest

from rarescore.inputs.categories import encode
from rarescore.inputs.containers import Column

TWINS = ["".join(["a", "b"]) for _ in range(2)]


@pytest.mark.parametrize("values", [[*TWINS, "c", None, np.nan], ["a", 1, 2.5, None]])
def test_each_row_keeps_its_value(values):
    places = np.random.default_rng(0).integers(0, len(values), 6000)
    column = np.array(values, object)[places][::-2]
    codes, names = encode(Column(column))
    assert [names[code] for code in codes] == [each if each == each else None for each in column]
    assert len(set(names) - {None}) == len(set(values) - {None, np.nan})

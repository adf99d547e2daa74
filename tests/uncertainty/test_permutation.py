from itertools import product

import numpy as np
import pytest
from scipy.special import comb
from scipy.stats import hypergeom

from rarescore.uncertainty.permutation import log_p_of_higher_mean


def p_value(values, inside, outside):
    return np.exp(log_p_of_higher_mean(*np.array([[values], [inside], [outside]], float)))[0]


@pytest.mark.parametrize("missed", [8, 12, 16, 19])
def test_two_values_fall_within_the_step_of_fishers_test(missed):
    draws = hypergeom(220, 30 + missed, 20)
    found = p_value([0, 1], [20 - missed, missed], [170, 30])
    assert draws.sf(missed) + draws.pmf(missed) / 5 < found < draws.sf(missed - 1)


@pytest.mark.parametrize("inside", [(3, 3, 2, 2), (1, 2, 3, 4), (1, 1, 2, 6)])
def test_skewed_values_match_every_permutation_far_into_the_tail(inside):
    values, outside = np.array([0, 0.07, 0.31, 0.83]), np.array([120, 50, 15, 5])
    draws = np.array([each for each in product(range(11), repeat=4) if sum(each) == 10])
    chances = comb(outside + inside, draws).prod(1) / comb(200, 10)
    excess = draws @ values - values @ inside
    above, at_least = chances[excess > 1e-9].sum(), chances[excess > -1e-9].sum()
    assert above / 1.5 < p_value(values, inside, outside) < at_least * 1.5


def test_sides_that_do_not_overlap_have_the_chance_of_that_one_draw():
    assert p_value([0, 1], [0, 6], [40, 0]) == pytest.approx(1 / comb(46, 6), rel=0.05)


def test_a_lower_mean_is_no_evidence():
    assert p_value([0, 1], [19, 1], [100, 100]) == 1

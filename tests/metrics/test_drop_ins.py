import inspect
import itertools
import warnings
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from oracles import cases, scored
from sklearn import metrics as theirs

import rarescore as rs
from rarescore import metrics as ours

NAMES = ("roc_auc_score", "average_precision_score", "roc_curve", "precision_recall_curve")


def assert_same(found, expected):
    if not isinstance(expected, tuple):
        found, expected = (found,), (expected,)
    for own, other in zip(found, expected, strict=True):
        assert np.shape(own) == np.shape(other)
        np.testing.assert_allclose(own, other, rtol=1e-12, atol=1e-12)


def argument_sets(test):
    """Every combination of a pytest function's parameters."""
    axes = []
    for mark in getattr(test, "pytestmark", []):
        if mark.name == "parametrize":
            names, values = mark.args
            names = [name.strip() for name in names.split(",")] if isinstance(names, str) else names
            rows = (
                getattr(row, "values", None)
                if type(row).__name__ == "ParameterSet"
                else (row,)
                if len(names) == 1
                else row
                for row in values
            )
            axes.append([dict(zip(names, row, strict=True)) for row in rows])
    for chosen in itertools.product(*axes):
        given = {"global_random_seed": 42} | {k: v for each in chosen for k, v in each.items()}
        wanted = inspect.signature(test).parameters
        if set(wanted) <= set(given):
            yield {name: given[name] for name in wanted}


def test_scikit_learns_own_ranking_tests_replayed(monkeypatch):
    from sklearn.metrics.tests import test_ranking

    calls = []

    def recorder(function):
        def record(*arguments, **keywords):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                calls.append(call := [function.__name__, arguments, keywords, None, False])
                call[3] = function(*arguments, **keywords)
            call[4] = not caught
            for warning in caught:
                warnings.warn(warning.message, stacklevel=2)
            return call[3]

        return record

    recorders = {getattr(theirs, name): recorder(getattr(theirs, name)) for name in NAMES}
    for function, record in recorders.items():
        monkeypatch.setattr(test_ranking, function.__name__, record)
    for name, test in list(vars(test_ranking).items()):
        for arguments in argument_sets(test) if name.startswith("test_") else ():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                test(
                    **{
                        key: recorders.get(value, value) if callable(value) else value
                        for key, value in arguments.items()
                    }
                )

    answered = Counter()
    for name, arguments, keywords, expected, is_clean in calls:
        if not is_clean and "probas_pred" in keywords:  # a spelling that it has since removed
            continue
        try:
            found = getattr(ours, name)(*arguments, **keywords)
        except rs.InputError:
            answered[False] += is_clean
            continue
        answered[True] += is_clean
        if expected is not None:
            assert_same(found, expected)
    print(len(calls), "calls;", dict(answered))
    assert answered.total() > 100
    assert answered[True] >= 0.9 * answered.total()


@given(cases(dtypes=("float32", "uint8")))
def test_two_classes(path, case):
    for name in NAMES:
        options = (
            [{"drop_intermediate": each} for each in (True, False)] if "curve" in name else [{}]
        )
        for keywords in options:
            keywords["sample_weight"] = case.weights
            # As doubles, or scikit-learn may compute in single precision.
            expected = getattr(theirs, name)(case.y, case.scores.astype(float), **keywords)
            assert_same(getattr(ours, name)(case.y, case.scores, **keywords), expected)


@pytest.mark.parametrize("name", NAMES[2:])
def test_curves_of_many_batches(name):
    y, scores = scored(300_000, 0.02)
    for each in scores, scores.round(3):
        assert_same(getattr(ours, name)(y, each), getattr(theirs, name)(y, each))


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
@pytest.mark.parametrize("name", NAMES[:2])
def test_many_labels(name, average):
    random = np.random.default_rng(0)
    y = random.permuted(np.tile([1, 0, 0, 1, 0], (80, 1)), axis=1)
    arguments = y, (random.random(y.shape) + y / 3).round(1)
    for weights in None, random.integers(0, 4, len(y)):
        keywords = {"average": average, "sample_weight": weights}
        assert_same(*(getattr(module, name)(*arguments, **keywords) for module in (ours, theirs)))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("y", [[1, 1, 2, 2], ["a", "a", "b", "b"], [1, 1, 1, 1]])
def test_what_scikit_learn_guesses_is_refused(name, y):
    with pytest.raises(rs.InputError, match=r"ambiguous|only one class"):
        getattr(ours, name)(y, [1, 2, 3, 4])


def test_scores_at_a_limit():
    y, scores = [1, 0, 1, 1, 0, 0], [6, 5, 4, 3, 3, 1]
    assert ours.recall_at_precision_score(y, scores, min_precision=0.65) == pytest.approx(2 / 3)
    assert ours.recall_at_precision_score(y, scores[::-1], min_precision=0.9) == 0
    assert ours.precision_at_budget_score(y, scores, max_flagged=4) == pytest.approx(2 / 3)
    assert ours.precision_at_budget_score(y, scores, max_share=1 / 3) == 0.5
    assert ours.precision_at_budget_score(y, [1] * 6, max_flagged=4) == 0


def test_no_threshold_stands_for_flagging_nothing_when_a_score_is_infinite():
    fpr, _, thresholds = rs.metrics.roc_curve([0, 0, 1], [np.inf, 2, 1], drop_intermediate=False)
    assert fpr.tolist() == [0, 0.5, 1, 1]
    np.testing.assert_equal(thresholds, [np.nan, np.inf, 2, 1])

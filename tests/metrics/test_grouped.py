import subprocess
import sys
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import rarescore as rs
from rarescore.metrics import grouped_roc_auc_score
from rarescore.tally.within_groups import tally_within_groups

RANDOM = np.random.default_rng(0)
Y, GROUPS = RANDOM.random(300) < 0.2, RANDOM.integers(0, 25, 300)
LATENT = RANDOM.normal(Y + GROUPS / 10)
STEPS = RANDOM.integers(0, 9, 300)
NAMES = [f"使用者 {group}" for group in GROUPS]

SHAPES = {
    "logits": LATENT,
    "float32": LATENT.astype("f4"),
    "float16": LATENT.astype("f2"),
    "tied": LATENT.round(),  # with zeros of both signs
    "constant": np.zeros(300),
    "flags": LATENT > 1,
    "bytes": (STEPS + 247).astype("u1"),
    "infinite": np.where(abs(LATENT - 1) > 1, np.copysign(np.inf, LATENT), LATENT),
    "last bits": np.where(STEPS, 1 + STEPS * 2.0**-52, -1e300),
    "huge integers": np.where(STEPS, 2**62 + STEPS, -(2**63)),
    "long doubles": 1 + STEPS * np.finfo(np.longdouble).eps,
}


def by_pairs(y, scores, groups, weights=None, average="weighted"):
    weights = np.ones(len(y)) if weights is None else weights
    areas, sizes = [], []
    for own in (groups == group for group in np.unique(groups)):
        pairs = np.outer(weights[own & y], weights[own & ~y])
        positive, negative = scores[own & y, None], scores[own & ~y]
        if pairs.sum():
            credit = (positive > negative) + (positive == negative) / 2
            areas.append((pairs * credit).sum() / pairs.sum())
            sizes.append(weights[own].sum())
    return np.average(areas, weights=sizes if average == "weighted" else None)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("average", ["weighted", "macro"])
def test_it_equals_the_count_of_pairs(shape, average):
    for weights in None, np.arange(300) % 4 / 3, 10.0 ** (12 - GROUPS) * (1 + STEPS):
        found = grouped_roc_auc_score(
            Y, SHAPES[shape], GROUPS, average=average, sample_weight=weights
        )
        expected = by_pairs(Y, SHAPES[shape], GROUPS, weights, average)
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_positive_is_counted_against_its_own_group(shape):
    scores = SHAPES[shape] + 0  # flags become numbers, as they do on the way in
    tally = tally_within_groups(GROUPS, 26, Y, scores)
    rivals = [(group, score, scores[~Y & (group == GROUPS)]) for group, score in
              sorted(zip(GROUPS[Y], scores[Y], strict=True))]  # fmt: skip
    assert list(zip(*tally[:5], strict=True)) == [
        (group, score, 1, (others < score).sum(), (others == score).sum())
        for group, score, others in rivals
    ]
    assert tally.positives.tolist() == np.bincount(GROUPS[Y], minlength=26).tolist()
    assert tally.negatives.tolist() == np.bincount(GROUPS[~Y], minlength=26).tolist()


def test_one_group_is_plain_roc_auc():
    found = grouped_roc_auc_score(Y, LATENT, np.zeros(300), sample_weight=STEPS)
    assert found == pytest.approx(roc_auc_score(Y, LATENT, sample_weight=STEPS))


def test_weights_act_as_repeats():
    repeated = (np.repeat(column, STEPS) for column in (Y, LATENT, GROUPS))
    found = grouped_roc_auc_score(Y, LATENT, GROUPS, sample_weight=STEPS)
    assert found == pytest.approx(grouped_roc_auc_score(*repeated))


@pytest.mark.parametrize("n_groups", [3, 100_000])
def test_many_rows_equal_the_rank_sums(n_groups):
    random = np.random.default_rng(1)
    y, groups = random.random(300_000) < 0.4, random.integers(0, n_groups, 300_000)
    scores = random.normal(y).round(1) + random.integers(0, 3, len(y)) * 1e-13
    ranks = pd.Series(scores).groupby(groups).rank().to_numpy()
    rows, positives, sums = (np.bincount(groups, each) for each in (None, y, ranks * y))
    pairs, right = positives * (rows - positives), sums - positives * (positives + 1) / 2
    expected = np.average(right[pairs > 0] / pairs[pairs > 0], weights=rows[pairs > 0])
    assert grouped_roc_auc_score(y, scores, groups) == pytest.approx(expected, abs=1e-12)


IDS = {
    "list": GROUPS.tolist(),
    "negative": (GROUPS * 10 - 120).astype("i1"),
    "sparse": GROUPS * 10**17 - 2**60,
    "past int64": GROUPS.astype("u8") + np.uint64(2**63 - 9),
    "past 64 bits": [2**70 + int(group) for group in GROUPS],
    "big-endian": GROUPS.astype(">i4"),
    "floats": np.where(GROUPS, GROUPS / 7, np.copysign(0, LATENT)),
    "days": np.datetime64("2026-01-01") + GROUPS,
    "text": NAMES,
    "numpy text": np.array(NAMES),
    "bytes": np.char.encode(NAMES),
    "mixed": [int(group) if group % 2 else f"u{group}" for group in GROUPS],
    "uuids": [uuid.UUID(int=int(group)) for group in GROUPS],
    "pandas text": pd.Series(NAMES),
    "pandas tuples": pd.Series([divmod(group, 5) for group in GROUPS]),
    "pandas nullable": pd.Series(GROUPS, dtype="Int32"),
    "pandas categories": pd.Categorical(NAMES, ["", "unused", *set(NAMES)]),
    "polars text": pl.Series(NAMES),
    "polars categories": pl.Series(NAMES, dtype=pl.Categorical),
    "polars dates": pl.Series(np.datetime64("2026-01-01") + GROUPS),
    "arrow chunks": pa.chunked_array([NAMES[:90], NAMES[90:]]),
    "arrow decimals": pa.array([Decimal(int(group)) for group in GROUPS]),
    "arrow repeats": pa.DictionaryArray.from_arrays(GROUPS + STEPS % 2 * 25, [*range(25)] * 2),
}


@pytest.mark.parametrize("kind", IDS)
def test_ids_may_be_of_any_type(kind):
    assert grouped_roc_auc_score(Y, LATENT, IDS[kind]) == pytest.approx(by_pairs(Y, LATENT, GROUPS))


def test_the_positive_class_may_be_named():
    labels = np.where(Y, "click", "skip")
    found = grouped_roc_auc_score(labels, LATENT, GROUPS, pos_label="skip")
    assert found == pytest.approx(1 - by_pairs(Y, LATENT, GROUPS))
    with pytest.raises(rs.InputError, match="pos_label"):
        grouped_roc_auc_score(labels, LATENT, GROUPS)


@pytest.mark.parametrize(
    "groups",
    [
        [1, 1, None, 2],
        [1, 1, np.nan, 2],
        ["a", "a", None, "b"],
        ["a", "a", "", "b"],
        np.array([1, 1, "NaT", 2], "M8[D]"),
        np.ma.array([1, 1, 2, 2], mask=[0, 0, 1, 0]),
        pd.Series([1, 1, None, 2], dtype="Int64"),
        pd.Categorical(["a", "a", None, "b"]),
        pl.Series(["a", "a", None, "b"]),
        pa.array(["a", "a", None, "b"]).dictionary_encode(null_encoding="encode"),
    ],
)
def test_a_missing_group_is_refused(groups):
    with pytest.raises(rs.InputError, match="in 1 row, the first at position 2"):
        grouped_roc_auc_score([0, 1, 0, 1], [1, 2, 3, 4], groups)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"groups": [1, 2, 1, 2]}, "No group has both"),
        ({"sample_weight": [1, 0, 0, 1]}, "that carry weight"),
        ({"sample_weight": [1, 0, 1, 0]}, "zero total weight"),
        ({"sample_weight": [1, -1, 1, 1]}, "negative weight"),
        ({"groups": [1, 1, 2]}, "4 labels, 3 groups"),
        ({"groups": pd.DataFrame({"user": [1] * 4, "day": [2] * 4})}, "Combine them"),
        ({"groups": None}, "one value a row"),
        ({"groups": pd.Series([1, 1, 2, 2], [3, 2, 1, 0])}, "different indexes"),
        ({"y_score": [1, np.nan, 3, 4]}, "missing score"),
        ({"average": "micro"}, '"weighted" or "macro"'),
    ],
)
def test_bad_input_is_refused(changes, cause):
    given = {"y_true": pd.Series([0, 1, 0, 1]), "y_score": [1, 2, 3, 4], "groups": [1, 1, 2, 2]}
    with pytest.raises(rs.InputError, match=cause):
        grouped_roc_auc_score(**given | changes)


def test_it_loads_no_heavy_library():
    code = (
        "import sys, numpy as np, rarescore as rs; rows = np.arange(5_000_000);"
        "rs.metrics.grouped_roc_auc_score(rows % 97 == 0, -rows % 97, rows % 1000);"
        "sys.exit(any(name in sys.modules for name in ('numba', 'pandas', 'scipy', 'pyarrow')))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

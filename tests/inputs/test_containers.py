import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracles import scored
from sklearn.metrics import roc_auc_score

import rarescore as rs

Y, SCORES = scored(300)
TEXT = np.where(Y, "yes", "no")
AUC = pytest.approx(roc_auc_score(Y, SCORES))


class Tensor:
    def __init__(self, values):
        self._values = values

    def __array__(self, dtype=None, copy=None):
        return self._values


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def relation(values):
    return duckdb.from_arrow(pa.table({"value": values}))


CONTAINERS = {
    "array": np.asarray,
    "strided": lambda values: np.repeat(values, 2)[::2],
    "read-only": read_only,
    "big-endian": lambda values: values.astype(values.dtype.newbyteorder(">")),
    "masked": np.ma.masked_array,
    "column": lambda values: values[:, None],
    "object": lambda values: values.astype(object),
    "list": lambda values: values.tolist(),
    "tuple": lambda values: tuple(values.tolist()),
    "series": pd.Series,
    "index": pd.Index,
    "frame": pd.DataFrame,
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "categorical": lambda values: pd.Series(values).astype("category"),
    "bare categorical": pd.Categorical,
    "arrow-backed": lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.Series,
    "polars frame": lambda values: pl.DataFrame({"value": values}),
    "arrow": pa.array,
    "sliced arrow": lambda values: pa.array(np.r_[values[:3], values])[3:],
    "chunked": lambda values: pa.chunked_array([values[:7], values[7:]]),
    "dictionary": lambda values: pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in (values[:7], values[7:])]
    ),
    "tensor": Tensor,
    "duckdb": relation,
}


@pytest.mark.parametrize(
    "labels", [Y, Y == 1, Y * 1.0, 2 * Y - 1, TEXT], ids=lambda y: str(y.dtype)
)
@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_answer(container, labels):
    wrap = CONTAINERS[container]
    assert rs.evaluate(wrap(labels), wrap(SCORES)).roc_auc == AUC
    assert rs.metrics.roc_auc_score(wrap(labels), wrap(SCORES)) == AUC
    assert rs.metrics.roc_auc_score(Y, SCORES, sample_weight=wrap(np.ones(len(Y)))) == AUC


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", [int, str])
def test_every_container_can_segment_and_cluster(container, kind):
    groups, wrap = (np.arange(len(Y)) % 30).astype(kind), CONTAINERS[container]
    ev = rs.evaluate(Y, SCORES, cluster=wrap(groups))
    expected = rs.evaluate(Y, SCORES, cluster=np.arange(len(Y)) % 30).interval()
    assert ev.interval().low == pytest.approx(expected.low)
    assert ev.by(wrap(groups)).table()["segment"].tolist() == [kind(n) for n in range(30)]


WITH_A_GAP = {
    "list": list,
    "masked": lambda values: np.ma.masked_array(
        [values[0] if value is None else value for value in values], [v is None for v in values]
    ),
    "series": pd.Series,
    "object with NA": lambda values: pd.Series(
        [pd.NA if v is None else v for v in values], dtype=object
    ),
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "categorical": lambda values: pd.Series(values).astype("category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
}


@pytest.mark.parametrize("container", WITH_A_GAP)
@pytest.mark.parametrize(
    ("role", "values"),
    [
        ("label", Y),
        ("label", Y == 1),
        ("label", TEXT),
        ("score", SCORES),
        ("weight", Y + 1),
        ("cluster", TEXT),
    ],
)
def test_gaps_are_found_and_can_be_dropped(container, role, values, path):
    gappy = values.tolist()
    gappy[5] = gappy[200] = None
    columns = {"label": Y, "score": SCORES, role: WITH_A_GAP[container](gappy)}
    arguments = columns["label"], columns["score"]
    keywords = {"sample_weight": columns.get("weight"), "cluster": columns.get("cluster")}
    with pytest.raises(
        rs.InputError, match=f'2 missing {role}s, the first at position 5.*missing="drop"'
    ):
        rs.evaluate(*arguments, **keywords)
    ev = rs.evaluate(*arguments, **keywords, missing="drop")
    assert ev.n_dropped == 2
    assert ev.roc_auc == pytest.approx(roc_auc_score(*np.delete([Y, SCORES], [5, 200], axis=1)))


def test_a_stream_is_read_only_once():
    stream = pa.table({"score": np.r_[np.nan, SCORES[1:]]}).to_reader()
    with pytest.raises(rs.InputError, match="1 missing score"):
        rs.metrics.roc_auc_score(Y, stream)


def test_big_integers_beside_a_gap_stay_distinct():
    scores = [2**53, 2**53 + 1, None]
    for wrap in list, pa.array, pl.Series, lambda values: pd.Series(values, dtype="Int64"):
        assert rs.evaluate([0, 1, 0], wrap(scores), missing="drop").roc_auc == 1


def test_integers_wider_than_any_type_are_refused_not_rounded():
    assert rs.evaluate([0, 1], pl.Series([2**53, 2**53 + 1], dtype=pl.Int128)).roc_auc == 1
    for scores in [2**70, 2**70 + 1, 0], [2**63, 2**63 + 1, -1]:
        with pytest.raises(rs.InputError, match="no 64-bit type"):
            rs.evaluate([0, 1, 0], scores)


def test_decimal_scores_meet_typed_thresholds():
    scores = [Decimal("0.57"), Decimal("0.56")]
    for wrap in list, pa.array, pl.Series:
        assert rs.evaluate([1, 0], wrap(scores)).at(0.57).tp == 1


@pytest.mark.parametrize(
    "wrap",
    [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch,
     lambda columns: pa.table(columns).to_reader(),
     lambda columns: duckdb.from_arrow(pa.table(columns))],
)  # fmt: skip
def test_every_frame(wrap):
    data = wrap({"Label ": TEXT, "score": SCORES, "half": np.arange(len(Y)) % 2})
    ev = rs.evaluate("label", "score", data=data)
    assert ev.roc_auc == AUC
    assert ev.by("half")[1].roc_auc == pytest.approx(roc_auc_score(Y[1::2], SCORES[1::2]))


def test_results_outlive_changes_to_their_input():
    y, scores, weights = Y == 1, SCORES.copy(), np.ones(len(Y))
    frame = pd.DataFrame({"y": Y, "s": SCORES, "half": np.arange(len(Y)) % 2})
    results = [
        rs.evaluate(y, scores, sample_weight=weights),
        rs.evaluate(pl.Series(y), pl.Series(scores)),
        rs.evaluate(y, pa.array(scores)),
        rs.evaluate("y", "s", data=frame),
    ]
    y[:], scores[:], weights[:], frame.iloc[:] = False, 0, 0, 0
    assert {ev.at(0.3).fp for ev in results} == {((SCORES >= 0.3) & (Y == 0)).sum()}
    assert list(results[-1].by("half")) == [0, 1]


def test_the_advice_for_two_columns_suits_logits_too():
    with pytest.raises(rs.InputError, match=r"probabilities.*p\[:, 1\].*z\[:, 1\] - z\[:, 0\]"):
        rs.evaluate(Y, np.c_[SCORES, SCORES])


def test_pandas_indexes_must_agree():
    y, scores = pd.Series(Y), pd.Series(SCORES)
    calls = [
        lambda: rs.evaluate(y, scores[::-1]),
        lambda: rs.metrics.roc_auc_score(y, scores[::-1]),
        lambda: rs.metrics.ks_score(y, SCORES, sample_weight=scores[::-1]),
        lambda: rs.evaluate(y, scores).by(y[::-1]),
        lambda: rs.compare(y, {"a": scores, "b": scores[::-1]}),
    ]
    for call in calls:
        with pytest.raises(rs.InputError, match="different indexes"):
            call()


def large_auc(seed):
    return rs.metrics.roc_auc_score(*scored(200_000, 0.01, seed=seed))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children(path):
    expected = [roc_auc_score(*scored(200_000, 0.01, seed=seed)) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(large_auc, range(4))) == pytest.approx(expected)
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(large_auc, range(4)).get(60) == pytest.approx(expected)

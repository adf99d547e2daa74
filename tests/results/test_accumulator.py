import pickle
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import rarescore as rs
from rarescore.inputs import accumulation
from rarescore.tally import frugal


def images(n=12, side=20, dtype="f4", seed=0):
    """Each image has an offset of its own, so that its pixels are alike."""
    random = np.random.default_rng(seed)
    y = (random.random((n, side, side)) < 0.1).astype(np.int64)
    logits = random.normal(2 * y - 2 + random.normal(size=(n, 1, 1)))
    scores = 1 / (1 + np.exp(-logits))
    return y, scores.round(2) if dtype == "rounded" else scores.astype(dtype)


def filled(*columns, size=5, **keywords):
    acc = rs.Accumulator(**keywords)
    for start in range(0, len(columns[0]), size):
        acc.update(*(column[start : start + size] for column in columns))
    return acc


def assert_exact(ev, y, scores, weights=None):
    y, scores = np.ravel(y), np.ravel(scores).astype(float)
    weights = None if weights is None else np.ravel(weights)
    assert (ev.n_negative, ev.n_positive) == tuple(np.bincount(y))
    for figure, oracle in (
        (ev.roc_auc, roc_auc_score),
        (ev.average_precision, average_precision_score),
    ):
        assert figure == pytest.approx(oracle(y, scores, sample_weight=weights), abs=1e-12)


def ends(ev):
    intervals = [ev.interval(name) for name in ("roc_auc", "average_precision", "ks")]
    intervals.append(ev.at(0.3).interval("precision"))
    return [end for each in intervals for end in (each.low, each.high)]


@pytest.mark.parametrize(("side", "dtype"), [(20, "f4"), (20, "f2"), (70, "f8"), (70, "rounded")])
@pytest.mark.parametrize("ignores", [False, True])
def test_images_give_the_result_of_their_pixels_in_clusters(path, side, dtype, ignores, random):
    y, scores = images(side=side, dtype=dtype)
    if ignores:
        y[random.random(y.shape) < 0.05], y[3] = 255, 255
        scores[y == 255] = np.nan
    ev, kept = filled(y, scores[:, None], ignore_label=255).evaluate(), y != 255
    assert_exact(ev, y[kept], scores[kept])
    whole = rs.evaluate(y[kept], scores[kept], cluster=kept.nonzero()[0])
    assert ends(ev) == pytest.approx(ends(whole))
    assert [each.code for each in ev.findings] == [each.code for each in whole.findings]
    assert (f"{(~kept).sum():,}" in str(ev)) or not ignores
    independent = rs.evaluate(y[kept], scores[kept]).interval()
    assert ev.interval().high - ev.interval().low > 2 * (independent.high - independent.low)


def test_clusters_in_runs_are_those_of_shuffled_rows(random):
    y, scores = images(side=40)
    order, image = random.permutation(y.size), np.arange(y.size) // 1600
    shuffled = rs.evaluate(y.ravel()[order], scores.ravel()[order], cluster=image[order])
    assert ends(filled(y, scores).evaluate()) == pytest.approx(ends(shuffled))


@pytest.mark.parametrize(
    ("labels", "scores", "clusters"),
    [
        ((12,), (12, 1), None), ((12, 1), (12,), None), ((3, 4), (3, 4), 3),
        ((3, 1, 2, 2), (3, 2, 2), 3), ((3, 2, 2), (3, 2, 2, 1), 3), ((3, 4), (1, 3, 4), 1),
        ((1, 3, 4), (3, 4), 1), ((2, 6), (2, 6, 1), 2),
    ],
)  # fmt: skip
def test_axes_of_length_one_need_not_match(labels, scores, clusters, random):
    y, values = np.array([0, 0, 1, 0, 1, 1, 0, 0, 0, 1, 0, 0]), random.random(12)
    acc = rs.Accumulator()
    acc.update(y.reshape(labels), np.asfortranarray(values.reshape(scores)))
    assert_exact(acc.evaluate(), y, values)
    cluster = clusters and np.arange(12) * clusters // 12
    assert ends(acc.evaluate()) == pytest.approx(ends(rs.evaluate(y, values, cluster=cluster)))


def test_batches_of_one_class_one_row_or_none():
    acc = rs.Accumulator(pos_label="bad", ignore_label="unknown")
    with pytest.raises(rs.InputError, match="no rows"):
        acc.evaluate()
    for y, scores in ([], []), (["unknown"], [0.9]), (["good", "good"], [0.1, 0.4]):
        acc.update(y, scores)
    with pytest.raises(rs.InputError, match="only one class"):
        acc.evaluate()
    acc.update(["bad"], np.float64(0.35))
    acc.update(pd.Series(["bad"]), pd.Series([0.8]))
    assert (acc.evaluate().roc_auc, acc.evaluate().neg_label) == (0.75, "good")
    assert repr(acc) == "<Accumulator of 4 rows>"


def test_nan_can_be_the_label_to_ignore():
    acc = filled([0, 1, np.nan, 0], [0.1, 0.2, 0.0, 0.3], ignore_label=np.nan)
    assert acc.merge(pickle.loads(pickle.dumps(acc))).evaluate().roc_auc == 0.5


def test_a_batch_of_a_narrower_type_rounds_no_other():
    acc = filled([0, 1], [0.50001, 0.50002])
    acc.update([False, True], np.array([0.25, 0.75], "f2"))
    assert acc.evaluate().roc_auc == 1


@pytest.mark.parametrize("dtype", ["f4", "rounded"])
def test_weights_by_pixel_by_image_or_left_out(dtype, random):
    (y, scores), acc = images(side=70, dtype=dtype), rs.Accumulator()
    weights = np.ones(y.shape)
    weights[3:6], weights[6:9] = random.random((3, 70, 70)), [[[2]], [[0]], [[5]]]
    for start, given in (0, None), (3, weights[3:6, None]), (6, [2, 0, 5]), (9, None):
        acc.update(y[start : start + 3], scores[start : start + 3], given)
    assert_exact(acc.evaluate(), y, scores, weights)
    whole = rs.evaluate(
        y.ravel(), scores.ravel(), sample_weight=weights.ravel(), cluster=np.arange(y.size) // 4900
    )
    assert ends(acc.evaluate()) == pytest.approx(ends(whole))


@pytest.mark.parametrize("ignore_label", [None, 255])
@pytest.mark.parametrize("kind", [bool, "u1", int])
def test_reused_buffers_and_later_calls_leave_an_evaluation_alone(kind, ignore_label):
    y, scores = images()
    buffers = y.astype(kind), scores.copy(), np.ones(y.shape)
    acc = filled(*buffers, size=12, ignore_label=ignore_label)
    for buffer in buffers:
        buffer[:] = 0
    ev, expected = acc.evaluate(), str(filled(y.astype(kind), scores, np.ones(y.shape)).evaluate())
    acc.update(1 - y, scores)
    acc.reset()
    acc.update(y[:1], scores[:1])
    assert str(ev) == str(pickle.loads(pickle.dumps(ev))) == expected
    assert_exact(acc.evaluate(), y[0], scores[0])


Y, SCORES = images(4, 5)
FIRST = np.arange(Y.size).reshape(Y.shape) == 0


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ((Y, np.where(FIRST, np.nan, SCORES)), "1 missing score .*not added"),
        ((np.where(FIRST, np.nan, Y), SCORES), "1 missing label"),
        ((np.ma.array(Y, mask=FIRST), SCORES), "1 missing label"),
        ((np.where(FIRST, 255, Y), SCORES), "255.*ignore_label"),
        ((Y * 0 + 2, SCORES), "more than two labels"),
        ((SCORES, Y), "swapped"),
        ((Y, SCORES.astype(str)), "not numbers"),
        ((Y, SCORES, -SCORES), "negative weights"),
        ((Y, SCORES, np.ones(5)), "weights have shape"),
        ((Y, SCORES.transpose(1, 0, 2)), "one score for each label"),
        ((Y, np.stack([SCORES] * 2, 1)), r"z\[:, 1\] - z\[:, 0\]"),
        ((Y, np.stack([SCORES] * 2, -1)), r"z\[\.\.\., 1\] - z\[\.\.\., 0\]"),
        (([0, 1], [[0.1, 0.9], [0.2, 0.8]]), "two classes"),
        ((Y, np.stack([SCORES] * 21, 1)), "21 classes"),
        ((Y[0], SCORES[0]), "squeeze"),
    ],
)
def test_a_bad_batch_is_refused_and_leaves_no_trace(batch, message):
    acc = filled(Y, SCORES)
    with pytest.raises(rs.InputError, match=message):
        acc.update(*batch)
    acc.update(Y, SCORES)
    expected = filled(np.r_[Y, Y], np.r_[SCORES, SCORES]).evaluate()
    assert acc.evaluate().to_dict() == expected.to_dict()


@pytest.mark.parametrize("labels", [[0, 255], [255, 255], ["cat", "dog"]])
def test_a_doubtful_positive_class_is_refused_at_the_first_batch(labels):
    with pytest.raises(rs.InputError, match="pos_label"):
        rs.Accumulator().update(labels, [0.1, 0.2])


def test_one_hot_labels_are_refused_but_two_labels_a_row_are_not():
    acc = filled(np.eye(2)[[0, 1, 0]], np.full((3, 2), 0.5))
    with pytest.raises(rs.InputError, match="one-hot"):
        acc.evaluate()
    acc.update([[0, 0]], [[0.5, 0.5]])
    assert acc.evaluate().n_positive == 3


@pytest.mark.parametrize("keywords", [{"pos_label": [1]}, {"pos_label": 1, "ignore_label": 1}])
def test_the_labels_are_checked(keywords):
    with pytest.raises(rs.InputError, match="pos_label"):
        rs.Accumulator(**keywords)


@pytest.mark.parametrize("budget", [0, np.inf])
@pytest.mark.parametrize("pickled", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_merged_parts_equal_the_whole(budget, pickled, order, monkeypatch):
    monkeypatch.setattr(accumulation, "MEMORY_BUDGET", budget)
    (y, scores), weights = images(side=70), np.repeat([1, 1, 3], 4)
    scores[:4] = scores[:4].round(2)
    parts = [filled(y[:4], scores[:4]), rs.Accumulator(), filled(y[4:8], scores[4:8])]
    parts.append(filled(y[8:], scores[8:], weights[8:]))
    total = rs.Accumulator()
    for part in parts[::order]:
        total.merge(pickle.loads(pickle.dumps(part)) if pickled else part)
    assert_exact(parts[2].evaluate(), y[4:8], scores[4:8])
    parts[2].update(y, scores)
    parts[0].reset()
    assert_exact(total.evaluate(), y, scores, weights.repeat(4900))
    assert ends(total.evaluate()) == pytest.approx(ends(filled(y, scores, weights).evaluate()))


def test_unlike_accumulators_are_not_merged():
    acc = filled(Y, SCORES)
    others = acc, [acc], rs.Accumulator(pos_label=0), rs.Accumulator(ignore_label=255)
    for other in *others, filled(Y[0], SCORES[0]), filled(2 * Y - 1, SCORES):
        with pytest.raises(rs.InputError):
            acc.merge(other)
    assert_exact(acc.evaluate(), Y, SCORES)


def test_a_batch_refused_for_want_of_disk_can_be_given_again(monkeypatch, tmp_path):
    monkeypatch.setattr(accumulation, "MEMORY_BUDGET", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    y, scores = images(side=50)
    acc = filled(y[:6], scores[:6], size=6)
    with pytest.raises(rs.InputError, match="TMPDIR"):
        acc.update(y[6:], scores[6:])
    (tmp_path / "absent").mkdir()
    acc.update(y[6:], scores[6:])
    assert_exact(acc.evaluate(), y, scores)
    assert not list((tmp_path / "absent").iterdir())


def test_memory_stays_within_the_budget_after_pickling_too(monkeypatch):
    monkeypatch.setattr(accumulation, "MEMORY_BUDGET", 1 << 20)
    (y, scores), acc = images(4, 128), pickle.loads(pickle.dumps(rs.Accumulator()))
    tracemalloc.start()
    for _ in range(40):  # 13 MB of rows
        acc.update(y, scores)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4e6
    assert acc.evaluate().roc_auc == pytest.approx(roc_auc_score(y.ravel(), scores.ravel()))


def test_half_precision_images_are_kept_as_counts():
    y, scores = images(2, 400, "f2")
    acc = filled(y, scores)
    assert len(pickle.dumps(acc)) < y.size
    assert_exact(acc.evaluate(), y, scores)
    with pytest.raises(rs.InputError, match="kept as counts"):
        pickle.loads(pickle.dumps(acc.evaluate())).by(y.ravel())


def test_segments_pair_with_the_rows_in_their_order():
    y, scores = images()
    segments = filled(y, scores).evaluate().by(np.repeat(["a", "b"], y.size // 2))
    assert_exact(segments["b"], y[6:], scores[6:])


@pytest.mark.parametrize("at_once", [1, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_cuts_are_counted_block_by_block(path, at_once, weighted, monkeypatch, random):
    monkeypatch.setattr(frugal, "CUTS_AT_ONCE", at_once)
    y = (random.random(3000) < 0.3).astype(int)
    scores = random.normal(3 * y).round(3)
    columns = (y, scores, random.integers(0, 3, len(y)))[: 2 + weighted]
    assert_exact(filled(*columns, size=700).evaluate(), *columns)

import pickle
import tempfile

import numpy as np
import pytest
from oracles import scored

from rarescore import InputError
from rarescore.inputs.checks import COMPLETE, LABEL, Checks, score_key
from rarescore.inputs.containers import as_column
from rarescore.inputs.labels import LabelRule
from rarescore.inputs.local import LocalTable
from rarescore.inputs.origin import Origin
from rarescore.inputs.spool import Spool
from rarescore.inputs.store import Store

Y, SCORES = scored(40_000)
SCORE = score_key(0)


def empty_store(budget=np.inf):
    return Store(Checks(LabelRule(), {}), Spool(budget))


def append(store, y, scores):
    store.append({LABEL: as_column(y, "labels"), SCORE: as_column(scores, "scores")})


def assert_holds(table, count):
    assert table.count == count
    for key, expected in (LABEL, Y), (SCORE, SCORES):
        found = table.reduce(lambda batch, key=key: [batch[key]], list.__add__)
        assert np.array_equal(np.concatenate(found), expected[:count])


@pytest.mark.parametrize("budget", [0, 100_000, np.inf])
def test_later_batches_leave_a_snapshot_alone(budget):
    store, snapshots, start = empty_store(budget), {}, 0
    for stop in 1, 1, *range(33, 9000, 32), 25_000, 25_003, 40_000:
        y, scores = Y[start:stop] == 1, SCORES[start:stop].copy()
        append(store, y, scores)
        y[:], scores[:], start = False, 0, stop  # a training loop reuses its buffers
        if stop in (1, 65, 25_003, 40_000):
            snapshots[stop] = LocalTable.of(store, Origin())
    assert store.census.class_rows.tolist() == np.bincount(Y).tolist()
    for count, table in snapshots.items():
        assert_holds(table, count)
        assert_holds(pickle.loads(pickle.dumps(table)), count)


def test_a_later_gap_or_type_does_not_reach_an_earlier_snapshot():
    store = empty_store()
    append(store, [0, 1], [0.1, 0.7])
    earlier = store.snapshot()
    append(store, [0, 1], np.array([np.nan, 0.7], "f4"))
    later = store.snapshot()
    assert (earlier[SCORE][:].tolist(), COMPLETE in earlier) == ([0.1, 0.7], False)
    assert later[SCORE][1:2] == later[SCORE][3:4]
    assert later[COMPLETE][:].tolist() == [True, True, False, True]


def test_a_refused_batch_leaves_no_trace():
    store = empty_store()
    append(store, Y[:10], SCORES[:10])
    with pytest.raises(InputError, match="not numbers"):
        append(store, np.zeros(200_000), [0.5] * 199_999 + ["high"])
    append(store, Y[10:], SCORES[10:])
    assert_holds(LocalTable.of(store, Origin()), len(Y))


def test_no_row_is_lost_when_the_temporary_folder_fails(monkeypatch, tmp_path):
    store = empty_store(0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="TMPDIR"):
        append(store, Y, SCORES)
    (tmp_path / "absent").mkdir()
    assert_holds(LocalTable.of(store, Origin()), len(Y))

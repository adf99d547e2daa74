"""Real tensors. `python run.py torch` installs what these tests need and runs them."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import rarescore as rs

torch = pytest.importorskip("torch", reason="`python run.py torch` runs these")
ml_dtypes = pytest.importorskip("ml_dtypes", reason="`python run.py torch` runs these")

PAGE = Path(__file__).resolve().parents[2] / "docs" / "deep-learning.md"
LOOP, GATHER = re.findall(r"^```py\n(.*?)^```", PAGE.read_text(encoding="utf-8"), re.S | re.M)


def masks_and_logits(*shape):
    torch.manual_seed(0)
    masks = (torch.rand(shape) < 0.1).long()
    return masks, (torch.randn(shape) + masks).requires_grad_()


def assert_every_way_in_agrees(masks, scores, exact):
    y, exact = masks.numpy().ravel(), exact.ravel()
    expected = pytest.approx([roc_auc_score(y, exact), average_precision_score(y, exact)])
    acc = rs.Accumulator()
    acc.update(masks, scores[:, None])
    flat = masks.reshape(-1), scores.reshape(-1, 1)
    for ev in acc.evaluate(), rs.evaluate(*flat):
        assert [ev.roc_auc, ev.average_precision] == expected
    assert [rs.metrics.roc_auc_score(*flat), rs.metrics.average_precision_score(*flat)] == expected


@pytest.mark.parametrize("name", ["float64", "float32", "float16", "bfloat16", "float8_e5m2"])
def test_tensors_of_each_float_type_with_gradients(name):
    masks, logits = masks_and_logits(3, 64, 70)
    scores = logits.to(getattr(torch, name)).transpose(1, 2)
    assert_every_way_in_agrees(masks.transpose(1, 2), scores, scores.detach().double().numpy())


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_the_float_types_that_jax_gives_numpy(name):
    masks, logits = masks_and_logits(3, 64, 70)
    scores = logits.detach().numpy().astype(getattr(ml_dtypes, name))
    assert_every_way_in_agrees(masks, scores, scores.astype(float))


def test_labels_weights_and_lists_may_be_tensors_too():
    (y, scores), acc = masks_and_logits(200), rs.Accumulator(pos_label=torch.tensor(1))
    weights = torch.rand(200, requires_grad=True).bfloat16()
    acc.update(y.bfloat16(), list(scores), weights)
    expected = roc_auc_score(y, scores.detach(), sample_weight=weights.detach().double())
    with torch.no_grad():
        scores.zero_()
    assert acc.evaluate().roc_auc == pytest.approx(expected)


def test_a_tensor_without_values_is_refused():
    with pytest.raises(rs.InputError, match="cannot be read"):
        rs.Accumulator().update([0, 1], torch.empty(2, device="meta"))


def test_the_loop_in_the_manual():
    masks, logits = masks_and_logits(6, 16, 16)
    masks[:, 0] = 255
    loader = list(zip(logits.detach()[:, None].split(4), masks.split(4), strict=True))
    names = {"model": torch.nn.Conv2d(1, 1, 1), "loader": loader, "device": "cpu"}
    torch.nn.init.ones_(names["model"].weight)
    exec(LOOP, names)
    expected = roc_auc_score(masks[:, 1:].ravel(), logits.detach()[:, 1:].ravel())
    assert names["ev"].roc_auc == pytest.approx(expected, abs=0.002)  # bfloat16 makes ties


RANK = """
import sys, torch, rarescore as rs
rank, folder = int(sys.argv[1]), sys.argv[2]
torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
acc = rs.Accumulator(ignore_label=255)
acc.update(*(each[rank::2] for each in torch.load(f"{folder}/batch.pt")))
exec(sys.argv[3])
print(ev.roc_auc, ev.interval().low)
torch.distributed.destroy_process_group()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named as on Linux")
def test_two_processes_gather_as_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    masks, logits = masks_and_logits(7, 16, 16)
    torch.save((masks, logits), tmp_path / "batch.pt")
    commands = [[sys.executable, "-c", RANK, rank, tmp_path, GATHER] for rank in "01"]
    ranks = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    try:
        outputs = [rank.communicate(timeout=120)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    whole = rs.evaluate(masks.ravel(), logits.ravel(), cluster=np.arange(7).repeat(256))
    for output in outputs:
        found = list(map(float, output.split()[-2:]))
        assert found == pytest.approx([whole.roc_auc, whole.interval().low])

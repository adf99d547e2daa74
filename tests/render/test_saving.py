import json
import os
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest

import rarescore as rs
from rarescore.render.saving import check_target

SIGNATURES = {
    "html": b"<!DOCTYPE html>",
    "xlsx": b"PK",
    "json": b"{",
    "md": b"## Model",
    "png": b"\x89PNG",
    "svg": b"<?xml",
    "pdf": b"%PDF",
}
TRUTH = np.arange(40) % 4 == 0
NOISE = np.random.default_rng(0).normal(size=40)


def test_another_process_writes_the_same_bytes_without_pyplot(tmp_path):
    code = f"""
import sys, rarescore as rs
ev = rs.evaluate({TRUTH.tolist()}, {(NOISE + TRUTH).tolist()})
for extension in {list(SIGNATURES)}:
    ev.save("theirs." + extension)
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    with mpl.rc_context({"font.size": 30, "axes.facecolor": "red"}):
        settings = dict(mpl.rcParams)
        for extension, signature in SIGNATURES.items():
            rs.evaluate(TRUTH, NOISE + TRUTH).save(tmp_path / f"ours.{extension}")
            ours = (tmp_path / f"ours.{extension}").read_bytes()
            assert ours.startswith(signature)
            assert ours == (tmp_path / f"theirs.{extension}").read_bytes(), extension
        assert dict(mpl.rcParams) == settings


@pytest.mark.parametrize(
    "scores",
    [
        np.zeros(40),
        -(NOISE + 3 * TRUTH),
        np.where(NOISE > 0, np.inf, -np.inf),
        np.nan_to_num(np.where(abs(NOISE) > 1, NOISE * np.inf, NOISE)),
        2**60 + np.arange(40),
    ],
    ids=["constant", "reversed", "infinite", "largest floats", "large integers"],
)
def test_odd_scores_still_give_every_output(scores, tmp_path):
    ev = rs.evaluate(TRUTH, scores)
    for extension in ("html", "xlsx", "svg"):
        ev.save(tmp_path / f"odd.{extension}", log_fpr=True)
        assert (tmp_path / f"odd.{extension}").read_bytes().startswith(SIGNATURES[extension])
    assert "ROC AUC" in repr(ev)


def test_json_is_the_document(made, tmp_path):
    made("segments").save(tmp_path / "out.JSON", lang="zh-TW")
    saved = json.loads((tmp_path / "out.JSON").read_text(encoding="utf-8"))
    assert saved == made("segments").to_dict(lang="zh-TW")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("report.docx", r"\.html, \.xlsx"), ("report", r"\.html"), ("no/report.html", "no folder")],
)
def test_an_unusable_path_is_refused(tmp_path, name, reason):
    with pytest.raises(rs.InputError, match=reason):
        check_target(tmp_path / name, [])


@pytest.mark.skipif(os.name != "posix", reason="makes links and a named pipe")
@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.symlink_to("absent/out.json"), "no folder"),
        (lambda path: os.mkfifo(path), "pipe or a device"),
        (Path.mkdir, "is a folder"),
    ],
)
def test_only_a_plain_file_is_replaced(made, tmp_path, make, reason):
    make(target := tmp_path / "out.json")
    before = target.lstat()
    with pytest.raises(rs.InputError, match=reason):
        made("stability").save(target)
    assert (target.lstat().st_ino, list(tmp_path.iterdir())) == (before.st_ino, [target])


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_overwritten(tmp_path, link):
    source = target = tmp_path / "scores.xlsx"
    source.write_bytes(b"data")
    if link:
        target = tmp_path / "alias.xlsx"
        link(source, target)
    with pytest.raises(rs.InputError, match="input file"):
        check_target(target, [source])


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), rs.InputError)],
)
def test_a_write_cut_short_leaves_the_old_file_alone(made, tmp_path, monkeypatch, failure, raised):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise failure

    target = tmp_path / "out.json"
    target.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(raised):
        made("stability").save(target)
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


def test_permissions_are_those_of_any_new_file_or_of_the_one_replaced(made, tmp_path):
    usual, target = tmp_path / "usual", tmp_path / "out.json"
    usual.touch()
    made("stability").save(target)
    assert target.stat().st_mode == usual.stat().st_mode
    target.chmod(0o600)
    private = target.stat().st_mode
    made("stability").save(target)
    assert target.stat().st_mode == private

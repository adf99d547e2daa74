import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner

from rarescore.cli import delivery, main

REPORT = ["report", "rows.csv", "--label", "y", "--score", "s"]
on_posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX pipes and signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("y,s\n0,0.1\n1,0.9\n0,0.2\n1,0.8\n")


def run(arguments, **streams):
    command = [sys.executable, "-m", "rarescore", *arguments]
    return subprocess.run(command, text=True, **{"stderr": subprocess.PIPE} | streams)


@on_posix
@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize(("rule", "status"), [("roc_auc>0.5", 141), ("roc_auc<0.5", 1)])
def test_a_closed_pipe_neither_fails_a_gate_nor_hides_one(form, rule, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = run([*REPORT, *form, "--require", rule, "-o", "out.json"], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status
    assert os.path.exists("out.json")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [REPORT, ["--help"]])
def test_a_full_disk(arguments):
    with open("/dev/full", "w") as full:
        done = run(arguments, stdout=full)
    assert done.returncode == 3
    assert "No space left" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(("error", "status"), [(MemoryError, 3), (KeyError, 4), (EOFError, 4)])
def test_only_a_bug_shows_a_traceback(monkeypatch, error, status):
    def fail(*_):
        raise error

    monkeypatch.setattr(delivery, "Words", fail)
    result = CliRunner().invoke(main, REPORT)
    assert (result.exit_code, "Traceback" in result.stderr) == (status, status == 4)


@on_posix
def test_ctrl_c_in_a_finalizer_stops_the_command_and_leaves_no_draft():
    code = """
import pathlib, signal
from rarescore.cli import main

class Interrupter:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def write_half(path, content):
    path.write_text("half")
    Interrupter()

pathlib.Path.write_bytes = write_half
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", code, *REPORT, "-o", "out.json"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, os.listdir()) == (130, ["rows.csv"])


def test_a_glob_is_one_table_on_windows(monkeypatch, capsys, tmp_path):
    (tmp_path / "more.csv").write_text("y,s\n1,0.3\n")
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["rarescore", "report", "*.csv", *REPORT[2:], "--json"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert json.loads(capsys.readouterr().out)["n_positive"] == 3

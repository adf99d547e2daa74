"""Run the manual's Python blocks and `$ rarescore` lines, on the files that it describes."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib import pyplot
from oracles import scored

import rarescore as rs
from rarescore.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("examples"), np.random.default_rng(0)
    y, scores = scored(20_000, 0.05, shift=2.5)
    payments = pd.DataFrame(
        {
            "fraud": y,
            "champion": scores * random.random(len(y)),
            "challenger": scores,
            "customer": random.integers(0, 6000, len(y)),
            "day": np.datetime64("2026-03-01") + random.integers(0, 28, len(y)),
            "amount": random.lognormal(4, 1, len(y)),
            "country": random.choice(["DE", "FR", "TW"], len(y)),
        }
    )
    payments.to_parquet(folder / "payments.parquet")
    payments.assign(score=scores).to_csv(folder / "scored.csv", index=False)
    unlabelled = payments[["amount", "customer", "day"]].assign(id=payments.index, score=scores)
    unlabelled.to_parquet(folder / "scores.parquet")
    pd.DataFrame({"id": np.flatnonzero(y)}).to_csv(folder / "chargebacks.csv", index=False)
    loans = pd.DataFrame(
        {"status": np.where(y, "壞", "好"), "points": (600 - 20 * np.log(scores)).astype(int)}
    )[:3000]
    loans.assign(sample=random.choice(["train", "test", "out of time"], 3000)).to_excel(
        folder / "loans.xlsx", index=False
    )
    loans[:1500].to_csv(folder / "development.csv")
    loans[1500:].to_csv(folder / "march.csv")
    event = np.arange(400) < 35
    markers = {
        name: random.normal(shift * event)
        for name, shift in {"troponin": 1.6, "crp": 0.9, "lactate": 0.7}.items()
    }
    pd.DataFrame({"event": event, **markers}).to_csv(folder / "cohort.csv", index=False)
    kinds = pd.DataFrame(random.random((300, 3)), columns=["dent", "crack", "none"])
    kinds.assign(defect=random.choice(kinds.columns, 300)).to_csv(folder / "parts.csv", index=False)
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "(?:python|console)")],
    ids=lambda page: page.name,
)
@pytest.mark.filterwarnings("ignore:.*font")
def test_examples_run(page, files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)
    pyplot.close("all")
    for block in blocks(page, "console"):
        for line in re.findall(r"^\$ rarescore (.*)", block.replace("\\\n", ""), re.M):
            result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_reference_names_every_option_and_public_name():
    commands = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    for command in main.commands.values():
        for parameter in command.params:
            assert any(
                name in commands
                for name in parameter.opts + parameter.secondary_opts + [parameter.name.upper()]
            )
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in rs.__all__ + rs.metrics.__all__ if name not in manual] == []

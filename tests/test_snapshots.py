"""What users see, pinned: the JSON, the terminal text and the common errors of every result.

After a change that is meant, run these tests with UPDATE_SNAPSHOTS=1 and read the diff.
"""

import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from examples import example, scored_rows

import rarescore as rs
from rarescore.cli import main

SNAPSHOTS = Path(__file__).parent / "snapshots"
ONE_MODEL = "rows.parquet --label fraud --score score"
COMMANDS = {
    "evaluation": f"report {ONE_MODEL}",
    "every_section": f"report {ONE_MODEL} --threshold 0.2 --by country --gains --calibration "
    "--risks 0.05,0.2 --partial-auc 0.1 --require ks>0.99 --require recall.low>0.1",
    "scorecard": "report rows.parquet --label fraud --score points --direction lower "
    "--weight amount --prevalence 0.01 --calibration --by day --per week --lang zh-TW",
    "cost": f"threshold {ONE_MODEL} --cost-fp 5 --cost-fn amount",
    "budget": f"threshold {ONE_MODEL} --max-flagged 8 --date day --cluster day --lang zh-CN",
    "comparison": f"compare {ONE_MODEL} --score weaker --max-flagged 200 --cost-fp 1 --cost-fn 20",
    "stability": "stability rows.parquet later.parquet --score points --require psi<0.1",
    "multiclass": "report parts.parquet --label defect --score dent --score crack --score none",
    "monitoring": f"monitor {ONE_MODEL} --date day --reference-until 2026-01-18 --threshold 0.2 "
    "--require alarms<1",
    "demo": "demo",
}
MISTAKES = [
    "rs.evaluate([0, 1, 2], [0.1, 0.2, 0.3])",
    "rs.evaluate(['good', 'bad', 'good'], [0.1, 0.2, 0.3])",
    "rs.evaluate([0, 0], [0.1, 0.2])",
    "rs.evaluate([0, 1], [0.1])",
    "rs.evaluate([0, 1, 1], [0.1, None, 0.3])",
    "rs.evaluate([0.1, 0.5, 0.7], [0, 1, 1])",
    "rs.evaluate([0, 1], [0.1, 0.2], sample_weight=[1, -1])",
    "rs.evaluate([0, 1], [0.1, 0.2], prevalence=5)",
    "rs.evaluate('fraud', 'scor', data=rows)",
    "rs.evaluate('fraud', 'points', data=rows).calibration()",
    "ev.at('high')",
    "ev.choose()",
    "ev.choose('f1', min_recall=0.5)",
    "ev.choose(min_precision=0.999, confidence=0.95)",
    "ev.choose(cost_fp=5)",
    "ev.choose('f1', date='day')",
    "ev.interval('auc')",
    "ev.interval('ks', method='bootstrap')",
    "ev.gains(0)",
    "ev.plot('cost')",
    "ev.plot('pie')",
    "ev.save('report.docx')",
    "ev.to_dict(lang='fr')",
    "ev.at(0.5).interval('cost')",
    "ev.at(0.5).interval('sensitivity')",
    "ev.calibration().interval('ece')",
    "rs.compare('fraud', ['score'], data=rows)",
    "example('comparison').test('score', 'best')",
    "example('comparison').test('score', 'weaker', 'recall')",
    "example('segments')['Mars']",
    "ev.by('day', per='fortnight')",
    "rs.stability([1, 2], [1, 2], bins=1)",
    "example('stability').interval('ks')",
    "example('multiclass').roc_auc('ovo', 'micro')",
    "rs.evaluate_multiclass([0, 1, 2], np.eye(3)[:, :2])",
]


def pinned(name, text):
    path = SNAPSHOTS / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    return path.read_text(encoding="utf-8")


def leaves(value, place=""):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{place}.{key}")
    else:
        yield place, repr(value) if isinstance(value, dict | list) else value


def leeway(place):
    """Chosen points' limits are resampled, and NumPy 2.5 draws large binomials otherwise."""
    return 0.02 if re.match(r".ten_times_negatives.operating_points.*(low|high)", place) else 1e-4


def assert_document_is_pinned(name, document):
    """Figures may differ in their last digits from one machine to another."""
    rounded = json.loads(json.dumps(document), parse_float=lambda text: float(f"{float(text):.7g}"))
    lines = (
        f"{json.dumps(key)}: {json.dumps(rounded[key], ensure_ascii=False)}" for key in rounded
    )
    expected = json.loads(pinned(f"{name}.json", "{\n" + ",\n".join(lines) + "\n}\n"))
    assert dict(leaves(document)) == {
        place: pytest.approx(value, rel=leeway(place), abs=1e-9)
        if isinstance(value, float)
        else value
        for place, value in leaves(expected)
    }


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, random = scored_rows(), np.random.default_rng(2)
    rows.to_parquet("rows.parquet")
    rows.assign(points=rows["points"] - 15).to_parquet("later.parquet")
    truth = random.choice(3, 600, p=[0.1, 0.1, 0.8])
    parts = pd.DataFrame(random.normal(2 * np.eye(3)[truth]), columns=["dent", "crack", "none"])
    parts.assign(defect=parts.columns[truth]).to_parquet("parts.parquet")
    runner = CliRunner(env={"COLUMNS": "100"})
    return lambda line: runner.invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.mark.parametrize("name", COMMANDS)
def test_commands(name, run):
    done = run(COMMANDS[name])
    text = f"$ rarescore {COMMANDS[name]}\n{done.output}Exit status: {done.exit_code}\n"
    assert text == pinned(f"{name}.txt", text)
    assert_document_is_pinned(name, json.loads(run(COMMANDS[name] + " --json").stdout))


@pytest.mark.parametrize("kind", ["segments", "trend"])
def test_results_that_no_command_gives(kind):
    text = f"{example(kind)!r}\n"
    assert text == pinned(f"{kind}.txt", text)
    assert_document_is_pinned(kind, example(kind).to_dict())


def test_calibration():
    calibration = example("evaluation").calibration()
    text = f"{calibration!r}\n"
    assert text == pinned("calibration.txt", text)
    assert_document_is_pinned("calibration", calibration.to_dict())


def test_errors(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"rs": rs, "np": np, "example": example}
    names |= {"rows": scored_rows(), "ev": example("evaluation")}
    text = ""
    for mistake in MISTAKES:
        with pytest.raises(rs.InputError) as caught:
            eval(mistake, names)
        text += f">>> {mistake}\n{caught.value}\n\n"
    assert text == pinned("errors.txt", text)

"""The pages on findings and on JSON are held to what the source can give."""

import ast
import re
import tomllib
from pathlib import Path

import pytest
from examples import MAKERS, example, scored_rows

import rarescore as rs

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src" / "rarescore"
FINDINGS, JSON = (
    (ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("findings", "json")
)
# Their keys are the user's own names, or those of a finding's values.
OPEN = {"values", "where", "columns_left_out", "model_grades"}


def finding_codes():
    """A code is written in the call that makes its finding, or is a text of the same module that
    has a finding's words."""
    worded = {
        key
        for path in SOURCE.glob("report/messages/*/en.toml")
        for key in tomllib.loads(path.read_text("utf-8")).get("finding", {})
    }
    codes = set()
    for path in SOURCE.glob("analysis/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
        for node in nodes:
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Finding":
                first = node.args[0]
                codes |= {first.value} if isinstance(first, ast.Constant) else texts & worded
    # What is left has words only for its variants.
    for key in sorted(worded):
        if not any(f"{key}_".startswith(f"{code}_") for code in codes):
            codes.add(key.removesuffix("_labels"))
    return codes


def test_the_page_on_findings_has_a_section_for_each_code_and_no_other():
    assert sorted(re.findall(r"^### `(\w+)`$", FINDINGS, re.M)) == sorted(finding_codes())


def documents():
    rows, ev = scored_rows(), example("evaluation")
    point = ev.choose(min_recall=0.8, cost_fp=1, cost_fn=9)
    pair = rs.compare("fraud", ["score", "weaker"], data=rows, baseline="weaker")
    early, late = rows[:3000], rows[3000:]
    reworked = rows.assign(score=rows.score.where((rows.amount < 90), rows.score[::-1].to_numpy()))
    yield from (example(kind).to_dict() for kind in MAKERS)
    yield ev.to_dict(
        by="country", reference=True, against={"gini": 0.9}, gains=True, strategy=True,
        grade="country", net_benefit=True, partial_auc=0.1, value="amount", case="day", review=0.01,
    )  # fmt: skip
    yield rs.evaluate("fraud", "score", data=late).at(point).to_dict()
    yield pair.to_dict(threshold=0.2, margin=0.1, approval=0.8, calibration=True)
    yield pair.swap_set("score", "weaker", approval=0.8).to_dict()
    yield rs.stability(early, late, score="score", features=["amount"], threshold=0.2).to_dict()
    yield rs.evaluate("fraud", "score", data=reworked).weak_slices(["amount", "day"]).to_dict()
    yield rs.from_confusion(tp=17, fp=1, fn=81, tn=900).to_dict()


def keys_of(value):
    if isinstance(value, dict):
        for key, own in value.items():
            yield key
            if key not in OPEN:
                yield from keys_of([*own.values()] if key == "models" else own)
    elif isinstance(value, list):
        for own in value:
            yield from keys_of(own)


@pytest.fixture(scope="module")
def every_document():
    return list(documents())


def test_the_page_on_json_names_every_kind_and_key(every_document):
    assert {each["kind"] for each in every_document} == set(re.findall(r"^## `(\w+)`$", JSON, re.M))
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", JSON))))
    keys = {re.sub("_(low|high)$", "", key) for key in keys_of(every_document)}
    assert keys - named == set()


def test_a_findings_values_are_named_in_its_section(every_document):
    sections = dict(re.findall(r"^### `(\w+)`$(.*?)(?=^#|\Z)", FINDINGS, re.M | re.S))
    for finding in (own for each in every_document for own in each["findings"]):
        text = sections[finding["code"]]
        assert [name for name in finding["values"] if f"`{name}`" not in text] == [], finding

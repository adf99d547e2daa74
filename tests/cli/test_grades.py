import json

import pytest
from click.testing import CliRunner

import rarescore as rs
from rarescore.cli import main

COUNTS = "--score pd --positive-count defaults --count obligors"


@pytest.fixture
def book(tmp_path):
    path = tmp_path / "book.csv"
    path.write_text(
        "grade,pd,obligors,defaults\nA,0.002,1500,3\nB,0.03,1200,60\nC,0.25,1000,240\n",
        encoding="utf-8",
    )
    return path


def report(book, options):
    return CliRunner().invoke(main, ["report", str(book), *f"{COUNTS} {options}".split()])


def test_an_understated_grade_leads_the_verdict(book):
    ev = rs.from_counts("pd", positives="defaults", count="obligors", data=book)
    document = json.loads(report(book, "--grade grade --field credit --json").stdout)
    sentence = 'Grade "B" understates its risk: 60 bads against 36 expected.'
    assert document["verdict"].startswith(sentence)
    assert document["calibration"] == ev.to_dict(grade="grade")["calibration"]
    assert ev.calibration(grade="grade").verdict.startswith('Grade "B" understates')
    assert 'Grade "B" understates' in ev.at(0.1).to_markdown(grade="grade")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--grade grade --require red_grades<1", 1),
        ("--grade grade --bins 2 --calibration --require amber_grades<1", 0),
        ("--require oe_ratio.low<1 --require miscalibration<0.001", 0),
        ("--require discrimination>0.1", 1),
        ("--grade grade --direction lower", 2),
    ],
)
def test_calibration_can_be_required(book, options, status):
    assert report(book, options).exit_code == status

import pickle

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import beta, binomtest
from sklearn.utils import shuffle

import rarescore as rs

BOOK = pd.DataFrame(
    {
        "grade": ["AA", "A", "BBB", "BB", "B", "CCC"],
        "pd": [0.0005, 0.002, 0.01, 0.03, 0.08, 0.25],
        "obligors": [400, 1500, 2000, 1200, 500, 100],
        "defaults": [0, 3, 29, 60, 35, 20],
    }
)
LIGHTS = ["green", "green", "amber", "red", "green", "green"]
LOANS = BOOK.loc[BOOK.index.repeat(BOOK.obligors)]
LOANS = shuffle(
    LOANS.assign(bad=LOANS.groupby("grade").cumcount() < LOANS.defaults), random_state=0
)


def counted(book=BOOK, **keywords):
    return rs.from_counts("pd", positives="defaults", count="obligors", data=book, **keywords)


def by_grade(data=LOANS, **keywords):
    return rs.evaluate("bad", "pd", data=data, **keywords).calibration(grade="grade").table


def test_the_tests_equal_scipy(path):
    d, n, stated = BOOK.defaults, BOOK.obligors, BOOK.pd
    exact = [binomtest(*row, "greater").pvalue for row in zip(d, n, stated, strict=True)]
    for table in by_grade(), counted().calibration(grade="grade").table:
        assert table["grade"].tolist() == BOOK.grade.tolist()
        assert (table["rows"].tolist(), table["positives"].tolist()) == (n.tolist(), d.tolist())
        assert table["expected_positives"] == pytest.approx(n * stated)
        assert table["p_binomial"] == pytest.approx(exact)
        assert table["p_jeffreys"] == pytest.approx(beta.cdf(stated, d + 0.5, n - d + 0.5))
        assert table["p_adjusted"][2:4] == pytest.approx([5 * exact[2], 6 * exact[3]])
        assert table["observed_low"][3] == pytest.approx(binomtest(60, 1200).proportion_ci().low)
        assert table["light"].tolist() == LIGHTS


def test_a_streamed_file_gives_the_same(tmp_path):
    LOANS.to_csv(tmp_path / "loans.csv", index=False)
    assert by_grade(tmp_path / "loans.csv").to_dicts() == by_grade().to_dicts()


def test_grades_may_overlap_in_score_be_missing_or_weigh_nothing():
    ev = rs.evaluate(
        [0, 1, 0, 1, 1, 0], [0.1, 0.7, 0.2, 0.4, 0.9, 0.6], sample_weight=[1, 1, 1, 1, 1, 0]
    )
    table = ev.calibration(grade=["x", "x", "y", "y", None, "z"]).table
    assert table["grade"].tolist() == ["y", "x", "(missing)"]
    assert table["expected"] == pytest.approx([0.3, 0.4, 0.9])
    assert table["score_max"].tolist() == [0.4, 0.7, 0.9]


def test_a_probability_of_zero_is_refuted_by_one_positive_and_not_by_none():
    ev = rs.from_counts([0, 0, 1], positives=[0, 1, 5], count=[9, 9, 5])
    table = ev.calibration(grade=["a", "b", "default"]).table
    assert table["p_binomial"].tolist() == [1, 0, 1]


def test_the_scale_of_the_weights_is_no_evidence():
    table = by_grade(sample_weight=np.full(len(LOANS), 50.0))
    assert table["p_binomial"] == pytest.approx(by_grade()["p_binomial"])
    assert table["expected_positives"] == pytest.approx(50 * BOOK.obligors * BOOK.pd)


def test_repeating_each_obligor_is_no_evidence_once_clustered():
    repeated = pd.concat([LOANS.assign(obligor=np.arange(len(LOANS)))] * 4)
    assert by_grade(repeated)["light"][2] == "red"
    table = by_grade(repeated, cluster="obligor")
    assert table["light"].tolist() == LIGHTS
    assert table["p_binomial"] == pytest.approx(by_grade()["p_binomial"], abs=0.02)


def test_sampled_negatives_are_scaled_back_by_a_prevalence():
    sampled = BOOK.assign(obligors=BOOK.defaults + (BOOK.obligors - BOOK.defaults) // 4)
    assert counted(sampled).calibration(grade="grade").table["light"][4] == "red"
    table = counted(sampled, prevalence=147 / 5700).calibration(grade="grade").table
    assert table["expected_positives"] == pytest.approx(BOOK.obligors * BOOK.pd, rel=0.01)
    assert table["light"][3:].tolist() == LIGHTS[3:]


def test_the_finding_names_the_red_grade_alone():
    found = pickle.loads(pickle.dumps(counted().calibration(grade="grade")))
    (finding,) = (each for each in found.findings if each.code == "understated_grade")
    assert (finding.values["grades"], finding.values["observed"]) == (["BB"], 60)
    assert (found.metrics()["red_grades"], found.metrics()["amber_grades"]) == (1, 1)


def test_one_unlucky_grade_among_many_raises_no_alarm():
    ev = rs.from_counts([0.02] * 20, positives=[32] + [20] * 19, count=[1000] * 20)
    found = ev.calibration(grade=np.arange(20))
    assert found.table["p_binomial"][0] < 0.01
    assert not found.findings
    assert "1 of the 20 is amber" in found.verdict


def test_lights_are_words_and_colours_on_the_page_and_in_the_workbook(tmp_path):
    ev = counted(BOOK.replace({"grade": {"BB": "=<b>"}}))
    for name in ("page.html", "book.xlsx"):
        ev.save(tmp_path / name, calibration=ev.calibration(grade="grade"), field="credit")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert 'background:#b42318">Red<' in page
    assert "=<b>" not in page
    sheet = openpyxl.load_workbook(tmp_path / "book.xlsx")["Calibration by grade"]
    cells = [row[0] for row in sheet["B2:B7"]]
    assert [cell.value.lower() for cell in cells] == LIGHTS
    assert len({(cell.value, cell.fill.fgColor.rgb) for cell in cells}) == 3
    assert len({cell.fill.fgColor.rgb for cell in cells}) == 3
    assert (sheet["A5"].value, sheet["A5"].data_type) == ("=<b>", "s")


def test_mistakes_are_named():
    with pytest.raises(rs.InputError, match="Leave out one"):
        counted().calibration(5, grade="grade")
    with pytest.raises(rs.InputError, match="rating"):
        counted().calibration(grade="rating")
    with pytest.raises(rs.InputError, match="more than 1,000"):
        rs.evaluate("bad", "pd", data=LOANS).calibration(grade=np.arange(len(LOANS)))
    with pytest.raises(rs.InputError, match="another evaluation"):
        counted().to_dict(calibration=counted().calibration(grade="grade"))

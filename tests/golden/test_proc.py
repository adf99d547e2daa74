import json

import pytest
from golden.make_proc import ANSWERS, samples

import rarescore as rs


@pytest.mark.parametrize("name", samples())
def test_answers_equal_those_of_proc(name, path):
    models = rs.compare("y", ["a", "b"], data=samples()[name])
    ev = models["a"]
    interval = ev.interval("roc_auc", level=0.9, method="delong")
    paired = models.test("a", "b", method="delong")
    unpaired = ev.by("half").test(0, 1, method="delong")
    ours = {
        "roc_auc": [ev.roc_auc],
        "interval": [interval.low, interval.high],
        "partial_auc": [ev.partial_auc(0.2)],
        "standardized": [ev.partial_auc(0.2, standardized=True)],
        "youden": [ev.choose(maximize="youden").youden],
        "paired": [paired.statistic, paired.p_value, paired.low, paired.high],
        "unpaired": [unpaired.statistic, unpaired.p_value],
    }
    theirs = json.loads(ANSWERS.read_text())[name]["answers"]
    assert ours == {key: pytest.approx(values, abs=1e-10) for key, values in theirs.items()}

import io
import warnings
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import font_manager
from scipy.special import expit, logit
from sklearn.metrics import det_curve

import rarescore as rs

HAS_CJK_FONT = any("Noto Sans CJK" in font.name for font in font_manager.fontManager.ttflist)


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def svg_of(figure):
    buffer = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer, format="svg")
    return buffer.getvalue()


@pytest.mark.filterwarnings("ignore:Some characters")
def test_every_result_has_an_overview_that_pyplot_can_show(result):
    figure = result.plot()
    assert plt.get_fignums() == [figure.number]
    assert all(ax.get_title() and ax.has_data() for ax in figure.axes)


def test_the_overview_marks_the_point_on_each_curve(made):
    point = made("evaluation").at(0.2)
    roc, pr, ks, confusion = point.plot().axes
    for ax, place in (
        (roc, [point.fpr, point.recall]),
        (pr, [point.recall, point.precision]),
        (ks, [0.2, point.recall]),
    ):
        assert [place] in [line.get_xydata().tolist() for line in ax.lines]
    assert f"{point.tn:,.0f}" in [text.get_text() for text in confusion.texts]


@pytest.mark.parametrize("kind", ["roc", "pr", "gains", "lift", "calibration", "net_benefit"])
def test_calls_on_one_axes_overlay(rows, kind):
    ax = None
    for name in ("score", "weaker"):
        ax = rs.evaluate("fraud", name, data=rows).plot(kind, ax=ax, label=name)
    labels = legend_of(ax)
    assert [label.split(":")[0] for label in labels[:2]] == ["score", "weaker"]
    assert len(set(labels)) == len(labels)
    first, second = ax.get_legend().legend_handles[:2]
    assert first.get_color() != second.get_color()
    assert sum(line.get_linestyle() == ":" for line in ax.lines) == 1


@pytest.mark.parametrize("kind", ["ks", "cost", "distribution"])
def test_threshold_charts_overlay_too(rows, kind):
    ax = None
    for name in ("score", "weaker"):
        point = rs.evaluate("fraud", name, data=rows).choose(cost_fp=1, cost_fn=20)
        ax = point.plot(kind, ax=ax, label=name)
    assert [label.split(":")[0] for label in legend_of(ax)[:2]] == ["score", "weaker"]


def test_precision_holds_back_to_the_recall_before_it():
    ax = rs.evaluate([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.6]).plot("pr")
    corners = ax.lines[0].get_path().vertices.tolist()
    assert [0.5, 1] in corners
    assert [0.5, 2 / 3] in corners


def test_a_ks_rate_holds_down_to_the_next_threshold():
    ax = rs.evaluate([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.6]).plot("ks")
    (tpr,) = (line for line in ax.lines if "TPR" in line.get_label())
    corners = tpr.get_path().vertices.tolist()
    assert corners.index([0.7, 0.5]) + 1 == corners.index([0.7, 1])


def test_axes_stretch_where_positives_are_very_rare():
    random = np.random.default_rng(0)
    truth = np.arange(60_000) < 60
    ev = rs.evaluate(
        truth, 1 / (1 + np.exp(7.9 - 1.4 * (random.normal(size=60_000) + 1.4 * truth)))
    )
    assert ev.plot("pr").get_yscale() == "log"
    assert ev.plot("calibration").get_xscale() == "log"
    assert ev.plot("roc").get_xscale() == "linear"
    assert ev.plot("roc", log_fpr=True).get_xscale() == "log"


@pytest.mark.parametrize("name", ["$5 to $10_", "_hidden", r"\$x^$"])
def test_a_name_stays_text_even_in_the_users_own_legend(made, name):
    ax = made("evaluation").plot("roc", label=name)
    ax.legend()
    assert f"{name}: AUC" in svg_of(ax.figure)


def test_a_long_forest_says_what_it_leaves_out(rows, made):
    segments = made("evaluation").by(np.arange(len(rows)) % 30)
    assert "20 weakest of 30" in segments.plot("segments").get_title()


@pytest.mark.skipif(not HAS_CJK_FONT, reason="Noto Sans CJK is not installed")
def test_chinese_is_drawn_without_a_warning(made):
    with warnings.catch_warnings(action="error"):
        ax = made("evaluation").plot("roc", label="台灣", lang="zh-TW")
        ax.figure.canvas.draw()
    assert ax.get_title() == "ROC 曲線"


def test_without_a_chinese_font_there_is_one_hint(made, monkeypatch):
    fonts = [font for font in font_manager.fontManager.ttflist if "DejaVu" in font.name]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", fonts)
    with warnings.catch_warnings(record=True, action="always") as caught:
        made("evaluation").plot(lang="zh-CN").canvas.draw()
    assert ["fonts-noto-cjk" in str(warning.message) for warning in caught] == [True]


def test_an_overlay_keeps_the_users_own_lines(made):
    ax = made("evaluation").plot("roc", label="first", log_fpr=True)
    (own,) = ax.plot([0.1, 1], [0.5, 0.5], label="target")
    made("evaluation").plot("roc", ax=ax, label="second")
    assert own in ax.lines
    assert [label.split(":")[0] for label in legend_of(ax)[:3]] == ["target", "first", "second"]
    assert ax.get_xscale() == "log"


def test_det_is_the_roc_curves_errors(rows):
    ev = rs.evaluate("fraud", "score", data=rows)
    fpr, fnr = ev.plot("det").lines[0].get_data()
    expected = det_curve(rows["fraud"], rows["score"])
    assert set(zip(fpr.round(9), fnr.round(9), strict=True)) >= {
        (x.round(9), y.round(9))
        for x, y, before in zip(expected[0][:-1], expected[1], expected[1][1:], strict=False)
        if before != y
    }


def test_long_names_stay_apart(rows):
    name = "gradient_boosting_with_{}_features_and_a_tuned_learning_rate_final"
    models = {name.format(kind): rows[kind] for kind in ("score", "weaker")} | {
        "base": rows["amount"]
    }
    result = rs.compare(rows["fraud"], models)
    legend = [text.get_text().partition(":")[0] for text in result.plot("roc").get_legend().texts]
    assert len(set(legend[:3])) == 3
    assert max(map(len, legend)) <= 28
    ticks = [label.get_text() for label in result.plot("differences").get_yticklabels()]
    assert len(set(ticks)) == 9


@pytest.mark.parametrize("stretch", [0.3, 1, 4])
@pytest.mark.parametrize("shift", [-14, -6, 6, 12])
def test_tick_labels_never_overprint(rows, stretch, shift):
    ev = rs.evaluate(rows["fraud"], expit(stretch * logit(rows["score"]) + shift))
    for kind in "ks", "calibration", "lift", "det":
        figure, ax = plt.subplots(figsize=(3.6, 3.4), layout="constrained")
        ev.plot(kind, ax=ax)
        figure.draw_without_rendering()
        low, high = ax.get_xlim()
        labels = [each for each in ax.get_xticklabels() if low <= each.get_position()[0] <= high]
        boxes = [label.get_window_extent() for label in labels]
        assert all(left.x1 + 2 < right.x0 for left, right in pairwise(boxes)), (kind, labels)


def test_on_grades_the_precision_recall_line_stays_in_its_band(rows):
    ev = rs.evaluate(rows["fraud"], np.digitize(rows["score"], [0.003, 0.02, 0.1, 0.4]))
    curve = ev.outline().plots["pr"]().items[0][1]
    x, low, high = curve.limits
    line = curve.y[curve.x.searchsorted(x).clip(max=len(curve.x) - 1)]
    assert ((low <= line) & (line <= high)).all()

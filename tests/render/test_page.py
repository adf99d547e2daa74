"""The page, in real Chromium."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import rarescore as rs
from rarescore.report.formats import formatted


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed (on Debian: apt install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Saves a result and opens it. No page may raise an error or ask for anything but itself."""
    pages, trouble = [], []

    def open_page(result, lang="en", contents=None, **settings):
        path = tmp_path / "report.html"
        result.save(path, lang=lang, **contents or {})
        page = browser.new_page(offline=True, **settings)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def shown(page):
    cells = "cells => cells.map(cell => [cell.dataset.stop, cell.textContent])"
    return dict(page.eval_on_selector_all("[data-stop]:visible", cells))


def expected_at(point):
    counts = {
        key: formatted(getattr(point, key), "count") for key in ("tp", "fp", "fn", "tn", "flagged")
    }
    rates = {
        key: formatted(getattr(point, key), "figure")
        for key in ("precision", "recall", "f1", "fpr")
    }
    return counts | rates


def places(page):
    markers = page.locator("circle[data-marker]:visible").all()
    return [marker.get_attribute("transform") for marker in markers]


def test_every_kind_fits_a_phone_with_its_charts_and_distinct_ids(result, opened):
    page = opened(result, "zh-TW", viewport={"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("svg.chart:visible").count() >= 1
    ids = page.eval_on_selector_all("[id]", "elements => elements.map(element => element.id)")
    assert len(set(ids)) == len(ids)


def test_every_stop_is_the_librarys_operating_point(made, opened):
    ev = made("evaluation")
    page = opened(ev)
    slider = page.locator("#threshold")
    for stop in range(1, int(slider.get_attribute("max")) + 1, 23):
        slider.fill(str(stop))
        assert shown(page) == expected_at(ev.at(float(page.inner_text("#threshold-text"))))


def test_keyboard_and_mouse_move_every_marker(made, opened):
    page = opened(made("evaluation"))
    start = places(page)
    page.focus("#threshold")
    page.keyboard.press("End")
    assert shown(page)["recall"] == "1.000"
    assert len(start) == 4
    assert all(before != after for before, after in zip(start, places(page), strict=True))
    page.keyboard.press("Home")
    assert page.inner_text("#threshold-text") == "flag nothing"
    assert shown(page)["precision"] == "n/a"
    page.click("#threshold")
    assert shown(page)["flagged"] != "0"


def test_markers_lie_on_their_curves(made, opened):
    page = opened(made("evaluation"))
    is_on_a_curve = """marker => {
        const {e, f} = marker.transform.baseVal[0].matrix;
        const curves = [...marker.ownerSVGElement.querySelectorAll("path[clip-path]")]
            .filter(path => path.style.fill === "none" && path.getAttribute("d").length > 200)
            .concat(...marker.ownerSVGElement.querySelectorAll("#scaled-curve:not([hidden])"));
        for (const curve of curves) curve.style.strokeDasharray = "none";
        return curves.some(curve => curve.isPointInStroke(new DOMPoint(e, f)));
    }"""
    for times in ("As is", "× 10"):
        page.get_by_role("button", name=times).click()
        markers = page.locator("circle[data-marker]:visible").all()
        assert [marker.evaluate(is_on_a_curve) for marker in markers] == [True] * 4


def test_buttons_jump_to_the_usual_points(made, opened):
    ev = made("evaluation")
    page = opened(ev)
    for name, rule in (("K-S", "youden"), ("Best F1", "f1")):
        page.get_by_role("button", name=name).click()
        assert shown(page) == expected_at(ev.choose(maximize=rule))


def test_the_page_opens_on_the_users_rule_with_its_cost(made, opened):
    point = made("cost")
    assert shown(opened(point)) == expected_at(point) | {"cost": formatted(point.cost, "amount")}


def test_ten_times_the_negatives_lowers_precision_and_keeps_roc(made, opened):
    demo = made("demo")
    page = opened(demo)
    roc_marker = places(page)[0]
    page.get_by_role("button", name="× 10").click()
    more = rs.Evaluation(demo.analysis.ten_times_negatives.model)
    assert shown(page) == expected_at(more.at(0.5))
    assert page.inner_text("[data-figure=roc_auc]") == "0.743"
    assert page.inner_text("[data-figure=average_precision]") == f"{more.average_precision:.3f}"
    assert places(page)[0] == roc_marker


def lit(page):
    return page.locator("[data-rule][aria-pressed=true]").all_inner_texts()


def test_a_typed_threshold_gives_exact_counts_or_says_which_it_shows(made, opened):
    ev = made("evaluation")
    page = opened(ev)
    page.fill("#typed-threshold", "0.5")
    assert shown(page) == expected_at(ev.at(0.5))
    page.fill("#typed-threshold", "0.0123456")
    held = page.inner_text("#threshold-text")
    assert float(held) >= 0.0123456
    assert shown(page) == expected_at(ev.at(float(held)))
    assert f"nearest stricter threshold that it does hold: {held}" in page.inner_text("#what-if")
    page.fill("#typed-threshold", "high")
    assert "An entry is ignored" in page.inner_text("#what-if")


def test_rules_follow_a_typed_prevalence_and_prices(made, rows, opened):
    page, rarer = (
        opened(made("evaluation")),
        rs.evaluate("fraud", "score", data=rows, prevalence=0.005),
    )
    page.get_by_role("button", name="Best F1").click()
    page.fill("#typed-prevalence", "0.5")
    assert shown(page) == expected_at(rarer.choose(maximize="f1"))
    assert "Best F1" in lit(page)
    page.fill("#price-fp", "2")
    page.fill("#price-fn", "300")
    page.get_by_role("button", name="Least cost").click()
    cheapest = rarer.choose(cost_fp=2, cost_fn=300)
    assert shown(page) == expected_at(cheapest) | {"cost": formatted(cheapest.cost, "amount")}
    assert lit(page) == ["Least cost"]
    page.click("#reset")
    assert lit(page) == ["K-S"]
    assert page.locator("#what-if:visible, .not-followed:visible").count() == 0


def test_a_rule_that_the_page_cannot_follow_is_switched_off(made, opened):
    page = opened(made("evaluation").choose(min_precision=0.5))
    page.get_by_role("button", name="× 10").click()
    assert "Min precision" not in lit(page)
    assert page.get_by_role("button", name="Min precision").is_disabled()


def test_a_sheet_printed_after_using_the_controls_says_so(made, opened, tmp_path):
    page = opened(made("cost"))
    page.get_by_role("button", name="× 10").click()
    page.emulate_media(media="print")
    assert "What if the prevalence were 0.42%?" in page.inner_text("#what-if:visible")
    assert page.locator("[data-stop=fp]:visible").inner_text() == shown(page)["fp"]
    for name in "points", "gains", "calibration", "net_benefit":
        assert "does not follow" in page.inner_text(f"#{name} .not-followed:visible")


def test_what_was_asked_for_comes_first_and_the_contents_lead_to_it(made, opened):
    page = opened(made("evaluation"), contents={"by": made("trend"), "partial_auc": 0.05})
    links = page.eval_on_selector_all("nav a", "links => links.map(link => link.hash)")
    assert links[:4] == ["#findings", "#segments", "#partial_auc", "#explorer"]
    tops = [page.locator(link).bounding_box()["y"] for link in links]
    assert tops == sorted(tops)
    titles = page.eval_on_selector_all("#segments svg", "all => all.map(svg => svg.ariaLabel)")
    assert titles == ["ROC AUC over time", "Recall over time", "Precision over time"]


def test_a_long_table_folds_and_lists_the_days_that_are_drawn(rows, opened):
    days = np.datetime64("2025-01-01") + np.arange(len(rows)) % 400
    page = opened(rs.evaluate("fraud", "score", data=rows).by(days, per="day"))
    assert page.locator("#segments table:visible").count() == 0
    page.click("#segments summary")
    listed = page.locator("#segments table:visible tbody td:first-child").all_inner_texts()
    assert (len(listed), listed[0]) == (400, "2025-01-01")
    assert "2025-01-01" in page.locator("#segments svg text").all_text_contents()


def test_a_phone_says_which_tables_scroll(made, opened):
    page = opened(made("segments"), viewport={"width": 360, "height": 740})
    states = page.eval_on_selector_all(
        ".scroll",
        """boxes => boxes.map(box => [
            box.scrollWidth > box.clientWidth, getComputedStyle(box, "::before").display != "none"
        ])""",
    )
    assert {tuple(state) for state in states} == {(True, True), (False, False)}


def test_wide_tables_fit_the_printed_sheet(opened):
    random = np.random.default_rng(0)
    labels = np.array([f"scratch on the upper surface {n}" for n in range(20)])
    truth = random.integers(0, 20, 4000)
    scores = random.normal(size=(4000, 20)) + 2 * np.eye(20)[truth]
    result = rs.evaluate_multiclass(labels[truth], scores, labels=labels)
    page = opened(result, viewport={"width": 703, "height": 1000})  # A4, less the margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 703


def test_without_javascript_the_figures_still_show(made, opened):
    ev = made("evaluation")
    page = opened(ev, java_script_enabled=False)
    assert f"{ev.roc_auc:.3f}" in page.inner_text("#figures")
    assert page.inner_text("[data-stop=f1]") == f"{ev.choose(maximize='youden').f1:.3f}"
    assert page.locator("#explorer svg:visible").count() == 3
    assert len(places(page)) == 4


def test_print_unfolds_the_tables_and_hides_the_controls(made, opened):
    page = opened(made("evaluation"))
    page.emulate_media(media="print")
    assert page.locator("details table").first.evaluate("table => table.checkVisibility()")
    assert not page.locator("#threshold").is_visible()


def test_names_stay_text_in_tables_and_charts(made, awkward_names, opened):
    page = opened(made("segments"))
    assert set(awkward_names) <= set(page.locator("#segments td").all_inner_texts())
    drawn = page.locator("#segments svg text").all_text_contents()
    assert set(awkward_names) <= {text.lstrip("\N{ZERO WIDTH SPACE}") for text in drawn}


def test_a_label_and_column_cannot_end_the_script(rows, opened):
    label, column = "</script>", '"><b id="injected">'
    data = rows.assign(fraud=np.where(rows["fraud"], label, "ok")).rename(columns={"score": column})
    page = opened(rs.evaluate("fraud", column, data=data, pos_label=label))
    assert label in page.inner_text("#facts")
    assert column in page.title()
    assert page.locator("#injected").count() == 0
    assert page.locator("#threshold").is_enabled()


def test_a_crowded_page_stays_under_a_megabyte_and_says_what_is_cut(tmp_path):
    random = np.random.default_rng(0)
    truth = random.random(8000) < 0.15
    models = {f"{'long name ' * 5}{n}": random.normal(size=8000) + truth for n in range(13)}
    rs.compare(truth, models).save(tmp_path / "report.html")
    markup = (tmp_path / "report.html").read_bytes()
    assert len(markup) < 1_000_000
    assert re.search(rb"The first 200 of 234 rows", markup)
    assert b"Curves are drawn for 8 of 13" in markup

import html
import re

import numpy as np
import pytest
from markdown_it import MarkdownIt

import rarescore as rs

HOSTILE = [
    "a|b", "**bold**", "[x](y)", "<img src=x>", "`code`", "~~gone~~", "&amp;", "back\\|slash",
    "# head", "- item", "1. first", "![](z)", "$x$", "_under_", "<!-- c -->",
]  # fmt: skip


def rendered(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


@pytest.mark.parametrize("lang", ["en", "zh-TW"])
def test_every_result_gives_its_verdict_and_tables(result, lang):
    page = rendered(result.to_markdown(lang=lang))
    assert result.to_dict(lang=lang)["verdict"] in html.unescape(page)
    assert "<table>" in page


def test_names_stay_text(rows):
    random = np.random.default_rng(0)
    ev = rs.evaluate("fraud", "score", data=rows)
    page = rendered(ev.to_markdown(by=random.choice(HOSTILE, len(rows))))
    assert set(HOSTILE) <= set(map(html.unescape, re.findall(r"<td>(.*?)</td>", page)))
    noise = {name: random.normal(size=len(rows)) for name in HOSTILE}
    page += rendered(rs.compare(rows["fraud"].to_numpy(), noise).to_markdown())
    layout = {"h2", "h3", "p", "ul", "li", "table", "thead", "tbody", "tr", "th", "td", "em"}
    assert set(re.findall(r"<(\w+)", page)) == layout
    assert page.count("<ul>") == 2


def test_names_call_nobody_and_link_nowhere():
    label = "@team #12 www.example.com http://example.com :x:"
    text = rs.evaluate([label, "ok", "ok"], [3, 2, 1], pos_label=label).to_markdown()
    assert r"@&#8203;team \#&#8203;12 www\.example.com http\://example.com \:x\:" in text

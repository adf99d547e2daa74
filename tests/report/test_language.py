import re
import tomllib
from pathlib import Path
from string import Formatter

import pytest

import rarescore as rs
from rarescore.analysis.statements import say
from rarescore.report.language import LANGUAGES, Words


def placeholders(message):
    """Each with its style. Plural forms are left out, as only English has them."""
    fields = Formatter().parse(message)
    return {(name, style) for _, name, style, _ in fields if name and "|" not in style}


@pytest.mark.parametrize("lang", ["zh-TW", "zh-CN"])
def test_every_language_has_the_same_keys_and_placeholders(lang):
    def shape(language):
        return {key: placeholders(text) for key, text in Words(language).messages.items()}

    assert shape(lang) == shape("en")


def test_no_topic_replaces_the_message_of_another():
    files = (Path(rs.__file__).parent / "report" / "messages").glob("*/en.toml")
    topics = [tomllib.loads(file.read_text(encoding="utf-8")) for file in files]
    keys = [(group, key) for topic in topics for group in topic for key in topic[group]]
    assert len(keys) == len(set(keys)) > 500


def test_every_documented_finding_has_a_message():
    manual = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")
    codes = re.findall(r"^### `(\w+)`", manual, re.MULTILINE)
    messages = Words("en").messages
    assert len(codes) > 10
    assert [c for c in codes if not any(key.startswith(f"finding.{c}") for key in messages)] == []


@pytest.mark.parametrize("lang", LANGUAGES)
def test_table_titles_are_legal_and_distinct_sheet_names(lang):
    titles = [text for key, text in Words(lang).messages.items() if key.startswith("table.")]
    assert len(set(titles)) == len(titles)
    assert all(re.fullmatch(r"[^\[\]:*?/\\]{1,31}", title) for title in titles)


@pytest.mark.parametrize("spelling", ["zh-TW", "zh_tw", "ZH-tw"])
def test_a_language_may_be_spelled_loosely(spelling):
    assert Words(spelling).lang == "zh-TW"


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(rs.InputError, match=r'"fr".*lang="zh-CN"'):
        Words("fr")


def test_chinese_sets_off_latin_words_but_not_its_own():
    def wins(metric):
        return Words("zh-TW")("verdict.wins", model="甲 乙", metrics=[say(f"metric.{metric}")])

    assert (wins("ks"), wins("cost")) == ("「甲 乙」在 K-S 上較佳", "「甲 乙」在成本上較佳")


def test_braces_in_a_name_are_not_placeholders():
    assert Words("en")("word.label_rows", label="{rows}", rows=1) == '"{rows}" (1 row)'

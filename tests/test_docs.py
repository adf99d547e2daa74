"""The manual's examples run on the example files, and print what the manual shows.

`python run.py refresh` sets UPDATE_DOCS, which rewrites that output and redraws the pictures.
"""

import os
import re
import shutil
from pathlib import Path

import manual
import pictures
import pytest
from click.testing import CliRunner
from manual import PAGES, ROOT
from matplotlib import pyplot

import rarescore as rs
from rarescore.cli import main

UPDATE = bool(os.environ.get("UPDATE_DOCS"))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    assert CliRunner().invoke(main, ["examples", str(folder)]).exit_code == 0
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if manual.BLOCK.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.relative_to(ROOT).as_posix().removeprefix("docs/").replace("/", "-"),
)
@pytest.mark.filterwarnings("ignore:.*font")
def test_examples_print_what_is_shown(page, files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", str(manual.WIDTH))
    text = page.read_text(encoding="utf-8")
    found = list(manual.outputs(text))
    pyplot.close("all")
    for name, source, sections in pictures.wanted(page):
        content = Path(source).read_bytes()
        assert [each for each in sections if f'id="{each}"'.encode() not in content] == []
        if UPDATE:
            pictures.draw(name, source, sections)
    if UPDATE:
        page.write_text(manual.refreshed(text, found), encoding="utf-8", newline="\n")
        return
    for output in found:
        assert output.is_current, "Run `python run.py refresh`. It now prints:\n" + "\n".join(
            output.printed
        )


def checked(text):
    found = list(manual.outputs(text))
    return [output.is_current for output in found], manual.refreshed(text, found)


@pytest.mark.parametrize(
    ("shown", "current"),
    [
        ("old\n", "a 1\n\nb 2\nc 3\n\nd 4\n"),
        ("", "a 1\n\nb 2\nc 3\n\nd 4\n"),
        ("...\n", "a 1\n\nb 2\nc 3\n\nd 4\n"),
        ("...\nb 2\nc 9\n...\n", "...\nb 2\nc 3\n...\n"),
        ("a 9\n...\nd 4\n", "a 1\n...\nd 4\n"),
    ],
)
def test_stale_output_fails_and_is_refreshed(shown, current):
    page = '```python\nprint("a 1\\n\\nb 2\\nc 3\\n\\nd 4")\n```\n\n```text\n{}```\n'
    assert checked(page.format(shown)) == ([False], page.format(current))
    assert checked(page.format(current)) == ([True], page.format(current))


def test_a_command_is_held_to_its_output_and_status():
    assert checked("```console\n$ rarescore --version\n0.0.0\n```\n")[0] == [False]
    for status in "", "$ echo $?\n0\n":
        with pytest.raises(AssertionError):
            checked(f"```console\n$ rarescore report\n{status}```\n")
    assert checked("```console\n$ rarescore report\n$ echo $?\n2\n```\n")[0] == []


def test_examples_leave_a_users_files_alone(files, tmp_path):
    (tmp_path / "scored.csv").write_text("mine")
    result = CliRunner().invoke(main, ["examples", str(tmp_path)])
    assert re.search(r"scored.csv +Not written", result.stdout)
    assert (tmp_path / "scored.csv").read_text() == "mine"
    assert (tmp_path / "cohort.csv").read_bytes() == (files / "cohort.csv").read_bytes()


def test_every_picture_is_drawn_by_an_example_and_shown():
    drawn = {name for each in pictures.PICTURES.values() for name, _, _ in each}
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert drawn == {path.name for path in pictures.FOLDER.iterdir()}
    assert drawn == set(re.findall(r"images/([\w-]+\.png)", text))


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
            ), f"{command.name}: {parameter.name}"
    listed = re.findall(r"^   ([\w.]+)$", (ROOT / "docs" / "api.rst").read_text(), re.M)
    public = {*rs.__all__, *(f"metrics.{name}" for name in rs.metrics.__all__)} - {"metrics"}
    assert set(listed) == public

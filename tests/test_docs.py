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
        assert f"images/{name}" in text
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
            )
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in rs.__all__ + rs.metrics.__all__ if name not in manual] == []

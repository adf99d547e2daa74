import doctest
import sys

import pytest

import rarescore as rs


@pytest.fixture(autouse=True)
def _what_a_docstring_goes_on_from(request):
    """Every example has `rs`, the `ev` of `Evaluation`'s example, and its own class's names."""
    if not (test := getattr(request.node, "dtest", None)):
        return
    request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    test.globs["rs"] = rs
    owner = test.globs.get(test.name.split(".")[-2])
    for source in [rs.Evaluation, *[owner] * isinstance(owner, type)]:
        for example in doctest.DocTestParser().get_examples(source.__doc__ or ""):
            exec(example.source, test.globs)


def pytest_runtest_teardown(item):
    if hasattr(item, "dtest") and (pyplot := sys.modules.get("matplotlib.pyplot")):
        pyplot.close("all")

"""The layout that docs/architecture.md describes."""

import ast
import inspect
import re
from functools import cached_property
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from oracles import scored

import rarescore as rs
from rarescore.inputs import local

ROOT = Path(rs.__file__).parent
LAYERS = [
    "runtime", "errors", "options", "arrays", "inputs", "tally", "measures", "uncertainty",
    "analysis", "report", "render", "results", "metrics", "integrations", "cli", "__main__",
]  # fmt: skip
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py"
}


def imports_of(path):
    """Those inside functions and under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


def test_imports_point_one_way():
    assert MODULES
    for module, path in MODULES.items():
        allowed = LAYERS[: LAYERS.index(module.split(".")[1]) + 1]
        for name in imports_of(path):
            assert name not in MODULES or name.split(".")[1] in allowed, f"{module}: {name}"
            assert name.split(".")[0] != "numba" or path.name == "kernels.py", module


def test_no_files_import_each_other():
    graph = {module: set(imports_of(path)) & MODULES.keys() for module, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_renderers_know_no_kind_of_result():
    for module, path in MODULES.items():
        if module.startswith("rarescore.render"):
            known = re.compile(
                r"rarescore\.(report\.(sections|.*outline)|analysis\.(?!statements))"
            )
            assert not list(filter(known.match, imports_of(path))), module
            uses = path.read_text(encoding="utf-8").count("report.kind")
            assert uses == (path.name == "json.py"), module


@pytest.mark.parametrize("power", [1, 0.2])
def test_a_page_takes_at_most_twelve_passes(power, monkeypatch, tmp_path):
    """Each visit to the rows counts, sorted or not, however well calibrated they are."""
    passes = []
    for owner, name in (local.LocalTable, "_map"), (local._Kept, "reduce"):
        visit = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, visit=visit: passes.append(1) or visit(*a))
    y, scores = scored(300_000, 0.01)
    rs.evaluate(y, scores**power).save(tmp_path / "page.html")
    assert 3 <= len(passes) <= 12


def public_members():
    names = [getattr(rs, name) for name in rs.__all__ if name != "metrics"]
    for each in names + [getattr(rs.metrics, name) for name in rs.metrics.__all__]:
        yield each
        for name, member in inspect.getmembers_static(each) if inspect.isclass(each) else ():
            is_ours = str(getattr(member, "__module__", "")).startswith("rarescore")
            if name[0] != "_" and (is_ours or isinstance(member, property | cached_property)):
                yield member


def test_every_public_member_has_a_docstring():
    assert [member for member in public_members() if not member.__doc__] == []


def test_public_parameters_have_real_types():
    functions = {member for member in public_members() if inspect.isfunction(member)}
    types = [
        kind for f in functions for name, kind in f.__annotations__.items() if name != "return"
    ]
    assert len(types) > 150
    assert sum(kind == "Any" for kind in types) < 0.1 * len(types)

"""Imports run one way: a layer may use only those before it."""

import ast
from pathlib import Path

import rarescore

ROOT = Path(rarescore.__file__).parent
LAYERS = [
    "runtime", "errors", "options", "arrays", "inputs", "tally", "measures", "uncertainty",
    "output", "results", "metrics", "integrations", "cli", "__main__",
]  # fmt: skip
# The output layer shows values, so it is kept from everything that could compute one.
HIDDEN_FROM_OUTPUT = {"inputs", "tally", "measures", "uncertainty"}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    modules = [path for path in ROOT.rglob("*.py") if path != ROOT / "__init__.py"]
    assert modules
    for path in modules:
        own = path.relative_to(ROOT).parts[0].removesuffix(".py")
        allowed = {*LAYERS[: LAYERS.index(own) + 1], "__version__"}
        allowed -= HIDDEN_FROM_OUTPUT if own == "output" else set()
        for name in imports_of(path):
            package, _, rest = name.partition(".")
            assert package != "rarescore" or rest.partition(".")[0] in allowed, f"{path}: {name}"
            assert package != "numba" or path.name == "kernels.py", f"{path} imports Numba"


def test_every_public_name_loads():
    assert all(getattr(rarescore, name) for name in rarescore.__all__)

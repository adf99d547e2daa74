"""Run this checkout with nothing but Python 3.11 or later. The first call sets up `.venv`.

python run.py demo      the imbalance experiment; writes demo.html and demo.png
python run.py test      the tests; further arguments go to pytest
python run.py torch     the tests that need PyTorch, in an environment of their own
python run.py lint      ruff on everything and mypy on the source
python run.py docs      the manual as a site, in build/site; any warning fails
python run.py refresh   rewrites the output that the manual shows, and redraws its pictures
python run.py oldest    the tests, on the oldest versions that pyproject.toml allows
python run.py speed     the benchmarks; further arguments choose among them
python run.py fuzz      damaged files of each format; each must be read or clearly refused
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SITE = "build/site"
TORCH_TESTS = "tests/results/test_torch.py"
TORCH_PACKAGES = ["torch==2.13.0", "hypothesis", "ml_dtypes", "pytest"]
PYTEST = ["-m", "pytest", "-n", "2", "--dist", "loadgroup", "--ignore", TORCH_TESTS]
# The extra that each task needs, and its commands.
TASKS = {
    "demo": ("", [["-m", "rarescore", "demo", "-o", "demo.html", "-o", "demo.png"]]),
    "test": ("test", [PYTEST]),
    "oldest": ("test", [PYTEST]),
    "torch": ("", [["-m", "pytest", TORCH_TESTS]]),
    "lint": (
        "lint",
        [["-m", "ruff", "check"], ["-m", "ruff", "format", "--check"], ["-m", "mypy"]],
    ),
    "docs": ("docs", [["-m", "sphinx", "-q", "-W", "-E", "-d", "build/doctrees", "docs", SITE]]),
    "refresh": ("test", [["-m", "pytest", "tests/test_docs.py"]]),
    "speed": ("bench", [["benchmarks/speed.py"]]),
    "fuzz": ("test", [["benchmarks/fuzz.py"]]),
}


def call(*command):
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def oldest_versions(settings):
    import tomllib

    project = tomllib.loads(settings)["project"]
    extras = project["optional-dependencies"]
    wanted = project["dependencies"] + extras["spark"] + extras["test"]
    return [requirement.replace(">=", "==") for requirement in wanted if ">=" in requirement]


def prepared_python(extra, task):
    folder = ROOT / (f".venv-{task}" if task in ("oldest", "torch") else ".venv")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    settings = (ROOT / "pyproject.toml").read_bytes()
    stamp = folder / f"installed-{extra}"
    if not stamp.exists() or stamp.read_bytes() != settings:
        print(f"Installing into {folder.name}. This happens once.", flush=True)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        pins = oldest_versions(settings.decode()) if task == "oldest" else []
        pins += TORCH_PACKAGES if task == "torch" else []
        call(
            python, "-m", "pip", "install", "--quiet", "-e", f".[{extra}]" if extra else ".", *pins
        )
        stamp.write_bytes(settings)
    return python


def main():
    task, *arguments = sys.argv[1:] or [None]
    if task not in TASKS or sys.version_info[:2] < (3, 11):
        sys.exit(__doc__)
    extra, commands = TASKS[task]
    python = prepared_python(extra, task)
    if task == "refresh":
        os.environ["UPDATE_DOCS"] = "1"
    for command in commands:
        call(python, *command, *arguments)


if __name__ == "__main__":
    main()

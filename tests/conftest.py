import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from rarescore.inputs import rows
from rarescore.tally import counting, search

os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "60")),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip("the reference answers are not in ../shared/reference")
    return REFERENCE


@pytest.fixture
def random():
    return np.random.default_rng(7)


@pytest.fixture(autouse=True)
def _nothing_searched_yet():
    """So that the way a test's rows are counted does not depend on the tests before it."""
    search._searched = 0


@pytest.fixture(params=["small", "batched", "compiled"])
def path(request, monkeypatch):
    """Send small inputs down the code paths that large ones take."""
    if request.param != "small":
        monkeypatch.setattr(rows, "ONE_BATCH", 1)
    if request.param == "compiled":
        monkeypatch.setattr(search, "EARNED_AFTER", 0)
        monkeypatch.setattr(search, "LEAST_ROWS", 0)
        monkeypatch.setattr(search, "_FEW_CUTS", 0)
        monkeypatch.setattr(counting, "_CUTS_IN_CACHE", 3)
    return request.param

import matplotlib.pyplot as plt
import pytest
from examples import AWKWARD_NAMES, MAKERS, example, scored_rows


@pytest.fixture(scope="session")
def made():
    """Gives the result of a kind."""
    return example


@pytest.fixture(params=MAKERS)
def result(request):
    return example(request.param)


@pytest.fixture(scope="session")
def rows():
    return scored_rows()


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD_NAMES


@pytest.fixture(autouse=True)
def _no_figures_left_open():
    yield
    plt.close("all")

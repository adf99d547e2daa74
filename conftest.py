import pytest

import rarescore as rs


@pytest.fixture(scope="session", autouse=True)
def _the_docstrings_evaluation(doctest_namespace):
    """The examples in the docstrings go on from that of `evaluate`."""
    doctest_namespace["evaluate"] = rs.evaluate
    doctest_namespace["ev"] = rs.evaluate([0, 0, 1, 0, 1], [0.1, 0.4, 0.35, 0.2, 0.8])

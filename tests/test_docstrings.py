"""The API reference is made from the docstrings, so each must be whole."""

import inspect
import re
from functools import cached_property

import pytest

import rarescore as rs
from rarescore.integrations import boosting

FOR_THE_PACKAGE = {"outline", "of_rows", "times", "rescaled"}
PUBLIC = {
    **{name: getattr(rs, name) for name in rs.__all__ if name not in ("metrics", "InputError")},
    **{name: getattr(rs.metrics, name) for name in rs.metrics.__all__},
    **{each.__name__: each for each in (boosting.lightgbm_metric, boosting.xgboost_metric)},
}
MEMBERS = {
    f"{owner.__name__}.{name}": member
    for each in filter(inspect.isclass, PUBLIC.values())
    for owner in each.__mro__
    if owner.__module__.startswith("rarescore")
    for name, member in vars(owner).items()
    if not name.startswith("_") and name not in FOR_THE_PACKAGE
    if inspect.isfunction(member) or isinstance(member, property | cached_property)
}


@pytest.mark.parametrize("name", PUBLIC | MEMBERS)
def test_a_docstring_has_its_parameters_its_result_and_an_example(name):
    member = (PUBLIC | MEMBERS)[name]
    text = inspect.cleandoc(member.__doc__ or "")
    assert text
    if callable(member):
        assert "Examples:\n    >>> " in text
    if inspect.isfunction(member):
        signature = inspect.signature(member)
        section = text.partition("Args:\n")[2].partition("\n\n")[0]
        described = re.findall(r"^    \**(\w+): ", section, re.M)
        assert sorted(described) == sorted(signature.parameters.keys() - {"self"})
        assert ("Returns:" in text) == (signature.return_annotation != "None")

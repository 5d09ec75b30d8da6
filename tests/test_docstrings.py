import doctest
from importlib import import_module

import pytest

import coevo

MODULES = sorted({getattr(coevo, name).__module__ for name in coevo.__all__})


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    assert doctest.testmod(import_module(name), extraglobs={"coevo": coevo}).failed == 0

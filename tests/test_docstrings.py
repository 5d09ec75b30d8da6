import doctest
from importlib import import_module
from pathlib import Path

import pytest

import coevo

PACKAGE = Path(coevo.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(name):
    failed, attempted = doctest.testmod(import_module(name), extraglobs={"coevo": coevo})
    assert attempted and not failed


def test_every_public_name_loads():
    assert all(getattr(coevo, name) for name in coevo.__all__)

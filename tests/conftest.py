import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from coevo import _core
from coevo.cli import main

SHARED = Path(os.environ.get("COEVO_SHARED", Path(__file__).parents[2] / "shared"))
EXAMPLES = Path(__file__).parent / "data"
"""A small simulated protein, and simulated genomes."""


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the GPU tests on a real device")


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["COEVO_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data, which is other people's and so lies outside the project."""
    if not (SHARED / "data").is_dir():
        lacking(f"no reference data in {SHARED}")
    return SHARED


@pytest.fixture(params=_core.supported_levels())
def level(request, monkeypatch):
    """Runs a test once for each CPU level that this machine has."""
    monkeypatch.setattr(_core, "level", request.param)
    return request.param


@pytest.fixture
def small_tiles(monkeypatch):
    from coevo.engine import tiles

    monkeypatch.setattr(tiles, "_side", lambda kernel: 7)
    monkeypatch.setattr(tiles, "_LONGEST_COPY", 5)


@pytest.fixture
def cli():
    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def file(tmp_path):
    def write(content, name="input.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write

"""The GPU back end against the CPU: through `cpu_cuda`, or on a real device with ``--gpu``."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import cpu_cuda
import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES, lacking
from cpu_cuda.devices import Card
from tree_twins import as_alignment, random_tree
from twins import assert_close, awkward_rows, from_columns, random_columns

import coevo
from coevo import InputError, Profiles
from coevo.kernels import Counts, Distance, Kernel

SOURCES = sorted(path.stem for path in (Path(coevo.__file__).parent / "gpu").glob("*.cu"))


@pytest.fixture
def use_cupy(monkeypatch):
    """Makes coevo import the given module as CuPy."""

    def forget():
        for name in [name for name in sys.modules if name.startswith("coevo.gpu")]:
            del sys.modules[name]

    def use(module):
        forget()
        monkeypatch.setitem(sys.modules, "cupy", module)

    yield use
    forget()


@pytest.fixture
def cards(use_cupy, monkeypatch):
    if not shutil.which("c++"):
        lacking("no C++ compiler to run the CUDA sources with")
    use_cupy(cpu_cuda)
    monkeypatch.setattr(cpu_cuda.devices, "cards", [Card(), Card()])
    return cpu_cuda.devices.cards


@pytest.fixture
def gpu(request, monkeypatch):
    """A GPU that takes even small data in several tiles, slabs and strides."""
    if not request.config.getoption("--gpu"):
        request.getfixturevalue("cards")
    for kernel in (Kernel, Counts, Distance):
        monkeypatch.setattr(kernel, "longest_gpu_side", 16)
    monkeypatch.setattr(import_module("coevo.gpu.counts"), "SLAB_TAXA", 64)
    monkeypatch.setattr(import_module("coevo.gpu.distance"), "SLAB_LENGTH", 500)
    monkeypatch.setattr(import_module("coevo.gpu.device"), "_MOST_BLOCKS", 3)


@pytest.fixture
def real_cupy():
    if not find_spec("cupy"):
        lacking("CuPy is not installed; the dependency group cuda-checks has it")
    return import_module("cupy")


def on_both(*arguments, **options):
    return [coevo.score(*arguments, backend=backend, **options) for backend in ("gpu", "cpu")]


@pytest.mark.parametrize("kind", ["protein", "presence"])
def test_significance(gpu, kind):
    made = coevo.simulate(kind, coevo.simulate_tree(40, distance=2), 40, planted=2)
    both = on_both(made.data, None, made.tree, top=2, significance=True, null_pairs=1000)
    ours, expected = (scores.to_frame()[["score", "p", "q"]] for scores in both)
    np.testing.assert_allclose(ours, expected, rtol=0.02)


def random_alignment(n_sequences=150, n_sites=40):
    columns = random_columns(np.random.default_rng(0), n_sequences, n_sites - 1)
    return from_columns("-" * n_sequences, *columns)


@pytest.mark.parametrize("gaps", ["weighted", "pairwise", "state", "null"])
@pytest.mark.parametrize("method", ["mi", "nmi", "mip", "rmi", "omes"])
def test_site_information(gpu, method, gaps):
    ours, expected = on_both(random_alignment(), method, gaps=gaps)
    assert_close(ours.matrix, expected.matrix, 1e-11)
    assert (ours.info["backend"], expected.info["backend"]) == ("gpu", "cpu")


def test_counts_are_exact_beyond_small_types(gpu, monkeypatch):
    monkeypatch.setattr(import_module("coevo.gpu.counts"), "SLAB_TAXA", 2**16)
    ours, expected = on_both(from_columns("A" * 70_001 + "CD", "E" * 70_000 + "FFK"), "mi")
    assert_close(ours.matrix, expected.matrix, 1e-15)


@pytest.mark.parametrize("n", [2, 3, 64, 101])
@pytest.mark.parametrize("method", ["dcor", "pearson", "mi", "whitened"])
def test_profile_methods(gpu, method, n):
    rng = np.random.default_rng(n)
    scores = Profiles(np.vstack([awkward_rows(rng, n), awkward_rows(rng, n)]), kind="scores")
    for profiles in (scores, Profiles(rng.poisson(1, (30, n)))):
        ours, expected = on_both(profiles, method)
        assert_close(ours.matrix, expected.matrix, 1e-7)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("comap", {}),
        ("comap", {"statistic": "compensation", "property": "volume"}),
        ("ancestral-states", {}),
    ],
)
def test_tree_methods_on_matrix_products(gpu, method, options):
    rng = np.random.default_rng(0)
    tree = random_tree(rng, 50)
    alignment = as_alignment(tree, rng.integers(3, size=(20, 50)), "DKW")
    ours, expected = on_both(alignment, method, tree, model="LG", lengths="given", **options)
    assert_close(ours.matrix, expected.matrix, 1e-7)


@pytest.mark.parametrize(
    "selection",
    [
        {"top": 5},
        {"top": 300},
        {"threshold": 0.1, "apc": True},
        {"query": [2, 9, 30]},
        {"query": [2, 9, 30], "top": 4},
        {"pairs": [(1, 2), (30, 7), (30, 3)]},
    ],
)
@pytest.mark.parametrize("method", ["mip", "nmi", "dcor", "pearson"])
def test_selections(gpu, monkeypatch, method, selection):
    monkeypatch.setattr("coevo.engine.run._SAVED_BYTES", 3000)
    profiles = Profiles(np.random.default_rng(0).random((40, 30)))
    data = random_alignment() if "mi" in method else profiles
    ours, expected = (scores.to_frame() for scores in on_both(data, method, **selection))
    pd.testing.assert_frame_equal(ours, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("method", ["mi", "dcor", "pearson"])
def test_data_too_large_to_hold_is_streamed(gpu, monkeypatch, method):
    device = import_module("coevo.gpu.device")
    monkeypatch.setattr(device.Device, "hold", lambda _, array: device._Streamed(array))
    ours, expected = on_both(Profiles(np.random.default_rng(0).poisson(2, (40, 70))), method)
    assert_close(ours.matrix, expected.matrix)


def test_an_executors_workers_use_their_gpu(gpu):
    alignment = random_alignment()
    with ThreadPoolExecutor(2) as executor:  # a worker without one would give a note, and so fail
        scores = coevo.score(alignment, backend="gpu", executor=executor, top=20)
    assert_close(scores.to_frame().score, coevo.score(alignment, top=20).to_frame().score, 1e-6)


def test_the_command_line(gpu, cli):
    command = ["sites", EXAMPLES / "protein.fasta", "-m", "mi", "--query", 3]
    assert cli(*command, "--backend", "gpu", "--devices", 0).stdout == cli(*command).stdout


@pytest.mark.parametrize("method", ["residual", "gls", "svd-phy"])
def test_profile_methods_with_a_tree(gpu, method):
    rng = np.random.default_rng(0)
    tree = random_tree(rng, 20)
    ours, expected = on_both(Profiles(rng.poisson(1, (40, 20)), species=tree.tips), method, tree)
    assert_close(ours.matrix, expected.matrix)


def test_a_method_without_a_gpu_kernel_is_refused(gpu):
    tree = random_tree(np.random.default_rng(0), 4)
    with pytest.raises(InputError, match=r"'pagel' has no GPU kernel.*; choose backend 'cpu'"):
        coevo.score(Profiles(np.eye(4), species=tree.tips), "pagel", tree, backend="gpu")


def test_several_gpus_share_the_tiles(cards, monkeypatch):
    monkeypatch.setattr(Counts, "longest_gpu_side", 8)
    scores = coevo.score(random_alignment(), backend="gpu", devices=[1])
    assert scores.info["devices"] == {1: "Pretend GPU"}
    assert cards[0].launches == 0 < cards[1].launches
    np.testing.assert_array_equal(
        coevo.score(random_alignment(), backend="gpu").matrix, scores.matrix
    )
    assert cards[0].launches > 0
    assert cards[0].used == cards[1].used == 0
    with pytest.raises(InputError, match="GPU numbers from 0 to 1"):
        coevo.score(random_alignment(), backend="gpu", devices=2)


@pytest.mark.parametrize("method", ["mi", "dcor", "pearson"])
@pytest.mark.parametrize("reports_truly", [True, False])
def test_tiles_fit_the_memory(cards, method, reports_truly):
    cards[:] = [Card(claimed=600_000 if reports_truly else 2**32, capacity=600_000)]
    ours, expected = on_both(Profiles(np.random.default_rng(0).random((200, 20))), method, top=9)
    assert_close(ours.to_frame().score, expected.to_frame().score)
    assert (cards[0].refusals == 0) == reports_truly


def test_too_little_memory_is_refused(cards):
    cards[:] = [Card(capacity=100)]
    with pytest.raises(InputError, match="too little free memory"):
        coevo.score(random_alignment(), backend="gpu")


def test_only_the_best_pairs_leave_the_device(cards):
    coevo.score(
        Profiles(np.random.default_rng(0).random((500, 9))), "pearson", backend="gpu", top=10
    )
    assert 0 < sum(card.downloaded for card in cards) < 8 * 500**2 / 100


def test_auto_stays_on_the_cpu(cards):
    assert coevo.score(random_alignment()).info["backend"] == "cpu"
    with pytest.raises(InputError, match="needs backend 'gpu'"):
        coevo.score(random_alignment(), devices=[0])


def test_no_cupy_is_a_clear_error(use_cupy):
    use_cupy(None)
    with pytest.raises(InputError, match=r"needs CuPy.*\[cuda12\] or \[cuda13\]"):
        coevo.score(random_alignment(), backend="gpu")


def test_no_gpu_is_a_clear_error(real_cupy, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    command = [sys.executable, "-m", "coevo", "sites", EXAMPLES / "protein.fasta", "--backend=gpu"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: backend 'gpu' found no working GPU")


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
@pytest.mark.parametrize("source", SOURCES)
def test_the_cuda_sources_compile(real_cupy, use_cupy, source, architecture):
    use_cupy(real_cupy)
    nvrtc = real_cupy.cuda.nvrtc
    program = nvrtc.createProgram(
        import_module("coevo.gpu.device").source_code(source), source, [], []
    )
    nvrtc.compileProgram(program, [f"-arch={architecture}"])
    assert not nvrtc.getProgramLog(program).strip()
    assert nvrtc.getCUBIN(program)


def test_cupy_has_all_that_the_stand_in_offers(real_cupy):
    offered = [
        (real_cupy, [*cpu_cuda.__all__, *cpu_cuda.arrays.FUNCTIONS, *cpu_cuda.arrays.UFUNCS]),
        (real_cupy.ndarray, cpu_cuda.arrays.METHODS),
        (real_cupy.cuda, set(vars(cpu_cuda.cuda)) - {"cublas"}),  # importing it loads the library
        (real_cupy.cuda.Device, ["mem_info"]),
    ]
    for name in ["device", "memory", "runtime"]:
        offered.append((getattr(real_cupy.cuda, name), vars(getattr(cpu_cuda.cuda, name))))
    assert [name for owner, names in offered for name in names if not hasattr(owner, name)] == []

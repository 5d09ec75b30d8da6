import multiprocessing
import os
import pickle
import signal
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from conftest import EXAMPLES
from distributed import Client, LocalCluster

import coevo
from coevo import Alignment, InputError, InputWarning, Profiles
from coevo.engine.reducers import Best
from coevo.methods.registry import methods_for

pytestmark = pytest.mark.filterwarnings("ignore::coevo.InputWarning")

PROTEIN = coevo.simulate("protein", 14, 16, seed=1)
GENOMES = coevo.simulate("presence", 14, 16, seed=1)
EVERY_METHOD = [(PROTEIN, name) for name in methods_for(Alignment)]
EVERY_METHOD += [(GENOMES, name) for name in methods_for(Profiles)]


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


def check(executor, made, *arguments, **options):
    here, there = (
        coevo.score(made.data, *arguments, tree=made.tree, executor=x, **options).to_frame()
        for x in (None, executor)
    )
    pd.testing.assert_frame_equal(there, here, check_exact=True)


@pytest.mark.parametrize(("made", "method"), EVERY_METHOD, ids=[name for _, name in EVERY_METHOD])
def test_every_method_gives_the_same_bits(client, made, method, small_tiles):
    check(client, made, method, **({"alphabet": "CHARGE_3"} if method == "gctmpca" else {}))


@pytest.mark.parametrize(
    "options",
    [
        {"top": 9},
        {"threshold": 0, "query": [1, 5]},
        {"pairs": [(1, 2), (9, 3)]},
        {"against": PROTEIN.data, "top": 30},
        {"significance": True, "null_pairs": 1000, "top": 20},
        {"top": 4, "confirm": "lnlcorr"},
    ],
    ids=lambda options: "-".join(options),
)
def test_every_selection(client, options, small_tiles):
    check(client, PROTEIN, **options)


def test_a_matrix_file_and_the_command(client, cli, tmp_path, monkeypatch, small_tiles):
    monkeypatch.setattr("coevo.engine.run._SMALLEST_FILE_MATRIX", 0)
    path = EXAMPLES / "genomes.tsv"
    cli("profiles", path, "--scheduler", client.scheduler.address, "-o", tmp_path / "x.npy")
    expected = coevo.score(coevo.read_profiles(path)).matrix
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), expected)


def test_inputs_are_sent_once(client, monkeypatch, small_tiles):
    sent, scatter = [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda x, **how: sent.append(x) or scatter(x, **how))
    check(client, GENOMES, "pearson", top=5)
    assert len(sent) == 2  # the kernel, and the one pass's steps


def test_a_worker_without_a_gpu_uses_its_cpu(client):
    with pytest.warns(InputWarning, match="no usable GPU"):
        scores = coevo.score(PROTEIN.data, backend="gpu", executor=client)
    np.testing.assert_allclose(scores.matrix, coevo.score(PROTEIN.data).matrix, atol=1e-12)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("victims", [1, 2])
def test_killed_workers_change_nothing(client, monkeypatch, victims):
    client.wait_for_workers(2)
    made, merge, killed = coevo.simulate("presence", 16, 50, seed=3), Best.merge, []
    expected = coevo.score(made.data, "pagel", made.tree, top=100).to_frame()
    workers = list(client.run(os.getpid).values())

    def merge_then_kill(best, partial):
        while len(killed) < victims:
            killed.append(os.kill(workers.pop(), signal.SIGKILL))
        merge(best, partial)

    monkeypatch.setattr(Best, "merge", merge_then_kill)
    found = coevo.score(made.data, "pagel", made.tree, top=100, executor=client).to_frame()
    assert len(killed) == victims
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_standard_executors(small_tiles):
    spawning = multiprocessing.get_context("spawn")
    for executor in [ThreadPoolExecutor(2), ProcessPoolExecutor(3, spawning)]:
        with executor:
            check(executor, PROTEIN, top=11, threads=1)
            check(executor, GENOMES, "dcor")


def test_an_executor_is_sent_the_inputs_only_until_it_has_them(small_tiles):
    class Measuring(Executor):
        def submit(self, work, *arguments):
            sizes.append(len(data := pickle.dumps(arguments)))
            return pool.submit(work, *pickle.loads(data))

    sizes, profiles = [], Profiles(np.random.default_rng(0).random((40, 5000)))
    with ThreadPoolExecutor(1) as pool:
        coevo.score(profiles, "pearson", top=3, threads=1, executor=Measuring())
    assert [size > profiles.values.nbytes for size in sizes] == [True] + [False] * (len(sizes) - 1)
    assert len(sizes) > 3


def test_refusals():
    with pytest.raises(InputError, match="Dask client or an Executor"):
        coevo.score(PROTEIN.data, executor="127.0.0.1:1")

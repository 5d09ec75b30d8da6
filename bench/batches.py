"""Large outputs, many inputs, checkpoints and Dask."""

import filecmp
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from harness import COEVO, best_times, case, judge, run_program

import coevo
from coevo.io.results import write_table


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def counts(families, genomes):
    rng = np.random.default_rng(0)
    return rng.poisson(rng.gamma(1, 0.6, (families, 1)), (families, genomes))


def write_counts(path, families, genomes):
    columns = {f"genome{k}": column for k, column in enumerate(counts(families, genomes).T)}
    write_table({"family": np.arange(families)} | columns, path)


def at_most(value, limit, unit):
    verdict = "met" if value <= limit else "MISSED"
    return f"{value:.3g}{unit} (target: at most {limit:.3g}{unit}; {verdict})"


@case
def top_million():
    with scratch() as folder:
        write_counts(folder / "in.tsv", 50_000, 1000)
        for method in ["pearson", "whitened"]:
            flags = ["-m", method, "--top", 10**6, "-o", "out.tsv"]
            seconds, peak = run_program([*COEVO, "profiles", "in.tsv", *flags], folder)
            print(
                f"{method}, top million of 50,000 x 1,000: {seconds:.1f} s,",
                at_most(peak / 1e9, 3, " GB"),
            )


@case
def memory_budget():
    with scratch() as folder:
        for families, output, size in [
            (20_000, "out.npy", 8 * 20_000**2),
            (12_000, "out.tsv", 8 * 12_000**2),
        ]:
            write_counts(folder / "in.tsv", families, 200)
            flags = ["-m", "pearson", "--memory", size // 4, "-o", output]
            seconds, peak = run_program([*COEVO, "profiles", "in.tsv", *flags], folder)
            written = (folder / output).stat().st_size
            print(
                f"{families:,} families to {written / 1e9:.1f} GB of {output}: {seconds:.1f} s,",
                end=" ",
            )
            print(at_most(peak / 1e6, size / 4e6, " MB"))
            (folder / output).unlink()


@case
def many_inputs():
    loop = (
        "import coevo, pathlib\n"
        "for path in pathlib.Path().glob('*.fasta'):\n"
        "    coevo.score(coevo.read_alignment(path)).write(f'python/{path.stem}.tsv')"
    )
    with scratch() as folder:
        for k in range(1000):
            coevo.simulate("protein", 30 + k % 40, 50 + k % 60, seed=k).write(folder / str(k))
        (folder / "python").mkdir()
        names, ours, theirs = [f"{k}.fasta" for k in range(1000)], [], []
        for turn in range(3):
            ours.append(run_program([*COEVO, "sites", *names, "-o", f"{turn}/"], folder)[0])
            theirs.append(run_program([sys.executable, "-c", loop], folder)[0])
        assert filecmp.cmp(folder / "0/7.tsv", folder / "python/7.tsv", shallow=False)
        again = run_program([*COEVO, "sites", *names, "-o", "0/"], folder)[0]
        print(
            f"1,000 alignments: {min(ours):.1f} s; a rerun {again:.1f} s; against Python", end=" "
        )
        print(at_most(min(ours) / min(theirs), 1.5, "x"))


@case
def write_rows():
    """Our time includes ranking the pairs; pandas is handed a finished table."""
    scores = coevo.score(coevo.Profiles(counts(6000, 200), map("K{:05}".format, range(6000))))
    frame = scores.to_frame()
    with scratch() as folder:
        (ours, _), (theirs, _) = best_times(
            partial(scores.write, folder / "ours.tsv"),
            partial(frame.to_csv, folder / "theirs.tsv", sep="\t", index=False),
        )
        started = time.perf_counter()
        scores.write(folder / "ours.parquet")
        parquet = time.perf_counter() - started
    print(
        f"{len(frame):,} rows: TSV {ours:.2f} s, Parquet {parquet:.2f} s; pandas {theirs:.1f} s,",
        end=" ",
    )
    print(f"so {theirs / ours:.1f}x{judge(theirs / ours, 8)}")


@case
def checkpoints():
    made, table = coevo.simulate("presence", 100, 110, seed=1), coevo.Profiles(counts(25_000, 1000))
    larger = coevo.Profiles(counts(50_000, 1000))
    works = {
        "pagel": partial(coevo.score, made.data, "pagel", made.tree),
        "top million of 25,000": partial(coevo.score, table, "pearson", top=10**6),
        "top million of 50,000": partial(coevo.score, larger, "pearson", top=10**6),
        "matrix": partial(coevo.score, table, "pearson"),
    }
    os.environ.pop("COEVO_CHECKPOINT_SECONDS", None)
    for name, work in works.items():
        with scratch() as folder:
            path = folder / ("out.npy" if name == "matrix" else "out.tsv")
            runs = [partial(work, output=path, checkpoint=wanted) for wanted in (True, False)]
            (kept, _), (plain, _) = best_times(*runs)
        print(f"{name}: {plain:.1f} s; checkpoints add", at_most(100 * (kept / plain - 1), 5, "%"))


@case
def dask_workers():
    from distributed import Client, LocalCluster

    made = coevo.simulate("presence", 100, 80, seed=1)
    work = partial(coevo.score, made.data, "pagel", made.tree)
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        (threads, here), (workers, there) = best_times(
            partial(work, threads=2), partial(work, executor=client)
        )
    np.testing.assert_array_equal(here.matrix, there.matrix)
    print(f"pagel: two threads {threads:.1f} s, two workers {workers:.1f} s,", end=" ")
    print(f"so {threads / workers:.2f}x{judge(threads / workers, 0.85)}")

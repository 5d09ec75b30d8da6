"""Profile methods on a tree: their speed, and how well they find known links."""

import shutil
import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import simulation
from harness import Ours, best_times, case, require_program, run_program, shared
from threadpoolctl import threadpool_limits

import coevo
from coevo.methods.registry import methods_for

LIMITS = {"jaccard": 1, "hamming": 1, "dpcp": 4, "gshgt": 4, "sev": 4, "cotransitions": 4}
LIMITS |= {"residual": 10, "gscor": 30, "wruns": 30}
LIMITS |= dict.fromkeys(["pa-jaccard", "gls", "svd-phy", "whitened"])
SETS = {
    "archaea-ko": "counts",
    "human-138": "presence",
    "micrococcales-cog": "counts",
    "ecoli-bitscores": "bitscores",
    "fungi-ec": "counts",
}


def genomes(n_families=6000, n_genomes=1000):
    """Counts from 0 to 3, each the sum of three copies that come and go on a tree."""
    rng = np.random.default_rng(0)
    tree = simulation.random_tree(rng, n_genomes)
    values = sum(simulation.presence(rng, tree, n_families).values for _ in range(3))
    return coevo.Profiles(values, species=tree.tips), tree


def real_sets():
    for name, table in SETS.items():
        folder = shared(f"profiles-{name}")
        gold = pd.read_table(
            folder / "pairs.tsv.gz", dtype={"a": str, "b": str}, keep_default_na=False
        )
        yield (
            name,
            coevo.read_profiles(folder / f"{table}.tsv.gz"),
            coevo.read_tree(folder / "tree.nwk"),
            gold,
        )


@case
def families():
    profiles, tree = genomes()
    print("6000 x 1000, as multiples of numpy.corrcoef's time")
    for method, limit in LIMITS.items():
        work = partial(coevo.score, profiles, method, tree, threads=1)
        with threadpool_limits(1):
            (unit, _), (seconds, _) = best_times(
                partial(np.corrcoef, profiles.values), work, budget=0
            )
        verdict = (
            f" (at most {limit}x: {'met' if seconds <= limit * unit else 'MISSED'})"
            if limit
            else ""
        )
        program = "import coevo, families; profiles, tree = families.genomes();"
        program += f"coevo.score(profiles, {method!r}, tree, top=10_000)"
        _, peak = run_program([sys.executable, "-c", program], Path(__file__).parent)
        print(f"    {method}: {seconds:.2f} s, {seconds / unit:.2f}x{verdict}", end="; ")
        print(f"whole process with top, {peak / 1e9:.2f} GB", flush=True)


@case
def corgias():
    require_program("corgias")
    profiles, tree = genomes(300)
    ours = Ours("cotransitions, 300 x 1000", partial(coevo.score, profiles, "cotransitions", tree))
    with TemporaryDirectory() as folder:
        table = pd.DataFrame(
            profiles.present().T.astype(int), tree.tips, [f"g{k}" for k in range(300)]
        )
        table.to_csv(Path(folder) / "in.csv")
        (Path(folder) / "in.nwk").write_text(tree.to_newick())
        program = ["env", "POLARS_MAX_THREADS=1", shutil.which("corgias")]
        steps = [["profiling", "-m", "cotr", "-og", "in.csv", "-t", "in.nwk", "-o", "counts.csv"]]
        steps.append(["stat", "-m", "cotr", "-i", "counts.csv", "-o", "p.csv"])
        seconds = sum(run_program([*program, *step, "-c", 1], folder)[0] for step in steps)
        theirs = pd.read_csv(Path(folder) / "p.csv")
    a, b = (theirs[end].str[1:].astype(int) for end in ("OG1", "OG2"))
    np.testing.assert_allclose(10 ** -abs(ours.answer.matrix[a, b]), theirs.pvalue, rtol=1e-6)
    ours.against_time("CORGIAS, two commands", seconds)


@case
def family_precision():
    """Average precision of every method on every set, as the manual's table."""
    from sklearn.metrics import average_precision_score

    table = {}
    warnings.simplefilter("ignore", coevo.InputWarning)
    for name, profiles, tree, gold in real_sets():
        for method in methods_for(coevo.Profiles):
            if method != "pagel" and (profiles.kind != "scores" or not method.startswith("gs")):
                scores = gold.merge(coevo.score(profiles, method, tree, pairs=gold).to_frame())
                precision = average_precision_score(scores.label, scores.score.fillna(0).round(10))
                table.setdefault(method, {})[name] = precision
    print(pd.DataFrame(table).T.sort_values("archaea-ko", ascending=False).round(3).to_string())

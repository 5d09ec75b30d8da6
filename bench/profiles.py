"""Profile methods that ignore the tree."""

import sys
from functools import partial
from itertools import combinations

import numpy as np
from harness import Ours, below_diagonal, best_time, case, require_agreement, run_program, shared
from threadpoolctl import threadpool_limits

import coevo


def simulated(families, share_present, genomes=1000):
    rng = np.random.default_rng(0)
    return rng.random((families, genomes)) * (rng.random((families, genomes)) < share_present)


def dcor_routes(values):
    """The dcor package's fast ways to all pairs, each computing a variance only once."""
    import dcor

    a, b = np.array(list(combinations(range(len(values)), 2))).T

    def correlations(covariances):
        variances = covariances(values, values)
        return np.sqrt(covariances(values[a], values[b]) / np.sqrt(variances[a] * variances[b]))

    def each(method):
        one = partial(dcor.distance_covariance_sqr, method=method)
        return lambda left, right: np.array(list(map(one, left, right)))

    routes = {method: each(method) for method in ["mergesort", "avl"]}
    routes["rowwise"] = partial(dcor.rowwise, dcor.distance_covariance_sqr)
    return (a, b), {name: partial(correlations, route) for name, route in routes.items()}


@case
def dcor():
    for label, share, target in [("half present", 0.5, 100), ("dense", 1, 40)]:
        values = simulated(1500, share)
        pairs, routes = dcor_routes(values[:50])
        ours = Ours(
            f"dcor, 1500 x 1000, {label}", partial(coevo.score, coevo.Profiles(values), "dcor")
        )
        with threadpool_limits(1):
            timed = {name: best_time(route) for name, route in routes.items()}
        name = min(timed, key=lambda name: timed[name][0])
        require_agreement(ours.answer.matrix[pairs], timed[name][1])
        scaled = timed[name][0] * len(ours.answer) / len(pairs[0])
        ours.against_time(f"dcor {name}, scaled from {len(pairs[0])} pairs", scaled, target)


@case
def dcor_archaea():
    profiles = coevo.read_profiles(shared("profiles-archaea-ko/counts.tsv.gz"))
    Ours("dcor, top 1000 of archaea, 6297 x 1002", partial(coevo.score, profiles, "dcor", top=1000))


@case
def pearson():
    scores = simulated(6000, 0.5)
    for label, values in [("scores", scores), ("counts", np.ceil(4 * scores))]:
        profiles = coevo.Profiles(values)
        ours = Ours(f"pearson, 6000 x 1000 {label}", partial(coevo.score, profiles, "pearson"))
        theirs = ours.against("numpy.corrcoef", partial(np.corrcoef, values), 1)
        require_agreement(ours.answer.matrix, theirs)


@case
def binned_mi():
    from sklearn.metrics import mutual_info_score

    for label, share in [("half present", 0.5), ("dense", 1)]:
        values = simulated(6000, share)
        profiles = coevo.Profiles(values)
        ours = Ours(f"binned mi, 6000 x 1000, {label}", partial(coevo.score, profiles, "mi"))
        ours.against("numpy.corrcoef", partial(np.corrcoef, values), 0.25)
    bins = (10 * values[:30]).astype(int)
    seconds, nats = best_time(
        lambda: [mutual_info_score(bins[i], bins[j]) for i in range(30) for j in range(i)]
    )
    ours.against_time("scikit-learn, scaled from 435 pairs", seconds * len(ours.answer) / len(nats))
    fixed = coevo.score(coevo.Profiles(values[:30]), "mi", binning="fixed").matrix
    require_agreement(below_diagonal(fixed) * np.log(2), nats)


@case
def top_memory():
    for method in ["pearson", "mi", "dcor"]:
        # dcor's memory does not depend on the share present, but its time does.
        program = (
            "import coevo, numpy as np; rng = np.random.default_rng(0);"
            "values = rng.random((30_000, 1000)); values *= rng.random(values.shape) < 0.2;"
            f"coevo.score(coevo.Profiles(values), {method!r}, top=10_000).to_frame()"
        )
        seconds, peak = run_program([sys.executable, "-c", program])
        verdict = "met" if peak < 1.5e9 else "MISSED"
        print(f"{method}, top 10,000 of 30,000 x 1000, all threads: {seconds:.1f} s", end=", ")
        print(f"whole process {peak / 1e9:.2f} GB (target 1.5 GB: {verdict})", flush=True)

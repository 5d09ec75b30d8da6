"""Site methods that ignore the tree."""

from functools import partial

import numpy as np
from harness import Ours, below_diagonal, case, require_agreement, shared

import coevo

ALIGNMENTS = {
    "myosin rod": ("myosin/rod.fasta", 25),
    "hepatitis B": ("fastcov/ABCD_RT_M.aligned.fas.gz", 40),
    "trypsin": ("contacts/trypsin.fasta.gz", 10),
}


def timed_mi(label, alignment):
    sequences, sites = alignment.shape
    return Ours(f"mi, {label}, {sequences} x {sites}", partial(coevo.score, alignment, "mi"))


def beside_prody(label, alignment, target=None):
    import prody

    prody.confProDy(verbosity="none")
    letters = np.ascontiguousarray(alignment.columns.T).view("S1")
    theirs = timed_mi(label, alignment).against(
        "ProDy", lambda: prody.buildMutinfoMatrix(letters), target
    )
    plain = ~np.isin(alignment.columns, list(b"BJOUXZ?*")).any(axis=1)  # ProDy spreads these
    ours = coevo.score(alignment, "mi", gaps="state").matrix * np.log(2)
    require_agreement(*(below_diagonal(m[np.ix_(plain, plain)]) for m in (ours, theirs)))


@case
def mi_prody():
    for label, (name, target) in ALIGNMENTS.items():
        beside_prody(label, coevo.read_alignment(shared(name)), target)


@case
def mi_other_shapes():
    rng = np.random.default_rng(0)
    for label, letters, shape in [
        ("uniform protein", b"ACDEFGHIKLMNPQRSTVWY-", (100_000, 300)),
        ("uniform protein", b"ACDEFGHIKLMNPQRSTVWY-", (30, 2000)),
        ("uniform RNA", b"ACGU-", (2000, 1500)),
    ]:
        cells = rng.choice(np.frombuffer(letters, np.uint8), shape)
        rows = [row.tobytes().decode() for row in cells]
        beside_prody(label, coevo.Alignment(map(str, range(len(rows))), rows))


@case
def mi_cogent3():
    from cogent3 import make_aligned_seqs
    from cogent3.evolve.coevolution import coevolution_matrix

    for label, (name, _) in ALIGNMENTS.items():
        alignment = coevo.read_alignment(shared(name))
        named = {f"s{k}": row for k, row in enumerate(alignment.sequences)}
        data = make_aligned_seqs(named, moltype="protein")
        work = partial(coevolution_matrix, alignment=data, stat="mi")
        theirs = below_diagonal(timed_mi(label, alignment).against("cogent3", work).array)
        ours = below_diagonal(coevo.score(alignment, "mi", gaps="pairwise").matrix)
        varied = ours > 0  # cogent3 is wrong where deleting gaps leaves a column constant
        require_agreement(ours[varied], theirs[varied])

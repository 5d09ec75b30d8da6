"""Each paper's central experiment, on the nearest public data."""

import warnings

import pandas as pd
from harness import case, shared

import coevo
from coevo import evaluate
from coevo.io.pairs import read_labelled_pairs


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format)}", flush=True)


def caporaso():
    methods = ["mi", "nmi", "mip", "rmi", "sca", "ancestral-states", "comap", "gctmpca"]
    for name in ["myoglobin/tetrapod", "myosin/rod"]:
        data, tree = (
            coevo.read_alignment(shared(f"{name}.fasta")),
            coevo.read_tree(shared(f"{name}.nwk")),
        )
        swept = evaluate.sweep(
            data, methods, tree, {"alphabet": ["ORIG", "CHARGE_2", "CHARGE_HIS_3"]}
        )
        swept = swept[swept.separation == 4].fillna({"alphabet": "ORIG"})
        show(
            f"Caporaso: t at i + 4, {name}",
            swept.pivot(index="method", columns="alphabet", values="t"),
        )
        show("The best alphabets for mi", evaluate.sweep(data, distances=[4]).nlargest(3, "t"))
        print(
            "Shuffled, least corrected p:",
            evaluate.sweep(evaluate.shuffled(data)).p_corrected.min(),
        )


def codoner():
    grid = evaluate.simulation_grid()
    for factor in ["taxa", "distance", "strength"]:
        means = grid.groupby([factor, "filtered"])[["sensitivity", "ppv"]].mean()
        show(f"Codoñer, by {factor}", means.unstack())


def ruano_rubio():
    for name in ["yeast16-genetrees", "fungi-ec"]:
        folder, rows = shared(f"profiles-{name}"), {}
        data, tree = (
            coevo.read_profiles(folder / "counts.tsv.gz"),
            coevo.read_tree(folder / "tree.nwk"),
        )
        linked, _ = read_labelled_pairs(folder / "pairs.tsv.gz", data.families)
        for label, weights in [("unweighted", None), ("weighted", data.values.sum(axis=1))]:
            unlinked, _ = evaluate.random_pairs(data.families, linked, 20_000, weights)
            for method in ["dpcp", "wruns", "gscor", "gshgt"]:
                rows[method, label] = evaluate.links(
                    evaluate.labelled(data, linked, unlinked, method, tree)
                ).iloc[0]
        show(
            f"Ruano-Rubio, {name}",
            pd.DataFrame(rows).T[["auc", "sensitivity", "adjusted_sensitivity"]],
        )


def sferra():
    folder = shared("profiles-ecoli-bitscores")
    data = coevo.read_profiles(folder / "evalues.tsv.gz", kind="evalues")
    tree, rows = coevo.read_tree(folder / "tree.nwk"), {}
    gold = read_labelled_pairs(folder / "pairs.tsv.gz", data.families)
    for method in ["dcor", "pearson", "mi"]:
        sets = {f"{len(data.species)} genomes": {}, "half": {"thin": len(data.species) // 2}}
        table = evaluate.reference_sets(data, *gold, sets, method=method, tree=tree)
        rows[method] = table.set_index("set").auc
    show("Sferra: AUC on E. coli", pd.DataFrame(rows))


def shen():
    data = coevo.read_alignment(shared("fastcov/ABCD_RT_M.aligned.fas.gz"))
    genotypes = {name: name.partition("_Pol-")[2][0] for name in data.names}
    show("Shen: hepatitis B genotypes", coevo.cross_validate(data, genotypes))


@case
def papers():
    with warnings.catch_warnings(action="ignore", category=coevo.InputWarning):
        for experiment in [caporaso, codoner, ruano_rubio, sferra, shen]:
            experiment()

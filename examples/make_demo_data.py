"""Simulate the data of `coevo demo`: characters on one tree, a few of them evolving in pairs."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[1] / "src" / "coevo" / "examples"
GENERATIONS = 7
PLANTED = 5


def evolve(rng, n_characters, n_states, rate):
    """States of 128 taxa, and the pairs in which the second character follows the first."""
    pairs = np.sort(rng.choice(n_characters, (PLANTED, 2), replace=False), axis=1)
    rates = rate * rng.gamma(2, 0.5, n_characters)
    rates[pairs[:, 0]], rates[pairs[:, 1]] = 1.5 * rate, 0.2 * rate
    states = rng.integers(n_states, size=(1, n_characters))
    for _ in range(GENERATIONS):
        states = np.repeat(states, 2, axis=0)
        changes = rng.random(states.shape) < rates
        states = np.where(changes, rng.integers(n_states, size=states.shape), states)
        for leader, follower in pairs:
            states[changes[:, leader], follower] = states[changes[:, leader], leader]
    return states, sorted(pairs.tolist())


def write(name, lines):
    (FOLDER / name).write_text("".join(f"{line}\n" for line in lines))


def main():
    rng = np.random.default_rng(0)
    states, pairs = evolve(rng, n_characters=60, n_states=5, rate=0.12)
    residues = np.array([rng.permutation(list("ACDEFGHIKLMNPQRSTVWY")) for _ in range(60)])
    rows = ["".join(residues[np.arange(60), row]) for row in states]
    write("protein.fasta", (f">taxon{k + 1}\n{row}" for k, row in enumerate(rows)))
    write("protein.planted.tsv", ["a\tb", *(f"{a + 1}\t{b + 1}" for a, b in pairs)])

    states, pairs = evolve(rng, n_characters=80, n_states=4, rate=0.2)
    counts = np.maximum(states.T - 1, 0)
    header = "\t".join(["family", *(f"taxon{k + 1}" for k in range(len(states)))])
    rows = ["\t".join([f"gene{k + 1}", *map(str, row)]) for k, row in enumerate(counts)]
    write("genomes.tsv", [header, *rows])
    write("genomes.planted.tsv", ["a\tb", *(f"gene{a + 1}\tgene{b + 1}" for a, b in pairs)])


if __name__ == "__main__":
    main()

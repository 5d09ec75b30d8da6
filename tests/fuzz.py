"""Damages files at random and reads them: ``python tests/fuzz.py SECONDS``.

Whatever a reader is given, it must return or raise InputError, and do so promptly.
"""

import faulthandler
import io
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from formats import ALIGNMENTS, PROFILES, TREES, random_alignment, random_counts

import coevo
from coevo.io import alignments, labels, pairs, profiles
from coevo.io.gene_trees import read_gene_trees
from coevo.io.lists import read_inputs
from coevo.io.names import listed_taxa

PIECES = [
    *(bytes([code]) for code in b"\n\r\t ,;:|>#\"'()[]{}.-*=0a\0\xff"),
    *map(
        str.encode, ["//", "\n\n", "1e999", "NA", "9" * 5000, "\u00b2", "\u2028", "\x1c", "\u0663"]
    ),
]
NAMES = ["NA", "007", "og1", "100", "s1"]
SIDE_READERS = [
    partial(pairs.read_labelled_pairs, labels=NAMES),
    partial(labels.read_labels, names=NAMES),
    partial(labels.read_descriptions, names=NAMES),
    labels.read_species_map,
    read_gene_trees,
    read_inputs,
    partial(listed_taxa, NAMES, None),
    coevo.read_patterns,
]


def sample(rng):
    """A good file, and a reader for it that is sometimes told the wrong format."""
    family = rng.integers(3)
    writers = list([ALIGNMENTS, PROFILES, TREES][family].values())
    write, told = writers[rng.integers(len(writers))], rng.random() < 0.2
    if family == 0:
        format = str(rng.choice(alignments.FORMATS)) if told else None
        return write(*random_alignment(rng), rng), partial(coevo.read_alignment, format=format)
    if family == 1:
        format = str(rng.choice(profiles.FORMATS)) if told else None
        return write(*random_counts(rng)), partial(coevo.read_profiles, format=format)
    return write(coevo.simulate_tree(6, seed=int(rng.integers(99)))), coevo.read_tree


def damaged(data, rng):
    for _ in range(rng.integers(1, 6)):
        start = int(rng.random() ** rng.choice([1, 3]) * (len(data) + 1))
        end = start + int(rng.choice([0, 1, 1, 5, 40, len(data)]))
        new = [b"", PIECES[rng.integers(len(PIECES))], data[start:end] * 2][rng.integers(3)]
        data = data[:start] + new + data[end:]
    return data


def try_one(seed, folder):
    rng = np.random.default_rng(seed)
    text, read = sample(rng)
    data = damaged(text.encode(), rng)
    if seed % 4 == 0:
        (path := folder / "damaged.txt").write_bytes(data)
        for side_reader in SIDE_READERS:
            with suppress(coevo.InputError):
                side_reader(path)
    with suppress(coevo.InputError):
        return read(io.BytesIO(data)) is not None
    return False


if __name__ == "__main__":
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", coevo.InputWarning)
    deadline, first = time.monotonic() + float(sys.argv[1]), int(time.time()) * 10**6
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + 10**9):
            faulthandler.dump_traceback_later(10, exit=True)
            try:
                try_one(seed, Path(folder))
            except Exception as error:
                error.add_note(f"seed {seed}")
                raise
            if time.monotonic() > deadline:
                break
    print(f"{seed - first + 1:,} damaged files: no crash, hang or stray exception")

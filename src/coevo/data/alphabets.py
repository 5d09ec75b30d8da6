"""The symbols of protein and nucleotide alignments, and the states that they stand for."""

from collections.abc import Sequence

import numpy as np

from coevo.arrays import Bytes

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
NUCLEOTIDE_CODES = "ACGTURYSWKMBDHVNX"
SYMBOLS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ-?*"


def states_of(kind: str) -> list[str]:
    """The symbols of each state. T and U are one state in DNA and RNA alike."""
    return list(AMINO_ACIDS) if kind == "protein" else ["A", "C", "G", "TU"]


def state_table(states: Sequence[str]) -> Bytes:
    """Each byte's index among `states`, or ``len(states)`` for a symbol in none of them."""
    table = np.full(256, len(states), np.uint8)
    for index, symbols in enumerate(states):
        table[list(symbols.encode())] = index
    return table

"""Joint count tables of discrete characters."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coevo import _core
from coevo.arrays import Bytes, Floats, Indices
from coevo.errors import InputError
from coevo.kernels.base import Kernel
from coevo.workers import Workers


class InformationSums(NamedTuple):
    """Per pair: n times the mutual information and the joint entropy, in bits, and n itself."""

    information: Floats
    entropy: Floats
    shared: Floats
    n_taxa: int


class Counts(Kernel):
    """Discrete characters.

    Parameters
    ----------
    symbols : (characters, taxa) ndarray of uint8
    state_of : (256,) ndarray of uint8
        The state of each symbol, below 64.
    missing
        A state whose taxa are left out of every pair of that character.
    """

    def __init__(
        self, symbols: Bytes, state_of: Bytes, workers: Workers, missing: int | None = None
    ) -> None:
        core = _core.counts
        self.symbols = symbols = np.ascontiguousarray(symbols)
        self.size, self.n_taxa = symbols.shape
        width = int(state_of.max()) + 1
        if state_of.shape != (256,) or width > core.MAX_STATES:
            raise InputError(f"each of 256 symbols needs a state below {core.MAX_STATES}")

        self.tallies = np.zeros((self.size, width), np.int32)
        workers.run_chunks(
            lambda chunk: core.tally_states(symbols[chunk], state_of, self.tallies[chunk]),
            self.size,
            self.n_taxa,
        )
        ranked = np.argsort(-self.tallies, axis=1, kind="stable")
        rank_of = np.argsort(ranked, axis=1).astype(np.uint8)
        self.sizes = np.take_along_axis(self.tallies, ranked, axis=1)
        self.n_states = np.count_nonzero(self.sizes, axis=1).astype(np.int32)
        self.missing_rank = np.full(self.size, -1, np.int32)
        if missing is not None and missing < width:
            np.copyto(self.missing_rank, rank_of[:, missing], where=self.tallies[:, missing] > 0)

        lengths = self.sizes + -self.sizes % core.LIST_PADDING
        lengths[:, 0] = 1
        self.starts = np.cumsum(lengths, dtype=np.int64).reshape(lengths.shape) - lengths
        self.members = np.empty(lengths.sum(dtype=np.int64), np.uint32)
        workers.run_chunks(
            lambda chunk: core.list_members(
                symbols[chunk], state_of, rank_of[chunk], self.starts[chunk], self.members
            ),
            self.size,
            self.n_taxa,
        )
        self.klogk, self.unit = klogk_table(self.n_taxa)

        states, listed = float(self.n_states.mean()), len(self.members) / self.size
        self.pair_nanoseconds = 10 + 0.3 * states**2 + listed * states / 400

    def sums(self, rows: Indices, columns: Indices) -> InformationSums:
        column_places = np.argsort(self.n_states[columns], kind="stable")
        row_places = column_places if rows is columns else np.arange(len(rows))
        out = np.empty((3, len(rows), len(columns)))
        _core.counts.information_sums(
            self.sizes,
            self.n_states,
            self.missing_rank,
            self.starts,
            self.members,
            self.klogk,
            self.unit,
            rows[row_places],
            row_places,
            columns[column_places],
            column_places,
            rows is columns,
            out,
        )
        return InformationSums(out[0], out[1], out[2], self.n_taxa)

    def identity(self, character: int) -> list[NDArray[Any]]:
        return [self.symbols[character]]


def klogk_table(n: int) -> tuple[Indices, float]:
    """k log2 k for k up to n, in whole units as small as 64-bit sums allow, and that unit."""
    k = np.arange(n + 1.0)
    terms = k * np.log2(np.maximum(k, 1))
    unit = 2.0 ** (int(terms[-1]).bit_length() - 61)
    return np.rint(terms / unit).astype(np.int64), unit

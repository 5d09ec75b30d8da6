"""Joint count tables of discrete characters."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coevo import _core
from coevo.arrays import Bytes, Floats, Indices
from coevo.errors import InputError
from coevo.kernels.base import Kernel, take_rows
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

    gpu_arrays = ("symbols", "state_of", "klogk")
    longest_gpu_side = 512

    def __init__(
        self, symbols: Bytes, state_of: Bytes, workers: Workers, missing: int | None = None
    ) -> None:
        core = _core.counts
        self.symbols = symbols = np.ascontiguousarray(symbols)
        self.state_of, (self.size, self.n_taxa) = state_of, symbols.shape
        width = int(state_of.max()) + 1
        if state_of.shape != (256,) or width > core.MAX_STATES:
            raise InputError(f"each of 256 symbols needs a state below {core.MAX_STATES}")
        self.tallies = np.zeros((self.size, width), np.int32)
        workers.run_chunks(
            lambda chunk: core.tally_states(symbols[chunk], state_of, self.tallies[chunk]),
            self.size,
            self.n_taxa,
        )
        self.missing = missing
        self.shown = (self.tallies > 0) & (np.arange(width) != missing)
        self.klogk, self.unit = klogk_table(self.n_taxa)

        states = np.count_nonzero(self.tallies) / self.size
        listed = self.n_taxa - float(self.tallies.max(axis=1).mean()) + 8 * states
        self.pair_nanoseconds = 10 + 0.3 * states**2 + listed * states / 400

    def on_cpu(self, workers: Workers) -> Self:
        self.lists = _Lists.of(self, workers)
        return self

    def tile_bytes(self, side: int) -> int:
        from coevo.gpu.counts import SLAB_TAXA

        slots = side * int(self.shown.sum(axis=1).max())
        return 4 * slots**2 + 3 * slots * min(self.n_taxa, SLAB_TAXA) + 2 * side * self.n_taxa

    def sums(self, rows: Indices, columns: Indices) -> InformationSums:
        on_cpu = isinstance(self.symbols, np.ndarray)
        out = self._cpu_sums(rows, columns) if on_cpu else self._gpu_sums(rows, columns)
        return InformationSums(out[0], out[1], out[2], self.n_taxa)

    def _cpu_sums(self, rows: Indices, columns: Indices) -> Floats:
        column_places = np.argsort(self.lists.n_states[columns], kind="stable")
        row_places = column_places if rows is columns else np.arange(len(rows))
        out = np.empty((3, len(rows), len(columns)))
        _core.counts.information_sums(
            *self.lists,
            self.klogk,
            self.unit,
            rows[row_places],
            row_places,
            columns[column_places],
            column_places,
            rows is columns,
            out,
        )
        return out

    def _gpu_sums(self, rows: Indices, columns: Indices) -> Floats:
        from coevo.gpu.counts import Slots, information_sums

        left = right = Slots.of(take_rows(self.symbols, rows), self.shown[rows])
        if rows is not columns:
            right = Slots.of(take_rows(self.symbols, columns), self.shown[columns])
        return information_sums(left, right, self.state_of[:], self.klogk[:], self.unit)

    def identity(self, character: int) -> list[NDArray[Any]]:
        return [self.symbols[character]]


class _Lists(NamedTuple):
    """Each character's states by falling frequency, and the taxa of all but the first."""

    sizes: NDArray[np.int32]
    n_states: NDArray[np.int32]
    missing_rank: NDArray[np.int32]
    starts: Indices
    members: NDArray[np.uint32]

    @classmethod
    def of(cls, counts: Counts, workers: Workers) -> "_Lists":
        core, tallies, missing = _core.counts, counts.tallies, counts.missing
        ranked = np.argsort(-tallies, axis=1, kind="stable")
        rank_of = np.argsort(ranked, axis=1).astype(np.uint8)
        sizes = np.take_along_axis(tallies, ranked, axis=1)
        missing_rank = np.full(counts.size, -1, np.int32)
        if missing is not None and missing < tallies.shape[1]:
            np.copyto(missing_rank, rank_of[:, missing], where=tallies[:, missing] > 0)

        lengths = sizes + -sizes % core.LIST_PADDING
        lengths[:, 0] = 1
        starts = np.cumsum(lengths, dtype=np.int64).reshape(lengths.shape) - lengths
        members = np.empty(lengths.sum(dtype=np.int64), np.uint32)
        workers.run_chunks(
            lambda chunk: core.list_members(
                counts.symbols[chunk], counts.state_of, rank_of[chunk], starts[chunk], members
            ),
            counts.size,
            counts.n_taxa,
        )
        n_states = np.count_nonzero(sizes, axis=1).astype(np.int32)
        return cls(sizes, n_states, missing_rank, starts, members)


def klogk_table(n: int) -> tuple[Indices, float]:
    """k log2 k for k up to n, in whole units as small as 64-bit sums allow, and that unit."""
    k = np.arange(n + 1.0)
    terms = k * np.log2(np.maximum(k, 1))
    unit = 2.0 ** (int(terms[-1]).bit_length() - 61)
    return np.rint(terms / unit).astype(np.int64), unit

"""A kernel and a formula, run over blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coevo.arrays import Floats, Indices, beside, to_host
from coevo.engine.backends import Backend
from coevo.engine.reducers import Reducer, RowSums
from coevo.engine.tiles import Block, Layers, Triangle, stars
from coevo.kernels import Kernel

Formula = Callable[[Any], Floats | Layers]


class Scorer:
    """Scores any block of a kernel's characters, with the average product correction if asked."""

    def __init__(self, backend: Backend, formula: Formula) -> None:
        self.backend, self.formula = backend, formula
        self.kernel, self.workers = backend.kernel, backend.workers
        self._correction: Floats | None = None
        self._correction_sign = 1.0
        self._saved: dict[int, Layers] = {}

    def correct_for_average_product(self, blocks: Triangle, bytes_to_save: float) -> None:
        """Make a first pass for the row means. Saved blocks are not scored again in the next."""
        sums = RowSums(self.kernel.size)

        def work(block: Block) -> tuple[int, Layers, list[Any]]:
            with self.backend.lend() as kernel:
                layers = self._raw(kernel, block.rows.scored, block.columns.scored)
                partials = [sums.reduce(tile) for tile in block.tiles(layers)]
                return block.number, _on_host(layers) if bytes_to_save > 0 else {}, partials

        def collect(outcome: tuple[int, Layers, list[Any]]) -> None:
            nonlocal bytes_to_save
            number, layers, partials = outcome
            for partial in partials:
                sums.merge(partial)
            bytes_to_save -= sum(layer.nbytes for layer in layers.values())
            if layers and bytes_to_save >= 0:
                self._saved[number] = layers

        self.workers.run(work, blocks, "averaging", collect)
        row_means, mean = sums.means()
        self._correction = row_means / np.sqrt(abs(mean)) if mean else np.zeros_like(row_means)
        self._correction_sign = float(np.sign(mean))

    def reduce(self, blocks: Triangle | list[Block], reducers: list[Reducer]) -> None:
        def work(block: Block) -> list[tuple[Reducer, Any]]:
            rows, columns = block.rows.scored, block.columns.scored
            with self.backend.lend() as kernel:
                layers = self._saved.pop(block.number, None) or self._raw(kernel, rows, columns)
                tiles = block.tiles(self._corrected(layers, rows, columns))
                return [(reducer, reducer.reduce(tile)) for tile in tiles for reducer in reducers]

        def collect(partials: list[tuple[Reducer, Any]]) -> None:
            for reducer, partial in partials:
                reducer.merge(partial)

        self.workers.run(work, blocks, "scoring", collect)

    def score_pairs(self, first: Indices, second: Indices) -> Layers:
        result: Layers = {}

        def work(places: Indices) -> tuple[Indices, Layers]:
            row, columns = first[places[:1]], second[places]
            with self.backend.lend() as kernel:
                layers = _on_host(self._raw(kernel, row, columns))
            return places, self._corrected(layers, row, columns)

        def collect(outcome: tuple[Indices, Layers]) -> None:
            places, layers = outcome
            for name, layer in layers.items():
                if name not in result:
                    result[name] = np.empty(len(first))
                result[name][places] = layer[0]

        self.workers.run(work, stars(self.kernel, first), "scoring", collect)
        return result

    def _raw(self, kernel: Kernel, rows: Indices, columns: Indices) -> Layers:
        with np.errstate(divide="ignore", invalid="ignore"):  # 0 / 0 is how a formula says NaN
            scored = self.formula(kernel.sums(rows, columns))
        layers = scored if isinstance(scored, dict) else {"score": scored}
        if kernel.undefined is None:
            return layers
        flags = beside(layers["score"], kernel.undefined)
        undefined = flags[rows][:, None] | flags[columns]
        return {name: np.where(undefined, np.nan, layer) for name, layer in layers.items()}

    def _corrected(self, layers: Layers, rows: Indices, columns: Indices) -> Layers:
        if self._correction is not None:
            factors = beside(layers["score"], self._correction)
            layers["score"] -= self._correction_sign * factors[rows][:, None] * factors[columns]
        return layers


def _on_host(layers: Layers) -> Layers:
    return {name: to_host(layer) for name, layer in layers.items()}

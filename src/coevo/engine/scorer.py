"""A kernel and a formula, run over blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coevo.arrays import Floats, Indices, beside, to_host
from coevo.engine.backends import Backend
from coevo.engine.reducers import Reducer
from coevo.engine.selection import Filters
from coevo.engine.surveys import Survey
from coevo.engine.tiles import Block, Layers, Tile, Triangle, among, stars
from coevo.kernels import Kernel

Formula = Callable[[Any], Floats | Layers]


class Scorer:
    """Scores any block of a kernel's characters."""

    def __init__(self, backend: Backend, formula: Formula, filters: Filters | None = None) -> None:
        self.backend, self.formula = backend, formula
        self.kernel, self.workers = backend.kernel, backend.workers
        self.filters = filters or Filters(np.ones(self.kernel.size, bool))
        self.undefined = ~self.filters.kept
        if self.kernel.undefined is not None:
            self.undefined |= self.kernel.undefined
        self._surveys: list[Survey] = []
        self._saved: dict[int, Layers] = {}

    def survey(self, survey: Survey, blocks: Triangle, bytes_to_save: float) -> None:
        """Show it every pair; it then applies to all scores. Saved blocks are not scored again."""

        def work(block: Block) -> tuple[int, Layers, list[Any]]:
            with self.backend.lend() as kernel:
                layers = self._block(kernel, block)
                partials = [survey.reduce(tile) for tile in block.tiles(layers)]
                return block.number, _on_host(layers) if bytes_to_save > 0 else {}, partials

        def collect(outcome: tuple[int, Layers, list[Any]]) -> None:
            nonlocal bytes_to_save
            number, layers, partials = outcome
            for partial in partials:
                survey.merge(partial)
            bytes_to_save -= sum(layer.nbytes for layer in layers.values())
            if layers and bytes_to_save >= 0:
                self._saved[number] = layers

        self.workers.run(work, blocks, "surveying", collect)
        survey.conclude()
        self._surveys.append(survey)

    def reduce(self, blocks: Triangle | list[Block], reducers: list[Reducer]) -> None:
        def work(block: Block) -> list[tuple[Reducer, Any]]:
            with self.backend.lend() as kernel:
                tiles = block.tiles(self._block(kernel, block))
                return [
                    (reducer, reducer.reduce(tile))
                    for tile in map(self.filters.without_removed_pairs, tiles)
                    for reducer in reducers
                ]

        def collect(partials: list[tuple[Reducer, Any]]) -> None:
            for reducer, partial in partials:
                reducer.merge(partial)

        self.workers.run(work, blocks, "scoring", collect)

    def tiles_among(self, characters: Indices) -> list[Tile]:
        """The scores of all pairs of some characters."""
        tiles: list[Tile] = []

        def work(block: Block) -> Tile:
            rows, columns = block.rows.scored, block.columns.scored
            with self.backend.lend() as kernel:
                return Tile(rows, columns, _on_host(self._layers(kernel, rows, columns)))

        self.workers.run(work, among(self.kernel, characters), "sampling", tiles.append)
        return list(map(self.filters.without_removed_pairs, tiles))

    def score_pairs(self, first: Indices, second: Indices) -> Layers:
        result: Layers = {}

        def work(places: Indices) -> tuple[Indices, Layers]:
            with self.backend.lend() as kernel:
                return places, _on_host(self._layers(kernel, first[places[:1]], second[places]))

        def collect(outcome: tuple[Indices, Layers]) -> None:
            places, layers = outcome
            for name, layer in layers.items():
                if name not in result:
                    result[name] = np.empty(len(first), layer.dtype)
                result[name][places] = layer[0]

        self.workers.run(work, stars(self.kernel, first), "scoring", collect)
        result["score"][~self.filters.allow(first, second)] = np.nan
        return result

    def _block(self, kernel: Kernel, block: Block) -> Layers:
        rows, columns = block.rows.scored, block.columns.scored
        if saved := self._saved.pop(block.number, None):
            return self._surveys[-1].apply(saved, rows, columns)
        return self._layers(kernel, rows, columns)

    def _layers(self, kernel: Kernel, rows: Indices, columns: Indices) -> Layers:
        with np.errstate(divide="ignore", invalid="ignore"):  # 0 / 0 is how a formula says NaN
            scored = self.formula(kernel.sums(rows, columns))
        layers = scored if isinstance(scored, dict) else {"score": scored}
        if self.undefined[rows].any() or self.undefined[columns].any():
            flags = beside(layers["score"], self.undefined)
            undefined = flags[rows][:, None] | flags[columns]
            layers = {name: np.where(undefined, np.nan, layer) for name, layer in layers.items()}
        for survey in self._surveys:
            layers = survey.apply(layers, rows, columns)
        return layers


def _on_host(layers: Layers) -> Layers:
    return {name: to_host(layer) for name, layer in layers.items()}

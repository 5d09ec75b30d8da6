"""Figures as files, without a screen."""

import warnings
from collections.abc import Callable, Sequence
from typing import IO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coevo.plot.style import SIZE

Drawing = Callable[[Axes], object]


def render(drawings: Sequence[Drawing], stream: IO[bytes], format: str, dpi: int = 150) -> None:
    """A panel for each drawing, two to a row."""
    columns, rows = min(len(drawings), 2), (len(drawings) + 1) // 2
    figure = Figure((SIZE[0] * columns, SIZE[1] * rows), dpi, layout="constrained")
    panels = figure.subfigures(rows, columns, squeeze=False).flat if len(drawings) > 1 else [figure]
    for draw, panel in zip(drawings, panels, strict=False):
        draw(panel.add_subplot())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=format)

"""What the figures share."""

from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
COLOURS = [BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", VERMILION, "#F0E442"]
GREY, PALE = "#666666", "#CCCCCC"

SIZE = (7.0, 6.0)
SMALL_TEXT = 7


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    return ax


def plain(name: object, most: int = 24) -> str:
    """A user's name, short and not read as mathematics."""
    text = "".join(x if x.isprintable() else " " for x in str(name))
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def legend_below(ax: Axes, offset: float = 0.1) -> None:
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -offset), ncols=4, frameon=False, fontsize=8)


def say_instead(ax: Axes, message: str) -> Axes:
    ax.text(0.5, 0.5, message, ha="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax

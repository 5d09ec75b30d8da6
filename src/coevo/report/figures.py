"""Which figures suit a result."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from coevo.results.scores import Scores

CAPTIONS = {
    "map": "The scores. Over a structure, the best pairs are drawn on its contacts.",
    "separations": "Whether sites a fixed distance apart score high, as 3 and 4 do in a helix. "
    "These p-values treat pairs as independent, so they only rank.",
    "tree": "The best pair or module beside the tree, with changes placed by parsimony. "
    "Many shared changes are better evidence than one shared clade.",
    "network": "The best pairs as a network, coloured by module.",
    "qq": "All p-values against those of independent characters. "
    "Real links lift only the right end above the line.",
}


def suited(scores: Scores) -> list[str]:
    has_all_sites = scores.is_sites and scores.has_matrix and scores.selection.is_square
    conditions = {
        "map": True,
        "separations": has_all_sites,
        "tree": "tree" in scores.info and scores.data is not None,
        "network": not has_all_sites,
        "qq": "significance" in scores.info,
    }
    return [name for name, holds in conditions.items() if holds]


def drawing(name: str, scores: Scores, labels: Sequence[Any] | None = None) -> Callable[[Any], Any]:
    """A function that draws that figure on axes."""
    from coevo import plot

    if name == "tree":
        return partial(plot.tree_characters, scores, labels)
    functions: dict[str, Any] = {
        "map": plot.score_map,
        "separations": plot.separation_profile,
        "network": plot.network,
        "qq": plot.qq,
    }
    return partial(functions[name], scores)

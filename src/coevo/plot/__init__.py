"""Figures. Each function draws on the matplotlib axes given, or new ones, and returns them."""

from coevo.plot.characters import tree_characters
from coevo.plot.curves import precision_recall, qq, roc, separation_profile
from coevo.plot.maps import score_map
from coevo.plot.networks import network
from coevo.plot.patterns import pattern_clusters

__all__ = [
    "network",
    "pattern_clusters",
    "precision_recall",
    "qq",
    "roc",
    "score_map",
    "separation_profile",
    "tree_characters",
]

"""Coevolution between the sites of an alignment, and between gene families across genomes."""

from importlib import import_module
from types import ModuleType

from coevo.analysis.groups import groups
from coevo.analysis.patterns import Patterns, find_patterns, read_patterns
from coevo.analysis.simulation import Simulation, simulate, simulate_tree
from coevo.analysis.validation import cross_validate
from coevo.api import score
from coevo.data import Alignment, Profiles, Tree
from coevo.data.thinning import thin
from coevo.data.weights import sequence_weights
from coevo.engine.result import Scores
from coevo.errors import InputError, InputWarning
from coevo.io.alignments import read_alignment
from coevo.io.profiles import read_profiles
from coevo.io.trees import read_tree
from coevo.methods import Method
from coevo.phylo.ancestors import Ancestors, ancestors, log_likelihood
from coevo.phylo.sizes import AncestralSizes, ancestral_sizes

__version__ = "0.1.0"

__all__ = [
    "Alignment",
    "Ancestors",
    "AncestralSizes",
    "InputError",
    "InputWarning",
    "Method",
    "Patterns",
    "Profiles",
    "Scores",
    "Simulation",
    "Tree",
    "ancestors",
    "ancestral_sizes",
    "cross_validate",
    "find_patterns",
    "groups",
    "log_likelihood",
    "read_alignment",
    "read_patterns",
    "read_profiles",
    "read_tree",
    "score",
    "sequence_weights",
    "simulate",
    "simulate_tree",
    "thin",
]


def __getattr__(name: str) -> ModuleType:
    """`coevo.evaluate` needs pandas, so it is imported only when used."""
    if name != "evaluate":
        raise AttributeError(f"module 'coevo' has no attribute {name!r}")
    return import_module("coevo.evaluate")

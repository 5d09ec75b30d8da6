"""Coevolution between the sites of an alignment, and between gene families across genomes."""

from coevo.analysis.groups import groups
from coevo.analysis.patterns import Patterns, find_patterns, read_patterns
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
    "thin",
]

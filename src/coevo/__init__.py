"""Coevolution between the sites of an alignment, and between gene families across genomes."""

from coevo.api import score
from coevo.data import Alignment, Profiles
from coevo.engine.result import Scores
from coevo.errors import InputError, InputWarning
from coevo.io.alignments import read_alignment
from coevo.io.profiles import read_profiles
from coevo.methods import Method

__version__ = "0.1.0"

__all__ = [
    "Alignment",
    "InputError",
    "InputWarning",
    "Method",
    "Profiles",
    "Scores",
    "read_alignment",
    "read_profiles",
    "score",
]

"""Characters over taxa: alignment sites and gene families, and the tree that relates the taxa."""

from coevo.data.alignment import Alignment
from coevo.data.profiles import Profiles
from coevo.data.tree import Tree

Data = Alignment | Profiles

__all__ = ["Alignment", "Data", "Profiles", "Tree"]

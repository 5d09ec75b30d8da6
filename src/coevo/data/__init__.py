"""Characters over taxa: alignment sites and gene families."""

from coevo.data.alignment import Alignment
from coevo.data.profiles import Profiles

Data = Alignment | Profiles

__all__ = ["Alignment", "Data", "Profiles"]

"""Typed Cython kernels: arrays in, arrays out, with the GIL released.

Hot modules are compiled once per CPU level. ``_core.counts`` and its like resolve to the build
for `level`, which the environment variable COEVO_CPU can force.
"""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from coevo._core.cpu import supported_levels
from coevo.errors import InputError

_PER_LEVEL = ("counts", "distance")

level = os.environ.get("COEVO_CPU", "").strip().lower() or supported_levels()[-1]

if TYPE_CHECKING:
    from coevo._core import counts as counts
    from coevo._core import distance as distance
else:

    def __getattr__(name: str) -> ModuleType:
        if name not in _PER_LEVEL:
            raise AttributeError(name)
        if level not in supported_levels():
            raise InputError(
                f"COEVO_CPU is {level!r}, but this CPU runs only {', '.join(supported_levels())}"
            )
        return import_module(f"{__name__}.{name}_{level}")

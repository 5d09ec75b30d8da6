"""Coevolution between the sites of an alignment, and between gene families across genomes."""

import lazy_loader

# Names load when first used, so that the command line starts without NumPy. The stub lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

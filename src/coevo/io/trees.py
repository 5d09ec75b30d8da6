"""Reading trees."""

import re

from coevo.data import Tree
from coevo.io.files import FilePath, naming, read_text
from coevo.io.newick import parse_newick, parse_nexus_tree


def read_tree(path: FilePath) -> Tree:
    """Read the one tree of a Newick or NEXUS file, compressed or not."""
    with naming(path):
        text = read_text(path)
        return parse_nexus_tree(text) if re.match(r"(?i)\s*#NEXUS", text) else parse_newick(text)

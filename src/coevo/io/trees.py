"""Reading trees."""

import re

from coevo.data import Tree
from coevo.io.newick import parse_newick, parse_nexus_tree
from coevo.io.nexus import is_nexus
from coevo.io.sources import read_with
from coevo.io.text import Readable, Text

MOST_TEXT = 250 * 10**6


def read_tree(path: Readable) -> Tree:
    """Read the one tree of a Newick or NEXUS file, compressed or not.

    Examples
    --------
    >>> from io import StringIO
    >>> read_tree(StringIO("(fly:2, ('honey bee':1, ant:1)95:1);")).tips
    ['fly', 'honey bee', 'ant']
    """
    return read_with(_parse, path, {})


def _parse(text: Text) -> Tree:
    whole = text.whole(MOST_TEXT)
    if is_nexus(text.head):
        return parse_nexus_tree(whole)
    # PAML and PHYLIP may first give the numbers of tips and trees.
    return parse_newick(re.sub(r"\A[ \t]*\d+([ \t]+\d+)?[ \t]*(?=\n\s*\()", "", whole))

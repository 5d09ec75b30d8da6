"""Scored pairs as a network, and its modules."""

from typing import Any

import numpy as np

from coevo.engine.result import Scores
from coevo.errors import InputError
from coevo.io.files import writing
from coevo.io.text import FilePath


def network(scores: Scores) -> Any:
    """A NetworkX graph of the pairs kept. Nodes are positions in ``scores.columns``."""
    import networkx

    pairs = scores.ranked()
    if scores.has_matrix and "kept" not in pairs.layers and len(scores.rows) == len(scores.columns):
        raise InputError("a network needs a choice of pairs; set top or threshold")
    pairs = pairs.take(~np.isnan(pairs.layers["score"]) & pairs.layers.get("kept", True))
    if scores.significance is not None:
        pairs.layers.update(scores.significance.columns(pairs))
    rows = zip(*(layer.tolist() for layer in pairs.layers.values()), strict=True)
    details = (dict(zip(pairs.layers, row, strict=True)) for row in rows)
    return networkx.Graph(zip(pairs.a.tolist(), pairs.b.tolist(), details, strict=True))


def modules(graph: Any) -> list[list[int]]:
    """Louvain's communities, largest first. Every edge counts alike, whatever the score's scale."""
    from networkx.algorithms.community import louvain_communities

    found = map(sorted, louvain_communities(graph, weight=None, seed=0) if len(graph) else [])
    return sorted(found, key=lambda members: (-len(members), members))


def write_graphml(scores: Scores, path: FilePath) -> None:
    import networkx

    graph = network(scores)
    for number, members in enumerate(modules(graph), 1):
        for member in members:
            graph.add_node(member, name=str(scores.columns[member]), module=number)
    with writing(path) as stream:
        networkx.write_graphml_xml(graph, stream, named_key_ids=True)

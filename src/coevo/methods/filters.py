"""Leaving out gappy sequences and sites, and sites that are close together."""

from itertools import compress

import numpy as np

from coevo.arrays import Floats
from coevo.data import Alignment, Data
from coevo.data.alphabets import state_table, states_of
from coevo.engine.selection import Filters
from coevo.errors import InputError, note, require_count, require_share, some


def without_gappy_sequences(data: Data, most: float | None) -> Data:
    if most is None:
        return data
    kept = _gap_shares(data, "max_sequence_gaps", axis=0) <= require_share(
        "max_sequence_gaps", most
    )
    if kept.sum() < 2:
        raise InputError(f"too few sequences: max_sequence_gaps={most} leaves {kept.sum()}")
    if not kept.all():
        note(f"left out as gappy: sequences {some(compress(data.taxa, ~kept))}")
    return data.only_taxa(kept)


def site_filters(data: Data, most_gaps: float | None, min_separation: int | None) -> Filters:
    kept = np.ones(len(data.labels), bool)
    if most_gaps is not None:
        kept = _gap_shares(data, "max_site_gaps", axis=1) <= require_share(
            "max_site_gaps", most_gaps
        )
        if kept.sum() < 2:
            raise InputError(f"too few sites: max_site_gaps={most_gaps} leaves {kept.sum()}")
        if not kept.all():
            note(f"left out as gappy: sites {some(compress(data.labels, ~kept))}")
    if min_separation is None:
        return Filters(kept)
    _require_alignment(data, "min_separation")
    return Filters(kept, require_count("min_separation", min_separation, least=0))


def _require_alignment(data: Data, option: str) -> Alignment:
    if not isinstance(data, Alignment):
        raise InputError(f"{option} is for alignments")
    return data


def _gap_shares(data: Data, option: str, axis: int) -> Floats:
    """The share of cells without a definite residue."""
    alignment = _require_alignment(data, option)
    states = states_of(alignment.kind)
    return (state_table(states) == len(states))[alignment.columns].mean(axis=axis)

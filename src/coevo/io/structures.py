"""Reading PDB and mmCIF files."""

import re
from typing import Any

import numpy as np

from coevo.data.structure import Residue, Structure
from coevo.errors import InputError
from coevo.io.text import Readable, name_of, naming, read_text

MOST_TEXT = 10**9

_ANCHORS = ("CB", "CA", "N9", "N1", "P")


def read_structure(path: Readable) -> Structure:
    """The polymers of the first model, in their first conformation and without hydrogens."""
    import gemmi

    with naming(path):
        text = read_text(path, MOST_TEXT)
        is_cif = re.search(r"(?m)^data_", text[:10_000]) is not None
        try:
            if is_cif:
                read = gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])
            else:
                read = gemmi.read_pdb_string(text)
            read.merge_chain_parts()
            read.setup_entities()
            read.remove_alternative_conformations()
            read.remove_hydrogens()
            structure = Structure(name_of(path), "mmcif" if is_cif else "pdb", {}, {})
            for chain in read[0] if len(read) else []:
                _add_chain(structure, chain)
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise InputError(f"not a PDB or mmCIF file: {str(error)[:200]}") from None
        if not structure.proteins and not structure.nucleic_acids:
            raise InputError("no protein or nucleic acid chain; expected a PDB or mmCIF file")
        return structure


def _add_chain(structure: Structure, chain: Any) -> None:
    import gemmi

    residues, nucleotides = [], 0
    for residue in chain.get_polymer():
        known = gemmi.find_tabulated_residue(residue.name)
        atoms = {atom.name: atom.pos.tolist() for atom in residue}
        if (anchor := next((name for name in _ANCHORS if name in atoms), None)) is None:
            continue  # too little of it is resolved to say where it is
        points = [atoms.pop(anchor), *atoms.values()]
        if not np.isfinite(points).all() or residue.seqid.num is None:
            raise ValueError(
                f"residue {residue} of chain {chain.name} lacks a number or a position"
            )
        nucleotides += bool(known and known.is_nucleic_acid())
        letter = (known and known.one_letter_code.strip().upper()) or "X"
        place = residue.seqid.num, residue.seqid.icode.strip()
        residues.append(Residue(chain.name, *place, letter, anchor, points))
    if residues:
        is_protein = 2 * nucleotides < len(residues)
        (structure.proteins if is_protein else structure.nucleic_acids)[chain.name] = residues

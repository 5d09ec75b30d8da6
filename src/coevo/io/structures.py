"""Reading PDB and mmCIF files."""

import re
from io import StringIO
from typing import Any

import numpy as np

from coevo.data.structure import Residue, Structure
from coevo.errors import InputError
from coevo.io.text import Readable, name_of, naming, read_text

MOST_TEXT = 10**9

_ANCHORS = ("CB", "CA", "N9", "N1", "P")


def read_structure(path: Readable) -> Structure:
    """The polymers of the first model, in their commonest conformation and without hydrogens."""
    from Bio.PDB.MMCIFParser import MMCIFParser
    from Bio.PDB.PDBParser import PDBParser

    with naming(path):
        text = read_text(path, MOST_TEXT)
        is_cif = re.search(r"(?m)^data_", text[:10_000]) is not None
        parser: Any = (MMCIFParser if is_cif else PDBParser)(QUIET=True)
        try:
            models = parser.get_structure(
                "", StringIO(text[text.find("data_") :] if is_cif else text)
            )
        except MemoryError:
            raise
        except Exception as error:  # whatever Biopython's parsers happen to meet
            raise InputError(f"not a PDB or mmCIF file: {str(error)[:200]}") from None
        structure = Structure(name_of(path), "mmcif" if is_cif else "pdb", {}, {})
        for chain in next(iter(models), []):
            _add_chain(structure, chain)
        if not structure.proteins and not structure.nucleic_acids:
            raise InputError("no protein or nucleic acid chain; expected a PDB or mmCIF file")
        return structure


def _add_chain(structure: Structure, chain: Any) -> None:
    from Bio.Data.PDBData import nucleic_letters_3to1_extended, protein_letters_3to1_extended

    name = chain.id.strip()
    for residue in chain:
        hetero, number, insertion = residue.id
        atoms = {atom.id: atom.coord for atom in residue if atom.element not in ("H", "D")}
        code = residue.resname.strip().ljust(3)
        is_protein = "CA" in atoms or code in protein_letters_3to1_extended
        backbone = {"N", "CA", "C"} if is_protein else {"C1'", "O3'", "P"}
        anchor = next((atom for atom in _ANCHORS if atom in atoms), None)
        if anchor is None or (hetero.strip() and not backbone <= set(atoms)):
            continue  # a ligand, or too little is resolved to say where it is
        points = np.array([atoms.pop(anchor), *atoms.values()], np.float64).round(3)
        if not np.isfinite(points).all():
            raise InputError(f"residue {number} of chain {name!r} has no position")
        letters = protein_letters_3to1_extended if is_protein else nucleic_letters_3to1_extended
        own = Residue(
            name, number, insertion.strip(), letters.get(code, "X"), anchor, points.tolist()
        )
        chains = structure.proteins if is_protein else structure.nucleic_acids
        chains.setdefault(name, []).append(own)

"""Plain tables: a header of species, then a row of numbers for each family."""

from collections import Counter
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from coevo.arrays import Floats
from coevo.errors import InputError, note
from coevo.io.delimited import Line, choose_delimiter, filled_lines, sample_rows
from coevo.io.numbers import MISSING, is_number, parse_numbers

# First cells that mark a header, even above or beside names that are all numbers.
_CORNERS = {"", "family", "gene", "protein", "orthogroup", "id", "name"}
_TOTALS = {"total", "totals", "sum", "grand total"}


class Table(NamedTuple):
    values: Floats
    families: list[str]
    species: list[str]


def parse_table(text: str) -> Table:
    lines = filled_lines(text)
    if len(lines) < 2:
        raise InputError("no table: expected a header of species, then a row for each family")
    sample = sample_rows(lines)
    delimiter = choose_delimiter(sample, _share_of_values)
    sampled = [line.cells(delimiter) for line in sample]
    width = Counter(map(len, sampled)).most_common(1)[0][0]
    if width < 2:
        raise InputError(f"line {sample[0].number}: no tab, comma or semicolon between the cells")
    margin = min(len(list(takewhile("".__eq__, cells))) for cells in sampled)
    filled = max(sum(map(bool, cells)) for cells in sampled if len(cells) == width)

    start = _find_header(lines, delimiter, filled)
    header = lines[start].cells(delimiter)
    if len(header) == width - 1 and header[margin].lower() not in _CORNERS:
        header.insert(margin, "")  # R writes no cell above the row names
    corner, *species = header[margin:]
    while species and not species[-1]:
        species.pop()
    if "" in species or not species:
        column = margin + 2 + [*species, ""].index("")
        raise InputError(f"line {lines[start].number}: column {column} has no species name")
    _require_names(corner, species, f"line {lines[start].number}: the first row", "species")

    rows = _data_rows(lines[start + 1 :], delimiter, lines[start], len(species))
    split = [_name_and_cells(line, delimiter, margin, len(species)) for line in rows]
    families = [name for name, _ in split]
    _require_names(corner, families, "the first column", "families")
    values = parse_numbers(
        [cells for _, cells in split],
        len(species),
        lambda i, j: f"line {rows[i].number}, family {families[i]!r}, species {species[j]!r}",
    )
    return _without_totals(Table(values, families, species))


def _share_of_values(cells: list[str]) -> float:
    values = cells[1:200]
    return sum(is_number(cell) or cell in MISSING for cell in values) / max(len(values), 1)


def _find_header(lines: list[Line], delimiter: str, filled: int) -> int:
    """The first line about as full as the data rows. Titles above it are skipped."""

    def names(line: Line) -> list[str]:
        return [cell for cell in line.cells(delimiter) if cell]

    def holds_data(line: Line) -> bool:
        return all(is_number(cell) or cell in MISSING for cell in names(line)[1:])

    for k, line in enumerate(lines[:-1]):
        if len(names(line)) < max(2, filled // 2):
            continue
        below = lines[k + 1]
        if line.is_comment:
            if len(names(line)) >= filled - 1 and not below.is_comment and holds_data(below):
                return k
        elif len(names(line)) >= filled - 1 or holds_data(below):
            return k
    return 0


def _require_names(corner: str, names: list[str], where: str, what: str) -> None:
    """Refuse a table that lacks its header or its first column, whose data would be lost."""
    if corner.lower().lstrip("# ") in _CORNERS or not all(map(is_number, names)):
        return
    if len(set(names)) < len(names) or not all(name.isdecimal() for name in names):
        raise InputError(
            f"{where} holds numbers, but must name the {what}; if those are their names, "
            "make the table's first cell 'family'"
        )


def _data_rows(lines: list[Line], delimiter: str, header: Line, n_species: int) -> list[Line]:
    rows = []
    for line in lines:
        if line.is_comment:
            cells = line.cells(delimiter)
            if sum(map(is_number, cells[1:])) >= n_species:
                note(f"line {line.number} ({cells[0]!r}) starts with '#', so it is left out")
        elif line.text != header.text:  # files joined end to end repeat it
            rows.append(line)
    if not rows:
        raise InputError("no families below the header")
    return rows


def _name_and_cells(line: Line, delimiter: str, margin: int, n_species: int) -> tuple[str, str]:
    """A row's family, and its values with one to a line."""
    name, _, rest = line.text.partition(delimiter)
    plain = delimiter != " " and margin == 0 and '"' not in line.text
    if plain and name.strip() and line.text.count(delimiter) == n_species:
        return name.strip(), rest.replace(delimiter, "\n")
    cells = line.cells(delimiter)
    name, *values = cells[margin:] or [""]
    if not name or any(cells[:margin]):
        raise InputError(f"line {line.number}: expected a family name in column {margin + 1}")
    if len(values) < n_species or any(values[n_species:]):
        raise InputError(
            f"line {line.number}: {name!r} has {len(values)} values, "
            f"but the header names {n_species} species"
        )
    return name, "\n".join(values[:n_species])


def _without_totals(table: Table) -> Table:
    values, families, species = table

    def sums_up(names: list[str], columns: Floats) -> bool:
        if names[-1].lower() not in _TOTALS or len(names) < 2:
            return False
        return np.allclose(np.nansum(columns[:, :-1], axis=1), columns[:, -1], rtol=1e-3)

    if sums_up(species, values):
        note(f"column {species[-1]!r} is the sum of the others, so it is left out")
        values, species = values[:, :-1], species[:-1]
    if sums_up(families, values.T):
        note(f"row {families[-1]!r} is the sum of the others, so it is left out")
        values, families = values[:-1], families[:-1]
    return Table(values, families, species)

"""Files that give each name a label."""

from collections.abc import Collection

from coevo.errors import InputError
from coevo.io.delimited import choose_delimiter, filled_lines
from coevo.io.files import FilePath, naming, read_text


def read_labels(path: FilePath, names: Collection[str]) -> dict[str, str]:
    """Each of these names that starts a row, with the next cell. Other rows are ignored."""
    known = set(names)
    labels: dict[str, str] = {}

    def named(cells: list[str]) -> list[str]:
        """The row from its name on."""
        return next((cells[k:] for k, cell in enumerate(cells[:2]) if cell in known), [])

    with naming(path):
        lines = filled_lines(read_text(path))
        delimiter = choose_delimiter(
            lines[:: len(lines) // 2000 + 1], lambda cells: len(named(cells)) > 1
        )
        for line in lines:
            name, label, *_ = [*named(line.cells(delimiter)), "", ""]
            if label and labels.setdefault(name, label) != label:
                raise InputError(
                    f"line {line.number}: {name!r} already has the label {labels[name]!r}"
                )
        if not labels:
            raise InputError("no row starts with a name from the data, followed by a label")
    return labels


def read_records(path: FilePath, names: Collection[str]) -> list[tuple[str, dict[str, str]]]:
    """Each row that holds one of these names, with its other cells by their lower-case heading."""
    known, records = set(names), []
    with naming(path):
        lines = filled_lines(read_text(path))
        delimiter = choose_delimiter(
            lines[:: len(lines) // 2000 + 1],
            lambda cells: len(cells) > 1 and not known.isdisjoint(cells),
        )
        headings: list[str] = []
        for line in lines:
            cells = line.cells(delimiter)
            if (name := next((cell for cell in cells if cell in known), None)) is not None:
                headings += map(str, range(len(headings), len(cells)))
                row = dict(zip(headings, cells, strict=False))
                del row[headings[cells.index(name)]]
                records.append((name, row))
            # A title has fewer cells than the header, and a row for another name has no more.
            elif not records and sum(map(bool, cells)) > sum(map(bool, headings)):
                headings = [cell.lower() for cell in cells]
        if not records:
            raise InputError("no row holds a name from the data")
    return records

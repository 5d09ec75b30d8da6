"""Lists of pairs."""

from collections.abc import Sequence

from coevo.errors import InputError, note
from coevo.io.delimited import choose_delimiter, filled_lines, sample_rows
from coevo.io.files import FilePath, naming, read_text


def read_pairs(path: FilePath, labels: Sequence[int | str]) -> list[tuple[str, str]]:
    """The first two cells of each row. A title or header is told from a pair by the `labels`."""
    known = set(map(str, labels))

    def ends(cells: list[str]) -> list[str]:
        return [cell for cell in cells if cell][:2]

    def count_known(cells: list[str]) -> int:
        return sum(cell in known for cell in ends(cells))

    with naming(path):
        lines = filled_lines(read_text(path))
        delimiter = choose_delimiter(sample_rows(lines), count_known)
        pairs: list[tuple[str, str]] = []
        for line in lines:
            cells = ends(line.cells(delimiter))
            if not pairs and cells == ["a", "b"] and count_known(cells) < 2:
                continue
            if count_known(cells) == 2:
                pairs.append((cells[0], cells[1]))
            elif line.is_comment:
                continue
            elif not pairs and not count_known(cells) and not "".join(cells).isdecimal():
                note(f"line {line.number} of {path} is read as a heading: {line.text[:60]!r}")
            elif len(cells) < 2:
                raise InputError(f"line {line.number}: expected two labels, not {line.text!r}")
            else:
                unknown = next(cell for cell in cells if cell not in known)
                raise InputError(f"line {line.number}: {unknown!r} is not in the data")
        if not pairs:
            raise InputError("no pairs of labels that are in the data")
        return pairs

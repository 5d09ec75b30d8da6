"""Lists of pairs."""

from collections.abc import Sequence

from coevo.errors import InputError, note
from coevo.io.delimited import choose_delimiter, filled_lines, sample_rows
from coevo.io.files import FilePath, naming, read_text


def read_pairs(path: FilePath, labels: Sequence[int | str]) -> list[tuple[str, str]]:
    """The columns headed a and b, or else the first two that hold anything.

    A title or header is told from a pair by the `labels`.
    """
    known = set(map(str, labels))

    def count_known(cells: list[str]) -> int:
        return sum(cell in known for cell in cells)

    with naming(path):
        lines = filled_lines(read_text(path))
        delimiter = choose_delimiter(sample_rows(lines), count_known)
        pairs: list[tuple[str, str]] = []
        columns: list[int] = []
        for line in lines:
            cells = line.cells(delimiter)
            heading = [cell.lower() for cell in cells]
            if not pairs and {"a", "b"} <= set(heading) and count_known(cells) < 2:
                columns = [heading.index("a"), heading.index("b")]
                continue
            if not pairs and not cells[0] and not count_known(cells) and len(cells) > 2:
                columns = [k for k, cell in enumerate(cells) if cell][:2]  # past a row index
            chosen = [cells[k] for k in columns if k < len(cells)] if len(columns) == 2 else cells
            ends = [cell for cell in chosen if cell][:2]
            if count_known(ends) == 2:
                pairs.append((ends[0], ends[1]))
            elif line.is_comment:
                continue
            elif not pairs and not count_known(ends) and not "".join(ends).isdecimal():
                note(f"line {line.number} of {path} is read as a heading: {line.text[:60]!r}")
            elif len(ends) < 2:
                raise InputError(f"line {line.number}: expected two labels, not {line.text!r}")
            else:
                unknown = next(cell for cell in ends if cell not in known)
                raise InputError(f"line {line.number}: {unknown!r} is not in the data")
        if not pairs:
            raise InputError("no pairs of labels that are in the data")
        return pairs

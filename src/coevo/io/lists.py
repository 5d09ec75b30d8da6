"""Lists of input files."""

from pathlib import Path

from coevo.errors import InputError, note
from coevo.io.delimited import choose_delimiter, read_lines
from coevo.io.text import FilePath, naming


def read_inputs(path: FilePath) -> list[tuple[str, str | None]]:
    """A file on each line, then any tree of its own. Each is sought from the list's folder, and
    failing that from the working one.
    """

    def located(name: str) -> str:
        beside = Path(path).parent / name
        return str(beside) if _exists(beside) or not _exists(Path(name)) else name

    def count_found(cells: list[str]) -> int:
        return sum(_exists(Path(located(cell))) for cell in cells if cell)

    inputs: list[tuple[str, str | None]] = []
    with naming(path):
        lines = [line for line in read_lines(path) if not line.is_comment]
        delimiter = choose_delimiter(lines[:: len(lines) // 50 + 1], count_found)
        for line in lines:
            whole = [line.text.strip()]
            cells = (
                whole if count_found(whole) else [cell for cell in line.cells(delimiter) if cell]
            )
            if not inputs and not count_found(cells) and not any(Path(x).suffix for x in cells):
                note(f"line {line.number} of {path} is read as a heading: {line.text[:60]!r}")
            elif len(cells) > 2:
                raise line.refusal("expected an input file, and at most its tree after it")
            elif cells:
                inputs.append((located(cells[0]), located(cells[1]) if len(cells) > 1 else None))
        if not inputs:
            raise InputError("no input files are listed")
    return inputs


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # too long to be a name
        return False

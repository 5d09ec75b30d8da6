"""Whole commands: their start, and the report."""

import sys

from batches import at_most, scratch
from harness import COEVO, case, run_program, shared

ONE_FIGURE = (
    "from matplotlib import pyplot; pyplot.switch_backend('agg');"
    "pyplot.plot([1, 2]); pyplot.savefig('one.png')"
)


def least_times(commands, turns):
    with scratch() as folder:
        times = [[run_program(command, folder)[0] for command in commands] for _ in range(turns)]
        sizes = [path.stat().st_size for path in folder.glob("*.html")]
    return [min(own) for own in zip(*times, strict=True)], sizes


@case
def start_up():
    myoglobin = [*COEVO, "sites", shared("myoglobin/tetrapod.fasta")]
    commands = [[*COEVO, "--help"], myoglobin, [*myoglobin, "-o", "out.tsv"]]
    (numpy, *ours), _ = least_times([[sys.executable, "-c", "import numpy"], *commands], 20)
    print(f"import numpy: {1000 * numpy:.0f} ms")
    for name, seconds, limit in zip(
        ["--help", "myoglobin", "with -o"], ours, [1.5, 4, 4], strict=True
    ):
        print(f"{name}: {1000 * seconds:.0f} ms,", at_most(seconds / numpy, limit, "x"))


@case
def report():
    contacts, archaea = shared("contacts"), shared("profiles-archaea-ko")
    runs = {
        "trypsin": [
            "sites",
            contacts / "trypsin.fasta.gz",
            "--structure",
            contacts / "trypsin.pdb",
        ],
        "archaea, top 5,000": [
            "profiles",
            archaea / "counts.tsv.gz",
            "-t",
            archaea / "tree.nwk",
            "--top",
            5000,
        ],
        "archaea, all pairs": [
            "profiles",
            archaea / "counts.tsv.gz",
            "-t",
            archaea / "tree.nwk",
            "-o",
            "x.npy",
        ],
    }
    for name, flags in runs.items():
        commands = [[*COEVO, *flags], [*COEVO, *flags, "--report", "report.html"]]
        (figure, plain, reported), (size,) = least_times(
            [[sys.executable, "-c", ONE_FIGURE], *commands], 4
        )
        print(f"{name}: {at_most(size / 1e6, 5, ' MB')}; adds {reported - plain:.2f} s,", end=" ")
        print(at_most((reported - plain) / figure, 3, "x one figure"))

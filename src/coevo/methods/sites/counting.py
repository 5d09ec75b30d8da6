"""The gap policies of the site methods that count residue pairs."""

from typing import Any

from coevo.arrays import Floats
from coevo.data import Alignment
from coevo.data.alphabets import SYMBOLS, state_table, states_of
from coevo.kernels import Counts, InformationSums
from coevo.methods import Job, Method, option

GAP_POLICIES = ("weighted", "pairwise", "state", "null")


class CountingMethod(Method[Alignment]):
    takes = Alignment

    gaps: str = option(
        "weighted",
        "Leave out a pair's gapped sequences and scale by the share kept (weighted) or not "
        "(pairwise); count the gap as a symbol (state); or give gapped sites no score (null).",
        GAP_POLICIES,
    )

    def prepare(self, job: Job[Alignment], fit: Any) -> Counts:
        columns, states = job.data.columns, states_of(job.data.kind)
        if self.gaps in ("weighted", "pairwise"):
            return Counts(columns, state_table(states), job.workers, missing=len(states))
        states += [symbol for symbol in SYMBOLS if symbol not in "".join(states)]
        kernel = Counts(columns, state_table(states), job.workers)
        if self.gaps == "null":
            kernel.undefined = kernel.tallies[:, [states.index("-"), states.index("?")]].sum(1) > 0
        return kernel

    def weigh(self, scores: Floats, sums: InformationSums) -> Floats:
        if self.gaps == "weighted":
            scores *= sums.shared / sums.n_taxa
        return scores

from coevo.arrays import Floats
from coevo.kernels import InformationSums
from coevo.methods.sites.counting import CountingMethod


class NormalisedMutualInformation(CountingMethod):
    """Mutual information divided by the joint entropy."""

    name = "nmi"

    def formula(self, sums: InformationSums) -> Floats:
        return self.weigh(sums.information / sums.entropy, sums)

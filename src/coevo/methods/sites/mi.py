from coevo.arrays import Floats
from coevo.kernels import InformationSums
from coevo.methods.sites.counting import CountingMethod


class MutualInformation(CountingMethod):
    """Mutual information, in bits."""

    name = "mi"

    def formula(self, sums: InformationSums) -> Floats:
        return self.weigh(sums.information / sums.shared, sums)

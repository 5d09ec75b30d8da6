from coevo.methods.sites.mi import MutualInformation


class CorrectedMutualInformation(MutualInformation):
    """Mutual information less the background that both sites share with all others."""

    name = "mip"
    apc = True

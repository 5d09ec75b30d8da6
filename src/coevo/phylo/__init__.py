"""Models of evolution on a tree: likelihoods, fits, ancestors and parsimony."""

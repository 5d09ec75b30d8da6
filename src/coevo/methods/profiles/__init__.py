"""Methods for the gene families of a profile table."""

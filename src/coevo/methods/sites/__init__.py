"""Methods for the sites of an alignment."""

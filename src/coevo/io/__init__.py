"""A reader or writer per format."""

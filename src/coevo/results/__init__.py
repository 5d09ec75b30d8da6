"""The result of a run, and saving and loading it."""

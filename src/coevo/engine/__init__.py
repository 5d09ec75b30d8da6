"""Scores tiles of pairs on a thread pool and reduces them as they come.

A tile is a block of the score matrix, on a grid fixed by the data and the method. A reducer keeps
what was asked for (the matrix, the best pairs, row sums), so nothing else is ever held. Partial
results merge in grid order, which makes them independent of the number of threads.
"""

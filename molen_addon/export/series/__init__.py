"""Writes time series as CSV, NPZ or JSON, in constant memory.

A `History` goes in, and is solved block by block as it is written. Start at `writers.WRITERS`.
`lines` formats the numbers of a CSV, and `archive` writes an NPZ file incrementally.
"""

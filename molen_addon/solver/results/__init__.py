"""The table of a run: named columns of angles, positions, torques and forces against time.

In: a `Trajectory`, a sample rate and a count. Out: a `History`, which maps column names to arrays.
Start at `columns`, which lists every column with its unit and formula. `history` samples them, and
`transmission` supplies the transmission angles. `probes` gives the viewport the same values at any
time.
"""

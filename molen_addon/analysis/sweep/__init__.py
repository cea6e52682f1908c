"""Parameter sweeps: measuring many designs of one mechanism.

In: a mechanism's data, the keys to vary and the measures. Out: a row for each design. Start at
`api/sweep.py`, which joins these modules. `paths` and `designs` choose the designs, `measures` says
what is read of each, and `rows` collects the results. `running` spreads the work over threads,
`processes` or an executor, and `shipping` pickles it.
"""

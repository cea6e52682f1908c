"""The public Python interface, which `molen` exports and the commands call.

In: mechanism files, or calls that declare parts. Out: tables of motion, reports and files. Start at
`mechanism.Mechanism`: its `simulate` runs `solver/pipeline.py` and returns a `result.Result`.
`kinematics`, `sweep`, `ratios` and `cutting` hold the other calls. These modules check arguments
and join the layers below; the mathematics is in `solver/` and `analysis/`.
"""

"""Inverse kinematics: the values of the free inputs that bring joints to their targets.

In: a compiled model with spare degrees of freedom, and target points. Out: poses, with their speeds
and accelerations. Start at `problem`, which states what is minimized.

- `dls` solves it by damped least squares, and `guard` keeps closed loops on their branch.
- `rates` differentiates a solution, and `tracking` follows targets through time.
- `forward` is forward kinematics: the pose for given values of the drivers.
"""

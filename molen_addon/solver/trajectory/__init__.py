"""Trajectories: a compiled model's joint coordinates as functions of time.

In: a `CompiledModel`, whose design has drivers and targets. Out: a `Trajectory`, which evaluates
any traced value at any times. Start at `factory.trajectory_of`, then read `base`.

- `driven`: drivers decide every coordinate. `subsystems` splits the loops into groups that are
  followed by continuation, and `sampler` evaluates them.
- `targeted`: inverse kinematics spends the remaining degrees of freedom on targets.
- `poses`: the bodies' positions and rotations, for drawing and baking.
- `extent`, `extremes`, `time_grid`: the motion's length, its peaks, and where to sample it.
- `waiting`: keyed drivers that hold at a dead point or a limit.
- `lift_off`, `load_warnings`: checks of the forces over a run. `dynamics/` computes the forces.

A jet is a value with its first two derivatives, stacked on the first axis. An input's move is its
displacement from the assembled pose, in radians or lengths.
"""

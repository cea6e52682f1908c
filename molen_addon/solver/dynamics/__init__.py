"""Dynamics, mostly inverse: the torques and forces that a known motion needs, without friction.

In: a compiled model with its masses (from `solver/mass`), loads and gravity. Out: traced formulas
in SI units, which `results/columns.py` names and a trajectory samples.

- `inverse`: each driver's torque, force and power. Start here.
- `joint_reactions`: the forces in the pins of a planar linkage.
- `contacts`: a cam's contact force.
- `pendulums`: the compound pendulum that a pendulum driver swings.
- `forward`: forward dynamics, which integrates the motion of inputs that swing freely.
"""

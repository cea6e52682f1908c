"""Turns a declared mechanism (a `Design`) into its motion (a `SolvedMotion`).

Start at `pipeline.solve`, which joins the steps. The sub-packages, in the order of the work:

    autodiff      expression graphs, their derivatives, and the back ends that evaluate them
    multibody     bodies, joints, the kinematic tree, and the constraint equations f(q) = 0
    assembly      the first pose: closes the sketch's loops, and places gears, belts and cams
    mass          each part's mass, centre of mass and inertia tensor
    planning      orders the equations into small blocks, which close the loops at any input
    continuation  follows one branch (assembly mode) as the inputs move; finds jams and periods
    motions       what drivers and targets prescribe, as functions of time
    ik            inverse kinematics, for mechanisms that follow targets
    trajectory    the joint coordinates as functions of time, and poses sampled from them
    dynamics      driving torques, joint reactions and contact forces; the swing of pendulums
    results       the sampled columns of a result

`batch` solves many designs that differ only in their dimensions at once, for sweeps.
"""

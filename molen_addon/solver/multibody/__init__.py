"""Describes a mechanism as rigid bodies, joint coordinates q, and constraint equations f(q) = 0.

In goes a `Design` with places for its joints and wheels. Out come traced formulas for every body's
pose, and the `System` of equations that the rest of the solver solves. Start at `kinematic_tree`.

    sketch          each link's true shape, from its drawing and its declared lengths
    body_graph      the bodies, and the kinematic pairs (`pairs/`) that join them
    kinematic_tree  a spanning tree of that graph: forward kinematics, in `frames`
    equations       the equations: of each loop, mesh, cam, and user's constraint (`constraints/`)
    system          eliminates the linear equations exactly, and linearizes the rest
    mobility        the degrees of freedom, by the rank of the Jacobian
    dyads           closed forms for two links, or a link and a slider
    quantities      the angle or travel that each name stands for
    fixed_axes      angles for bodies that only a loop keeps on a fixed axis
    placed_wheels   the records that `assembly/gearing` fills in
    couplings       the interface that `assembly/kinds` implements
"""

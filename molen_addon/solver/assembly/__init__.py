"""Finds the mechanism's first pose: closes the sketch's loops, and places every wheel on it.

In goes a `Design`, whose joints are only sketched and whose gears may have no positions. Out comes
an `Assembly`, in which every joint and wheel has its exact place. Start at `assembly.assemble`.

    assembly        runs the steps, and defines `Assembly`
    loop_closure    closes the linkage's loops at the pose nearest to the sketch
    overconstraint  corrects the rounded dimensions of linkages such as Bennett's
    gearing/        sizes, places and phases gears, pulleys, belts and chains
    kinds/          shapes the parts that move by a motion law: cams and Geneva drives

Loops are closed here only once. During the motion, `planning` closes them.
"""

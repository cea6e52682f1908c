"""Kinematic pairs: one class for each way in which two bodies can be joined.

A class says how its pair hangs a body on the kinematic tree, which equations close a loop at it,
and what it lets move. Other code reads those properties. Start with `base.KinematicPair`.

To add a joint type, write its class here, enter it in `JOINT_PAIRS` below, and name it in
`model.parts.linkage.JOINT_TYPES`. A type with dimensions, such as a screw's lead, also needs a key
on `Joint`, which `body_graph.build_body_graph` must pass on. `quantities` decides whether users see
its move as an angle or a travel, and `embodiment.spatial.links` draws it.
"""

from .base import KinematicPair
from .revolute import RevolutePair
from .spherical import SphericalPair

# By a joint's `type`. Prismatic pairs are not declared so: they come from `slides`, and racks.
JOINT_PAIRS: dict[str, type[KinematicPair]] = {"revolute": RevolutePair, "ball": SphericalPair}

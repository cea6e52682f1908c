"""Works out each part's mass, centre of mass and inertia tensor, for the inverse dynamics.

In goes an `Assembly`. Out come `MassProperties`, by part. What the user did not declare follows
from the part's own body (`link_bodies`, `wheel_bodies`), and never from the solids on display,
whose sizes depend on other parts. Start at `masses.Masses`.
"""

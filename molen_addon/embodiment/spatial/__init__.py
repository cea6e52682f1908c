"""Shapes the links, pins and bearings that do not lie in the planar stack.

The sampled motion (`Plane`) goes in, and pieces come out. Start at `links.SpatialLinks`. `seats`
and `offsets` decide where each link sits along its pins. `spindles` collects the pins and axles,
and `stands` holds them from the base or from their carrier.
"""

"""Stacks the links of a planar mechanism in layers, so that they pass each other as they move.

The sampled motion (`Plane`) and the wheels' collision shapes go in. A `Layout` of plates at their
heights comes out, which `plates` turns into pieces. `parts` defines the words: plate, post, bar and
slot. Start at `arrangement.arrange`, which repeats three steps: `layout` makes the plates and
posts, `interference` finds what overlaps, and `layers` solves for the heights.
"""

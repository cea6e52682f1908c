"""Embodiment design: gives a solved mechanism the physical parts that the user did not declare.

A `PoseSampler` goes in. An `Embodiment` comes out: a `Piece` for every wheel, belt, link, pin,
bearing and frame member, laid out so that they clear each other through the motion. The Blender
scene and the drawings are made from it. Start at `build.build_embodiment`. `planar` stacks flat
links in layers, `spatial` shapes all other links, and `fabrication` turns the stack into parts to
cut.
"""

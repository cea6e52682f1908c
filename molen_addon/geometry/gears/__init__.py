"""Gear geometry, with one module for each kind of gear.

Tooth counts and dimensions go in (radians, and the file's length unit). A `Form` comes out, which
gives radii, outlines, a mesh, and the reasons why it cannot be made. Start with `form`, then
`involute` and `spur`. `teeth` turns one tooth into a whole wheel, `envelope` generates teeth from
their mate, and `body` adds the bore, hub and spokes.
"""

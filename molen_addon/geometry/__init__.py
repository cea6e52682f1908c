"""Shapes of parts: gear formulas, outlines and triangle meshes. Nothing here knows of time.

Dimensions go in, in the mechanism file's units and in radians. Polygons (`Loop`), extruded outlines
(`Slab`) and closed meshes (`Solid`) come out. Start with `piece`, which defines those types, then
`gears.form`, the base class of all wheels. `gears`, `cams` and `chain_drives` hold the kinds of
wheel. `outlines`, `offset`, `distance`, `triangulation`, `solids` and `chamfer` are general
computational geometry.
"""

"""Blender operators, one for each user action: `bpy.ops.molen.*`.

An operator reads the selection and its own properties, changes the mechanism's document through
`editing`, and hands it to `scene.live.edit`, which stores it and solves it again. Start at `base`.
`adding` and `built` hold the base classes for adding parts and for writing files.

An operator's docstring is its tooltip. Each module lists what Blender must register in `CLASSES`.
"""

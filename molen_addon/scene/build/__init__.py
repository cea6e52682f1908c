"""Making a mechanism's Blender objects, and updating them after an edit.

An `Embodiment` (the pieces of a solved mechanism) goes in. Objects under one root come out, with
meshes, materials and baked keyframes, and play without the add-on. Start at `building.build`.

`objects`, `meshes`, `materials` and `baking` do the main work; `belts`, `repeats` and `traces` add
moving belts, chains and joint paths. `ownership`, `attaching`, `shelving` and `occupancy` protect
the user's work from a rebuild, and `upgrading` migrates scenes made by an earlier release.
"""

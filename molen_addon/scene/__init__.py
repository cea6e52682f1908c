"""Everything that reads or writes Blender's data.

A mechanism goes in; objects with baked motion, renders and exported scenes come out. To follow a
sidebar edit, start at `live`. For how objects are made, start at `build.building`.

Each package imports only those before it: `data` (what is stored in a .blend), `animation`
(F-curves), `build` (objects and meshes), `render`, `undo` (Blender's undo stack), `workers` (other
processes), `live` (edits), `export`, and `ui` (the sidebar's fields and the viewport's overlay).
"""

"""Rendering and glTF export from the sidebar, in a worker process, so that Blender stays usable.

The open scene and a file path go in; the written file and any warnings come out. Start at
`client.prepare`, which saves a copy of the scene. `worker` opens that copy in the other process,
and calls `scene.render`. Formats that need no Blender, such as SVG, are in the top-level `export`.
"""

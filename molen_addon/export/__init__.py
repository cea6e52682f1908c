"""Writers of Molen's output: time series, tables, SVG pictures, cut files and overlay shapes.

Solved results go in, as a `History` of columns, an `Embodiment` of pieces, or a `Kit` of parts.
Files, text or plain shapes come out; nothing here uses Blender. Start with `series.writers` for
CSV, NPZ and JSON, `svg.animation` for pictures, `cutting.job` for DXF, SVG and STL parts, or
`overlay` for the viewport. `keyframes` fits the keys of both Blender and SVG animations, and
`atomic` makes writing safe.
"""

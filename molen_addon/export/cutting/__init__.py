"""Cut files: parts laid out on sheets as DXF or SVG, and solids as STL. Lengths are in mm.

The `Item`s of a kit go in, and the bytes of each file come out. Start at `job.CutJob`. `blanks`
compensates for the kerf and adds labels, `sheets` nests the parts, and `formats` encodes them.
"""

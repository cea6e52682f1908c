"""Pictures and 3D files of a built mechanism.

A scene with a mechanism in it goes in, and a still, an image sequence, a video, a .blend or a .glb
comes out. Start at `studio`, which adds a camera (placed by `framing`), lights and a floor; then
`rendering` renders. `output` saves .blend and .glb files, with `unrolling` for chains in glTF.
"""

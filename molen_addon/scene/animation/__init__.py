"""Turning motion into Blender's F-curves, and keeping them apart from the user's own animation.

A `Signal` (a function of time, from the solver) goes in, and keyframes on an object come out. Start
at `channels`, which chooses the keys; `fcurves` writes them. They animate the delta transform
(`deltas`), so Location and Rotation stay the user's, and `tilting` keeps a part spinning about its
axle when the user tilts it. `evaluated` goes the other way: it reads the user's animated controls.
"""

"""What the viewport shows over a mechanism, as plain shapes in pixels, with Y up.

Projected points and curves go in. Lines, fills and labels come out, which the scene layer draws.
Start with `shapes`; `marks` has the trails, arrows and handles, and `plots` the graphs.
"""

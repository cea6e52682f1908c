"""SVG pictures without script: a mechanism in motion (by SMIL), and charts of its columns.

An `Embodiment` or some columns go in, and SVG text comes out. Start at `animation.animated_svg`.
`projection` sets up the view, and `timeline` turns motions into animations. `flat` draws a planar
mechanism seen face-on. `spatial` draws any other by the painter's algorithm, with `occlusion` and
`ordering` to find the order. `chart` is separate from all of these.
"""

from .animation import animated_svg
from .chart import chart_svg
from .view import parse_view

__all__ = ["animated_svg", "chart_svg", "parse_view"]

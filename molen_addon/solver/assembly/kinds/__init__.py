"""Kinds of part that move a follower by a motion law, and not at a constant ratio.

A `Kind` takes one wheel where it stands in the assembled linkage, and returns a `Fit`: its true
shape, and the coupling follower = law(turn). Each kind is a module here (`cams`, `genevas`) and an
entry of `KINDS`. Start at `placing.fit_wheels`, which calls them. `segments` and `undercut` serve
`cams`.
"""

from __future__ import annotations

from ....model.design import Design
from ...multibody.couplings import Kind
from .cams import Cams
from .genevas import Genevas

KINDS: list[Kind] = [Cams(), Genevas()]


def kinds_in(design: Design) -> list[Kind]:
    """List the kinds of which the design has any part."""
    return [kind for kind in KINDS if getattr(design, kind.section)]

"""Kinds of part that move one another by a law. Each is a module here, and a line in KINDS."""

from __future__ import annotations

from ....model.design import Design
from ...multibody.couplings import Kind
from .cams import Cams
from .genevas import Genevas

KINDS: list[Kind] = [Cams(), Genevas()]


def kinds_in(design: Design) -> list[Kind]:
    return [kind for kind in KINDS if getattr(design, kind.section)]
